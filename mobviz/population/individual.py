"""One individual's rows of a population study: their dynamics, and every model's forecasts."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from mobviz.core import phrases
from mobviz.core.dataset import Dataset
from mobviz.core.errors import InputError, InsufficientData
from mobviz.dynamics import choose_delay, study_dynamics
from mobviz.forecasting.design import design_experiment
from mobviz.forecasting.models import fit
from mobviz.forecasting.models.base import Forecaster
from mobviz.forecasting.rolling import tabulate
from mobviz.forecasting.scores import running_error
from mobviz.forecasting.task import Task, make_task, mixed_devices
from mobviz.pairs.ranking import Measure
from mobviz.population.options import MOST_LEADS, StudyOptions
from mobviz.population.results import MODELS, Tables, table
from mobviz.runtime.parallel import Progress

_FEWEST_ORIGINS = 5
_LEAST_SIGMA_M = 1.0
_HELD_STEPS = 500
_PATH_HORIZONS = 6  # De Domenico et al. follow their 30-minute forecasts for 3 hours


@dataclass(frozen=True)
class Plan:
    """All that `backtest_person` needs besides the fixes of `people`."""

    user: str
    options: StudyOptions
    test_from: pd.Timestamp | None = None  # None: there is nothing to test
    test_until: pd.Timestamp | None = None
    ranked_until: pd.Timestamp | None = None
    high_partner: str | None = None
    high_mi: float | None = None  # the measure that ranked them, in nats
    low_partner: str | None = None
    low_mi: float | None = None
    reason: str | None = None

    @property
    def people(self) -> tuple[str, ...]:
        return (self.user, *filter(None, [self.high_partner, self.low_partner]))


def dynamics_of(
    data: Dataset, user: str, options: StudyOptions, progress: Progress | None = None
) -> Tables:
    """The "dynamics" and "curves" tables, as on the Dynamics page. Reads only this individual."""
    data.check_user(user)
    row: dict[str, Any] = {"user": user}
    curves = pd.DataFrame()
    try:
        _require_own_fixes(data, user)
        study = study_dynamics(data, user, all_fixes=options.as_published)
        curves, movement, max_lag = study.curves(), study.movement, len(study.delay.ami)
        row |= {"delay": study.delay_time, "delay_rule": study.delay.rule}
        row["dimensions"] = study.embedding_dimension
        for name, column in zip(movement.components, movement.series(max_lag).T, strict=True):
            with suppress(InsufficientData):
                row[f"delay_{name}"] = choose_delay(column, max_lag=max_lag).steps * movement.step
        test = study.test(
            n_surrogates=options.n_surrogates,
            normal_scores=not options.as_published,
            rng=options.rng,
            progress=progress,
        )
        curves["sigma"], row["p_value"] = test.sigma, test.p_value
    except InputError as lack:  # a trace past the size limit must not end everyone's run
        row["reason"] = str(lack)
    return {
        "dynamics": table("dynamics", 1, **row),
        "curves": table("curves", len(curves), user=user, **curves),
    }


def plan_person(data: Dataset, user: str, options: StudyOptions) -> Plan:
    """The Forecast page's partner, control and test period. This step reads everyone."""
    options = options.for_data(data)
    try:
        _require_own_fixes(data, user)
        by: Measure = "mi" if options.as_published else "excess_mi"
        design = design_experiment(data, user, by=by, rng=options.rng)
    except InsufficientData as lack:
        return Plan(user, options, reason=str(lack))
    high, low = next(iter(design.partners), None), design.control
    who = "Only one other" if high else "Nobody else"
    reason = None if low else f"{who} could be ranked and was tracked during the test period."
    times, mi = (design.test_from, design.test_until, design.ranked_until), design.ranking
    return Plan(user, options, *times, high, mi.get(high), low, mi.get(low), reason)


def backtest_person(data: Dataset, plan: Plan, progress: Progress | None = None) -> Tables:
    """The "backtests", "scores" and "ratios" tables. Reads only the fixes of `plan.people`."""
    row, results = vars(plan).copy(), {"scores": table("scores"), "ratios": table("ratios")}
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


def _require_own_fixes(data: Dataset, user: str) -> None:
    if user in data.copies:
        raise InsufficientData(f"The fixes of {user} repeat those of {data.copies[user]}.")
    if user in data.erratic_users:
        raise InsufficientData(mixed_devices(user, "be studied"))


def _tasks(data: Dataset, plan: Plan) -> dict[str, Task]:
    step, horizon = plan.options.grid(data)
    single = make_task(data, plan.user, horizon, plan.test_from, step)
    if single.sigma_m < _LEAST_SIGMA_M:
        raise InsufficientData(f"{plan.user} never moves before the test period.")
    partners = {"low_mi": plan.low_partner, "high_mi": plan.high_partner}
    partnered = {name: single.with_partners([each]) for name, each in partners.items() if each}
    # Given the others, `auto` would learn from them too, and depend on who they are.
    alone = replace(single, data=data.select([plan.user]))
    return {"single": single, **partnered, "stay": single, "auto": alone}


def _score(tasks: dict[str, Task], plan: Plan, progress: Progress | None) -> Tables:
    """Every model forecasts from the same origins, to each lead at which a fix was taken."""
    task = tasks["single"]
    origins = task.test_origins(plan.test_until, plan.options.origins)
    if len(origins) < min(_FEWEST_ORIGINS, plan.options.origins):
        raise InsufficientData(
            f"The test period of {task.user} has too few positions "
            f"{phrases.duration(task.horizon * task.step)} apart: "
            f"{_FEWEST_ORIGINS} pairs are the least."
        )
    leads = np.arange(1, min(_PATH_HORIZONS * task.horizon, MOST_LEADS) + 1)
    lead_at, origin_at = np.nonzero(task.track.has(origins + leads[:, None]))
    origins, leads, paths = origins[origin_at], leads[lead_at], []
    spans = leads * np.timedelta64(task.step)
    for name, each in tasks.items():
        predicted = _fit(name, each, plan.options.as_published).predict(origins, leads)
        rows = tabulate(task, origins, leads, predicted).assign(lead=spans, model=name)
        by_origin = rows.pivot(index="lead", columns="origin", values="error_m")
        ratio = running_error(by_origin).stack().dropna().to_numpy() / task.sigma_m
        paths.append(rows.assign(ratio=ratio, within=ratio < 1, answered=rows["lat"].notna()))
        if progress:
            progress(len(paths) / len(tasks))

    rows = pd.concat(paths)
    by_lead = rows.groupby(["model", "lead"], sort=False)
    scores = by_lead[["within", "error_m", "answered"]].mean().assign(origins=by_lead.size())
    ratios = rows[rows["lead"].isin([task.step, task.step * task.horizon])]
    return {
        name: table(name, len(each), user=plan.user, **each.reset_index())
        for name, each in (("scores", scores), ("ratios", ratios))
    }


def _fit(name: str, task: Task, as_published: bool) -> Forecaster:
    model = MODELS[name].model
    if model == "nonlinear" and as_published:
        # De Domenico et al. ignore gaps. Their vectors span a day, so few would be complete.
        return fit(task.holding_fixes(_HELD_STEPS), model, "paper")
    return fit(task, model)
