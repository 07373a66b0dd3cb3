"""A run may stop at any moment, and never costs anything that was in its folder."""

import json
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import replace
from datetime import timedelta
from itertools import count
from pathlib import Path
from unittest.mock import Mock

import pandas as pd
import pytest
from filelock import FileLock

import mobviz
from mobviz import InputError, VisitRules, cli, open_results, run_batch
from mobviz.batch import encounters, identity, pairs
from mobviz.batch.predictor import Predictor
from mobviz.runtime.locations import APP_ROOT
from tests.batch.folders import FORMAT_1, QUICK, campus, contents


class Killed(BaseException):
    pass


@pytest.fixture(scope="module")
def few():
    return campus().select(campus().users[:12])


@pytest.fixture
def done(few, tmp_path):
    run_batch(few, tmp_path, only="encounters", quiet=True)
    return tmp_path


@pytest.mark.slow
def test_stopped_before_any_rename_it_resumes_to_the_same_bytes(few, monkeypatch, tmp_path):
    monkeypatch.setattr(encounters, "SIDES_PER_PART", 900)
    monkeypatch.setattr(pairs, "_FEWEST_PARTS", 2)
    options = {"models": "frequent", "scheme": "folds", "quiet": True}
    run_batch(few, tmp_path / "whole", **options)
    renames_left = [0]

    def mortal(rename):
        def until_killed(path, target):
            renames_left[0] -= 1
            if renames_left[0] == -1:
                raise Killed
            return rename(path, target)

        return until_killed

    for name in ("replace", "rename"):
        monkeypatch.setattr(Path, name, mortal(getattr(Path, name)))
    for allowed in count():
        folder, renames_left[0] = tmp_path / str(allowed), allowed
        try:
            run_batch(few, folder, **options)
            break
        except Killed:
            for file in folder.rglob("*.parquet"):
                pd.read_parquet(file)
            with pytest.raises(InputError, match="has not finished"):
                open_results(folder)
        run_batch(few, folder, **options)
        assert contents(folder) == contents(tmp_path / "whole")
    assert allowed > 20


@pytest.mark.slow
def test_a_killed_command_resumes_without_redoing_its_parts(monkeypatch, tmp_path):
    source, out = APP_ROOT / "sample_data" / "campus", tmp_path / "killed"
    command = [sys.executable, "-m", "mobviz.cli", "batch", source, "--out", out, "--quiet"]
    with subprocess.Popen([*command, "--only=predictor", "--models=kernel"], cwd=APP_ROOT) as child:
        while child.poll() is None and not list(out.glob("unfinished/*/*.sha256")):
            time.sleep(0.005)
        child.kill()
    assert child.returncode == -signal.SIGKILL

    worked, work = [], Predictor.work
    monkeypatch.setattr(Predictor, "work", staticmethod(lambda *a: worked.append(1) or work(*a)))
    data, options = mobviz.load(source), {"only": "predictor", "models": "kernel", "quiet": True}
    run_batch(data, out, **options)
    resumed = len(worked)
    run_batch(data, tmp_path / "whole", **options)
    assert 0 < resumed < len(worked) - resumed
    assert contents(out) == contents(tmp_path / "whole")


