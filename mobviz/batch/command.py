"""`mobviz batch`: from the command line to a run."""

import argparse
import csv
import os
import re
import shlex
import sys
from collections.abc import Sequence
from dataclasses import fields, replace
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mobviz.core.errors import InputError
from mobviz.runtime.terminal import Parser, add_reading_options, as_path, reading_choices, say

if TYPE_CHECKING:
    from mobviz.batch.results import Results
    from mobviz.core.dataset import Dataset

_MAX_GIGABYTES = 8.0
_INTERRUPTED = 130
_UNIT_SECONDS = {"s": 1, "min": 60, "h": 3_600, "d": 86_400}


def main(argv: Sequence[str]) -> int:
    options = _parser().parse_intermixed_args(argv)
    if not options.out:
        raise InputError("--out needs the name of a folder.")
    folder = as_path(options.out)
    for path in options.paths:
        if folder.resolve().is_relative_to(as_path(path).resolve()):
            raise InputError(f"The results would be inside {path}, and be read as input next time.")
    try:
        results = _run(options, folder)
    except KeyboardInterrupt:
        say("mobviz: Stopped. The same command resumes.", sys.stderr)
        return _INTERRUPTED
    if not options.quiet:
        hint = f"To look at them: mobviz {shlex.quote(options.out)}"
        say("\n".join([*describe(results), hint]), sys.stdout)
    return 0


def describe(results: "Results") -> list[str]:
    about, manifest = results.manifest["input"], results.manifest
    people = f"{results.tables['people']:,} of {about['people']:,} individuals"
    lines = [f"Results of {about['name']}, for {people}"]
    lines += [f"{rows:>15,}  {name}" for name, rows in results.tables.items()]
    if (pairs := manifest["analyses"].get("pairs")) and pairs["screened"]:
        lines.append(
            f"Of {pairs['possible']:,} pairs, each one's {pairs['partners']} likeliest were ranked."
        )
    return lines + [f"No {name}: {reason}" for name, reason in manifest["skipped"].items()]


def describe_clock(data: "Dataset") -> str:
    if data.relative_time:
        return "Times count from an unknown start: --time-zero dates it."
    if data.report.lacks_zone:
        return "No zone is known, so hours are UTC: give --timezone."
    return f"Zone: {data.timezone} ({data.report.timezone_source})"


def _run(options: argparse.Namespace, folder: Path) -> "Results":
    from mobviz.batch.job import BatchOptions
    from mobviz.batch.run import progress_bar, run
    from mobviz.core.visits import VisitRules
    from mobviz.readers import load

    def given(kind: type) -> dict[str, Any]:
        values = {each.name: getattr(options, each.name, None) for each in fields(kind)}
        return {name: value for name, value in values.items() if value is not None}

    def read() -> "Dataset":
        choices: dict[str, Any] = {"max_gigabytes": _MAX_GIGABYTES} | reading_choices(options)
        with progress_bar("Reading", 100, None, options.quiet) as bar:
            data = load(
                options.paths, **choices, progress=lambda done: bar.update(int(100 * done) - bar.n)
            )
        if not options.quiet:
            report = data.report
            left = [f"{count:,} set aside: {why}" for why, count in report.reasons.items()]
            heading = f"{report.rows_kept:,} rows kept. {describe_clock(data)}"
            say("\n".join([heading, *left, *report.notes]), sys.stderr)
        return data.with_rules(replace(data.rules, **given(VisitRules)))  # a study has its own

    settings = BatchOptions(**given(BatchOptions))
    VisitRules(**given(VisitRules))  # refused now, not after the input is read
    people = options.people and [user for text in options.people for user in _people(text)]
    return run(read, folder, settings, people, options.scheduler, options.quiet)


