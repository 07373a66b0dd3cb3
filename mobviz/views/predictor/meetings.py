"""Who will meet within a window: each pair's probability, why, and how well that has worked."""

from collections.abc import Generator
from datetime import date, datetime
from functools import partial

import pandas as pd

from mobviz.core import phrases
from mobviz.core.clock import START
from mobviz.core.coverage import record_spans
from mobviz.core.dataset import Dataset
from mobviz.core.tables import from_seconds
from mobviz.plots import predictor as plots
from mobviz.plots import theme
from mobviz.plots.predictor import percent
from mobviz.prediction.meetings import evaluate_meetings, forecast_meetings
from mobviz.prediction.meetings.features import MOST_CANDIDATES, REASONS
from mobviz.prediction.meetings.model import next_midnight, record_limits
from mobviz.prediction.meetings.windows import DAY, WEEK
from mobviz.runtime.cache import compute
from mobviz.views import controls as c
from mobviz.views import sections as s
from mobviz.views import snippet
from mobviz.views.encounter_settings import meaning
from mobviz.views.predictor.settings import WINDOWS, Settings

BACKTEST_DAYS = 14

_DRAWN, _MOST_SHOWN = 10, 1_000
_HARDLY_ANY = 0.05  # meetings, which would be written as 0.0
_DAYS_OFFERED = 120
_MOST_SCORED = 200
_ENOUGH_HISTORY = WEEK
_REASONS_HELP = (
    "A logistic regression weighs each pair's past. It is fitted to the same window on the earlier "
    "days. Kinds of evidence overlap, so one can pull back what another already says."
)
_COLUMNS: dict[str, s.Column | str] = {
    "probability": s.Column("Probability", ".1%", bar=1),
    "frequency": s.Column("Past frequency", ".0%", "The share of earlier days they met then."),
    "place": "Usual place",
    "minutes": s.Column("Usual minutes", ",.0f", "Their time together then, if they meet."),
}
_SCORE_COLUMNS: dict[str, s.Column | str] = {
    "model": "Method",
    "brier": s.Column("Brier score", ".4f", "The mean squared error of the probabilities."),
    "ratio": s.Column("Ratio", ".2f"),
    "calibration_error": s.Column("Calibration error", ".3f", "The mean gap from the diagonal."),
}


def sections(data: Dataset, settings: Settings, person: str) -> s.Sections:
    whose = {False: person, True: "Everyone"}
    yield c.Segments("everyone", "For", settings.everyone, [*whose], format=whose.__getitem__)
    user, stopped = None if settings.everyone else person, compute(_stopped_early, data)
    start, end = yield from _ask(data, settings, stopped.get(user))
    asked = {"users": [user] if user else None} | settings.rule_arguments
    label = "Forecasting meetings"
    pairs = compute(
        forecast_meetings, data, start=start, end=end, reasons=True, label=label, **asked
    )
    if pairs.empty:
        who = f"{user} met nobody" if user else "Nobody met anyone"
        yield s.Answer(f"{who} before this window, so there is nothing to predict from.")
        return

    period, named = _period(data, start, end), _named(data, pairs.head(_MOST_SHOWN), user)
    sentence, prints = _answer(data, pairs, named.iloc[0], user)
    yield s.Answer(f"{period[0].upper()}{period[1:]}, {sentence.text}", sentence.figures)
    first, last, _ = record_limits(data)
    if (seen := min(last, start) - first) < _ENOUGH_HISTORY:
        yield s.Caution(f"This rests on only {phrases.duration(seen)} of records, so it is rough.")
    if user in stopped and stopped[user] < start:
        yield s.Note(f"The records of {user} end early, on {data.format_time(stopped[user])}.")

    top, of = named.head(_DRAWN).set_index("who"), f"{user or 'everyone'}, {period}"
    colors = [theme.person_color(data, who) if user else theme.TEAL for who in top.index]
    chances = s.Figure(plots.meetings_figure(top, colors), "Likeliest to meet", of=of)
    reasons = top[list(REASONS)]
    if not settings.rules.index(data).has_places:
        reasons.columns = reasons.columns.str.replace("Same places", "Both met others")
    factors = plots.factors_figure(reasons, "Odds relative to a typical pair")
    yield s.Columns([[chances], [s.Figure(factors, "Why", _REASONS_HELP, of=of)]])
    columns = {"who": "Contact" if user else "Pair"} | _COLUMNS
    if pairs["place"].isna().all():
        del columns["place"]
    name, full = f"Meetings forecast for {of}", partial(_in_minutes, pairs)
    yield s.Table(_in_minutes(named), name, columns, full=full, visible_rows=7)

    known = "Only the records before the window are read."
    if last < start:
        known = f"The last record is from {data.format_time(last)}."
    if gone := [who for who in top.index if who in stopped and stopped[who] < start]:
        known += f" The records of {phrases.listed(gone)} had stopped by then."
    if _is_large(data):
        known += f" Only each individual's {MOST_CANDIDATES} most-met contacts are counted."
    yield s.Note(f"{known} Holidays and other changes of routine are not foreseen.")
    yield from meaning(data, settings.rules)
    backtest = _backtest(data, settings, user)
    yield s.Expander("backtest", "How well it forecasts", backtest, settings.backtest)

    given = [at - START if data.relative_time else f"{at:%Y-%m-%d %H:%M}" for at in (start, end)]
    call = snippet.call("forecast_meetings", start=given[0], end=given[1], **asked)
    yield s.Python([f"pairs = {call}"], prints)


