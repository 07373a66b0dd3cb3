"""A study reopens to the same numbers, or is refused with the cause."""

import json
import zipfile
from dataclasses import fields, replace
from datetime import timedelta
from io import BytesIO
from pathlib import Path

import pandas as pd
import pytest

import mobviz
from mobviz import InputError
from mobviz.cli import main
from mobviz.core import study_file
from mobviz.core.study_file import MANIFEST, study_bytes
from mobviz.core.visits import VisitRules
from tests.readers.files import FIXES, read, rows, utc, zipped

# Written once by `named(synthetic_study()).save(...)`. Every later release must open it as it is.
FORMAT_1 = Path(__file__).with_name("format-1.mobviz")
SETTINGS = {"page": "encounters", "pages": {"encounters": {"min_visit": 60, "users": ["06"]}}}


def synthetic_study():
    """Invented records that fill every table and field."""
    fixes = "".join(
        f"\n{user},2024-03-31T0{hour}:{minute}0:00Z,{lat + hour / 100},9,120,8"
        for user, lat in (("06", 45), ("Zoë", 45), ("=1+1", 46))
        for hour in range(3)
        for minute in range(6)
    )
    data = read(
        {
            "fixes.csv": f"user,time,lat,lon,alt,accuracy{fixes}\n06,never,45,9,,",
            "visits.csv": "user,place,start,end\n06,A,2024-03-30 10:00,2024-03-30 11:00\n"
            "Zoë,A,2024-03-30 10:30,2024-03-30 12:00",
            "calls.csv": "user,place,time,duration,other\n06,A,2024-03-30 09:00,61,Zoë",
            "met.csv": "user_a,user_b,place,start,end\n06,Zoë,A,2024-03-29 10:00,2024-03-29 11:00",
            "places.csv": "place,lat,lon,name\nA,45,9,Library",
        }
    )
    attributes = {"user": ["06", "Zoë"], "herd": ["north", None], "mass": [61.5, 70]}
    return replace(
        data,
        attributes=pd.DataFrame(attributes),
        user_timezones={"=1+1": "UTC+05:30"},
        rules=VisitRules(source="stays", stay_radius_m=80, min_stay=timedelta(minutes=10)),
        name="Synthetic study",
        synthetic=True,
        settings=SETTINGS,
    )


def named(data):
    return data.with_place_names({data.visits["place"].iloc[-1]: "Hut"})


def reopened(data, **choices):
    return mobviz.load({"a.mobviz": study_bytes(data)}, **choices)


def assert_equal(found, expected):
    if isinstance(expected, pd.DataFrame):
        strict = len(expected) > 0
        pd.testing.assert_frame_equal(
            found, expected, check_dtype=strict, check_categorical=strict, check_exact=True
        )
    elif isinstance(expected, mobviz.Dataset | type(mobviz.Dataset().report)):
        for name in (each.name for each in fields(expected) if each.init):
            assert_equal(getattr(found, name), getattr(expected, name))
    else:
        assert found == expected


def edited(change):
    """The fixture, after `change` has had its manifest and its other members."""
    with zipfile.ZipFile(FORMAT_1) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(members.pop(MANIFEST))
    change(manifest, members)
    return zipped({MANIFEST: json.dumps(manifest), **members})


def with_fixes(change):
    def edit(_, members):
        members["fixes.parquet"] = change(
            pd.read_parquet(BytesIO(members["fixes.parquet"]))
        ).to_parquet(index=False)

    return edit


def test_every_field_comes_back(tmp_path):
    data = named(synthetic_study())
    data.save(tmp_path / "a.mobviz")
    saved = (tmp_path / "a.mobviz").read_bytes()
    for source in (tmp_path / "a.mobviz", BytesIO(saved), {"renamed.zip": saved}):
        assert_equal(mobviz.load(source), data)


@pytest.mark.parametrize("key", ["campus", "calls", "harbor"])
def test_the_samples_come_back(key):
    data = mobviz.load_sample(key)
    assert_equal(reopened(data), data)


def test_a_selection_reopens_to_the_same_numbers():
    data = named(synthetic_study().select(["06", "=1+1"], "2024-03-31 01:25", "2024-03-31 04:15"))
    again = reopened(data)
    assert (again.selection, again.roster) == (data.selection, data.roster)
    for name in ("fixes", "visits", "places", "individuals"):
        assert_equal(getattr(again, name), getattr(data, name))


def test_a_download_takes_other_settings():
    saved = study_bytes(synthetic_study(), {"page": "pairs"})
    assert mobviz.load(BytesIO(saved)).settings == {"page": "pairs"}


def test_format_1_still_opens(capsys):
    data = mobviz.load(FORMAT_1)
    assert (data.name, data.synthetic, data.timezone) == ("Synthetic study", True, "Europe/Rome")
    assert (data.users, len(data.fixes), data.settings) == (("06", "=1+1", "Zoë"), 54, SETTINGS)
    assert rows(data.fixes[:1], "user", "lat", "lon", "alt", "accuracy") == [("06", 45, 9, 120, 8)]
    assert utc(data.sessions["start"]) == ["2024-03-30 09:00:00", "2024-03-30 09:30:00"]
    assert rows(data.events, "duration", "other") == [(timedelta(seconds=61), "Zoë")]
    assert rows(data.encounters, "user_a", "user_b", "place") == [("06", "Zoë", "A")]
    assert rows(data.ties, "user_a", "user_b", "count") == [("06", "Zoë", 1)]
    assert rows(data.listed_places, "place", "name") == [("A", "Library")]
    assert rows(data.individuals[:1], "herd", "mass") == [("north", 61.5)]
    assert (data.copies, data.zone_of("=1+1")) == ({"Zoë": "06"}, "UTC+05:30")
    assert (data.rules.stay_radius_m, data.rules.min_stay) == (80, timedelta(minutes=10))
    assert (data.report.rows_read, data.report.reasons) == (60, {"unreadable time": 1})
    assert list(data.places.dropna()["lat"]) == [pytest.approx(45.02)]
    assert main(["--check", str(FORMAT_1)]) == 0
    assert "Individuals: 3" in capsys.readouterr().out


