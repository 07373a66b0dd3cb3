"""Put a question about a weekday and time to one person's history, and explain the answer."""

from dataclasses import dataclass
from datetime import datetime, time, timedelta

import numpy as np
import pandas as pd

from mobviz.core.clock import DAY_S, WEEK_S, weekday
from mobviz.core.dataset import Dataset
from mobviz.core.tables import Floats, Ints, from_seconds
from mobviz.encounters.extraction import EncounterRules
from mobviz.prediction.evaluation import FEWEST_RECORDS, Evaluation, Scheme, evaluate
from mobviz.prediction.history import History
from mobviz.prediction.models import Auto, NaiveBayes, WeightedBayes, model_named
from mobviz.prediction.models.auto import EVIDENCE
from mobviz.prediction.models.base import Settings
from mobviz.prediction.records import TARGETS, Target
from mobviz.runtime.parallel import Progress

SAMPLE_PEOPLE = 40
SAMPLE_RECORDS = 60_000

_ROUND_S = 300


@dataclass(frozen=True)
class Question:
    weekday: int  # Monday is 1
    time: time
    model: str = "auto"
    place: str | None = None  # conditions the duration and the contacts


@dataclass(frozen=True, eq=False)
class Answer:
    chances: dict[Target, pd.Series]
    lengths: tuple[timedelta, ...]  # the 10th, 50th and 90th percentiles
    slot: tuple[timedelta, timedelta]  # since midnight
    met: int  # such slots with an encounter in progress
    observed: int
    when: datetime  # the date asked about, on the person's own clock


@dataclass(frozen=True, eq=False)
class Reasons:
    """`bayes`, by class: records, in_slot, prior, weekday, slot (likelihoods), naive, weighted.

    `factors`, by class: what each of `auto`'s kinds of evidence multiplies the odds by.
    """

    bayes: pd.DataFrame
    weights: Floats  # of weekday and slot
    factors: pd.DataFrame | None
    records: pd.DataFrame  # contact, place, start, end, minutes: those in this weekday's slot
    same_weekday: int
    same_slot: int


def history_of(data: Dataset, rules: EncounterRules, user: str, settings: Settings) -> History:
    return History(rules.index(data), user, settings, data)


def usual_places(history: History) -> list[str]:
    labels = history.records.place
    return history.ids["place"][labels.classes[np.argsort(-labels.counts, kind="stable")]].tolist()


def week_grid(history: History, model: str) -> pd.DataFrame:
    """For each slot of the week: weekday, slot, a typical time, its likeliest place, and counts."""
    settings, records = history.settings, history.records
    slot_s, contexts = settings.slot.total_seconds(), np.arange(7 * settings.slots_a_day)
    day, slot = np.divmod(contexts, settings.slots_a_day)
    # Timetables start on the dot, so a slot is asked about when its encounters tend to begin.
    begun = pd.Series(records.wall % slot_s).groupby(settings.context_of(records.wall))
    typical = begun.quantile(0.5, interpolation="lower").reindex(contexts, fill_value=0)
    offset = np.minimum(np.rint(typical.to_numpy() / _ROUND_S) * _ROUND_S, slot_s - _ROUND_S)
    seconds = slot * slot_s + offset
    chances = history.model(model_named(model)).probabilities(
        "place", _upcoming(history, day + 1, seconds)
    )
    return pd.DataFrame(
        {
            "weekday": day + 1,
            "slot": slot,
            "time": pd.to_datetime(seconds, unit="s").time,
            "place": history.ids["place"][records.place.classes[chances.argmax(axis=1)]],
            "probability": chances.max(axis=1),
            "begun": begun.size().reindex(contexts, fill_value=0).to_numpy(),
            "met": history.attendance.met,
            "observed": history.attendance.observed,
            "weeks": history.attendance.weeks,
        }
    )


def busiest_cell(grid: pd.DataFrame) -> pd.Series:
    """The slot of the week in which the person most often meets someone."""
    return grid[grid["begun"] > 0].sort_values(["met", "begun"]).iloc[-1]


