"""A dataset's files, changed one at a time."""

import pytest

import mobviz
from mobviz.core.study_file import study_bytes
from mobviz.readers.errors import Question
from mobviz.readers.file_list import FileList
from tests.readers.files import FIXES, assert_same, read, utc, zipped

WALK = b"ida 45.0 9.0 07/09/2019 10:00\nida 45.01 9.0 07/09/2019 10:10\n"
BROKEN = "cut.json", b'{"locations": [{'
GOOD = "gps.csv", FIXES.encode()


def answer(listed, name, wording):
    file = listed[name]
    return listed.change([file.answered(file.error.answers[wording])])


@pytest.fixture(scope="module")
def walk():
    listed = FileList().add([("walk.txt", WALK)])
    listed = answer(listed, "walk.txt", next(iter(listed["walk.txt"].error.answers)))
    return answer(listed, "walk.txt", "Day first").in_zone("Asia/Tokyo")


def assert_snippet_is_true(listed):
    names, choices = listed.arguments
    assert_same(read({name: listed[name].content for name in names}, **choices), listed.data)


def test_answers_add_up_until_a_file_is_read(walk):
    assert utc(walk.data.fixes["time"])[0] == "2019-09-07 01:00:00"
    assert (walk.data.users, walk.data.fixes["lat"][0]) == (("ida",), 45)
    assert_snippet_is_true(walk)


def test_a_broken_file_is_blamed_and_changes_nothing(walk):
    listed = walk.add([BROKEN])
    assert str(listed["cut.json"].error).startswith("cut.json is cut off")
    assert listed["walk.txt"].error is None
    for each in (listed, listed.remove(["cut.json"])):
        assert (each.data, each.arguments) == (walk.data, walk.arguments)


def test_a_good_file_comes_and_goes_without_touching_the_other(walk):
    listed = walk.add([BROKEN, GOOD])
    assert listed.data.users == ("Zoë", "anna", "ida")
    assert utc(listed.data.select("ida").fixes["time"]) == utc(walk.data.fixes["time"])
    assert_snippet_is_true(listed)
    assert_same(listed.remove(["gps.csv"]).data, walk.data)


def test_each_file_has_its_own_date_order(walk):
    listed = walk.add([("us.csv", b"user,time,lat,lon\nbo,07/09/2019 10:00,45,9")])
    listed = answer(listed, "us.csv", "Month first")
    assert list(listed.data.fixes["time"].dt.month) == [7, 9, 9]
    assert_snippet_is_true(listed)


@pytest.mark.parametrize("choice", [{"columns": {"lat": "nowhere"}}, {"time_zero": "soon"}])
def test_a_change_that_fails_leaves_the_earlier_reading(walk, choice):
    both = walk.add([GOOD])
    listed = both.change([both["gps.csv"].told(choice)])
    assert listed["gps.csv"].error and not listed["walk.txt"].error
    assert (listed.data, listed.arguments) == (both.data, both.arguments)
    assert listed.dismiss("gps.csv")["gps.csv"].wanted == {}


def test_a_file_that_failed_is_read_once_another_supplies_what_it_lacked():
    listed = FileList().add([("herd.csv", b"id,sex\nanna,f")])
    assert listed.data is None
    assert listed.add([GOOD]).data.individuals["sex"].dropna().tolist() == ["f"]


def test_an_answer_holds_for_every_table_in_an_archive():
    days = {f"{name}.csv": "time,lat,lon\n07/09/2019 10:00,45,9" for name in "ab"}
    listed = answer(FileList().add([("s.zip", zipped(days))]), "s.zip", "Day first")
    assert list(listed.data.fixes["time"].dt.month) == [9, 9]


def test_many_files_each_get_their_own_question():
    listed = FileList().add((f"{number}.txt", WALK) for number in range(5))
    assert all(isinstance(file.error, Question) for file in listed.files)
    assert [file.error.file for file in listed.files] == [file.name for file in listed.files]


def test_a_name_given_twice_loses_no_file_and_a_mended_file_takes_its_place():
    other = FIXES.replace("anna", "cy").encode()
    listed = FileList().add([("gps.csv", b"\0" * 99)]).add([GOOD]).add([GOOD, ("gps.csv", other)])
    assert [file.name for file in listed.files] == ["gps.csv", "gps (2).csv"]
    assert "cy" in listed.data.users


def test_a_study_opens_alone(walk):
    study = "work.mobviz", study_bytes(walk.data)
    assert FileList().add([study]).data.fixes.equals(walk.data.fixes)
    for listed, name in (
        (walk.add([study]), study[0]),
        (FileList().add([study]).add([GOOD]), GOOD[0]),
    ):
        assert "saved study" in str(listed[name].error)
        assert listed.data.users == ("ida",)


def test_choices_named_at_launch_stay_with_the_files_that_they_served(tmp_path):
    (tmp_path / "a.csv").write_text(FIXES.replace("user", "wer"), encoding="utf-8")
    (tmp_path / "b.csv").write_text("user,time,lat,lon\ncy,1700000000,1,1")
    paths, choices = (
        [str(tmp_path / name) for name in ("a.csv", "b.csv")],
        {"columns": {"user": "wer"}},
    )
    listed = FileList.of(paths, choices, mobviz.load(paths, **choices))
    assert listed.remove(["a.csv"]).data.users == ("cy",)
    assert listed.remove(["b.csv"]).data.users == ("Zoë", "anna")
