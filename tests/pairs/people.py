"""Small populations whose dependence is known."""

import numpy as np
import pandas as pd

import mobviz
from mobviz.pairs.sequences import SymbolSequences, group_by_symbol
from tests.tables import MONDAY


def commuter(days, rng):
    """An hourly place: home, work at about the same hours as anyone, and some evenings out."""
    day, hour = np.divmod(np.arange(24 * days), 24)
    leaves, returns = rng.normal(8, 1, days)[day], rng.normal(17, 1, days)[day]
    outing = (rng.integers(2, 6, days) * (rng.random(days) < 0.3))[day]
    return np.select([hour < leaves, hour < returns, hour < 21], [0, 1, outing])


def homebody(days, rng):
    """Out for six hours about once a week."""
    return np.repeat(rng.integers(1, 4, 4 * days) * (rng.random(4 * days) < 0.03), 6)


def hourly_fixes(places, lon=20.0):
    """Each person's places as points a few kilometres apart, at each hour from a Monday."""
    frames = [
        pd.DataFrame(
            {
                "user": user,
                "time": MONDAY + pd.to_timedelta(np.arange(len(place)), unit="h"),
                "lat": 10.001 + 0.03 * (place // 2),
                "lon": (lon + 0.06 * (place % 2) - 0.03 + 180) % 360 - 180,
            }
        ).dropna()
        for user, place in places.items()
    ]
    return pd.concat(frames, ignore_index=True)


def dataset(places, **options):
    return mobviz.load(hourly_fixes(places, **options), timezone="UTC")


def sequences(located, step):
    """From each individual's rising ticks and the place at each."""
    blocks = [
        group_by_symbol(np.full(len(ticks), number), ticks, labels, step)
        for number, (ticks, labels) in enumerate(located)
    ]
    return SymbolSequences.of(blocks, step, np.zeros(len(blocks)))
