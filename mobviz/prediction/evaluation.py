"""Score the predictors on encounters that they have not seen."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import cache, partial
from itertools import pairwise
from typing import Literal
from zlib import crc32

import numpy as np
import pandas as pd

from mobviz.core.errors import InputError, InsufficientData
from mobviz.core.tables import Bools, Floats, Ints
from mobviz.encounters.index import EncounterIndex
from mobviz.prediction.company import Company
from mobviz.prediction.models import MODELS, model_named
from mobviz.prediction.models.base import SLOT, Model, Settings
from mobviz.prediction.records import TARGETS, Records, midnights
from mobviz.runtime.kernels import kernel
from mobviz.runtime.parallel import Progress, thread_map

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

_SCORES_AT_ONCE = 2_000_000  # questions times contacts: in a city, each can be tens of thousands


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

    company_in = cache(partial(Company, index))

    def score(user: str) -> list[tuple[Floats, Floats]]:
        records, zone = Records.of(index, index.code_of(user)), index.zone_of(user)
        if scheme == "folds":
            split, histories = _folds(records, np.random.default_rng([rng, crc32(user.encode())]))
        else:
            split, histories = _days_ahead(records, zone)
        answers = [_Answers(records, split, kind, settings) for kind in kinds]
        for number, history in enumerate(histories):
            for kind, answer in zip(kinds, answers, strict=True):
                answer.ask(kind(history, settings, company_in(zone)), number)
        return _marked(records, split >= 0, answers)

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


def _days_ahead(records: Records, zone: str) -> tuple[Ints, Iterator[Records]]:
    """The split that asks about each record, or -1; and what each split may learn from."""
    first = max(records.day.of_record[len(records) // 2], 1)
    split = np.maximum(records.day.of_record - first, -1)
    return split, map(records.known_at, midnights(records.day.classes[first:], zone))


def _folds(records: Records, rng: np.random.Generator) -> tuple[Ints, Iterator[Records]]:
    fold = rng.permutation(len(records)) % FOLDS
    return fold, (records.take(np.flatnonzero(fold != held_out)) for held_out in range(FOLDS))


class _Answers:
    """What one model said about a person's records. Each distinct question is asked once."""

    def __init__(
        self, records: Records, split: Ints, kind: type[Model], settings: Settings
    ) -> None:
        keys = kind.question_keys(records.wall, settings)
        order = np.lexsort((keys, split))
        is_new = np.ones(len(order), dtype=bool)
        is_new[1:] = (np.diff(split[order]) != 0) | (np.diff(keys[order]) != 0)
        asked = order[is_new]
        self.question = np.empty_like(order)  # of each record
        self.question[order] = np.cumsum(is_new) - 1
        self.top = np.full((len(TARGETS), len(asked), TOP), -1)
        self.confidence, self.seconds = np.full((2, len(asked)), np.nan)

        # Questions go in batches: those of one split and, if the model reads it, one date.
        self._wall, date = records.wall[asked], records.day.of_record[asked] * kind.reads_date
        edges = np.flatnonzero((np.diff(split[asked]) != 0) | (np.diff(date) != 0)) + 1
        self._batches: dict[int, list[slice]] = defaultdict(list)
        most = _SCORES_AT_ONCE // len(records.contact.classes) + 1
        for first, stop in pairwise([0, *edges.tolist(), len(asked)]):
            rows = (slice(at, min(at + most, stop)) for at in range(first, stop, most))
            self._batches[int(split[asked[first]])] += rows

    def ask(self, model: Model, split: int) -> None:
        for rows in self._batches[split]:
            wall = self._wall[rows]
            places = model.probabilities("place", wall)
            self.confidence[rows] = places.max(axis=1)
            self.seconds[rows] = model.durations(wall, [0.5])[:, 0]
            for number, target in enumerate(TARGETS):
                scores = places if target == "place" else model.scores(target, wall)
                classes = model.history.labels(target).classes
                _rank(np.ascontiguousarray(scores), classes, self.top[number, rows])


def _marked(records: Records, asked: Bools, answers: list[_Answers]) -> list[tuple[Floats, Floats]]:
    """For each model, by unit: the questions and `METRICS`; questions, stated and true by tenth."""
    _, openings, gathering = np.unique(records.gathering, True, True)
    opening, truths = openings[gathering], [records.labels(t).values for t in TARGETS]
    units = openings[asked[openings]], np.flatnonzero(asked)

    def mark(answer: _Answers) -> tuple[Floats, Floats]:
        metrics = np.zeros((len(UNITS), 1 + len(METRICS)))
        bins = np.zeros((len(UNITS), CALIBRATION_BINS, 3))
        for unit, rows in enumerate(units):
            if not len(rows):
                continue
            # A gathering is asked about once, and anyone who came to it is a right answer.
            anyone = opening if UNITS[unit] == "gathering" else np.arange(len(records))
            asked_as = (np.arange(len(records)),) * 2 + (anyone,)
            place, *others = (
                _first_hit(top, answer.question, truth, each)[rows]
                for top, truth, each in zip(answer.top, truths, asked_as, strict=True)
            )
            hits = [np.bincount(ranks, minlength=TOP)[:TOP].cumsum() for ranks in (place, *others)]
            question = answer.question[rows]
            error = np.abs(answer.seconds[question] - records.length[rows]) / 60
            accuracy = np.concatenate(hits) / len(rows)
            metrics[unit] = len(rows), *accuracy, np.median(error), error.mean()
            stated = answer.confidence[question]
            tenth = np.minimum(stated * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(np.int64)
            for column, weights in enumerate((None, stated, place == 0)):
                bins[unit, :, column] = np.bincount(tenth, weights, CALIBRATION_BINS)
        return metrics, bins

    return [mark(answer) for answer in answers]


def _tabulate(values: Floats, columns: list[str], **axes: Sequence) -> pd.DataFrame:
    rows = pd.MultiIndex.from_product(list(axes.values()), names=list(axes))
    table = pd.DataFrame(values.reshape(len(rows), -1), rows, columns)
    return table[table["questions"] > 0].astype({"questions": int}).reset_index()


@kernel
def _rank(scores: Floats, classes: Ints, best: Ints) -> None:
    """Write the `TOP` classes of each row into `best`. Of equals, the first wins."""
    to_beat = np.empty(TOP)
    for row in range(len(scores)):
        for rank in range(TOP):
            to_beat[rank] = -np.inf
        for column in range(scores.shape[1]):
            score, rank = scores[row, column], TOP - 1
            if score > to_beat[rank]:
                while rank and score > to_beat[rank - 1]:
                    best[row, rank], to_beat[rank] = best[row, rank - 1], to_beat[rank - 1]
                    rank -= 1
                best[row, rank], to_beat[rank] = classes[column], score


@kernel
def _first_hit(top: Ints, question: Ints, truth: Ints, asked_as: Ints) -> Ints:
    """For each record, the best rank of any truth that was asked about as that record, or `TOP`."""
    ranks = np.full(len(truth), TOP)
    for record in range(len(truth)):
        for rank in range(ranks[asked_as[record]]):
            if top[question[asked_as[record]], rank] == truth[record]:
                ranks[asked_as[record]] = rank
    return ranks
