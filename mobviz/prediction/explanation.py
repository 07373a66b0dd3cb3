"""A fitted predictor's answers over a whole week, and the reasons for one of them."""

from dataclasses import dataclass
from datetime import time

import numpy as np
import pandas as pd

from mobviz.core.clock import DAY_S, WEEK_S, weekday
from mobviz.core.tables import Floats, Ints, from_seconds
from mobviz.prediction.models.auto import FACTORS, Auto
from mobviz.prediction.models.naive_bayes import NaiveBayes, WeightedBayes
from mobviz.prediction.predictor import EncounterPredictor
from mobviz.prediction.records import Target

_ROUND_S = 300


@dataclass(frozen=True, eq=False)
class Reasons:
    """Why a predictor answers as it does.

    bayes: by class, its records, those `in_slot` on this weekday, its prior, the likelihoods of
        the weekday and the slot, and the posteriors of naive and weighted Bayes.
    weights: those of the weekday and the slot.
    factors: by class, what each kind of evidence of "auto" multiplies the odds by.
    records: contact, place, start, end and minutes of those that began in this weekday's slot.
    """

    bayes: pd.DataFrame
    weights: Floats
    factors: pd.DataFrame | None
    records: pd.DataFrame
    same_weekday: int
    same_slot: int


def usual_places(predictor: EncounterPredictor) -> list[str]:
    """The places of the person's encounters, the commonest first."""
    records = predictor.records
    order = np.argsort(-np.bincount(records.place.of_row), kind="stable")
    return records.ids("place")[order].tolist() if records.index.has_places else []


def usual_slots(predictor: EncounterPredictor) -> pd.DataFrame:
    """For each slot of the week: weekday (Monday is 1), slot, a typical time, and the counts
    `begun`, `met` and `observed`. Where times count from a start, there is just one day."""
    options, attendance, wall = predictor.options, predictor.attendance, predictor.records.wall
    slot_s, slots = options.slot.total_seconds(), np.arange(len(attendance.met))
    day, slot = np.divmod(slots, options.slots_a_day)
    # Timetables start on the dot, so a slot is asked about when its encounters tend to begin.
    begun = pd.Series(wall % slot_s).groupby(options.slot_number(wall) % len(slots))
    typical = begun.quantile(0.5, interpolation="lower").reindex(slots, fill_value=0)
    offset = np.minimum(np.rint(typical.to_numpy() / _ROUND_S) * _ROUND_S, slot_s - _ROUND_S)
    return pd.DataFrame(
        {
            "weekday": day + 1,
            "slot": slot,
            "time": pd.to_datetime(slot * slot_s + offset, unit="s").time,
            "begun": begun.size().reindex(slots, fill_value=0).to_numpy(),
            "met": attendance.met,
            "observed": attendance.observed,
        }
    )


def busiest_slot(predictor: EncounterPredictor) -> tuple[int, time]:
    """The weekday and time at which the person most often meets someone."""
    slots = usual_slots(predictor)
    busiest = slots[slots["begun"] > 0].sort_values(["met", "begun"]).iloc[-1]
    return int(busiest["weekday"]), busiest["time"]


def likeliest_by_slot(predictor: EncounterPredictor, target: Target) -> pd.DataFrame:
    """`usual_slots`, with each one's `likeliest` place or contact and its `probability`."""
    slots = usual_slots(predictor)
    wall = upcoming(predictor, slots["weekday"].to_numpy(), slots["time"].tolist())
    chances = predictor.ask(wall).probabilities(target)
    likeliest = predictor.records.ids(target)[chances.argmax(axis=1)]
    return slots.assign(likeliest=likeliest, probability=chances.max(axis=1))


def upcoming(predictor: EncounterPredictor, weekdays: Ints | int, times: list[time]) -> Floats:
    """These weekdays and times in the week after the person's last encounter, on their clock.

    Where times count from a start, they are all on the next day.
    """
    records = predictor.records
    tomorrow = (records.day.classes[0, -1:] + 1.0) * DAY_S
    days = 0 if records.is_from_start else (weekdays - weekday(tomorrow)) * DAY_S % WEEK_S
    return tomorrow + days + np.array([at.hour * 3_600 + at.minute * 60 for at in times])


def reasons(
    predictor: EncounterPredictor, wall: Floats, target: Target, place: str | None = None
) -> Reasons:
    """For one query, at one place if it is given."""
    model, options = predictor.ask(wall, place), predictor.options
    naive, weighted = NaiveBayes(model.queries, options), WeightedBayes(model.queries, options)
    records, fit, (counts,) = model.records, weighted.tables(target), model.training.counts(target)
    ids, likelihoods = records.ids(target), np.exp(fit.matching - fit.total)[:, 0]
    same_weekday, same_slot = np.equal(*map(options.weekday_and_slot, (records.wall, wall))).T
    alike = same_weekday & same_slot
    bayes = {
        "records": counts,
        "in_slot": np.bincount(records.labels(target).of_row[alike], minlength=len(ids)),
        "prior": counts / len(records),
        "weekday": likelihoods[0],
        "slot": likelihoods[1],
        "naive": naive.probabilities(target)[0],
        "weighted": weighted.probabilities(target)[0],
    }
    factors = None
    if isinstance(model, Auto) and target in FACTORS:
        logs = model.log_factors(target)[:, 0]
        factors = pd.DataFrame(np.exp(logs.T), ids, [each.name for each in FACTORS[target]])
        factors = factors.iloc[np.argsort(-logs.sum(axis=0), kind="stable")]
    supporting = {
        "contact": records.ids("contact")[records.contact.of_row[alike]],
        "place": records.index.place_ids(records.place.values[alike]).astype("str"),
        "start": from_seconds(records.start[alike], records.zone),
        "end": from_seconds((records.start + records.length)[alike], records.zone),
        "minutes": records.length[alike] / 60,
    }
    return Reasons(
        pd.DataFrame(bayes, ids)[counts > 0].sort_values(
            "weighted", ascending=False, kind="stable"
        ),
        fit.weights[:, 0],
        factors,
        pd.DataFrame(supporting),
        int(same_weekday.sum()),
        int(same_slot.sum()),
    )
