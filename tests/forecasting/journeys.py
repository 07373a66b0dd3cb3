"""Small datasets whose right forecast is known. Paths are complex metres, one fix per step."""

from datetime import timedelta

import numpy as np
import pandas as pd

from mobviz import Dataset
from mobviz.core.geodesy import LocalPlane
from mobviz.core.tables import as_ids
from tests.tables import MONDAY

STEP = timedelta(minutes=30)


def tick(number):
    return MONDAY + number * STEP


def dataset(paths, *, centre=(45.0, 7.0), altitudes=None, **fields):
    """A NaN in a path is a missing fix."""
    tables = []
    for user, path in sorted(paths.items()):
        path = np.asarray(path, dtype=complex)
        lat, lon = LocalPlane(*centre).to_degrees(np.column_stack([path.real, path.imag]))
        times = pd.date_range(MONDAY, periods=len(path), freq=STEP, unit="us")
        table = pd.DataFrame({"user": user, "time": times, "lat": lat, "lon": lon})
        if altitudes:
            table["alt"] = altitudes.get(user, np.nan)
        tables.append(table[np.isfinite(path)])
    fixes = pd.concat(tables, ignore_index=True)
    return Dataset(fixes=fixes.assign(user=as_ids(fixes["user"])), **fields)


def noise(count, size_m, seed):
    return np.random.default_rng(seed).normal(scale=size_m, size=(count, 2)) @ [1, 1j]


def wander(count, seed):
    """A random walk, for which nothing beats stay-put."""
    return np.cumsum(noise(count, 300, seed))


def errands(count, seed):
    """Stops of random length at six places, in random order."""
    rng = np.random.default_rng(seed)
    places = noise(6, 2_000, seed)
    stops = np.repeat(rng.integers(6, size=count), rng.integers(2, 9, size=count))[:count]
    return places[stops] + noise(count, 10, seed + 100)


def commute(count, seed=0):
    """At work, 5 km east, from 9 to 17 every day."""
    hour = np.arange(count) / 2 % 24
    return np.where((hour >= 9) & (hour < 17), 5_000, 0) + noise(count, 10, seed)


def with_gaps(path, *spans):
    path = np.array(path, dtype=complex)
    for first, stop in spans:
        path[first:stop] = np.nan
    return path
