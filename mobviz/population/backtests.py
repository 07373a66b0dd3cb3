"""One individual's forecasts by every model from the same origins: their part of Figs. 8 and 9."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from mobviz.core import phrases
from mobviz.core.dataset import Dataset
from mobviz.core.errors import InputError, InsufficientData
from mobviz.core.tables import Bools, Floats, Ints
from mobviz.forecasting.design import design_experiment
from mobviz.forecasting.models import fit
from mobviz.forecasting.models.base import Forecaster
from mobviz.forecasting.rolling import tabulate
from mobviz.forecasting.scores import running_error
from mobviz.forecasting.task import Task, make_task
from mobviz.pairs.ranking import Measure
from mobviz.population.options import StudyOptions, path_steps
from mobviz.population.results import Tables, table
from mobviz.population.subjects import own_trace
from mobviz.runtime.parallel import Progress

_FEWEST_ORIGINS = 5
_LEAST_SIGMA_M = 1.0
_HELD_STEPS = 500


@dataclass(frozen=True)
class Partner:
    user: str
    mi: float  # the measure that ranked them, in nats


@dataclass(frozen=True)
class Plan:
    """All that `backtest_person` needs besides the fixes of `people`."""

    user: str
    options: StudyOptions
    test_from: pd.Timestamp | None = None  # None: there is nothing to test
    test_until: pd.Timestamp | None = None
    ranked_until: pd.Timestamp | None = None
    high: Partner | None = None
    low: Partner | None = None
    reason: str | None = None

    @property
    def people(self) -> tuple[str, ...]:
        return (self.user, *(partner.user for partner in (self.high, self.low) if partner))


def plan_person(data: Dataset, user: str, options: StudyOptions) -> Plan:
    """The Forecast page's partner, control and test period. This step reads everyone."""
    options = options.for_data(data)
    try:
        own_trace(data, user)
        by: Measure = "mi" if options.as_published else "excess_mi"
        design = design_experiment(data, user, by=by, rng=options.rng)
    except InsufficientData as lack:
        return Plan(user, options, reason=str(lack))
    high, low = (
        Partner(name, float(design.ranking[name])) if name else None
        for name in (next(iter(design.partners), None), design.control)
    )
    who = "Only one other" if high else "Nobody else"
    reason = None if low else f"{who} could be ranked and was tracked during the test period."
    times = design.test_from, design.test_until, design.ranked_until
    return Plan(user, options, *times, high, low, reason)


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
        for user in plan.people:  # someone left out is the caller's mistake, and no reason
            data.check_user(user)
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
    step, steps = plan.options.grid(data)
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
    origins = task.test_origins(plan.test_until, plan.options.origins)
    if len(origins) < min(_FEWEST_ORIGINS, plan.options.origins):
        raise InsufficientData(
            f"The test period of {task.user} has too few positions "
            f"{phrases.duration(task.horizon * task.step)} apart: "
            f"{_FEWEST_ORIGINS} pairs are the least."
        )
    leads = np.arange(1, path_steps(task.horizon) + 1)
    seen = task.track.has(origins + leads[:, None])
    reached = seen.any(axis=1)
    errors_m, answered = [], []
    for name, each in tasks.items():
        model = _fit(name, each, plan.options.as_published)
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


def _fit(name: str, task: Task, as_published: bool) -> Forecaster:
    if name in ("stay", "auto"):
        return fit(task, name)
    if not as_published:
        return fit(task, "nonlinear")
    # De Domenico et al. ignore gaps. Their vectors span a day, so few would be complete.
    return fit(task.holding_fixes(_HELD_STEPS), "nonlinear", "paper")


def _paths(
    task: Task, model: Forecaster, origins: Ints, leads: Ints, seen: Bools
) -> tuple[Floats, Bools]:
    """Shaped (leads, origins): the error, NaN where the outcome was not seen, and who answered."""
    lead_at, origin_at = np.nonzero(seen)
    asked = origins[origin_at], leads[lead_at]
    forecasts = tabulate(task, *asked, model.predict(*asked))
    error_m, answered = np.full(seen.shape, np.nan), np.zeros(seen.shape, bool)
    error_m[seen], answered[seen] = forecasts["error_m"], forecasts["lat"].notna()
    return error_m, answered
