"""Every model, alone, with partners and with a control, on the same origins."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mobviz.core import phrases
from mobviz.core.clock import Moment
from mobviz.core.dataset import Dataset
from mobviz.core.errors import InputError, InsufficientData
from mobviz.core.tables import Bools, Ints
from mobviz.forecasting.design import Design, design_experiment
from mobviz.forecasting.models import MODELS, fit, learners
from mobviz.forecasting.models.base import Forecaster
from mobviz.forecasting.models.nonlinear import EmbeddingChoice
from mobviz.forecasting.models.plugin import takes_partners
from mobviz.forecasting.rolling import forecasts_of
from mobviz.forecasting.scores import ErrorChange, block_bootstrap, partner_verdict, summarise
from mobviz.forecasting.task import Task, make_task
from mobviz.runtime.parallel import Progress, thread_map

MOST_ORIGINS = 3_000

_ORIGINS_PER_HORIZON = 1_000
_AGAINST_STAY = {"lower": "beats stay-put", "higher": "loses to stay-put"}


class ModelSpec(NamedTuple):
    """A model by name, and whom it sees: "single", "combined" or "control"."""

    model: str
    company: str = "single"


STAY = ModelSpec("stay")


@dataclass(frozen=True, eq=False)
class ModelRun:
    """A fitted model and its forecasts at an experiment's origins."""

    model: Forecaster
    forecasts: pd.DataFrame


