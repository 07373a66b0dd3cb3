"""One person's forecasts by every model from the same origins: their part of Figs. 8 and 9."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from mobviz.core.dataset import Dataset
from mobviz.core.errors import InputError, InsufficientData
from mobviz.core.grid import grid_of_fixes
from mobviz.core.tables import Bools, Floats, Ints
from mobviz.dynamics.series import spread_evenly
from mobviz.forecasting.fitting import fit
from mobviz.forecasting.model import Model
from mobviz.forecasting.rolling import tabulate
from mobviz.forecasting.scores import running_error
from mobviz.forecasting.task import Task, in_words, make_task
from mobviz.forecasting.track import Track
from mobviz.population.partners import Plan
from mobviz.population.results import Tables, table
from mobviz.population.settings import path_steps
from mobviz.population.subjects import require_users
from mobviz.runtime.parallel import Progress

_FEWEST_ORIGINS = 5
_LEAST_SIGMA_M = 1.0
_HELD_STEPS = 500


def backtest_person(data: Dataset, plan: Plan, progress: Progress | None = None) -> Tables:
    """The "backtests", "scores" and "ratios" tables. Reads only the fixes of `plan.people`."""
    row: dict[str, Any] = {
        "user": plan.user,
        "test_from": plan.test_from,
        "ranked_until": plan.ranked_until,
        "reason": plan.reason,
    }
    for name, partner in (("high", plan.high), ("low", plan.low)):
        if partner:
            row |= {f"{name}_partner": partner.user, f"{name}_mi": partner.mi}
    results = {"scores": table("scores"), "ratios": table("ratios")}
    if plan.test_from is not None:
        require_users(data, plan.people)
        try:
            tasks = _tasks(data.select(plan.people), plan)
            results = _score(tasks, plan, progress)
            row["sigma_m"] = tasks["single"].sigma_m
            for task in tasks.values():
                task.data.memo.clear()
        except InputError as lack:
            row["reason"] = str(lack)
    return {"backtests": table("backtests", 1, **row), **results}


def _tasks(data: Dataset, plan: Plan) -> dict[str, Task]:
    step, steps = plan.settings.grid(data)
    single = make_task(data, plan.user, step * steps, plan.test_from, step)
    if single.sigma_m < _LEAST_SIGMA_M:
        raise InsufficientData(f"{plan.user} never moves before the test period.")
    partnered = {
        name: single.with_partners([partner.user])
        for name, partner in (("low_mi", plan.low), ("high_mi", plan.high))
        if partner
    }
    # Given the others, `auto` would learn from them too, and depend on who they are.
    alone = replace(single, data=data.select([plan.user]))
    return {"single": single, **partnered, "stay": single, "auto": alone}


def _score(tasks: dict[str, Task], plan: Plan, progress: Progress | None) -> Tables:
    task = tasks["single"]
    origins = _origins(tasks, plan.settings.origins)
    leads = np.arange(1, path_steps(task.horizon) + 1)
    seen = task.track.has(origins + leads[:, None])
    reached = seen.any(axis=1)
    errors_m, answered = [], []
    for name, each in tasks.items():
        model = _fit(name, each, plan.settings.as_published)
        error_m, has_forecast = _paths(task, model, origins, leads, seen)
        errors_m.append(error_m)
        answered.append(has_forecast)
        if progress:
            progress(len(errors_m) / len(tasks))

    # Arrays from here on are shaped (models, leads, origins).
    ratio = np.array([running_error(pd.DataFrame(each)) for each in errors_m]) / task.sigma_m
    models, spans = np.array(list(tasks)), leads * np.timedelta64(task.step)
    counts = seen.sum(axis=1)[reached]

    def mean(values: Any) -> Floats:
        return (np.nansum(values, axis=2)[:, reached] / counts).ravel()

    scores = table(
        "scores",
        len(models) * len(counts),
        user=plan.user,
        model=models.repeat(len(counts)),
        lead=np.tile(spans[reached], len(models)),
        origins=np.tile(counts, len(models)),
        within=mean(ratio < 1),
        error_m=mean(errors_m),
        answered=mean(answered),
    )
    listed = np.isfinite(ratio) & np.isin(leads, (1, task.horizon))[:, None]
    model_at, lead_at, origin_at = np.nonzero(listed)
    ratios = table(
        "ratios",
        len(model_at),
        user=plan.user,
        model=models[model_at],
        lead=spans[lead_at],
        origin=task.times(origins[origin_at]),
        ratio=ratio[listed],
    )
    return {"scores": scores, "ratios": ratios}


def _origins(tasks: dict[str, Task], most: int) -> Ints:
    """Spread over the test period, where the person, both partners and the outcome were seen."""
    task = tasks["single"]
    origins = task.origins[task.track.has(task.origins + task.horizon)]
    for partner in (partner for each in tasks.values() for partner in each.partners):
        origins = origins[partner.has(origins)]
    if len(origins) < _FEWEST_ORIGINS:
        raise InsufficientData(
            f"The test period of {task.user} has too few positions "
            f"{in_words(task.horizon * task.step)} apart: {_FEWEST_ORIGINS} pairs are the least."
        )
    return spread_evenly(origins, most)


def _fit(name: str, task: Task, as_published: bool) -> Model:
    if name in ("stay", "auto"):
        return fit(task, name)
    if not as_published:
        return fit(task, "nonlinear")
    # The paper ignores gaps. Its vectors span a day, so with gaps hardly any would be complete.
    partners = tuple(map(_held, task.partners))
    return fit(replace(task, track=_held(task.track), partners=partners), "nonlinear", "paper")


def _held(track: Track) -> Track:
    grid = grid_of_fixes(track.trace.seconds, track.grid.step, _HELD_STEPS)
    return replace(track, grid=grid)


def _paths(
    task: Task, model: Model, origins: Ints, leads: Ints, seen: Bools
) -> tuple[Floats, Bools]:
    """Shaped (leads, origins): the error, NaN where the person was not seen, and who answered."""
    lead_at, origin_at = np.nonzero(seen)
    asked = origins[origin_at], leads[lead_at]
    forecasts = tabulate(task, *asked, model.predict(*asked))
    error_m, answered = np.full(seen.shape, np.nan), np.zeros(seen.shape, bool)
    error_m[seen], answered[seen] = forecasts["error_m"], forecasts["lat"].notna()
    return error_m, answered