def _parser() -> Parser:
    parser = Parser(
        prog="mobviz batch",
        description="Compute everyone's results into a folder. Run it again to resume.",
        epilog="A TIME has a unit: 90s, 15min, 2h or 1d. Defaults are those of the dashboard.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("paths", nargs="+", metavar="PATH", help="files, folders or archives")
    add("--out", required=True, metavar="DIR", help="a new or empty folder for the results")
    add("--only", type=_names, help="any of pairs,encounters,predictor,dynamics,backtests")
    add("--people", action="append", metavar="IDS", help="ids with commas, or a file of them")
    add("--scheduler", metavar="ADDRESS", help="of a Dask scheduler, whose workers do the work")
    add("--quiet", action="store_true", help="print errors only")
    add_reading_options(parser)
    add = parser.add_argument_group("visits and encounters").add_argument
    add("--source", metavar="KIND", help="of visits: sessions, sightings, events or stays")
    add("--sighting-silence", type=_time, metavar="TIME", help="that ends a visit of sightings")
    add("--event-window", type=_time, metavar="TIME", help="presence before and after a call")
    add("--stay-radius-m", type=float, metavar="M", help="of a GPS stay")
    add("--min-stay", type=_time, metavar="TIME", help="the shortest GPS stay")
    add("--max-gap", type=_time, metavar="TIME", help="the longest silence within a GPS stay")
    add("--place-radius-m", type=float, metavar="M", help="within which stays are one place")
    add("--min-visit", type=_time, metavar="TIME", help="the shortest visit that counts")
    add("--no-smooth", dest="smooth", action="store_false", help="keep WiFi ping-pong")
    add("--ping-pong", type=_time, metavar="TIME", help="the longest absence that is smoothed")
    add("--min-encounter", type=_time, metavar="TIME", help="the least time together")
    add("--distance-m", type=float, metavar="M", help="meet within this distance, not at places")
    add = parser.add_argument_group("predictor").add_argument
    add("--models", type=_names, help="any of frequent,naive,weighted,gaussian,kernel,auto")
    add("--scheme", type=_scheme, help="day-ahead (the default), or folds")
    add("--slot", type=_time, metavar="TIME", help="the length of a time slot")
    add("--smoothing", type=float, metavar="COUNT", help="added to every count (Laplace)")
    add = parser.add_argument_group("pairs, dynamics and backtests").add_argument
    add("--partners", type=_partners, metavar="N", help="rank each one's N likeliest, or all")
    add("--compare", metavar="BY", help="pairs by cells (the default for fixes) or by places")
    add("--cell-m", type=float, metavar="M", help="the size of the cells that pairs share")
    add("--step", type=_time, metavar="TIME", help="of the time grid")
    add("--horizon", type=_time, metavar="TIME", help="how far ahead backtests forecast")
    add("--origins", type=int, metavar="N", help="how many forecasts each backtest makes")
    add("--n-surrogates", type=int, metavar="N", help="of each kind, in the test of nonlinearity")
    add("--as-published", action="store_true", help="dynamics and backtests as De Domenico et al.")
    add("--seed", dest="rng", type=int, metavar="N", help="for all that is drawn at random")
    return parser


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def _scheme(text: str) -> str:
    return text.replace("-", " ")


def _partners(text: str) -> int | str:
    return int(text) if text.isdecimal() else text


def _time(text: str) -> timedelta:
    if not (found := re.fullmatch(r"(\d{1,8}(?:\.\d+)?) ?(s|min|h|d)|0", text.strip().lower())):
        raise argparse.ArgumentTypeError(f"{text!r} is not a time such as 90s, 15min, 2h or 1d")
    return timedelta(seconds=float(found[1] or 0) * _UNIT_SECONDS[found[2] or "s"])


def _people(text: str) -> list[str]:
    """All the cells of the text or of the file it names; of a table, those under `user`."""
    from mobviz.readers.raw import as_utf8

    path = as_path(text)
    is_file = os.path.isfile(path)  # noqa: PTH113 (a long list of ids is no error)
    try:
        lines = (as_utf8(text, path.read_bytes()).decode() if is_file else text).splitlines()
        rows = [[cell.strip() for cell in row] for row in csv.reader(lines, skipinitialspace=True)]
    except (OSError, csv.Error) as error:
        raise InputError(f"{text} cannot be read as a list of ids.") from error
    if is_file and rows and "user" in (header := [cell.lower() for cell in rows[0]]):
        column = header.index("user")
        rows = [row[column : column + 1] for row in rows[1:]]
    return [cell for row in rows for cell in row if cell]