@dataclass(frozen=True, eq=False)
class Experiment:
    """A design at one horizon. Models are run when first asked for, and remembered."""

    design: Design
    task: Task  # with the partners
    origins: Ints
    embedding: EmbeddingChoice = None
    plugins: Mapping[str, Any] = field(default_factory=dict)  # the user's own models, by name

    @classmethod
    def of(
        cls,
        data: Dataset,
        design: Design,
        horizon: timedelta,
        *,
        live: bool = False,
        step: timedelta | None = None,
        embedding: EmbeddingChoice = None,
    ) -> "Experiment":
        user = design.user
        task = make_task(data, user, horizon, design.test_from, step)
        task = task.with_partners(design.partners, live=live)
        origins = task.test_origins(design.test_until, MOST_ORIGINS)
        if not len(origins):
            raise InsufficientData(
                f"In the test period, {user} has no two positions "
                f"{phrases.duration(horizon)} apart."
            )
        if (task.track.at(origins) == task.track.at(origins + task.horizon)).all():
            raise InsufficientData(
                f"{user} never moves in the test period, seen at steps of "
                f"{phrases.duration(task.step)}: there is nothing to forecast."
            )
        return cls(design, task, origins, embedding)

    def specs(self, *models: str) -> list[ModelSpec]:
        """The baselines, then each of these models in every company there is."""
        companies = ["single"] + ["combined"] * bool(self.design.partners)
        companies += ["control"] * (self.design.control is not None)
        baselines = [ModelSpec(name) for name, model in MODELS.items() if model.is_baseline]
        alone = [name for name, model in self.plugins.items() if not takes_partners(model)]
        return baselines + [
            ModelSpec(model, company)
            for model in models
            for company in (companies[:1] if model in alone else companies)
        ]

    def run(self, spec: ModelSpec) -> ModelRun:
        return self.task.data.memo.get((self, spec), lambda: self._run(spec))

    def run_models(
        self, specs: list[ModelSpec], progress: Progress | None = None
    ) -> dict[ModelSpec, ModelRun]:
        # Those alone come first, since the others build on them.
        thread_map(self.run, [each for each in specs if each.company == "single"])
        return dict(zip(specs, thread_map(self.run, specs, progress), strict=True))

    def change(self, spec: ModelSpec) -> ErrorChange:
        """Against stay-put for a model alone, and otherwise against the same model alone."""
        baseline = STAY if spec.company == "single" else ModelSpec(spec.model)
        return self._compare(baseline, spec, np.ones(len(self.origins), dtype=bool))

    def against_control(self, model: str) -> ErrorChange | None:
        """The partners' error against the control's, at the origins where both were tracked."""
        if self.design.control is None:
            return None
        control, combined = ModelSpec(model, "control"), ModelSpec(model, "combined")
        tasks = self.task, self.run(control).model.task
        seen = np.logical_and(*(each.partner_seen(self.origins, each.horizon) for each in tasks))
        return self._compare(control, combined, seen)

    def verdict(self, spec: ModelSpec) -> str:
        change = self.change(spec)
        if spec.company != "combined":
            return _AGAINST_STAY.get(change.outcome, change.outcome) * (spec.company == "single")
        is_gain = change.outcome == "lower"  # only then is the control worth running
        return partner_verdict(change, self.against_control(spec.model) if is_gain else None)

    def scores(self, progress: Progress | None = None) -> pd.DataFrame:
        """The table of `compare_forecasts`."""
        specs, rows = self.specs(*learners(), *self.plugins), []
        for spec, run in self.run_models(specs, progress).items():
            found = self.change(spec)
            rows.append(
                {
                    "partners": " + ".join(each.trace.user for each in run.model.task.partners),
                    "partners_used": np.mean(run.forecasts.get("used_partners", np.nan)),
                    "change": found.change,
                    "change_low": found.low,
                    "change_high": found.high,
                    "verdict": "" if spec == STAY else self.verdict(spec),
                }
            )
        return self._errors(specs).join(pd.DataFrame(rows))

    def errors_by_horizon(
        self, specs: list[ModelSpec], horizons: list[timedelta], progress: Progress | None = None
    ) -> pd.DataFrame:
        """The errors of `scores` at each horizon, for which every model is fitted afresh."""

        def score(horizon: timedelta) -> pd.DataFrame | None:
            task = replace(self.task, horizon=horizon // self.task.step)
            if task.horizon == self.task.horizon:
                return self._errors(specs)
            origins = task.test_origins(self.design.test_until, _ORIGINS_PER_HORIZON)
            can_run = len(origins) and task.can_be_learned
            return replace(self, task=task, origins=origins)._errors(specs) if can_run else None

        return pd.concat(thread_map(score, horizons, progress), ignore_index=True)

    def _run(self, spec: ModelSpec) -> ModelRun:
        task = self.task if spec.company == "combined" else self.task.alone()
        if spec.company == "control":
            task = task.with_partners(str(self.design.control), live=self.task.live)
        embeds = spec.model in MODELS and MODELS[spec.model].takes_embedding
        chosen = self.plugins.get(spec.model, spec.model)
        model = fit(task, chosen, self.embedding if embeds else None)
        return ModelRun(model, forecasts_of(model, self.origins))

    def _compare(self, before: ModelSpec, after: ModelSpec, rows: Bools) -> ErrorChange:
        before_m, after_m = (
            self.run(each).forecasts["error_m"].to_numpy()[rows] for each in (before, after)
        )
        return block_bootstrap(self.origins[rows], self.task.horizon, before_m, after_m)

    def _errors(self, specs: list[ModelSpec]) -> pd.DataFrame:
        stay, design, task = self.run(STAY).forecasts, self.design, self.task
        rows = [spec._asdict() | summarise(self.run(spec).forecasts, stay) for spec in specs]
        return pd.DataFrame(rows).assign(
            origins=len(self.origins),
            user=design.user,
            horizon=task.horizon * task.step,
            step=task.step,
            test_from=design.test_from,
            test_until=design.test_until,
            partners_live=task.live,
        )


def compare_forecasts(
    data: Dataset,
    user: str,
    horizon: timedelta,
    *,
    partners: str | Iterable[str] = (),
    models: Mapping[str, Any] | None = None,
    partners_live: bool = False,
    test_from: Moment | None = None,
    test_until: Moment | None = None,
    step: timedelta | None = None,
    embedding: EmbeddingChoice = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """Score every model on the same origins: alone, with the partners and with a control.

    Parameters
    ----------
    data, user, horizon, partners, partners_live, step, embedding, progress
        As for `backtest`.
    models : mapping from a name to a model of your own, as `backtest` takes it
        These are scored beside the built-in ones.
    test_from, test_until : date or time, default as `design_experiment` chooses
        With `test_from` given, a model alone scores the same whoever the partners are.

    Returns
    -------
    DataFrame with a row per `model` and `company`
        `company` is "single", "combined" (with the partners) or "control". Errors are in metres
        or degrees, as their names say. `change` in mean error is a fraction, with its 95% interval:
        against stay-put for a single model, otherwise against that model alone. `verdict` says
        what may be concluded. `user`, `horizon`, `test_from` and `test_until` say what was tested.
    """
    plugins = {} if models is None else models
    if not isinstance(plugins, Mapping) or any(name in MODELS for name in plugins):
        raise InputError(
            f'Give your models as {{"name": model}}, under other names than {", ".join(MODELS)}.'
        )
    names = () if partners is None else partners
    design = design_experiment(data, user, names, test_from=test_from, test_until=test_until)
    experiment = Experiment.of(
        data, design, horizon, live=partners_live, step=step, embedding=embedding
    )
    return replace(experiment, plugins=plugins).scores(progress)
