"""What was loaded, what can it answer, and how good is it?"""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import pandas as pd

from mobviz.core import phrases
from mobviz.core.coverage import Coverage, measure_coverage, time_span
from mobviz.core.dataset import Dataset
from mobviz.core.read_report import ReadReport
from mobviz.plots import overview as plots
from mobviz.plots.overview import HEAT_MAP, HEXAGONS
from mobviz.runtime.cache import compute
from mobviz.views import controls as c
from mobviz.views import sections as s
from mobviz.views.scope import erratic_caution
from mobviz.views.settings import setting
from mobviz.views.suitability import judge_analyses

_PATHS = "Paths"
_MOST_FIXES_AS_PATHS = 20_000  # by default
_EXAMPLES_EACH = 5
_MOST_LISTED = 10
_RECORDS = {
    "fixes": ("fix", "fixes"),
    "sessions": ("visit", "visits"),
    "events": ("event", "events"),
    "encounters": ("encounter", "encounters"),
}
_ZONE_SOURCES = {
    "given": "was given",
    "coordinates": "is the one at the coordinates",
    "offsets": "comes from the offsets in the file",
    "default": "is assumed, since the files name none",
}


@dataclass(frozen=True)
class Settings:
    map: str | None = setting(None, among=(HEXAGONS, HEAT_MAP, _PATHS))
    files: bool = False


def sections(data: Dataset, settings: Settings) -> s.Sections:
    coverage = compute(measure_coverage, data, label="Measuring coverage")
    yield _answer(data, coverage)
    yield s.Panel()
    has_places = len(data.fixes) or len(compute(plots.place_use, data))
    picture = _where(data, settings) if has_places else _when(data, coverage)
    yield s.Columns([picture, _analyses(data, coverage)], (7, 3))
    if has_places:
        yield from _when(data, coverage)
    yield from _doubtful_traces(data)
    yield from _sampling(data, coverage)
    yield from _rows(data, settings)
    yield _python(data)


def _held(data: Dataset) -> dict[str, str]:
    """By table: "1,200 fixes"."""
    sizes = {table: len(getattr(data, table)) for table in _RECORDS}
    return {table: phrases.count(size, *_RECORDS[table]) for table, size in sizes.items() if size}


def _answer(data: Dataset, coverage: Coverage) -> s.Answer:
    first, last = compute(time_span, data)
    if data.relative_time:
        period = f"over {phrases.duration(last - first)}"
    elif first.date() == last.date():
        period = f"on {last:%d %b %Y}"
    else:
        period = f"from {first:%d %b %Y} to {last:%d %b %Y}"
    held, people = _held(data), phrases.people(len(data.users))
    interval = coverage.people["interval"].median()
    is_sampled = not pd.isna(interval) and held.keys() != {"encounters"}
    rate = f", typically {phrases.duration(interval)} apart" if is_sampled else ""
    name = f"{data.name} (synthetic)" if data.synthetic else data.name
    return s.Answer(
        f"{name} holds {' and '.join(held.values())} of {people}{rate}, {period}.",
        {table.title(): phrase for table, phrase in held.items()} | {"Individuals": people},
    )


def _analyses(data: Dataset, coverage: Coverage) -> s.Sections:
    yield s.Heading("What this data can serve")
    judged = judge_analyses(data, coverage)
    for page in sorted(judged, key=lambda page: not judged[page].serves):
        yield s.PageLink(page, judged[page].reason, judged[page].serves)


def _where(data: Dataset, settings: Settings) -> s.Sections:
    style = settings.map or (_PATHS if len(data.fixes) <= _MOST_FIXES_AS_PATHS else HEXAGONS)
    if len(data.fixes):
        yield c.Segments("map", "Show the fixes as", style, [HEXAGONS, HEAT_MAP, _PATHS])
    if len(data.fixes) and style != _PATHS:
        view = compute(plots.dataset_map, data, style, label="Drawing the map")
    else:
        view = compute(plots.overview_map, data, label="Drawing the map")
    if view:
        yield s.Figure(view, "Where the records lie", of=data.name, headed=False)
        return
    yield s.Figure(compute(plots.busiest_places_figure, data), "The busiest places", of=data.name)
    yield s.Note("These places have no coordinates. Add a table of places to see them on a map.")


def _when(data: Dataset, coverage: Coverage) -> s.Sections:
    days = "count from the start" if data.relative_time else "are local"
    about = f"A record counts on the day that it begins, and blank cells have none. Days {days}."
    figure = plots.coverage_figure(data, coverage)
    yield s.Figure(figure, "Who was recorded when", about, of=data.name)
    if len(coverage.people) > plots.MOST_COVERAGE_ROWS:
        yield s.Note(f"The {plots.MOST_COVERAGE_ROWS} individuals with the most records are drawn.")


