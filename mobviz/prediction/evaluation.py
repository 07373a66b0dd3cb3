"""Score the predictors on encounters that they have not seen."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from typing import Any, Literal
from zlib import crc32

import numpy as np
import pandas as pd

from mobviz.core.errors import InputError, InsufficientData
from mobviz.core.tables import Bools, Floats, Ints
from mobviz.encounters.index import NO_PLACE, EncounterIndex
from mobviz.prediction.models import MODELS, model_named
from mobviz.prediction.models.base import SLOT, Model, ModelOptions
from mobviz.prediction.models.classifier import Classifier
from mobviz.prediction.models.evidence import CLOSEST
from mobviz.prediction.records import TARGETS, Queries, Records
from mobviz.runtime.parallel import Progress, single_threaded, thread_map

Scheme = Literal["day ahead", "folds"]
ModelMaker = Callable[[Queries, ModelOptions], Model]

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
SAMPLE_PEOPLE = 40
SAMPLE_RECORDS = 60_000

_CELLS_AT_ONCE = 2_000_000  # queries times contacts: in a city, each can be tens of thousands
_SHARES = ["stated", "observed"]


@dataclass(frozen=True, eq=False)
class Evaluation:
    """What `evaluate` found.

    scores: user, model, per (gathering or record), questions, then `METRICS`. *Where* is scored on
        the encounters that have a place, and is missing if none has.
    calibration: model, per, and for each tenth (`bin`) of the top place's probability its
        questions, mean probability (`stated`) and share that came true (`observed`), over all the
        users. Without places it is of the top contact.
    """

    scores: pd.DataFrame
    calibration: pd.DataFrame

    @classmethod
    def pooled(cls, scores: pd.DataFrame, calibrations: pd.DataFrame) -> "Evaluation":
        """One evaluation from the stacked tables of several, each of other people."""
        sums = calibrations.copy()
        sums[_SHARES] = sums[_SHARES].mul(sums["questions"], axis=0)
        bins = sums.groupby(["model", "per", "bin"], as_index=False).sum()
        bins[_SHARES] = bins[_SHARES].div(bins["questions"], axis=0)
        return cls(scores, bins)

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
    models: Iterable[Any] | Mapping[str, Any] = tuple(MODELS),
    scheme: Scheme = "day ahead",
    slot: timedelta = SLOT,
    smoothing: float = 1.0,
    rng: int = 0,
    progress: Progress | None = None,
) -> Evaluation:
    """Ask every model the start of each held-out encounter, and nothing else about it.

    index: from `index_encounters`.
    users: those to score, by default everyone. It takes 10 encounters to be scored.
    models: names of `MODELS`, and scikit-learn classifiers, which go by the name of their class
        or by their key in a mapping. A classifier is cloned and fitted for each training set and
        target, on two integer features: the weekday (Monday is 0) and the slot (from 0).
    scheme: "day ahead" predicts each day in the second half of a person's records from what was
        known at its midnight. "folds" is that of Keramat Jahromi et al.: four shuffled folds.
    slot, smoothing: as for `EncounterPredictor`.
    rng: seeds the folds.
    """
    if not isinstance(index, EncounterIndex):
        raise InputError(f"Expected index_encounters(data), not a {type(index).__name__}.")
    check_scheme(scheme)
    options, makers = ModelOptions(slot, smoothing), _named_models(models)

    calibrated = TARGETS.index("place" if index.has_places else "contact")
    nowhere = index.places.categories.get_indexer([NO_PLACE])[0]

    def score(user: str) -> tuple[Floats, Floats]:
        records = Records.of(index, user)
        if scheme == "folds":
            splits = _folds(records, np.random.default_rng([rng, crc32(user.encode())]))
        else:
            splits = _days_ahead(records)
        found = _predict(records, splits, list(makers.values()), options, calibrated)
        return _score(records, found, calibrated, nowhere)

    everyone = index.people.categories if users is None else users
    everyone = [everyone] if isinstance(everyone, str) else everyone
    people = [user for user in everyone if index.counts[index.code_of(user)] >= FEWEST_RECORDS]
    with single_threaded():
        results = thread_map(score, people, progress)
    metrics = np.array([each for each, _ in results])
    if not metrics.size or not metrics[..., 0].any():
        days = ", with some on a day before the middle one" if scheme == "day ahead" else ""
        raise InsufficientData(f"Scoring needs someone with {FEWEST_RECORDS} encounters{days}.")
    axes: dict[str, Sequence] = {"model": list(makers), "per": UNITS}
    bins = np.sum([each for _, each in results], axis=0)
    pooled = _tabulate(bins, ["questions", *_SHARES], **axes, bin=range(CALIBRATION_BINS))
    pooled[_SHARES] = pooled[_SHARES].div(pooled["questions"], axis=0)
    return Evaluation(_tabulate(metrics, ["questions", *METRICS], user=people, **axes), pooled)


def check_scheme(scheme: str) -> None:
    if scheme not in ("day ahead", "folds"):
        raise InputError(f'The scheme must be "day ahead" or "folds", not {scheme!r}.')


def people_to_score(index: EncounterIndex) -> tuple[list[str], list[str]]:
    """Everyone with enough encounters, and a random sample of them that is quick to score."""
    people = index.shuffled(FEWEST_RECORDS)
    affordable = np.searchsorted(np.cumsum(index.counts[people]), SAMPLE_RECORDS)
    everyone = index.people.categories[people].tolist()
    return sorted(everyone), sorted(everyone[: np.clip(affordable, 5, SAMPLE_PEOPLE)])


def _named_models(models: Iterable[Any] | Mapping[str, Any]) -> dict[str, ModelMaker]:
    if not isinstance(models, Mapping):
        listed = [models] if isinstance(models, str) or hasattr(models, "fit") else list(models)
        models = {each if isinstance(each, str) else type(each).__name__: each for each in listed}
        if len(models) < len(listed):
            raise InputError("Two models have one name. Pass them as a dict of name: model.")
    if not models:
        raise InputError("Name at least one model to score.")
    return {
        name: partial(Classifier, model) if hasattr(model, "fit") else model_named(model)
        for name, model in models.items()
    }


_Split = tuple[Records, Ints, bool]
"""The records to learn from, the rows to ask about, and whether only earlier days may be read."""


def _days_ahead(records: Records) -> Iterator[_Split]:
    day = records.day.of_row
    yield records, (day >= max(day[len(records) // 2], 1)).nonzero()[0], True


def _folds(records: Records, rng: np.random.Generator) -> Iterator[_Split]:
    fold = rng.permutation(len(records)) % FOLDS
    for held_out in range(FOLDS):
        yield records.take(fold != held_out), (fold == held_out).nonzero()[0], False


@dataclass(frozen=True, eq=False)
class _Predictions:
    is_asked: Bools  # (records,)
    top: Ints  # (records, models, targets, TOP) codes, or -1
    confidence: Floats  # (records, models), of the top place or, without places, contact
    seconds: Floats  # (records, models)


def _predict(
    records: Records,
    splits: Iterable[_Split],
    makers: list[ModelMaker],
    options: ModelOptions,
    calibrated: int,
) -> _Predictions:
    shape = len(records), len(makers)
    found = _Predictions(
        np.zeros(len(records), bool),
        np.empty((*shape, len(TARGETS), TOP), int),
        *np.empty((2, *shape)),
    )
    for history, asked, day_ahead in splits:
        codes = [np.append(history.labels(target).classes, -1) for target in TARGETS]
        for rows in _in_batches(records, asked):
            wall, query = np.unique(records.wall[rows], return_inverse=True)
            queries = Queries.of(history, wall, day_ahead=day_ahead)
            top = np.empty((len(wall), *found.top.shape[1:]), int)
            confidence, seconds = np.empty((2, len(wall), len(makers)))
            for number, make in enumerate(makers):
                model = make(queries, options)
                seconds[:, number] = model.durations([0.5])[:, 0]
                confidence[:, number] = model.probabilities(TARGETS[calibrated]).max(axis=1)
                for at, target in enumerate(TARGETS):
                    top[:, number, at] = codes[at][model.likeliest(target, TOP)]
            found.is_asked[rows], found.top[rows] = True, top[query]
            found.confidence[rows], found.seconds[rows] = confidence[query], seconds[query]
    return found


def _in_batches(records: Records, asked: Ints) -> list[Ints]:
    """The rows in runs whose tables, of queries by classes and of days by records, stay small."""
    if not len(asked):
        return []
    contacts, wall, day = (
        len(records.contact.classes),
        records.wall[asked],
        records.day.of_row[asked],
    )
    width = max(contacts, len(records.place.classes) * min(contacts, CLOSEST))
    cells = width * (wall[1:] != wall[:-1]).cumsum() + len(records) * (day[1:] - day[0])
    if not len(cells) or cells[-1] < _CELLS_AT_ONCE:
        return [asked]
    return np.split(asked, np.flatnonzero(np.diff(cells // _CELLS_AT_ONCE, prepend=0)) + 1)


def _score(
    records: Records, found: _Predictions, calibrated: int, nowhere: int
) -> tuple[Floats, Floats]:
    """By model and unit: the questions and `METRICS`; and questions, stated and true by tenth."""
    models = found.seconds.shape[1]
    metrics = np.zeros((models, len(UNITS), 1 + len(METRICS)))
    bins = np.zeros((models, len(UNITS), CALIBRATION_BINS, 3))
    _, openings, gathering = np.unique(records.gathering, True, True)
    truth = np.column_stack([records.labels(target).values for target in TARGETS])
    for unit, rows in enumerate((openings[found.is_asked[openings]], found.is_asked.nonzero()[0])):
        if not len(rows):
            continue
        top, stated = found.top[rows], found.confidence[rows]
        hits = top == truth[rows, None, :, None]
        tenth = np.minimum(stated * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(np.int64)
        cell = (tenth + CALIBRATION_BINS * np.arange(models)).ravel()
        for column, weights in enumerate((None, stated.ravel(), hits[:, :, calibrated, 0].ravel())):
            sums = np.bincount(cell, weights, models * CALIBRATION_BINS)
            bins[:, unit, :, column] = sums.reshape(models, -1)
        if UNITS[unit] == "gathering":  # it is asked about once, and anyone who came is right
            came = np.sort((gathering << 32) + truth[:, -1])
            named = (gathering[rows, None, None] << 32) + top[:, :, -1]
            hits[:, :, -1] = came.take(came.searchsorted(named), mode="clip") == named
        for rank in range(1, TOP):
            hits[..., rank] |= hits[..., rank - 1]
        error = np.sort(np.abs(found.seconds[rows].T - records.length[rows])) / 60
        metrics[:, unit, 0], metrics[:, unit, -1] = len(rows), error.mean(axis=1)
        metrics[:, unit, 1:-2] = hits.mean(axis=0).reshape(models, -1)
        if not (is_placed := truth[rows, 0] != nowhere).all():
            metrics[:, unit, 1 : 1 + TOP] = (
                hits[is_placed, :, 0].mean(axis=0) if is_placed.any() else np.nan
            )
        metrics[:, unit, -2] = (error[:, len(rows) // 2] + error[:, (len(rows) - 1) // 2]) / 2
    return metrics, bins


def _tabulate(values: Floats, columns: list[str], **axes: Sequence) -> pd.DataFrame:
    rows = pd.MultiIndex.from_product(list(axes.values()), names=list(axes))
    table = pd.DataFrame(values.reshape(len(rows), -1), rows, columns)
    return table[table["questions"] > 0].astype({"questions": int}).reset_index()
