"""Every model, with and without partners, on the same origins of their common period."""

from collections.abc import Iterable
from dataclasses import astuple, dataclass, replace
from datetime import timedelta
from typing import NamedTuple

import pandas as pd

from mobviz.core.dataset import Dataset
from mobviz.core.errors import InsufficientData
from mobviz.core.tables import Ints, from_seconds
from mobviz.dynamics.sampling import trace_of
from mobviz.dynamics.series import spread_evenly
from mobviz.forecasting import partners as choice
from mobviz.forecasting.fitting import EmbeddingChoice, fit
from mobviz.forecasting.model import Model
from mobviz.forecasting.rolling import forecasts_of
from mobviz.forecasting.scores import Verdict, judge, summarise
from mobviz.forecasting.task import (
    Task,
    checked_partners,
    grid_for,
    in_words,
    make_task,
)
from mobviz.runtime.parallel import Progress, thread_map

MOST_ORIGINS = 3_000
LEARNERS = ("nonlinear", "auto")  # the models that are tried with partners

_ORIGINS_PER_HORIZON = 1_000


class Entrant(NamedTuple):
    """A model by name, and whom it sees: "single", "combined" or "control"."""

    model: str
    company: str = "single"


STAY, LINEAR = Entrant("stay"), Entrant("linear")


@dataclass(frozen=True, eq=False)
class Trial:
    """Who is forecast, with whom, and on which origins."""

    task: Task  # with the partners
    origins: Ints  # at which the person, their partners and the outcome were all seen
    ranking: pd.DataFrame
    control: str | None
    embedding: EmbeddingChoice

    @property
    def partners(self) -> tuple[str, ...]:
        return tuple(partner.trace.user for partner in self.task.partners)

    def entrants(self, *models: str) -> list[Entrant]:
        """The two baselines, then each of these models in every company there is."""
        companies = ["single"] + ["combined"] * bool(self.partners)
        companies += ["control"] * (self.control is not None)
        return [STAY, LINEAR, *(Entrant(model, each) for model in models for each in companies)]

    def fit(self, entrant: Entrant) -> Model:
        task = self.task if entrant.company == "combined" else self.task.alone()
        if entrant.company == "control":
            task = task.with_partners([str(self.control)], live=self.task.live)
        return fit(task, entrant.model, self.embedding if entrant.model == "nonlinear" else None)


@dataclass(frozen=True, eq=False)
class Entry:
    """One entrant's fitted model and its forecasts at the trial's origins."""

    model: Model
    forecasts: pd.DataFrame


Entries = dict[Entrant, Entry]


def compare_forecasts(
    data: Dataset,
    user: str,
    horizon: timedelta,
    *,
    partners: str | Iterable[str] = (),
    partners_live: bool = False,
    step: timedelta | None = None,
    embedding: EmbeddingChoice = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """The Forecast page's table: every model on the same origins, alone and in company.

    `company` is "single", "combined" (with the partners) or "control" (with someone of low mutual
    information). `change` in mean error, with its 95% interval, is against stay-put for a single
    model, and against the single model for the others.
    """
    trial = plan_trial(
        data, user, horizon, partners, live=partners_live, step=step, embedding=embedding
    )
    return scoreboard(trial, enter(trial, trial.entrants(*LEARNERS), progress))


def plan_trial(
    data: Dataset,
    user: str,
    horizon: timedelta,
    partners: str | Iterable[str] = (),
    *,
    live: bool = False,
    step: timedelta | None = None,
    embedding: EmbeddingChoice = None,
) -> Trial:
    trace_of(data, user)
    partners = checked_partners(data, user, partners)
    step, _ = grid_for(horizon, step, data)
    split = choice.common_split(data, user, partners, step)
    test_from = from_seconds([split * step.total_seconds()], data.timezone)[0]
    task = make_task(data, user, horizon, test_from, step).with_partners(partners, live=live)
    origins = _scored_origins(task, MOST_ORIGINS)
    if not len(origins):
        company = f" while {' and '.join(partners)} reported" if partners else ""
        raise InsufficientData(
            f"In the test period, {user} has no two positions {in_words(horizon)} apart{company}."
        )
    if (task.track.at(origins) == task.track.at(origins + task.horizon)).all():
        raise InsufficientData(
            f"{user} never moves in the test period, seen at steps of {in_words(step)}: "
            "there is nothing to forecast."
        )
    ranked = choice.ranking(data, user, split, step) if partners else pd.DataFrame()
    control = choice.control_partner(data, ranked, partners, origins, step)
    return Trial(task, origins, ranked, control, embedding)


def enter(trial: Trial, entrants: list[Entrant], progress: Progress | None = None) -> Entries:
    def recall(entrant: Entrant) -> Entry:
        return trial.task.data.memo.get((trial, entrant), lambda: _run(trial, entrant))

    if Entrant("auto") in entrants:
        trial.fit(Entrant("auto"))  # first, since the partnered ones build on it
    return dict(zip(entrants, thread_map(recall, entrants, progress), strict=True))


def _run(trial: Trial, entrant: Entrant) -> Entry:
    model = trial.fit(entrant)
    return Entry(model, forecasts_of(model, trial.origins))


def verdict(trial: Trial, before: Entry, after: Entry) -> Verdict:
    before_m, after_m = (entry.forecasts["error_m"].to_numpy() for entry in (before, after))
    return judge(trial.origins, trial.task.horizon, before_m, after_m)


def error_table(entries: Entries) -> pd.DataFrame:
    stay = entries[STAY].forecasts
    return pd.DataFrame(
        [
            {**entrant._asdict(), **summarise(entry.forecasts, stay)}
            for entrant, entry in entries.items()
        ]
    )


def scoreboard(trial: Trial, entries: Entries) -> pd.DataFrame:
    """`error_table`, with whom each entrant saw and how it differs from its baseline."""
    rows = []
    for entrant, entry in entries.items():
        baseline = STAY if entrant.company == "single" else Entrant(entrant.model)
        change, low, high = astuple(verdict(trial, entries[baseline], entry))
        seen = " + ".join(partner.trace.user for partner in entry.model.task.partners)
        rows.append({"partners": seen, "change": change, "change_low": low, "change_high": high})
    return error_table(entries).assign(origins=len(trial.origins)).join(pd.DataFrame(rows))


def error_by_horizon(
    trial: Trial,
    entrants: list[Entrant],
    horizons: list[timedelta],
    progress: Progress | None = None,
) -> pd.DataFrame:
    """`error_table` with a `horizon` column. Every model is fitted afresh for each horizon."""

    def score(horizon: timedelta) -> pd.DataFrame | None:
        task = replace(trial.task, horizon=horizon // trial.task.step)
        if task.horizon == trial.task.horizon:
            return error_table(enter(trial, entrants)).assign(horizon=horizon)
        origins = _scored_origins(task, _ORIGINS_PER_HORIZON)
        if not (len(origins) and task.can_be_learned):
            return None
        other = replace(trial, task=task, origins=origins)
        return error_table({each: _run(other, each) for each in entrants}).assign(horizon=horizon)

    return pd.concat(thread_map(score, horizons, progress), ignore_index=True)


def _scored_origins(task: Task, most: int) -> Ints:
    origins = task.track.ticks[task.has_outcome & (task.track.ticks >= task.split)]
    for partner in task.partners:
        origins = origins[partner.has(origins + task.partner_lead)]
    return spread_evenly(origins, most)
