"""Who will meet within a window: each pair's probability, why, and how well that has worked."""

from collections.abc import Generator
from datetime import date, datetime, timedelta
from typing import Any

import pandas as pd

from mobviz.core import phrases
from mobviz.core.clock import START
from mobviz.core.coverage import record_times
from mobviz.core.dataset import Dataset
from mobviz.core.tables import from_seconds
from mobviz.plots import predictor as plots
from mobviz.plots import theme
from mobviz.plots.predictor import percent
from mobviz.prediction.meetings import MeetingScores, evaluate_meetings, forecast_meetings
from mobviz.prediction.meetings.features import MOST_CANDIDATES, REASONS
from mobviz.prediction.meetings.forecast import next_midnight, record_limits
from mobviz.runtime.cache import compute
from mobviz.views import controls as c
from mobviz.views import sections as s
from mobviz.views import snippet
from mobviz.views.encounter_settings import meaning
from mobviz.views.predictor.settings import WINDOWS, Settings

BACKTEST_DAYS = 14

_DRAWN = 10
_HARDLY_ANY = 0.05  # meetings, which would be written as 0.0
_DAYS_OFFERED = 120
_MOST_SCORED = 200
_DAY, _ENOUGH_HISTORY = timedelta(days=1), timedelta(days=7)
_REASONS_HELP = (
    "A logistic regression weighs each pair's past. It is fitted to the same window on the earlier "
    "days. Kinds of evidence overlap, so one can pull back what another already says."
)


def sections(data: Dataset, settings: Settings, user: str) -> s.Sections:
    start, end = yield from _ask(data, settings, user)
    whose: dict[str, Any] = {"users": None if settings.everyone else [user]}
    asked = {"start": start, "end": end} | whose | settings.rule_arguments
    label, period = "Forecasting meetings", _period(data, start, end)
    pairs = compute(forecast_meetings, data, reasons=True, label=label, **asked)
    of = f"{'everyone' if settings.everyone else user}, {period}"
    if pairs.empty:
        who = "Nobody met anyone" if settings.everyone else f"{user} met nobody"
        yield s.Answer(f"{who} before this window, so there is nothing to predict from.")
        return

    yield (sentence := _answer(data, pairs, None if settings.everyone else user, period))
    first, last, _ = record_limits(data)
    if (seen := min(last, start) - first) < _ENOUGH_HISTORY:
        yield s.Caution(f"This rests on only {phrases.duration(seen)} of records, so it is rough.")
    if not settings.everyone and (ended := _ended_early(data, user)) and ended < start:
        yield s.Note(f"The records of {user} end early, on {data.format_time(ended)}.")
    top = _named(data, pairs.head(_DRAWN), None if settings.everyone else user).set_index("who")
    colors = [
        theme.TEAL if settings.everyone else theme.person_color(data, who) for who in top.index
    ]
    chances = s.Figure(plots.meetings_figure(top, colors), "Likeliest to meet", of=of)
    reasons = top[list(REASONS)]
    if not settings.rules.index(data).has_places:
        reasons.columns = reasons.columns.str.replace("Same places", "Both met others")
    factors = plots.factors_figure(reasons, "Odds against a typical pair")
    yield s.Columns([[chances], [s.Figure(factors, "Why", _REASONS_HELP, of=of)]])
    yield _table(data, pairs, None if settings.everyone else user, of)
    known = "Only the records before the window are read."
    if last < start:
        known = f"The last record is from {data.format_time(last)}."
    if len(data.users) > MOST_CANDIDATES + 1:
        known += (
            f" Only each individual's {MOST_CANDIDATES} most-met contacts are listed and counted."
        )
    yield s.Note(f"{known} Holidays and other changes of routine are not foreseen.")
    yield from meaning(data, settings.rules)
    backtest = _backtest(data, settings, user)
    yield s.Expander("backtest", "How well it forecasts", backtest, settings.backtest)

    as_given = [at - START if data.relative_time else f"{at:%Y-%m-%d %H:%M}" for at in (start, end)]
    call = snippet.call(
        "forecast_meetings", **asked | dict(zip(("start", "end"), as_given, strict=True))
    )
    prints = {"Expected": f"{{pairs.probability.sum():{_digits(pairs['probability'].sum())}}}"}
    if "Expected" not in sentence.figures:
        prints = {"Possible": "{len(pairs):,}"}
    if sentence.figures["Highest"][0].isdigit():
        prints["Highest"] = "{pairs.probability[0]:.0%}"
    yield s.Python([f"pairs = {call}"], prints)


