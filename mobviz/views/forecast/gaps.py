"""Where were they while the device was silent, and how well can that be told?"""

from datetime import timedelta
from functools import partial

import numpy as np
import pandas as pd

from mobviz.core import phrases
from mobviz.core.dataset import Dataset
from mobviz.core.errors import InputError, InsufficientData
from mobviz.core.grid import common_step
from mobviz.forecasting.gaps import GapBacktest, backtest_gaps, fill_gaps
from mobviz.forecasting.gaps.filling import longest_gap_s
from mobviz.individual.period import Period
from mobviz.plots.gaps import errors_figure, gap_map
from mobviz.runtime.cache import compute
from mobviz.views import controls as c
from mobviz.views import sections as s
from mobviz.views import snippet
from mobviz.views.forecast.question import Settings

TITLE = "Fill gaps"

_FILLING = "Filling gaps"
_LENGTHS = (
    *(timedelta(seconds=each) for each in (10, 30)),
    *(timedelta(minutes=each) for each in (1, 3, 10, 30)),
    *(timedelta(hours=each) for each in (1, 3, 6, 12, 24, 72, 168)),
)
_USUAL_STEPS = 8
_FEW_STRETCHES = 10
_MOST_LISTED = 200
_HIDE_HELP = "Its fixes are left out, filled in and compared: 2024-05-14 08:00 to 2024-05-14 14:00."
_TEST_HELP = "A sixth of the record is hidden in stretches of this length, to test the filling."
_HELP = {
    "Error of the line": "From the fix before the gap to the fix after it, at constant speed.",
    "From habit": "The weight of the individual's own paths at other times.",
    "From the ends": "The weight of the fixes at the ends, and of the speed and heading there.",
    "Widest circle": "The distance from the fill that holds the truth 80% of the time.",
}
_PARTS = {"gaps": "Real gaps", "hidden": "Hide a stretch", "after": "After the last fix"}


def sections(data: Dataset, user: str, settings: Settings) -> s.Sections:
    """The tab opens on the real gaps, or on a hidden stretch if there are none."""
    real = partial(compute, fill_gaps, data, user, label=_FILLING)
    part = settings.gap_part or ("gaps" if len(real()) else "hidden")
    yield c.Segments("gap_part", "Show", part, list(_PARTS), format=_PARTS.__getitem__)
    if part == "after":
        yield from _after_last_fix(data, user, real(after_last_fix=True))
        return
    step, longest = compute(_limits, data, user)
    test, lines, prints = None, [f"fills = {snippet.call('fill_gaps', user)}"], dict[str, str]()
    if offered := [each for each in _LENGTHS if 2 * step <= each <= longest / 2]:
        usual = min(offered, key=lambda each: abs(np.log(each / step / _USUAL_STEPS)))
        length = c.choose(settings.gap_length, offered, usual)
        yield c.Select("gap_length", "Test on gaps of", length, offered, help=_TEST_HELP, width=140)
        try:
            test = compute(backtest_gaps, data, user, length, label="Testing on hidden gaps")
        except InsufficientData as lack:
            yield s.Missing(f"The filling cannot be tested. {lack}")
    if part == "hidden":
        text = settings.hidden or (_example(test.fills) if test else None)
        yield c.Typed("hidden", "Stretch to hide", text, help=_HIDE_HELP, width=340)
    if test:
        lines.append(f"test = {snippet.call('backtest_gaps', user, length)}")
        yield from _verdict(user, length, test, prints)
    if part == "gaps":
        yield from _real(data, user, settings, real(), longest)
    elif text:
        yield from _hidden(data, user, text, lines, prints)
    if prints:
        yield s.Python(lines, prints)


def _limits(data: Dataset, user: str) -> tuple[timedelta, timedelta]:
    """The individual's step, and the longest gap that is filled."""
    trace = data.trace(user)
    step = common_step([trace])
    return step, timedelta(seconds=longest_gap_s(trace.seconds, step.total_seconds()))


def _errors(test: GapBacktest, name: str, prints: dict[str, str], *labels: str) -> dict[str, str]:
    """The fill's and the line's error by label. Python that prints them is added to `prints`."""
    fields = dict(zip(labels, ("error_m", "line_error_m"), strict=True))
    for label, field in fields.items():
        prints[label] = snippet.distance(f"{name}.{field}", getattr(test, field))
    return {label: phrases.distance(getattr(test, field)) for label, field in fields.items()}


def _verdict(user: str, length: timedelta, test: GapBacktest, prints: dict[str, str]) -> s.Sections:
    figures = _errors(test, "test", prints, "Test error", "Test error of the line")
    figures["Test coverage"], prints["Test coverage"] = (
        f"{test.coverage:.0%}",
        "{test.coverage:.0%}",
    )
    error, line, coverage = figures.values()
    stretches = phrases.count(test.stretches, "hidden stretch", "hidden stretches")
    yield s.Answer(
        f"In {stretches} of {phrases.duration(length)}, the fill missed {user} by {error} on "
        f"average and the straight line by {line}. The 80% regions held {coverage} of the fixes.",
        figures,
    )
    company = (
        f"{user} is seen to move with {phrases.listed(test.companions, 6)}, which helps when near."
        if test.companions
        else f"Nobody is seen to move with {user}, so the fill rests on the two ends and on habit."
    )
    few = " So few stretches give only a rough idea." * (test.stretches < _FEW_STRETCHES)
    yield s.Note(f"{company} The partner, horizon and model above play no part here.{few}")


