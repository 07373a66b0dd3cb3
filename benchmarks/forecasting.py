"""Eq. 4 against pyEDM's Simplex, each model on a short and a long trace, and the comparison."""

from datetime import timedelta
from functools import partial
from types import ModuleType

import numpy as np
import pandas as pd

import mobviz
from benchmarks.inputs import Inputs, afresh, described
from benchmarks.timing import Peer, Work, compare, start_table
from mobviz import synthetic
from mobviz.core.geodesy import LocalPlane
from mobviz.core.tables import as_ids, from_seconds

LIBRARY, FORECASTS, NEIGHBORS = 24_000, 1_000, 10
DELAYS = 1, 2, 10
STEP, HORIZON = timedelta(minutes=1), timedelta(hours=1)


def run(inputs: Inputs) -> None:
    start_table()
    taxi = one_taxi(inputs.taxis)
    for delays in DELAYS:
        task = f"Eq. 4, {FORECASTS:,} forecasts, dimension {delays}"
        peer = Peer("pyEDM", partial(pyedms, in_metres(taxi), delays), "`Simplex`")
        compare(task, f"A taxi, {LIBRARY:,} fixes", equation_4(taxi, delays), peer)
    for weeks in (10, 100):
        data = synthetic.town(people=7, weeks=weeks).data.select(["T1"])
        size = f"A synthetic person, {len(data.fixes):,} fixes"
        for model in ("auto", "nonlinear", "linear"):
            compare(f"`backtest`, {model}", size, partial(_backtest, data, model))
    for data, who in (
        (inputs.students, "students"),
        (inputs.taxis, "taxis"),
        (inputs.fleet, "taxis"),
    ):
        compare("`compare_forecasts`", f"Two of {described(data, who)}", partial(_compare, data))


def _backtest(data: mobviz.Dataset, model: str) -> object:
    return mobviz.backtest(afresh(data), data.users[0], HORIZON, model=model)


def _compare(data: mobviz.Dataset) -> object:
    user, partner = data.record_counts.index[:2]
    return mobviz.compare_forecasts(afresh(data), user, HORIZON, partners=[partner])


def one_taxi(taxis: mobviz.Dataset) -> pd.DataFrame:
    """Its fixes in order, one per step, so that both tools see the same series."""
    taxi = taxis.select([taxis.users[1]]).fixes[: LIBRARY + FORECASTS]
    times = from_seconds(np.arange(len(taxi)) * STEP.total_seconds(), "UTC")
    return taxi.assign(user=as_ids(taxi["user"]), time=times)


def in_metres(taxi: pd.DataFrame) -> pd.DataFrame:
    metres = LocalPlane.around(taxi["lat"], taxi["lon"]).to_metres(taxi["lat"], taxi["lon"])
    return pd.DataFrame({"step": range(len(taxi)), "east": metres[:, 0], "north": metres[:, 1]})


def equation_4(taxi: pd.DataFrame, delays: int) -> Work:
    data = mobviz.Dataset(fixes=taxi)
    embedding = mobviz.Embedding(dimension={"hour": 0, "north": delays, "east": delays})
    settings = {"test_from": taxi["time"][LIBRARY], "step": STEP, "embedding": embedding}
    return partial(mobviz.backtest, data, data.users[0], STEP, model="nonlinear", **settings)


def simplex_settings(frame: pd.DataFrame, delays: int) -> dict[str, object]:
    rows = {"lib": [1, LIBRARY], "pred": [LIBRARY + 1, LIBRARY + FORECASTS]}
    return {
        "dataFrame": frame,
        "columns": ["east", "north"],
        "E": delays,
        "knn": NEIGHBORS,
        **rows,
    }


def pyedms(frame: pd.DataFrame, delays: int, pyedm: ModuleType) -> Work:
    settings = simplex_settings(frame, delays)
    return lambda: [pyedm.Simplex(target=target, **settings) for target in ("east", "north")]
