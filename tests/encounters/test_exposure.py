from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest

from mobviz import InputError, InsufficientData, find_encounters, find_exposure, trace_contacts
from tests.encounters.naive import DAY, as_rows, contacts, random_visits, sessions
from tests.tables import at, fixes, minutes

MINUTE = timedelta(minutes=1)
RAW = {"smooth": False, "min_visit": timedelta(0)}


def minute_by_minute(events, source, since, until, least):
    """contact -> (minutes together, first, last, the minute at which `least` was reached)."""
    together = {}
    for a, b, _, start, end in events:
        if source in (a, b) and (span := range(int(max(start, since)), int(min(end, until)))):
            together.setdefault(a if b == source else b, set()).update(span)
    return {
        contact: (
            len(each),
            min(each),
            max(each) + 1,
            sorted(each)[max(least - 1, 0)] + (least > 0),
        )
        for contact, each in together.items()
        if len(each) >= least
    }


def told(found):
    times = (minutes(found[name]) for name in ("first", "last", "reached"))
    return dict(
        zip(found["contact"], zip(found["duration"] / MINUTE, *times, strict=True), strict=True)
    )


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("least", [0, 12])
def test_equals_counting_minute_by_minute(seed, least):
    data = random_visits(np.random.default_rng(seed))
    events = as_rows(find_encounters(data, **RAW))
    window = {"start": at(20), "end": at(260), "min_duration": least * MINUTE}
    found = trace_contacts(data, "a", **window, indirect=True, **RAW)
    direct = minute_by_minute(events, "a", 20, 260, least)
    assert told(found[found["generation"] == 1]) == direct

    onward = {via: minute_by_minute(events, via, direct[via][3], 260, least) for via in direct}
    second = found[found["generation"] == 2]
    assert set(second["contact"]) == set().union(*onward.values()) - {"a", *direct}
    for (contact, facts), via in zip(told(second).items(), second["via"], strict=True):
        assert facts == onward[via][contact]
        assert facts[3] == min(met[contact][3] for met in onward.values() if contact in met)


def test_a_contact_passes_nothing_on_before_their_own_exposure():
    data = contacts([("b", "early", 0, 30), ("a", "b", 60, 90), ("b", "late", 120, 150)])
    found = trace_contacts(data, "a", indirect=True)
    assert found[["contact", "via", "places"]].to_numpy().tolist() == [
        ["b", "a", ""],
        ["late", "b", ""],
    ]


def test_places_the_brief_and_the_unobserved():
    own = [("a", "lab", 0, 60), ("a", "hall", 100, 200)]
    others = [
        ("b", "lab", 0, 30),
        ("b", "hall", 100, 200),
        ("c", "lab", 55, 90),
        ("d", "gym", 0, 60),
    ]
    data = sessions([*own, *others, ("away", "lab", DAY, DAY + 60)]).with_place_names(
        {"lab": "Lab 1"}
    )
    found = find_exposure(data, "a", end=at(DAY), min_duration=15 * MINUTE)
    assert found.contacts[["contact", "places"]].to_numpy().tolist() == [["b", "hall; Lab 1"]]
    assert found.brief["contact"].tolist() == ["c"]
    assert found.places[["name", "hours"]].to_numpy().tolist() == [
        ["hall", 100 / 60],
        ["Lab 1", 0.5],
    ]
    assert found.unobserved == ("away",)
    assert trace_contacts(data, "d", indirect=True).empty
    with pytest.raises(InsufficientData, match="contacts are unknown"):
        trace_contacts(data, "away", end=at(DAY))


def test_records_that_cannot_show_an_encounter_rule_nothing_out():
    data = replace(contacts([("a", "b", 0, 30)]), fixes=fixes([("collar only", 5, 0)]))
    assert find_exposure(data, "a").unobserved == ("collar only",)


def test_the_window_is_on_the_individuals_own_clock():
    data = replace(contacts([("a", "b", 0, 120)]), user_timezones={"a": "Asia/Tokyo"})
    assert trace_contacts(data, "a", start="2024-01-01 10:30")["duration"][0] == 30 * MINUTE


@pytest.mark.parametrize(
    ("user", "options", "cause"),
    [
        ("z", {}, "no user 'z'"),
        ("a", {"min_duration": 15}, "must be a timedelta"),
        ("a", {"start": at(9), "end": at(5)}, "must end after"),
    ],
)
def test_bad_arguments_name_their_cause(user, options, cause):
    with pytest.raises(InputError, match=cause):
        trace_contacts(contacts([("a", "b", 0, 9)]), user, **options)