def _ask(
    data: Dataset, settings: Settings, stopped: pd.Timestamp | None
) -> Generator[s.Section, None, tuple[pd.Timestamp, pd.Timestamp]]:
    """The window. By default it is the day after the last record, or after `stopped`."""
    tomorrow, first = next_midnight(data).date(), record_limits(data)[0].date()
    usual = stopped.date() + DAY if stopped else tomorrow
    days = {at + ahead * DAY for at in (tomorrow, usual) for ahead in range(-_DAYS_OFFERED, 7)}
    day = settings.day or usual

    def name(day: date) -> str:
        number = (day - START.date()).days + 1
        said = f"Day {number}" if data.relative_time else f"{day:%a %d %b %Y}"
        return f"{said} (the next)" if day == usual else said

    offered = sorted({day, *(each for each in days if each > first)}, reverse=True)
    about = "An earlier day is forecast from the records before it."
    yield c.Select("day", "Day", day, offered, format=name, help=about, width=240)
    label, width = ("From, into the day", 190) if data.relative_time else ("From", 120)
    yield c.Clock("opens", label, settings.opens, width=width)
    yield c.Select("window", "Lasting", settings.window, WINDOWS, width=120)
    opens = datetime.combine(day, settings.opens)
    return data.instant(opens), data.instant(opens + settings.window)


def _stopped_early(data: Dataset) -> dict[str | None, pd.Timestamp]:
    """The last record of each one whose records end long before everyone's, as a collar's may."""
    last = pd.Series({user: ends.max() for user, (_, ends) in record_spans(data).items()})
    early = last[last.max() - last > _ENOUGH_HISTORY.total_seconds()]
    return dict(zip(early.index, from_seconds(early.to_numpy(), data.timezone), strict=True))


def _is_large(data: Dataset) -> bool:
    return len(data.users) > MOST_CANDIDATES + 1


def _period(data: Dataset, start: pd.Timestamp, end: pd.Timestamp) -> str:
    opens, closes = start.tz_localize(None), end.tz_localize(None)
    if opens == opens.normalize() and closes - opens == DAY:
        day = (start - START).days + 1
        return f"on day {day}" if data.relative_time else f"on {start:%A %d %B %Y}"
    until = data.format_time(end, "%H:%M" if opens.date() == closes.date() else "%a %d %b, %H:%M")
    return f"from {data.format_time(start, '%a %d %b %Y, %H:%M')} to {until}"


