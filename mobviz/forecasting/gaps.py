"""Gap filling: where a silent individual was, judged from partners who kept reporting."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import timedelta

import numpy as np
import pandas as pd

from mobviz.core.dataset import Dataset
from mobviz.core.grid import common_step
from mobviz.core.tables import Ints, from_seconds
from mobviz.forecasting.models import fit
from mobviz.forecasting.rolling import tabulate
from mobviz.forecasting.task import Task, make_task
from mobviz.runtime.parallel import Progress, thread_map

LONGEST_SILENCE_STEPS = 256

_RUNGS = np.array([2, 8, 32, 128])  # horizons fitted; each serves silences near its own length
_COLUMNS = ["silent_since", "time", "lat", "lon", "radius_m", "from_partner"]


def fill_gaps(
    data: Dataset,
    user: str,
    partners: str | Iterable[str],
    *,
    step: timedelta | None = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """Estimates for the grid times at which the individual is silent and a partner is not.

    This is no forecast: the model learns from the whole record. Silences are followed for
    `LONGEST_SILENCE_STEPS`, including the one after the last fix.

    Columns: silent_since, time, lat, lon, radius_m (80% region), and from_partner, which is false
    where the partner was of no use for silences that long and the individual's habits stand in.
    """
    step = step or common_step([data.trace(user)])
    end = from_seconds(data.trace(user).seconds[-1:], data.timezone)[0] + 3 * step
    task = make_task(data, user, step, end, step).with_partners(partners, live=True)
    origins, leads = fillable(task)
    rungs = [rung for rung in _RUNGS if replace(task, horizon=int(rung)).can_be_learned] or [1]
    nearest = np.abs(np.log(leads[:, None] / rungs)).argmin(axis=1)

    def estimate(rung: int) -> pd.DataFrame:
        part, rows = replace(task, horizon=int(rungs[rung])), nearest == rung
        model = fit(part, "auto")
        table = tabulate(
            part, origins[rows], leads[rows], model.predict(origins[rows], leads[rows])
        )
        return table.assign(silent_since=table["origin"], from_partner=table["used_partners"])

    tables = thread_map(estimate, np.unique(nearest), progress)
    if not tables:
        return pd.DataFrame(columns=_COLUMNS)
    filled = pd.concat(tables).dropna(subset="lat").sort_values("time", ignore_index=True)
    # Long silences have few independent precedents, which can make their regions look small.
    filled["radius_m"] = filled.groupby("silent_since")["radius_m"].cummax()
    return filled[_COLUMNS]


def fillable(task: Task) -> tuple[Ints, Ints]:
    """For each tick to fill: the last tick with a position, and the steps since."""
    own = task.track.ticks
    wanted = np.setdiff1d(np.concatenate([partner.ticks for partner in task.partners]), own)
    wanted = wanted[wanted > own[0]]
    origins = own[np.searchsorted(own, wanted) - 1]
    recent = wanted - origins <= LONGEST_SILENCE_STEPS
    return origins[recent], (wanted - origins)[recent]
