import pytest

from tests.browser.dashboard import Dashboard, serve
from tests.readers.files import FIXES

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


def test_a_headerless_table_is_read_once_its_columns_and_dates_are_settled(dashboard, saved):
    dashboard.open().upload(saved("walk.txt", HEADERLESS))
    assert "walk.txt has no header" in dashboard.text
    assert "are ambiguous" in dashboard.click("Read with these choices").text
    dashboard.select("Date order", "Day first").select("Time zone", "Asia/Tokyo")
    dashboard.click("Read with these choices")
    assert "1 individual" in dashboard.answer
    assert "Sep 2019" in dashboard.answer
    assert "Asia/Tokyo" in dashboard.text


def test_bare_times_named_at_launch_can_be_read_as_utc(browser, saved):
    just_after_midnight = "user,time,lat,lon\na,2024-03-15 01:00,40.7,-74\n"
    with serve(str(saved("fixes.csv", just_after_midnight))) as address:
        visitor = Dashboard(browser, address).open()
        assert "15 Mar 2024" in visitor.answer
        assert "14 Mar 2024" in visitor.click("UTC").answer
        visitor.close()