def _doubtful_traces(data: Dataset) -> s.Sections:
    if data.copies:
        copies = list(data.copies.items())[:_MOST_LISTED]
        told = "; ".join(f"{copy} repeats {original}" for copy, original in copies)
        yield s.Caution(
            f"{phrases.count(len(data.copies), 'copied trace')}: {told}. "
            "Copies are not ranked, used as partners or counted in encounters."
        )
    yield from erratic_caution(data, data.erratic_users)


def _sampling(data: Dataset, coverage: Coverage) -> s.Sections:
    yield s.Heading(
        "Individuals and their sampling",
        "A gap is a silence of over 3.5 of that individual's median intervals, "
        "and at least 15 minutes.",
    )
    people = coverage.people
    rows = people[["user", "records", "days", "gaps"]].assign(
        interval_min=people["interval"] / timedelta(minutes=1),
        longest_gap_h=people["longest_gap"] / timedelta(hours=1),
    )
    if data.copies:
        rows["copy_of"] = people["user"].map(data.copies)
    if data.user_timezones:
        rows["zone"] = people["user"].map(data.zone_of)
    columns: dict[str, Any] = {
        "user": "Individual",
        "records": s.Column("Records", ",.0f"),
        "days": "Days",
        "interval_min": s.Column("Interval (min)", ".1f"),
        "gaps": "Gaps",
        "longest_gap_h": s.Column("Longest silence (h)", ".1f"),
        "copy_of": "Copy of",
        "zone": "Zone",
    }
    known = data.individuals.astype({"user": "str"})
    rows = rows.merge(known, "left", "user", suffixes=("", " (attribute)"))
    columns |= {name: name for name in rows if name not in columns}
    intervals = plots.intervals_figure(coverage)
    figure = s.Figure(intervals, "Time between records", of=data.name, headed=False)
    table = s.Table(rows, f"Individuals in {data.name}", columns, visible_rows=7)
    yield s.Columns([[figure], [table]], (2, 3))


def _rows(data: Dataset, settings: Settings) -> s.Sections:
    report = data.report
    about = "Counts are for the files as read, before any filter."
    yield s.Heading("Every row accounted for", about)
    aside = f"{len(report.set_aside):,} set aside"
    clock = f"The time zone, {data.timezone}, {_ZONE_SOURCES[report.timezone_source]}."
    yield s.Text(
        f"{report.rows_read:,} rows read = {report.rows_kept:,} kept + {aside}. "
        + ("Times count from an unknown start." if data.relative_time else clock),
        {"Rows": aside},
    )
    yield from map(s.Note, report.notes[:_MOST_LISTED])
    if len(report.notes) > _MOST_LISTED:
        yield s.Note(f"And {phrases.count(len(report.notes) - _MOST_LISTED, 'more note')}.")
    if len(report.set_aside):
        reasons = pd.DataFrame(report.reasons.items(), columns=["reason", "rows"])
        examples = report.set_aside.groupby("reason").head(_EXAMPLES_EACH).dropna(axis=1, how="all")
        name = f"Rows of {data.name} set aside"
        counted = {"reason": s.Column("Set aside because"), "rows": s.Column("Rows", ",.0f")}
        tables = (
            s.Table(reasons, f"{name}, by reason", counted),
            s.Table(
                examples.rename(columns=str.capitalize), name, full=report.set_aside, visible_rows=6
            ),
        )
        yield s.Columns([[table] for table in tables], (2, 3))
    title = f"How the {'file was' if len(report.files) == 1 else 'files were'} read"
    yield s.Expander("files", title, _files(report, data.name), settings.files)


def _files(report: ReadReport, name: str) -> s.Sections:
    table = pd.DataFrame(map(vars, report.files), columns=["file", "format", "kind", "rows"])
    table["columns"] = [", ".join(map(": ".join, file.columns.items())) for file in report.files]
    yield s.Table(table.rename(columns=str.title), f"Files of {name}")


def _python(data: Dataset) -> s.Python:
    counted = {table: (table.title(), phrase) for table, phrase in _held(data).items()}
    counted["users"] = "Individuals", phrases.people(len(data.users))
    prints = {
        label: f"{{len(data.{name}):,}} {phrase.split()[1]}"
        for name, (label, phrase) in counted.items()
    }
    return s.Python([], prints | {"Rows": "{len(data.report.set_aside):,} set aside"})