def test_a_name_follows_its_place_when_another_release_numbers_them_differently():
    def renumber(manifest, _):
        (position,) = manifest["named_places"].values()
        manifest.update(written_by="0.0.1", named_places={"other": position})
        manifest["dataset"]["place_names"] = {"other": "Hut"}

    places = mobviz.load({"a.mobviz": edited(renumber)}).places.dropna()
    assert rows(places, "lat", "name") == [(pytest.approx(45.02), "Hut")]


DAMAGE = {
    "newer mobviz .format 2": lambda manifest, _: manifest.update(version=2),
    "newer mobviz .colour": lambda manifest, _: manifest["dataset"].update(colour="red"),
    "lacks 'fixes.parquet'": lambda _, members: members.pop("fixes.parquet"),
    "incomplete": lambda manifest, _: manifest["dataset"].pop("fixes"),
    "no time zone": lambda manifest, _: manifest["dataset"].update(timezone="dateutil//tmp/x"),
    "'yes' is not a value": lambda manifest, _: manifest["dataset"].update(synthetic="yes"),
    "must be positive": lambda manifest, _: manifest["dataset"]["rules"].update(stay_radius_m=0),
    "NaN is not JSON": lambda manifest, _: manifest["dataset"].update(settings={"a": float("nan")}),
    "no user 'nobody'": lambda manifest, _: manifest["selection"].update(users=["nobody"]),
    "cut off": lambda _, members: members.update({"fixes.parquet": b"PAR1"}),
    "number of rows": with_fixes(lambda fixes: fixes[1:]),
    "not in order": with_fixes(lambda fixes: fixes[::-1]),
    "no column 'lat'": with_fixes(lambda fixes: fixes.drop(columns="lat")),
    "impossible values of 'lat'": with_fixes(lambda fixes: fixes.assign(lat=91.0)),
    "impossible values of 'time'": with_fixes(lambda fixes: fixes.assign(time="noon")),
    "'alt' of the wrong type": with_fixes(lambda fixes: fixes.assign(alt="high")),
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_a_newer_or_inconsistent_study_is_refused(cause):
    with pytest.raises(InputError, match=f"a.mobviz.*{cause}"):
        mobviz.load({"a.mobviz": edited(DAMAGE[cause])})


def test_no_cut_and_no_changed_byte_gives_other_data():
    saved = FORMAT_1.read_bytes()
    expected = mobviz.load(FORMAT_1)
    for at in range(0, len(saved), len(saved) // 25):
        with pytest.raises(InputError, match=r"a\.mobviz"):
            mobviz.load({"a.mobviz": saved[:at]})
        try:
            data = mobviz.load({"a.mobviz": saved[:at] + bytes([saved[at] ^ 1]) + saved[at + 1 :]})
        except InputError:
            continue
        assert_equal(data, expected)


def test_a_study_is_opened_alone_as_it_is_and_within_the_limits(tmp_path):
    with pytest.raises(InputError, match="without other files"):
        read({"a.mobviz": FORMAT_1.read_bytes(), "b.csv": FIXES})
    with pytest.raises(InputError, match="takes no choices"):
        mobviz.load(FORMAT_1, timezone="UTC")
    still = pd.DataFrame({"user": "a", "time": range(10**9, 10**9 + 200_000), "lat": 1, "lon": 1})
    with pytest.raises(InputError, match=r"limit of 0\.001 GB"):
        reopened(mobviz.load(still), max_gigabytes=0.001)
    (tmp_path / "b.csv").write_text(FIXES, encoding="utf-8")
    read(FIXES).save(tmp_path / "a.mobviz")
    assert len(mobviz.load(tmp_path).fixes) == 4


def test_a_failed_save_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    def fill_the_disk(*_):
        raise OSError(28, "No space left on device")

    data, path = read(FIXES), tmp_path / "a.mobviz"
    data.save(path)
    before = path.read_bytes()
    with pytest.raises(InputError, match="cannot be saved"):
        replace(data, settings={"a": object()}).save(path)
    with pytest.raises(InputError, match="not in order"):
        replace(data, fixes=data.fixes[::-1]).save(path)
    monkeypatch.setattr(study_file, "write_table", fill_the_disk)
    with pytest.raises(InputError, match="No space left"):
        data.save(path)
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], before)


def test_saving_never_overwrites_a_file_of_another_kind(tmp_path):
    (source := tmp_path / "fixes.csv").write_text(FIXES, encoding="utf-8")
    with pytest.raises(InputError, match=r"ends in \.mobviz"):
        mobviz.load(source).save(source)
    assert source.read_text(encoding="utf-8") == FIXES