def answer(history: History, question: Question) -> Answer:
    kind, wall = model_named(question.model), _wall(history, question)
    anywhere, there = history.model(kind), history.model(kind, question.place)
    settings, attendance = history.settings, history.attendance
    context = int(settings.context_of(wall)[0])
    opens = settings.slot * (context % settings.slots_a_day)
    return Answer(
        {t: history.ranked(anywhere if t == "place" else there, t, wall) for t in TARGETS},
        tuple(timedelta(seconds=s) for s in there.durations(wall, [0.1, 0.5, 0.9])[0]),
        (opens, opens + settings.slot),
        int(attendance.met[context]),
        int(attendance.observed[context]),
        pd.Timestamp(wall[0], unit="s"),
    )


def reasons(history: History, question: Question, target: Target) -> Reasons:
    wall, place = _wall(history, question), None if target == "place" else question.place
    naive, weighted = history.model(NaiveBayes, place), history.model(WeightedBayes, place)
    records, tables = weighted.history, weighted.tables(target)
    labels = records.labels(target)
    (day,), (slot,) = history.settings.features_of(wall)
    past_day, past_slot = history.settings.features_of(records.wall)
    alike = (past_day == day) & (past_slot == slot)
    ids = history.ids[target][labels.classes].rename(target)
    bayes = {
        "records": labels.counts,
        "in_slot": np.bincount(labels.of_record[alike], minlength=len(ids)),
        "prior": np.exp(tables.log_prior),
        "weekday": np.exp(tables.log_likelihoods[0][day]),
        "slot": np.exp(tables.log_likelihoods[1][slot]),
        "naive": naive.probabilities(target, wall)[0],
        "weighted": weighted.probabilities(target, wall)[0],
    }
    factors = None
    if question.model == "auto" and target in EVIDENCE:
        logs = history.model(Auto, place).log_factors(target, wall)[0]
        factors = pd.DataFrame(np.exp(logs.T), ids, [each.name for each in EVIDENCE[target]])
        factors = factors.iloc[np.argsort(-logs.sum(axis=0), kind="stable")]
    supporting = {
        "contact": history.ids["contact"][records.contact.values[alike]],
        "place": history.ids["place"][records.place.values[alike]],
        "start": from_seconds(records.start[alike], history.zone),
        "end": from_seconds(records.end[alike], history.zone),
        "minutes": records.length[alike] / 60,
    }
    return Reasons(
        pd.DataFrame(bayes, ids).sort_values("weighted", ascending=False, kind="stable"),
        tables.weights,
        factors,
        pd.DataFrame(supporting),
        int((past_day == day).sum()),
        int((past_slot == slot).sum()),
    )


def people_to_score(data: Dataset, rules: EncounterRules) -> tuple[list[str], list[str]]:
    """Everyone with enough encounters, and a random sample of them that is quick to score."""
    index = rules.index(data)
    people = index.shuffled(FEWEST_RECORDS)
    affordable = np.searchsorted(np.cumsum(index.counts[people]), SAMPLE_RECORDS)
    everyone = index.people.categories[people].tolist()
    return sorted(everyone), sorted(everyone[: np.clip(affordable, 5, SAMPLE_PEOPLE)])


def score(
    data: Dataset,
    rules: EncounterRules,
    users: list[str],
    scheme: Scheme,
    settings: Settings,
    progress: Progress | None = None,
) -> Evaluation:
    index = rules.index(data)
    return evaluate(index, users=users, scheme=scheme, progress=progress, **vars(settings))


def _wall(history: History, question: Question) -> Floats:
    at = question.time
    return _upcoming(history, np.array([question.weekday]), at.hour * 3_600 + at.minute * 60)


def _upcoming(history: History, weekdays: Ints, seconds: Floats | float) -> Floats:
    """These weekdays and times in the week after the person's last encounter."""
    tomorrow = (history.records.day.classes[-1:] + 1.0) * DAY_S
    return tomorrow + (weekdays - weekday(tomorrow)) * DAY_S % WEEK_S + seconds
