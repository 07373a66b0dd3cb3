import pytest

from tests.browser.dashboard import Dashboard, serve
from tests.readers.files import FIXES
from tests.readers.test_study import FORMAT_1

HEADERLESS = "ida 45.0 9.0 07/09/2019 10:00\nida 45.01 9.0 07/09/2019 10:10\n"


@pytest.fixture
def saved(tmp_path):
    def save(name, text):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return save


def test_a_bad_file_leaves_the_loaded_dataset_in_place(dashboard, saved):
    loaded = dashboard.open().upload(saved("fixes.csv", FIXES)).answer
    assert "2 individuals" in loaded
    dashboard.upload(saved("![](x) cut.json", '{"locations": [{'))
    assert "![](x) cut.json is cut off" in dashboard.text
    assert dashboard.answer == loaded


def test_questions_are_answered_and_choices_outlast_other_files_and_pages(dashboard, saved):
    dashboard.open().upload(saved("walk.txt", HEADERLESS))
    assert "walk.txt has no header" in dashboard.text
    assert "are ambiguous" in dashboard.click("Read with these choices").text
    dashboard.click("Day first").click("Change reading")
    dashboard.select("Time zone, for all files", "Asia/Tokyo").click("Read with these choices")
    alone = dashboard.answer
    assert "1 individual" in alone
    assert "Sep 2019" in alone

    dashboard.upload(saved("cut.json", '{"locations": [{'))
    assert "cut.json is cut off" in dashboard.go("Trajectories").go("Data").text
    assert "cut.json" not in dashboard.click("Remove").text
    assert dashboard.answer == alone
    assert "3 individuals" in dashboard.upload(saved("fixes.csv", FIXES)).answer
    assert "The time zone, Asia/Tokyo, was given" in dashboard.text
    assert "2 individuals" in dashboard.click("Remove").answer


def test_the_start_and_the_zone_of_contacts_are_asked_for(dashboard, saved):
    dashboard.open().upload(saved("ward.dat", "20 1 2\n40 1 2\n40 2 3\n"))
    assert "2 encounters of 3 individuals, over 40 s" in dashboard.answer
    assert "06 Dec 2010" in dashboard.enter("Time zero", "2010-12-06 13:00").answer
    dashboard.click("Remove").upload(saved("unix.csv", "user,place,time\na,x,1700000000"))
    assert "14 Nov 2023" in dashboard.answer
    assert "15 Nov 2023" in dashboard.select("In which time zone", "Asia/Tokyo").answer


def test_a_study_can_take_the_place_of_the_files(dashboard, saved):
    dashboard.open().upload(saved("fixes.csv", FIXES)).upload(FORMAT_1)
    assert "2 individuals" in dashboard.answer
    assert "Synthetic study" in dashboard.click("Open it instead").go("Data").answer
    assert "fixes.csv" not in dashboard.text


def test_bare_times_named_at_launch_can_be_read_as_utc(browser, saved):
    just_after_midnight = "user,time,lat,lon\na,2024-03-15 01:00,40.7,-74\n"
    with serve(str(saved("fixes.csv", just_after_midnight))) as address:
        visitor = Dashboard(browser, address).open()
        assert "15 Mar 2024" in visitor.answer
        assert "14 Mar 2024" in visitor.click("UTC").answer
        visitor.close()
