"""Score the predictors on encounters that they have not seen."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from typing import Any, Literal, NamedTuple
from zlib import crc32

import numpy as np
import pandas as pd

from mobviz.core.clock import DAY_S
from mobviz.core.errors import InputError, InsufficientData
from mobviz.core.tables import Bools, Floats, Ints, ranges
from mobviz.encounters.index import NO_PLACE, EncounterIndex
from mobviz.prediction.models import MODELS, model_named
from mobviz.prediction.models.base import SLOT, Model, ModelOptions
from mobviz.prediction.models.classifier import Classifier
from mobviz.prediction.models.evidence import CLOSEST
from mobviz.prediction.queries import LOOKUP_S, Queries
from mobviz.prediction.records import TARGETS, Records, date_of, keyed, slices_of_equals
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

_RECORDS_AT_ONCE = 16_000  # enough to share numpy's overhead, and few enough for the cache
_CELLS_AT_ONCE = 2_000_000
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

    everyone = index.people.categories if users is None else users
    everyone = [everyone] if isinstance(everyone, str) else everyone
    sizes = {user: index.counts[index.code_of(user)] for user in everyone}
    people = [user for user, size in sizes.items() if size >= FEWEST_RECORDS]
    metrics = np.zeros((len(people), len(makers), len(UNITS), 1 + len(METRICS)))

    def score(batch: Ints) -> Floats:
        users = [people[each] for each in batch]
        records = Records.of(index, users)
        split = _folds(records, users, rng) if scheme == "folds" else _days_ahead(records)
        found = _predict(records, split, list(makers.values()), options)
        metrics[batch], bins = _score(records, split.asked, *found)
        return bins

    batches = _batches([index.zone_of(user) for user in people], [sizes[user] for user in people])
    with single_threaded():
        bins = np.sum(thread_map(score, batches, progress), axis=0)
    if not metrics[..., 0].any():
        days = ", with some on a day before the middle one" if scheme == "day ahead" else ""
        raise InsufficientData(f"Scoring needs someone with {FEWEST_RECORDS} encounters{days}.")
    axes: dict[str, Sequence] = {"model": list(makers), "per": UNITS}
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


def _batches(zones: list[str], sizes: list[int]) -> list[Ints]:
    """Positions of individuals who share a zone, and whose tables are of like size."""
    zone = np.unique(zones, return_inverse=True)[1]
    order = np.lexsort((np.array(sizes), zone))
    batch = keyed(zone[order], np.take(sizes, order).cumsum() // _RECORDS_AT_ONCE)
    return [order[rows] for rows in slices_of_equals(batch)]


class _Split(NamedTuple):
    asked: Ints  # rows of the records
    histories: Records
    owner: Ints  # rising: the history that each asked row is predicted from
    is_day_ahead: bool


def _days_ahead(records: Records) -> _Split:
    day, middle = records.day.of_row, (records.bounds[:-1] + records.bounds[1:]) // 2
    asked = np.flatnonzero(day >= np.maximum(day[middle], 1)[records.owner])
    return _Split(asked, records, records.owner[asked], True)


def _folds(records: Records, users: list[str], seed: int) -> _Split:
    """Each individual has a history for each fold, of the records outside it."""
    sizes = np.diff(records.bounds)
    shuffled = [
        np.random.default_rng([seed, crc32(user.encode())]).permutation(size)
        for user, size in zip(users, sizes, strict=True)
    ]
    held_out = FOLDS * records.owner + np.concatenate(shuffled) % FOLDS
    rows = ranges(records.bounds[:-1].repeat(FOLDS), sizes.repeat(FOLDS))
    owner = np.arange(FOLDS * len(users)).repeat(sizes.repeat(FOLDS))
    kept, asked = held_out[rows] != owner, np.argsort(held_out, kind="stable")
    return _Split(asked, records.take(rows[kept], owner[kept]), held_out[asked], False)


def _calibrated(records: Records) -> int:
    return TARGETS.index("place" if records.index.has_places else "contact")


def _predict(
    records: Records, split: _Split, makers: list[ModelMaker], options: ModelOptions
) -> tuple[np.ndarray, Floats, Floats]:
    """By model and asked row: the top codes, (models, targets, TOP, rows); the probability of
    the top place or, without places, contact; and the seconds."""
    wall = records.wall[split.asked]
    top = np.empty((len(makers), len(TARGETS), TOP, len(wall)), dtype=np.int32)
    confidence, seconds = np.empty((2, len(makers), len(wall)))
    for rows in _in_pieces(split, wall):
        owner = split.owner[rows]
        queries = Queries.of(split.histories, owner, wall[rows], day_ahead=split.is_day_ahead)
        for number, make in enumerate(makers):
            model = make(queries, options)
            seconds[number, rows] = model.durations([0.5])[0]
            confidence[number, rows] = model.confidence(TARGETS[_calibrated(records)])
            for at, target in enumerate(TARGETS):
                top[number, at, :, rows] = model.likeliest(target)
    return top, confidence, seconds


def _in_pieces(split: _Split, wall: Floats) -> list[slice]:
    """The questions in runs whose tables, with a row for each time or each day, stay small."""
    histories = split.histories
    classes = histories.labels(TARGETS[_calibrated(histories)]).width
    dates = len(np.unique(histories.day.classes))
    is_new_time, is_new_day = (np.diff(each, prepend=-1) != 0 for each in (wall, date_of(wall)))
    widest = np.diff(histories.bounds).max() if split.is_day_ahead else histories.contact.width
    of_day = widest + dates + DAY_S // LOOKUP_S
    cells = (classes + CLOSEST) * is_new_time + of_day * is_new_day
    return slices_of_equals(cells.cumsum() // _CELLS_AT_ONCE)


def _score(
    records: Records, asked: Ints, top: np.ndarray, confidence: Floats, seconds: Floats
) -> tuple[Floats, Floats]:
    """By history, model and unit, the questions and `METRICS`; and the calibration's sums."""
    metrics = np.zeros((len(records.bounds) - 1, len(top), len(UNITS), 1 + len(METRICS)))
    bins = np.zeros((len(top), len(UNITS), CALIBRATION_BINS, 3))
    truth = np.array([records.labels(target).values[asked] for target in TARGETS], dtype=np.int32)
    hits, errors = top == truth[:, None], np.abs(seconds - records.length[asked]) / 60
    is_placed = truth[0] != records.index.places.categories.get_indexer([NO_PLACE])[0]
    _, openings, gathering = np.unique(records.gathering, True, True)
    first = np.flatnonzero(openings[gathering[asked]] == asked)
    for unit, rows in enumerate((first, np.arange(len(asked)))):
        if not len(rows):
            continue
        right = hits.take(rows, axis=-1)
        bins[:, unit] = _by_tenth(confidence.take(rows, axis=1), right[:, _calibrated(records), 0])
        if UNITS[unit] == "gathering":  # it is asked about once, and anyone who came is right
            came = np.sort(keyed(gathering, records.contact.values))
            named = keyed(gathering[asked[rows]], top[:, -1][..., rows])
            right[:, -1] = came.take(came.searchsorted(named), mode="clip") == named
        owner, error = records.owner[asked[rows]], errors.take(rows, axis=1)
        metrics[np.unique(owner), :, unit] = _metrics(owner, right, error, is_placed[rows]).T
    return metrics, bins