def _real(
    data: Dataset, user: str, settings: Settings, fills: pd.DataFrame, longest: timedelta
) -> s.Sections:
    if too_long := int((np.diff(data.trace(user).seconds) > longest.total_seconds()).sum()):
        yield s.Note(
            f"Left unfilled: {phrases.count(too_long, 'gap')} of over {phrases.duration(longest)}, "
            "which is a third of the tracked time."
        )
    if fills.empty:
        yield s.Missing(f"{user} has no gap to fill. Hide a stretch to see how it is done.")
        return
    gaps = fills.drop_duplicates("gap_start")
    lengths = gaps["gap_end"] - gaps["gap_start"]
    count, shortest = phrases.count(len(gaps), "gap"), phrases.duration(lengths.min())
    names = {
        int(row): f"{phrases.duration(length)} from {data.format_time(gaps['gap_start'][row])}"
        for row, length in lengths.nlargest(_MOST_LISTED).items()
    }
    chosen = c.choose(settings.gap, list(names), next(iter(names)))
    rows = fills[fills["gap_start"] == gaps["gap_start"][chosen]]
    beside = [
        s.Text(f"{user} has {count} that can be filled, of {shortest} or more."),
        c.Select("gap", "Gap, longest first", chosen, list(names), format=names.__getitem__),
        s.Download("All filled positions", f"{user} filled gaps", lambda: data.format_times(fills)),
    ]
    yield _beside_map(data, user, rows, "Filled gap", beside)


def _hidden(
    data: Dataset, user: str, text: str, lines: list[str], prints: dict[str, str]
) -> s.Sections:
    try:
        period = Period.parse(text)
        limits = {"start": str(period.start), "end": str(period.end)}
        found = compute(backtest_gaps, data, user, label=_FILLING, **limits)
    except InputError as fault:
        yield s.Missing(str(fault))
        return
    lines.append(f"hidden = {snippet.call('backtest_gaps', user, **limits)}")
    figures = _errors(found, "hidden", prints, "Error of the fill", "Error of the line")
    hidden = phrases.count(len(found.fills), "hidden fix", "hidden fixes")
    beside = [
        s.Metrics(figures, _HELP, columns=2),
        s.Note(f"These are means over {hidden}. One stretch can go either way."),
    ]
    yield _beside_map(data, user, found.fills, "Hidden stretch", beside)
    of = f"{user}, from {data.format_time(found.fills['gap_start'].iloc[0])}"
    yield s.Figure(errors_figure(found.fills), "Error through the hidden stretch", of=of)


def _example(fills: pd.DataFrame) -> str:
    """The stretch on which the line does a little worse than usual. The fill has no say in it."""
    line_m = fills.groupby("gap_start")["line_error_m"].mean().sort_values()
    times = fills["time"][fills["gap_start"] == line_m.index[3 * len(line_m) // 4]]
    first, last = times.dt.tz_localize(None).iloc[[0, -1]]
    unit = "min" if last - first > timedelta(minutes=10) else "s"
    return str(Period(first.floor(unit), last.floor(unit) + pd.Timedelta(1, unit)))


def _after_last_fix(data: Dataset, user: str, fills: pd.DataFrame) -> s.Sections:
    rows = fills[fills["gap_end"].isna()]
    if rows.empty:
        yield s.Missing(f"Nobody who is seen to move with {user} reports after their last fix.")
        return
    last = rows.iloc[-1]
    figures = {"Latest latitude": f"{last.lat:.5f}", "Latest longitude": f"{last.lon:.5f}"}
    figures["Latest 80% circle"] = phrases.distance(last.radius_m)
    lat, lon, radius = figures.values()
    yield s.Answer(
        f"On {data.format_time(last.time)}, {phrases.duration(last.time - last.gap_start)} after "
        f"the last fix, {user} was within {radius} of {lat}, {lon}, with 80% probability.",
        figures,
    )
    beside = [
        s.Note(
            "This looks back, using companions who went on reporting. No fix ends this gap, and it "
            f"assumes that {user} carried on as before, though the record stopped."
        ),
        s.Download("These positions", f"{user} after the last fix", data.format_times(rows)),
    ]
    yield _beside_map(data, user, rows, "After the last fix", beside)
    prints = {"Latest latitude": "{last.lat:.5f}", "Latest longitude": "{last.lon:.5f}"}
    prints["Latest 80% circle"] = snippet.distance("last.radius_m", last.radius_m)
    call = snippet.call("fill_gaps", user, after_last_fix=True)
    yield s.Python([f"last = {call}.iloc[-1]"], prints)


def _beside_map(
    data: Dataset, user: str, rows: pd.DataFrame, title: str, beside: s.Sections
) -> s.Columns:
    """The map of one gap and, after the sections `beside` it, what its fill rests on."""
    company, habit = rows[["companion_weight", "habit_weight"]].mean()
    grounds = {
        "From companions": f"{company:.0%}",
        "From habit": f"{habit:.0%}",
        "From the ends": f"{abs(1 - company - habit):.0%}",
        "Widest circle": phrases.distance(rows["radius_m"].max()),
    }
    of = f"{user}, from {data.format_time(rows['gap_start'].iloc[0])}"
    figure = s.Figure(gap_map(data, user, rows), title, of=of, headed=False)
    return s.Columns([[figure], [*beside, s.Metrics(grounds, _HELP, columns=2)]], (5, 2))
