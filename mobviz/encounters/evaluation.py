"""Score the predictors on encounters that they have not seen."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import lru_cache
from typing import Literal
from zlib import crc32

import numpy as np
import pandas as pd
from numba import njit

from mobviz.encounters.extraction import EncounterIndex
from mobviz.encounters.models import MODELS, model_named
from mobviz.encounters.models.base import SLOT, Model, Settings
from mobviz.encounters.records import TARGETS, Records, Spans, Target
from mobviz.errors import InputError, InsufficientData
from mobviz.mobility.clock import DAY_S
from mobviz.parallel import Progress, thread_map
from mobviz.tables import Floats, Ints, to_seconds

Scheme = Literal["day ahead", "folds"]

FOLDS = 4
FEWEST_RECORDS = 10
TOP = 3
UNITS = ("gathering", "record")
CALIBRATION_BINS = 10
METRICS = (
    *(f"{target}_top{k}" for target in TARGETS for k in range(1, TOP + 1)),
    "median_error_min",
    "mean_error_min",
)

_SPANS_KEPT = 4_096


@dataclass(frozen=True, eq=False)
class Evaluation:
    """`scores`: user, model, per (gathering or record), questions, then `METRICS`.

    `calibration`: model, per, and for each tenth of the top place's probability its questions,
    mean probability (`stated`) and share that came true (`observed`), pooled over the users.
    """

    scores: pd.DataFrame
    calibration: pd.DataFrame

    def summary(self) -> pd.DataFrame:
        """The median over users by `per` and model, with the expected calibration error."""
        medians = self.scores.groupby(["per", "model"], sort=False)[list(METRICS)].median()
        bins = self.calibration
        off = bins.assign(off=(bins["stated"] - bins["observed"]).abs() * bins["questions"])
        totals = off.groupby(["per", "model"])[["off", "questions"]].sum()
        return medians.assign(calibration_error=totals["off"] / totals["questions"])


def evaluate(
    index: EncounterIndex,
    *,
    users: Collection[str] | None = None,
    models: Sequence[str] = tuple(MODELS),
    scheme: Scheme = "day ahead",
    slot: timedelta = SLOT,
    smoothing: float = 1.0,
    rng: int = 0,
    progress: Progress | None = None,
) -> Evaluation:
    """Ask every model the start of each held-out encounter, and nothing else about it.

    "day ahead" predicts each day in the second half of a person's records from what was known
    at its midnight. "folds" is the paper's: four shuffled folds of the records.
    """
    if scheme not in ("day ahead", "folds"):
        raise InputError(f'The scheme must be "day ahead" or "folds", not {scheme!r}.')
    settings, kinds = Settings(slot, smoothing), [model_named(name) for name in models]

    @lru_cache(_SPANS_KEPT)
    def spans_on_clock(code: int, zone: str) -> Spans:
        return Records.of(index, code, zone).spans

    def score(user: str) -> list[tuple[Floats, Floats]]:
        records, zone = Records.of(index, index.code_of(user)), index.zone_of(user)
        if scheme == "folds":
            splits = _folds(records, np.random.default_rng([rng, crc32(user.encode())]))
        else:
            splits = _days_ahead(records, zone)
        answers = [_Answers(len(records)) for _ in kinds]
        for history, asked in splits:
            for kind, answer in zip(kinds, answers, strict=True):
                model = kind(history, settings, lambda code: spans_on_clock(code, zone))
                new_day = np.flatnonzero(np.diff(records.day[asked])) + 1
                for rows in np.split(asked, new_day) if kind.reads_date else [asked]:
                    answer.record(model, rows, records.wall[rows])
        return [answer.marked(records) for answer in answers]

    everyone = index.people.categories if users is None else users
    people = [user for user in everyone if index.counts[index.code_of(user)] >= FEWEST_RECORDS]
    marked = thread_map(score, people, progress)
    metrics = np.array([[each for each, _ in of_user] for of_user in marked])
    if not metrics.size or not metrics[..., 0].any():
        days = ", with some on a day before the middle one" if scheme == "day ahead" else ""
        raise InsufficientData(f"Scoring needs someone with {FEWEST_RECORDS} encounters{days}.")
    bins = np.sum([[each for _, each in of_user] for of_user in marked], axis=0)
    scores = _tabulate(metrics, ["questions", *METRICS], user=people, model=models, per=UNITS)
    tenths = range(CALIBRATION_BINS)
    pooled = _tabulate(
        bins, ["questions", "stated", "observed"], model=models, per=UNITS, bin=tenths
    )
    pooled[["stated", "observed"]] = pooled[["stated", "observed"]].div(pooled["questions"], axis=0)
    return Evaluation(scores, pooled)


def _days_ahead(records: Records, zone: str) -> Iterator[tuple[Records, Ints]]:
    days = np.unique(records.day)
    days = days[(days >= records.day[len(records) // 2]) & (days > days[0])]
    midnights = pd.to_datetime(days * DAY_S, unit="s").tz_localize(
        zone, ambiguous=np.ones(len(days), dtype=bool), nonexistent="shift_forward"
    )
    for day, midnight in zip(days, to_seconds(midnights), strict=True):
        yield records.known_at(midnight), np.flatnonzero(records.day == day)


def _folds(records: Records, rng: np.random.Generator) -> Iterator[tuple[Records, Ints]]:
    fold = rng.permutation(len(records)) % FOLDS
    for held_out in range(FOLDS):
        yield records.take(np.flatnonzero(fold != held_out)), np.flatnonzero(fold == held_out)


class _Answers:
    """What one model said about each of a person's records."""

    def __init__(self, size: int) -> None:
        self.top: dict[Target, Ints] = {target: np.full((size, TOP), -1) for target in TARGETS}
        self.confidence, self.seconds = np.full((2, size), np.nan)

    def record(self, model: Model, rows: Ints, wall: Floats) -> None:
        keys = model.question_keys(wall, model.settings)
        _, first, same_as = np.unique(keys, return_index=True, return_inverse=True)
        asked = wall[first]
        places = model.probabilities("place", asked)
        self.confidence[rows] = places.max(axis=1)[same_as]
        self.seconds[rows] = model.durations(asked, [0.5])[same_as, 0]
        for target, top in self.top.items():
            scores = places if target == "place" else model.scores(target, asked)
            classes = model.history.labels(target).classes
            top[rows] = _best(np.ascontiguousarray(scores), classes)[same_as]

    def marked(self, records: Records) -> tuple[Floats, Floats]:
        """By unit: the questions and `METRICS`; and questions, stated and true by tenth."""
        metrics = np.zeros((len(UNITS), 1 + len(METRICS)))
        bins = np.zeros((len(UNITS), CALIBRATION_BINS, 3))
        _, openings, gathering = np.unique(records.gathering, True, True)
        answered = ~np.isnan(self.confidence)
        for unit, rows in enumerate((openings[answered[openings]], np.flatnonzero(answered))):
            if not len(rows):
                continue
            hits = {t: self.top[t][rows] == records.labels(t).values[rows, None] for t in TARGETS}
            if UNITS[unit] == "gathering":
                # A gathering is asked about once, and anyone who came to it is a right answer.
                guess = self.top["contact"][gathering_opening := openings[gathering]]
                came = np.zeros_like(guess, dtype=bool)
                record, rank = np.nonzero(guess == records.contact.values[:, None])
                came[gathering_opening[record], rank] = True
                hits["contact"] = came[rows]
            accuracy = [np.logical_or.accumulate(hits[t], axis=1).mean(axis=0) for t in TARGETS]
            error = np.abs(self.seconds[rows] - records.length[rows]) / 60
            metrics[unit] = len(rows), *np.concatenate(accuracy), np.median(error), error.mean()
            stated = self.confidence[rows]
            tenth = np.minimum(stated * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(np.int64)
            for column, weights in enumerate((None, stated, hits["place"][:, 0])):
                bins[unit, :, column] = np.bincount(tenth, weights, CALIBRATION_BINS)
        return metrics, bins


def _tabulate(values: Floats, columns: list[str], **axes: Sequence) -> pd.DataFrame:
    rows = pd.MultiIndex.from_product(list(axes.values()), names=list(axes))
    table = pd.DataFrame(values.reshape(len(rows), -1), rows, columns)
    return table[table["questions"] > 0].astype({"questions": int}).reset_index()


@njit(nogil=True, cache=True)
def _best(scores: Floats, classes: Ints) -> Ints:
    """The `TOP` classes of each row, padded with -1. Of equals, the first wins."""
    best = np.empty((len(scores), TOP), dtype=np.int64)
    to_beat = np.empty(TOP)
    for row in range(len(scores)):
        for rank in range(TOP):
            best[row, rank], to_beat[rank] = -1, -np.inf
        for column in range(scores.shape[1]):
            score, rank = scores[row, column], TOP - 1
            if score > to_beat[rank]:
                while rank and score > to_beat[rank - 1]:
                    best[row, rank], to_beat[rank] = best[row, rank - 1], to_beat[rank - 1]
                    rank -= 1
                best[row, rank], to_beat[rank] = classes[column], score
    return best
