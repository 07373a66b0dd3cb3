import pytest

from mobviz import InputError, cli
from mobviz.runtime.locations import APP_ROOT
from mobviz.ui import launch
from tests.readers.files import FIXES


@pytest.fixture
def path(tmp_path):
    (file := tmp_path / "fixes.csv").write_text(FIXES + "anna,soon,1,1\n", encoding="utf-8")
    return str(file)


@pytest.fixture
def launches(monkeypatch):
    commands = []
    monkeypatch.setattr("streamlit.web.cli.main", lambda words, **_: commands.append(words))
    return commands


def test_check_prints_what_was_read_and_does_not_launch(path, launches, capsys):
    assert cli.main([path, "--check"]) == 0
    printed = capsys.readouterr().out
    assert "Rows: 5 read = 4 kept + 1 set aside" in printed
    assert "1 unreadable time, first in fixes.csv, row 6" in printed
    assert "Zone: America/New_York" in printed
    assert launches == []


def test_the_dashboard_gets_the_arguments_and_the_dataset_already_read(path, launches):
    argv = [path, "--timezone", "UTC", "--port", "8600", "--no-browser"]
    assert cli.main(argv) == 0
    flags = ["--server.port=8600", "--server.headless=True"]
    assert launches == [["run", str(APP_ROOT / "app.py"), *flags, "--", *argv]]
    assert launch.load_launch_data(argv) is cli.load_launch_data(argv)
    assert launch.load_launch_data(argv).timezone == "UTC"


def test_with_no_path_it_opens_on_the_samples(launches):
    assert cli.main([]) == 0
    assert len(launches) == 1
    assert launch.load_launch_data([]) is None


@pytest.mark.parametrize("columns", ["lat,lon,_,time", "lat=column 1, lon=column 2, time=column 4"])
def test_choices_reach_the_reader(tmp_path, columns):
    (file := tmp_path / "cab.txt").write_text("52.5 13.4 x 07/09/2019 10:00\n")
    choices = [
        "--columns",
        columns,
        "--date-order",
        "dmy",
        "--bare-times",
        "utc",
        "--kind",
        "fixes",
    ]
    data = launch.load_launch_data([*choices, str(file)])
    assert str(data.fixes["time"][0]) == "2019-09-07 12:00:00+02:00"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.csv"], "no file or folder 'missing.csv'"),
        (["--timezone", "Mars"], "no time zone 'Mars'"),
        (["--columns", "user=a,user=b"], "each role once"),
        (["--port", "99999"], "not a port"),
        (["--address", "no such address"], "not an address"),
        (["--colour"], "unrecognized arguments"),
    ],
)
def test_bad_arguments_fail_before_launching(path, launches, capsys, arguments, message):
    assert cli.main([path, *arguments]) == 2
    assert message in capsys.readouterr().err
    assert launches == []


def test_bad_arguments_to_a_running_app_are_an_error_not_an_exit():
    with pytest.raises(InputError, match="--timezone needs a PATH"):
        launch.load_launch_data(["--timezone", "UTC"])


def test_control_codes_in_ids_do_not_reach_the_terminal(tmp_path, capsys):
    (file := tmp_path / "a.csv").write_text(FIXES.replace("anna", "\x1b[2Janna"), encoding="utf-8")
    cli.main([str(file), "--check"])
    assert r"\x1b[2Janna" in capsys.readouterr().out