def one_second_later(data):
    end = data.sessions["end"].copy()
    end.iloc[len(end) // 2] += timedelta(seconds=1)
    return replace(data, sessions=data.sessions.assign(end=end))


@pytest.mark.parametrize(
    ("change", "options", "cause"),
    [
        (one_second_later, {}, "other input"),
        (lambda data: replace(data, timezone="UTC"), {}, "other input"),
        (lambda data: data.with_rules(VisitRules(stay_radius_m=5)), {}, "stay_radius_m was 100"),
        (lambda data: data, {"min_visit": timedelta(0)}, "min_visit_s was null"),
        (lambda data: data, {"people": campus().users[:2]}, "other people"),
    ],
)
def test_other_input_or_settings_neither_reuse_nor_destroy(few, done, change, options, cause):
    before = contents(done)
    with pytest.raises(InputError, match=cause):
        run_batch(change(few), done, only="encounters", **options)
    assert contents(done) == before


def test_another_build_does_not_resume_but_opens(few, done, monkeypatch):
    monkeypatch.setattr(identity, "code_digest", lambda: "other")
    with pytest.raises(InputError, match="another version or build"):
        run_batch(few, done, only="encounters")
    assert len(open_results(done).table("encounters"))


def test_a_finished_run_is_left_alone_with_what_was_put_beside_it(few, done):
    (done / "notes.txt").write_text("mine")
    before = {file: file.stat().st_mtime_ns for file in done.rglob("[!.]*")}
    run_batch(few, done, only="encounters")
    assert {file: file.stat().st_mtime_ns for file in done.rglob("[!.]*")} == before


@pytest.mark.parametrize("name", ["pairs.parquet", "manifest.json"])
def test_a_folder_of_other_files_is_refused_untouched(few, name, tmp_path):
    (tmp_path / name).write_text("{}")
    with pytest.raises(InputError, match="holds other files"):
        run_batch(few, tmp_path, **QUICK)
    with pytest.raises(InputError, match="is a file"):
        run_batch(few, tmp_path / name, **QUICK)
    with pytest.raises(InputError, match="The run stopped"):
        run_batch(few, tmp_path / name / "below", **QUICK)
    assert [each.name for each in tmp_path.iterdir()] == [name]


def test_a_second_run_on_one_folder_is_turned_away(few, tmp_path):
    with FileLock(tmp_path / ".mobviz.lock"), pytest.raises(InputError, match="Another run"):
        run_batch(few, tmp_path, **QUICK)
    assert not contents(tmp_path)


def test_a_newer_format_is_neither_read_nor_written(few, done):
    (done / "manifest.json").write_text(
        json.dumps({"format": "mobviz-results", "format_version": 2})
    )
    for attempt in (lambda: open_results(done), lambda: run_batch(few, done)):
        with pytest.raises(InputError, match=r"format 2.*Upgrade mobviz"):
            attempt()


def flip_a_bit(file):
    content = bytearray(file.read_bytes())
    content[len(content) // 2] ^= 1
    file.write_bytes(content)


DAMAGE = [flip_a_bit, Path.unlink, lambda file: file.write_bytes(b"")]


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("table", ["encounters", "meeting_places"])
def test_a_damaged_part_alone_is_computed_again(few, damage, table, monkeypatch, tmp_path):
    monkeypatch.setattr(encounters, "SIDES_PER_PART", 900)
    run_batch(few, tmp_path / "whole", only="encounters", quiet=True)
    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(encounters.Encounters, "finish", Mock(side_effect=Killed))
        run_batch(few, tmp_path / "out", only="encounters", quiet=True)
    damage(tmp_path / "out" / "unfinished" / table / "part-0000001.parquet")
    monkeypatch.setattr(
        encounters.Encounters, "work", work := Mock(wraps=encounters.Encounters.work)
    )
    run_batch(few, tmp_path / "out", only="encounters", quiet=True)
    assert work.call_count == 1
    assert contents(tmp_path / "out") == contents(tmp_path / "whole")


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("file", ["encounters/part-0000000.parquet", "people.parquet"])
def test_a_damaged_table_fails_the_check_and_is_computed_again(few, done, damage, file, capsys):
    whole = open_results(done).manifest, contents(done)
    damage(done / file)
    assert cli.main([str(done), "--check"]) == 2
    assert (
        f"table {Path(file).parts[0].removesuffix('.parquet')} is missing"
        in capsys.readouterr().err
    )
    repaired = run_batch(few, done, only="encounters", quiet=True)
    assert repaired.manifest == whole[0]
    assert contents(done) | {"manifest.json": ""} == whole[1] | {"manifest.json": ""}
    assert cli.main([str(done), "--check"]) == 0


@pytest.mark.parametrize("damage", DAMAGE)
def test_results_without_digests_are_checked_too(damage, tmp_path):
    folder = shutil.copytree(FORMAT_1, tmp_path / "copy")
    open_results(folder).verify()
    damage(folder / "scores.parquet")
    with pytest.raises(InputError, match="table scores is missing or damaged"):
        open_results(folder).verify()


def test_damage_is_named_and_never_read_as_results(done):
    next((done / "encounters").iterdir()).unlink()
    content = bytearray((done / "places.parquet").read_bytes())
    content[60] ^= 1
    (done / "places.parquet").write_bytes(content)
    with pytest.raises(InputError, match="encounters is missing or damaged"):
        open_results(done).table("encounters")
    with pytest.raises(InputError, match="places is missing or damaged"):
        open_results(done).table("places")
    (done / "manifest.json").write_text('{"format": "mobviz-results", "format_v')
    with pytest.raises(InputError, match=r"manifest\.json is damaged"):
        open_results(done)