def _ask(
    data: Dataset, settings: Settings, user: str
) -> Generator[s.Section, None, tuple[pd.Timestamp, pd.Timestamp]]:
    whose = {False: user, True: "Everyone"}
    yield c.Segments("everyone", "For", settings.everyone, [*whose], format=whose.__getitem__)
    tomorrow, first = next_midnight(data).date(), record_limits(data)[0].date()
    days = [tomorrow + ahead * _DAY for ahead in range(6, -_DAYS_OFFERED, -1)]
    usual = tomorrow
    if not settings.everyone and (ended := _ended_early(data, user)):
        usual = ended.date() + _DAY
        days += [usual - back * _DAY for back in range(_DAYS_OFFERED)]
    day = settings.day or usual

    def name(day: date) -> str:
        said = (
            f"Day {(day - START.date()).days + 1}" if data.relative_time else f"{day:%a %d %b %Y}"
        )
        return f"{said} (the next)" if day == usual else said

    offered = sorted({day, *(each for each in days if each > first)}, reverse=True)
    about = "An earlier day is forecast from the records before it."
    yield c.Select("day", "Day", day, offered, format=name, help=about, width=240)
    yield c.Clock(
        "opens",
        "From, into the day" if data.relative_time else "From",
        settings.opens,
        width=190 if data.relative_time else 120,
    )
    yield c.Select("window", "Lasting", settings.window, WINDOWS, width=120)
    opens = datetime.combine(day, settings.opens)
    return data.instant(opens), data.instant(opens + settings.window)


def _ended_early(data: Dataset, user: str) -> pd.Timestamp | None:
    """Their last record, if it is long before everyone's, as when a collar stops."""
    last = compute(_last_records, data)[user]
    return last if record_limits(data)[1] - last > _ENOUGH_HISTORY else None


def _last_records(data: Dataset) -> pd.Series:
    last = {user: times[-1] for user, times in record_times(data).items()}
    return pd.Series(from_seconds(list(last.values()), data.timezone), list(last))


def _period(data: Dataset, start: pd.Timestamp, end: pd.Timestamp) -> str:
    opens, closes = start.tz_localize(None), end.tz_localize(None)
    if opens == opens.normalize() and closes - opens == _DAY:
        day = (start - START).days + 1
        return f"on day {day}" if data.relative_time else f"on {start:%A %d %B %Y}"
    until = data.format_time(end, "%H:%M" if opens.date() == closes.date() else "%a %d %b, %H:%M")
    return f"from {data.format_time(start, '%a %d %b %Y, %H:%M')} to {until}"


def _digits(expected: float) -> str:
    return ",.0f" if expected >= 9.95 else ".1f"


def _answer(data: Dataset, pairs: pd.DataFrame, user: str | None, period: str) -> s.Answer:
    best, expected = _named(data, pairs.head(1), user).iloc[0], pairs["probability"].sum()
    figures = {
        "Highest": percent(best["probability"]),
        "Expected": f"{expected:{_digits(expected)}}",
    }
    usual = f" at {best['place']}" if pd.notna(best["place"]) else ""
    if pd.notna(best["duration"]):
        usual += f" for about {phrases.duration(best['duration'])} in all"
    is_bounded = len(data.users) > MOST_CANDIDATES + 1
    if user is None:
        again = " again" * is_bounded
        count = f"the expected number of pairs that meet{again} is {figures['Expected']}"
    else:
        among = phrases.count(len(pairs), "past contact" if is_bounded else "possible contact")
        count = f"{user} can expect to meet {figures['Expected']} of {among}"
        if expected < _HARDLY_ANY:
            text = f"{period[0].upper()}{period[1:]}, {user} is unlikely to meet anyone"
            figures = {"Highest": figures["Highest"], "Possible": f"{len(pairs):,}"}
            return s.Answer(
                f"{text}: of {among}, the likeliest is {best['who']} ({figures['Highest']}).",
                figures,
            )
    usual = f", typically{usual}" if usual else ""
    first = f"The likeliest is {best['who']} ({figures['Highest']}){usual}."
    return s.Answer(f"{period[0].upper()}{period[1:]}, {count}. {first}", figures)


