"""Who is who: readings that the data contradicts, and sound ones that must be left alone."""

import numpy as np
import pandas as pd
import pytest

import mobviz
from mobviz import InputError
from tests.readers.files import read

T = 1_700_000_000


def walk(lat, *, phase_s=0, every_s=600, fixes=40, step=1e-4, **columns):
    rng = np.random.default_rng(phase_s + int(lat * 1_000))
    time = T + phase_s + every_s * np.arange(fixes)
    north, east = rng.normal(0, step, (2, fixes)).cumsum(axis=1)
    return pd.DataFrame({"time": time, "lat": lat + north, "lon": 9 + east, **columns})


def table(*walks, by_time=True):
    rows = pd.concat(walks)
    return (rows.sort_values("time") if by_time else rows).to_csv(index=False)


def answers(files):
    with pytest.raises(InputError) as asked:
        read(files)
    return {wording: read(files, **each).users for wording, each in asked.value.answers.items()}


@pytest.mark.parametrize("phase_s", [0, 7, 300])
@pytest.mark.parametrize("by_time", [True, False])
def test_an_unknown_column_that_alone_explains_a_shuttle_is_the_id(phase_s, by_time):
    walks = (walk(45 + at / 20, phase_s=at * phase_s, Tier=f"t{at}", Art="Reh") for at in range(3))
    data = read(table(*walks, by_time=by_time))
    assert (data.users, len(data.fixes)) == (("t0", "t1", "t2"), 120)
    assert data.report.files[0].columns["user"] == "Tier"


def test_a_column_that_explains_only_part_of_it_is_not_taken():
    walks = (walk(45 + at / 20, phase_s=at * 100, genre="fm"[at % 2], bête=at) for at in range(4))
    assert read(table(*walks)).users == ("0", "1", "2", "3")


def test_two_explanations_are_asked_about():
    trips = np.arange(40) // 20
    text = table(*(walk(45 + at, phase_s=at, wer=f"p{at}", fahrt=trips + 2 * at) for at in (0, 1)))
    assert answers(text) == {
        "wer tells them apart": ("p0", "p1"),
        "fahrt tells them apart": ("0", "1", "2", "3"),
        "They are one individual's": ("data",),
    }


def test_a_herd_under_an_unknown_header_is_not_merged():
    cows = (walk(45, phase_s=9 * at, step=2e-5, Kuh=f"k{at}") for at in range(3))
    text = table(*cows, by_time=False)
    assert answers(text)["Kuh tells them apart"] == ("k0", "k1", "k2")


