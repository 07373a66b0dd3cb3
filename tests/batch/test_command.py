from dataclasses import fields

import pytest

import mobviz
from mobviz import InputError, cli, synthetic
from mobviz.batch import command
from mobviz.batch.job import BatchOptions
from mobviz.core.visits import VisitRules
from mobviz.ui import launch
from tests.batch.folders import contents

VISITS = """who,place,start,end
007,hall,07/09/2019 10:00,07/09/2019 11:00
Zoë,hall,07/09/2019 10:30,07/09/2019 12:00
\x1b[2Jeve,hall,07/09/2019 10:50,07/09/2019 11:00
"""
BATCH = ["batch", "visits.csv", "--date-order", "dmy", "--columns", "user=who", "--out", "out"]


@pytest.fixture(autouse=True)
def launches(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "visits.csv").write_text(VISITS, encoding="utf-8")
    commands = []
    monkeypatch.setattr("streamlit.web.cli.main", lambda words, **_: commands.append(words))
    return commands


def test_options_reach_the_reader_and_the_analyses(capsys):
    assert cli.main([*BATCH, "--timezone", "Asia/Tokyo", "--min-visit", "5min"]) == 0
    met = mobviz.open_results("out").table("encounters")
    assert (len(met), str(met["start"][0])) == (3, "2019-09-07 10:30:00+09:00")
    printed = capsys.readouterr()
    assert "Encounters: 100%" in printed.err
    assert "No dynamics: This needs fixes" in printed.out


def test_every_setting_has_an_option_of_its_name():
    options = vars(command._parser().parse_args(["visits.csv", "--out", "out"]))
    assert {each.name for each in (*fields(BatchOptions), *fields(VisitRules))} <= options.keys()


@pytest.mark.parametrize(
    ("options", "minutes"),
    [([], [30, 30]), (["--ping-pong", "20min"], [75]), (["--min-encounter", "31min"], [])],
)
def test_encounters_follow_the_rules_of_the_page(options, minutes, tmp_path):
    rows = ["a,hall,10:00,10:30", "a,hall,10:45,11:15", "b,hall,10:00,12:00"]
    lines = ["user,place,start,end", *(row.replace(",1", ",2024-01-01 1") for row in rows)]
    (tmp_path / "wifi.csv").write_text("\n".join(lines))
    assert cli.main(["batch", "wifi.csv", "--out", "out", "--only", "encounters", *options]) == 0
    met = mobviz.open_results("out").table("encounters")
    assert list((met["end"] - met["start"]).dt.total_seconds() / 60) == minutes


def test_a_saved_study_keeps_its_rules_unless_an_option_changes_them():
    data = mobviz.load("visits.csv", date_order="dmy", columns={"user": "who"})
    data.with_rules(VisitRules(stay_radius_m=30, place_radius_m=30)).save("study.mobviz")
    assert cli.main(["batch", "study.mobviz", "--out", "out", "--place-radius-m", "50"]) == 0
    used = mobviz.open_results("out").manifest["settings"]
    assert (used["stay_radius_m"], used["place_radius_m"]) == (30, 50)


def test_results_open_without_their_input(launches, tmp_path, capsys):
    cli.main([*BATCH, "--quiet"])
    assert capsys.readouterr() == ("", "")
    (tmp_path / "visits.csv").unlink()
    assert cli.main(["out"]) == 0
    assert launches[0][-1] == "out"
    assert launch.launch_results(["out"]).tables["encounters"] == 1
    assert launch.load_launch_data(["out"]) is None
    assert launch.launch_results([]) is None
    assert cli.main(["out", "--check"]) == 0
    assert "1  encounters" in capsys.readouterr().out
    with pytest.raises(InputError, match="opened alone"):
        launch.launch_results(["out", "--timezone", "UTC"])


def test_an_unfinished_folder_does_not_launch(launches, tmp_path, capsys):
    cli.main([*BATCH, "--quiet"])
    manifest = tmp_path / "out" / "manifest.json"
    manifest.write_text(manifest.read_text().replace('"finished": true', '"finished": false'))
    assert (cli.main(["out"]), launches) == (2, [])
    assert "has not finished" in capsys.readouterr().err


def test_a_path_named_batch_still_opens_and_can_be_run(launches, tmp_path):
    (tmp_path / "batch").mkdir()
    (tmp_path / "visits.csv").rename(tmp_path / "batch" / "visits.csv")
    assert cli.main(["batch", *BATCH[2:-2]]) == 0
    assert len(launches) == 1
    assert cli.main(["batch", "batch", *BATCH[2:]]) == 0
    assert mobviz.open_results("out").tables["people"] == 3


@pytest.mark.parametrize(
    "content",
    [
        None,
        b"007\nZo\xc3\xab\n\n",
        "007\r\nZoë".encode("utf-16"),
        'group,User\r\na,"007"\r\nb,Zoë \r\nb,007\r\n'.encode("utf-8-sig"),
    ],
)
def test_people_as_typed_or_saved(content, tmp_path):
    if content:
        (tmp_path / "ids.txt").write_bytes(content)
    assert cli.main([*BATCH, "--people", "ids.txt" if content else "Zoë, 007"]) == 0
    assert list(mobviz.open_results("out").people) == ["007", "Zoë"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (BATCH[:-2], "required: --out. See mobviz batch --help"),
        ([*BATCH, "--horizon", "30"], "not a time such as"),
        ([*BATCH, "--people", "7,\x1b[2Jbob"], r"Not in this dataset: '7' and '\x1b[2Jbob'"),
        ([*BATCH, "--people", ""], "empty"),
        ([*BATCH, "--partners", "some"], "partners must be"),
        ([*BATCH, "--compare", "roads"], "no way to compare 'roads'"),
        ([*BATCH, "--source", "roads"], "roads"),
        (["batch", ".", "--out", "out"], "be read as input"),
        (["batch", "missing.csv", "--out", "out"], "no file or folder"),
    ],
)
def test_bad_arguments_write_nothing(arguments, message, tmp_path, capsys):
    assert cli.main(arguments) == 2
    assert message in capsys.readouterr().err
    assert list(contents(tmp_path)) == ["visits.csv"]


def test_written_subscribers_load_as_they_were_planned(monkeypatch, tmp_path):
    monkeypatch.setattr(synthetic.call_records, "_PEOPLE_PER_FILE", 200)
    synthetic.write_city_calls("city", people=401, places=20, records_each=30)
    data = mobviz.load("city")
    assert (len(data.users), len(data.ties), data.timezone) == (401, 100, "Europe/Rome")
    assert len(data.events) == pytest.approx(401 * 30, rel=0.1)
    with pytest.raises(InputError, match="already exists"):
        synthetic.write_city_calls(tmp_path, people=4)