def _metrics(owner: Ints, right: Bools, error: Floats, is_placed: Bools) -> Floats:
    """(questions and `METRICS`, models, owners), from the answers at each rank and the errors."""
    for rank in range(1, TOP):
        right[:, :, rank] |= right[:, :, rank - 1]
    right[:, 0] &= is_placed
    _, starts, sizes = np.unique(owner, return_index=True, return_counts=True)
    placed = np.add.reduceat(is_placed, starts, dtype=float)
    scored = np.array([np.where(placed, placed, np.nan), sizes, sizes])[:, None]
    shares = np.add.reduceat(right, starts, axis=-1, dtype=np.int32) / scored
    shares = shares.reshape(len(right), -1, len(starts)).swapaxes(0, 1)
    for own in slices_of_equals(owner):
        error[:, own].sort()
    median = (error[:, starts + sizes // 2] + error[:, starts + (sizes - 1) // 2]) / 2
    mean = np.add.reduceat(error, starts, axis=1) / sizes
    return np.array([np.broadcast_to(sizes, mean.shape), *shares, median, mean])


def _by_tenth(stated: Floats, is_right: Bools) -> Floats:
    """(models, tenths, 3) sums: of questions, of the probabilities stated, and of right answers."""
    tenth = np.minimum(stated * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(np.int64)
    cell = (tenth + CALIBRATION_BINS * np.arange(len(stated))[:, None]).ravel()
    size = len(stated) * CALIBRATION_BINS
    sums = [np.bincount(cell, each, size) for each in (None, stated.ravel(), is_right.ravel())]
    return np.array(sums, dtype=float).T.reshape(len(stated), CALIBRATION_BINS, 3)


def _tabulate(values: Floats, columns: list[str], **axes: Sequence) -> pd.DataFrame:
    rows = pd.MultiIndex.from_product(list(axes.values()), names=list(axes))
    table = pd.DataFrame(values.reshape(len(rows), -1), rows, columns)
    return table[table["questions"] > 0].astype({"questions": int}).reset_index()