def test_animals_tracked_one_after_another_far_apart_are_asked_about():
    text = table(walk(45, Hund="Rex"), walk(45.2, phase_s=10**6, Hund="Ada"))
    assert answers(text)["Hund tells them apart"] == ("Ada", "Rex")
    assert read(table(walk(45, Woche=np.arange(40) // 10))).users == ("data",)


def test_only_the_individual_with_two_devices_is_split():
    text = table(
        walk(45, user="ann", imei="1"),
        walk(45.1, phase_s=300, user="ann", imei="2"),
        walk(46, user="bo", imei=np.where(np.arange(40) < 20, "3", "4")),  # a new phone
        walk(47, user="cy", imei=["5", "6"] * 20),  # a phone and a watch
    )
    assert read(text).users == ("ann (1)", "ann (2)", "bo", "cy")
    assert read(text, columns={"track": None}).users == ("ann", "bo", "cy")


def test_an_id_that_two_folders_use_for_different_animals():
    files = {f"{site}/gps.csv": table(walk(lat, user="1")) for site, lat in (("n", 46), ("s", 45))}
    assert read(files).users == ("1 (n)", "1 (s)")
    same = table(walk(45, user="1"))
    assert read({"a.csv": same, "copy.csv": same}).users == ("1",)


def test_a_name_holds_only_within_its_study():
    walks = [
        walk(45, user="Rosa", study_name="Storks"),
        walk(45, phase_s=10**7, user="Rosa", study_name="Deer"),
        walk(45, user="Karl", study_name="Deer"),
    ]
    assert read(table(*walks)).users == ("Karl", "Rosa (Deer)", "Rosa (Storks)")


@pytest.mark.parametrize("id_column", [{}, {"user": "data"}])
def test_labels_of_one_commuter_split_nobody(id_column):
    day = walk(45, every_s=3_600, fixes=24 * 14, step=1e-5, **id_column)
    hour = np.arange(len(day)) % 24
    at_work = (hour > 8) & (hour < 17)
    day["lat"] += 0.1 * at_work + 0.01 * (hour % 5 == 0)
    day = day.assign(
        ort=np.where(at_work, "Büro", "Heim"), zone_id=at_work * 1, tag_nr=day.index // 24
    )
    day = day.assign(provider=np.where(hour % 5, "gps", "cell"), satelliten=hour * 7 % 9)
    assert read(table(day)).users == ("data",)


def test_two_exports_of_one_individual_are_one():
    fixes = walk(45, user="ann")
    files = {"phone.csv": table(fixes), "rounded.csv": table(fixes.round(5))}
    assert read(files).users == ("ann",)
    days = {f"ann/2023-11-1{at}.csv": table(walk(45, phase_s=at, step=1e-6)) for at in (4, 5)}
    assert read(days).users == ("ann",)


def test_labels_of_places_and_of_stops_split_nobody():
    lines = []
    for at in range(30):
        place, when = "xyz"[at % 3], T + 600 * at
        lines += [
            f"a,{place},Start,{when},{place * 2},",
            f"a,{place},Stop,{when + 600},{place * 2},idle",
        ]
    text = "\n".join(["user,ap,status,time,floor,cause", *lines])
    assert read(text).users == ("a",)


def test_an_unknown_first_column_of_check_ins_is_asked_about():
    lines = [f"{'pqr'[at % 3]},{T + 600 * at},{'wxyz'[at % 4]}" for at in range(24)]
    found = answers("\n".join(["Gast,time,venue", *lines]))
    assert found["Gast tells them apart"] == ("p", "q", "r")


def check_ins(guests, rows=60, **more):
    """In order of time, each at one of a few venues."""
    rng = np.random.default_rng(0)
    guest, venue = rng.integers(guests, size=rows), rng.integers(6, size=rows)
    columns = {"time": T + 5_000 * np.arange(rows), "venue": venue, "Gast": guest}
    return pd.DataFrame(columns).assign(**more)


SCATTERED = {"lat": lambda rows: 45 + rows["venue"] / 50, "lon": 9.1}


@pytest.mark.parametrize(
    "text",
    [
        table(check_ins(3)),
        table(check_ins(3, **SCATTERED)),
        table(check_ins(3, **SCATTERED).drop(columns="venue")),
        table(check_ins(3, duration=600).rename(columns={"time": "start"}), by_time=False),
        table(check_ins(3, venue=lambda rows: rows["venue"] + 10 * rows["Gast"])),
        table(check_ins(50)),
    ],
    ids=["events", "located", "positions only", "visits", "own venues", "most are seen once"],
)
def test_interleaved_check_ins_under_an_unknown_id_column_are_asked_about(text):
    found = answers(text)
    assert len(found["Gast tells them apart"]) >= 3
    assert found["They are one individual's"] == ("data",)


def test_one_individuals_check_ins_with_details_are_not_asked_about():
    details = {
        "category": lambda rows: rows["venue"] % 2,
        "Preis": np.arange(60) % 7 + 0.5,
        "Beleg": [f"b{at}" for at in range(60)],
        "Notiz": ["", "", "", "gut"] * 15,
    }
    assert read(table(check_ins(1, **details))).users == ("data",)


def test_what_nothing_explains_is_asked_about():
    rounded = walk(45, user="a").assign(time=lambda rows: rows["time"] // 3_600 * 3_600)
    assert answers(table(rounded)) == {"Read it as it is": ("a",)}
    assert answers(table(walk(45), walk(45.1, phase_s=300))) == {"Read it as it is": ("data",)}


def test_visits_with_no_id_that_overlap_are_asked_about():
    lines = [f"{'xyz'[at % 3]},{T + 600 * at},3600" for at in range(12)]
    assert answers("\n".join(["place,start,duration", *lines])) == {"Read it as it is": ("data",)}


def test_visitors_under_an_unknown_header_are_told_apart():
    lines = [f"{who},{who}{at % 2},{T + 3600 * at},3000" for who in "pq" for at in range(6)]
    assert read("\n".join(["Proband,place,start,duration", *lines])).users == ("p", "q")


def test_a_large_table_is_judged_on_a_sample():
    walks = (walk(45 + at / 20, phase_s=at, every_s=60, fixes=60_000, Tier=at) for at in range(3))
    assert mobviz.load(pd.concat(walks)).users == ("0", "1", "2")


@pytest.mark.parametrize("blank", ["N/A", "NULL", ""])
def test_an_id_column_with_no_ids_is_no_id(blank):
    assert read(table(walk(45, animal=blank, collar="7"))).users == ("7",)
    assert read(table(walk(45, animal=blank))).users == ("data",)