def _named(data: Dataset, pairs: pd.DataFrame, user: str | None) -> pd.DataFrame:
    """With places by name, and `who`: the other individual, or both."""
    a, b = pairs["user_a"].astype("str"), pairs["user_b"].astype("str")
    who = a + " with " + b if user is None else a.where(a != user, b)
    return pairs.assign(who=who, place=pairs["place"].astype("str").map(data.place_label, "ignore"))


def _table(data: Dataset, pairs: pd.DataFrame, user: str | None, of: str) -> s.Table:
    def in_minutes(rows: pd.DataFrame) -> pd.DataFrame:
        minutes = rows["duration"].dt.total_seconds() / 60
        return rows.assign(duration=minutes).rename(columns={"duration": "minutes"})

    columns: dict[str, Any] = {
        "who": "Contact" if user else "Pair",
        "probability": s.Column("Probability", ".0%", bar=1),
        "frequency": s.Column(
            "Past frequency", ".0%", "The share of earlier days on which they met then."
        ),
        "place": "Usual place",
        "minutes": s.Column(
            "Usual minutes", ",.0f", "Their time together in such a window, if they meet."
        ),
    }
    if pairs["place"].isna().all():
        del columns["place"]
    shown = in_minutes(_named(data, pairs.head(1_000), user))
    return s.Table(
        shown,
        f"Meetings forecast for {of}",
        columns,
        full=lambda: in_minutes(pairs),
        visible_rows=7,
    )


def _backtest(data: Dataset, settings: Settings, user: str) -> s.Sections:
    index, users, whose = settings.rules.index(data), [user], user
    if settings.everyone and len(index.sociable) > _MOST_SCORED:
        users = sorted(index.people.categories[index.shuffled()[:_MOST_SCORED]])
        whose = f"{_MOST_SCORED} individuals drawn at random"
    elif settings.everyone:
        users, whose = [], "everyone"
    options = {"window": settings.window, "at": f"{settings.opens:%H:%M}", "days": BACKTEST_DAYS}
    options |= {"users": users or None} | settings.rule_arguments
    found: MeetingScores = compute(evaluate_meetings, data, label="Replaying past days", **options)
    summary, rows = found.summary(), found.forecasts
    days = phrases.count(rows["start"].nunique(), "day")
    if not rows["met"].any():
        yield s.Missing(
            f"No listed pair met in this window on the last {days}, so nothing can be scored."
        )
        return
    own, baseline = (f"{each:#.3g}" for each in summary["brier"])
    verdict = (
        "the same as"
        if own == baseline
        else "better than"
        if summary["ratio"].iloc[0] < 1
        else "worse than"
    )
    yield s.Answer(
        f"For {whose} on the last {days}, each forecast a day ahead, the Brier score was {own}, "
        f"{verdict} the {baseline} of each pair's past frequency.",
        {"Brier score": own},
    )
    of = f"{whose}, day ahead, the last {days}"
    figure = plots.reliability_figure(found.reliability(), "Probability of meeting")
    about = "On the diagonal, pairs meet as often as the forecast says."
    columns: dict[str, Any] = {
        "model": "Method",
        "brier": s.Column("Brier score", ".4f", "The mean squared error of the probabilities."),
        "ratio": s.Column("Ratio", ".2f"),
        "calibration_error": s.Column(
            "Calibration error", ".3f", "The mean gap from the diagonal."
        ),
    }
    table = s.Table(
        summary.rename(plots.METHOD_NAMES).reset_index(), f"Meeting scores of {of}", columns
    )
    met = int(rows["met"].sum())
    counts = f"Pairs were forecast {len(rows):,} times and met {phrases.count(met, 'time')}."
    if found.missed:
        missed = phrases.count(found.missed, "time")
        counts += f" Pairs that were not listed, being new or rare, met {missed}."
    scores = [s.Heading(table.name), table, s.Note(counts)]
    yield s.Columns([[s.Figure(figure, "Reliability", about, of=of)], scores])
    call = snippet.call("evaluate_meetings", **options)
    yield s.Python(
        [f"scores = {call}.summary()"], {"Brier score": "{scores.brier['probability']:#.3g}"}
    )