def _answer(
    data: Dataset, pairs: pd.DataFrame, best: pd.Series, user: str | None
) -> tuple[s.Text, dict[str, str]]:
    """The sentence, and the Python that prints its figures."""
    expected, highest = pairs["probability"].sum(), percent(best["probability"])
    prints = {"Highest": "{pairs.probability[0]:.0%}"} if highest[0].isdigit() else {}
    kind = "pair" if user is None else "past contact" if _is_large(data) else "possible contact"
    among = phrases.count(len(pairs), kind)
    if expected < _HARDLY_ANY:
        who = f"{user} is unlikely to meet anyone" if user else "no meeting is likely"
        text = f"{who}: among {among}, the highest probability is {highest}."
        prints["Possible"] = "{len(pairs):,} " + among.split(" ", 1)[1]
        return s.Text(text, {"Highest": highest, "Possible": among}), prints
    digits = ",.0f" if expected >= 9.95 else ".1f"
    count = f"{user} can expect to meet {expected:{digits}} of {among}"
    if user is None:
        again = " again" * _is_large(data)
        count = f"the expected number of pairs that meet{again} is {expected:{digits}}"
    usual = f" at {best['place']}" if pd.notna(best["place"]) else ""
    if pd.notna(best["duration"]):
        usual += f" for about {phrases.duration(best['duration'])} in all"
    text = f"{count}. The likeliest is {best['who']} ({highest}){usual and ', typically'}{usual}."
    prints["Expected"] = f"{{pairs.probability.sum():{digits}}}"
    return s.Text(text, {"Highest": highest, "Expected": f"{expected:{digits}}"}), prints


def _named(data: Dataset, pairs: pd.DataFrame, user: str | None) -> pd.DataFrame:
    """With places by name, and `who`: the other individual, or both."""
    a, b = pairs["user_a"].astype("str"), pairs["user_b"].astype("str")
    who = a + " with " + b if user is None else a.where(a != user, b)
    return pairs.assign(who=who, place=pairs["place"].astype("str").map(data.place_label, "ignore"))


def _in_minutes(pairs: pd.DataFrame) -> pd.DataFrame:
    minutes = pairs["duration"].dt.total_seconds() / 60
    return pairs.assign(duration=minutes).rename(columns={"duration": "minutes"})


def _backtest(data: Dataset, settings: Settings, user: str | None) -> s.Sections:
    index, users, whose = settings.rules.index(data), [user] if user else None, user or "everyone"
    if user is None and len(index.sociable) > _MOST_SCORED:
        users = sorted(index.people.categories[index.shuffled()[:_MOST_SCORED]])
        whose = f"{_MOST_SCORED} individuals drawn at random"
    options = {"window": settings.window, "at": f"{settings.opens:%H:%M}", "days": BACKTEST_DAYS}
    options |= {"users": users} | settings.rule_arguments
    found = compute(evaluate_meetings, data, label="Replaying past days", **options)
    summary, rows = found.summary(), found.forecasts
    days, met = phrases.count(rows["start"].nunique(), "day"), rows["met"].sum()
    if not met:
        yield s.Missing(f"Nothing can be scored: no listed pair met then on the last {days}.")
        return
    own, baseline = (f"{each:#.3g}" for each in summary["brier"])
    verdict = "better than" if summary["ratio"].iloc[0] < 1 else "worse than"
    yield s.Answer(
        f"For {whose} on the last {days}, each forecast a day ahead, the Brier score was {own}, "
        f"{'the same as' if own == baseline else verdict} the {baseline} of each pair's past "
        "frequency.",
        {"Brier score": own},
    )
    of = f"{whose}, day ahead, the last {days}"
    figure = plots.reliability_figure(found.reliability(), "Probability of meeting")
    about = "On the diagonal, pairs meet as often as the forecast says."
    scores = summary.rename(plots.METHOD_NAMES).reset_index()
    table = s.Table(scores, f"Meeting scores of {of}", _SCORE_COLUMNS)
    counts = f"Pairs were forecast {len(rows):,} times and met {phrases.count(met, 'time')}."
    if found.missed:
        missed = phrases.count(found.missed, "time")
        counts += f" Pairs that were not listed, being new or rare, met {missed}."
    beside = [s.Heading(table.name), table, s.Note(counts)]
    yield s.Columns([[s.Figure(figure, "Reliability", about, of=of)], beside])
    line = f"scores = {snippet.call('evaluate_meetings', **options)}.summary()"
    yield s.Python([line], {"Brier score": "{scores.brier['probability']:#.3g}"})
