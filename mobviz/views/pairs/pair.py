"""One pair: how much time they spend together, whether they move in step, and who leads."""

from collections.abc import Generator
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from mobviz.core import phrases
from mobviz.core.dataset import Dataset
from mobviz.core.errors import InsufficientData
from mobviz.core.tables import Ints
from mobviz.encounters.association import association
from mobviz.encounters.extraction import find_encounters
from mobviz.encounters.proximity import find_proximity
from mobviz.pairs import description
from mobviz.pairs.discretization import Discretization, discretize, sources
from mobviz.pairs.lags import LaggedInformation, lagged_mutual_information
from mobviz.pairs.ranking import rank_pairs
from mobviz.pairs.significance import SIGNIFICANT_Q
from mobviz.plots import pairs as plots
from mobviz.plots import theme
from mobviz.plots.trace_maps import stretch_map
from mobviz.runtime.cache import compute
from mobviz.views import controls as c
from mobviz.views import sections as s
from mobviz.views import snippet
from mobviz.views.pairs import ranking
from mobviz.views.pairs.settings import Order, Settings

_SPOTS_PER_CELL = 4
_LAG_HELP = (
    "MI with one record moved earlier or later. If the gap above habit peaks to one side, that "
    "individual's moves come first."
)


@dataclass(frozen=True, eq=False)
class Pair:
    users: tuple[str, str]
    colors: list[str]
    row: pd.Series  # of the individual's partners
    lags: LaggedInformation | None
    symbols: Discretization

    @property
    def names(self) -> str:
        return " and ".join(self.users)

    @property
    def ends(self) -> Ints:
        return self.symbols.ids.get_indexer(self.users)

    @property
    def cell_m(self) -> float:
        return float(self.symbols.cells_m[self.ends].max())

    @property
    def step(self) -> timedelta:
        return timedelta(seconds=self.symbols.steps_s[self.ends].max())


def sections(
    data: Dataset, settings: Settings, table: pd.DataFrame, by: Order, is_complete: bool
) -> Generator[s.Section, None, s.Python]:
    """Returns the Python behind them. `table` is the page's ranking."""
    yield s.Heading("One pair")
    if settings.person is None:
        settings = replace(settings, person=table["user_a"][0], partner=table["user_b"][0])
    scales, nearness = settings.scales(data), settings.nearness(data)
    try:
        user = yield from c.pick_person(data, settings, data.users, "")
        if not is_complete:
            table = compute(_against_all, data, user, scales, nearness, label="Comparing")
        partners = compute(_partners, data, table, user, by)
        partner = yield from _pick_partner(data, settings, user, partners["partner"].tolist())
    except InsufficientData as lack:
        yield s.Missing(str(lack))
        return s.Python([], {})
    users, row = (user, partner), partners[partners["partner"] == partner].iloc[0]
    lags = None
    if row["mi"] > 0:
        lags = compute(lagged_mutual_information, data, *users, **scales, label="Finding who leads")
    pair = Pair(users, theme.distinct_colors(data, users), row, lags, discretize(data, **scales))
    answer = _verdict(data, settings, pair)
    yield answer
    best = plots.partners_figure(partners, by, pair.colors[0])
    left = [s.Figure(best, f"Best partners of {user}")]
    yield s.Columns([left, _over_time(data, settings, pair)], (2, 3))
    tabs: dict[str, s.Sections] = {}
    if len(data.fixes) or len(data.listed_places):
        tabs["Space and time"] = _space_time(data, settings, pair)
    if sources(data):
        tabs |= {"Where they spend time": _where(data, pair), "Who leads": _lags(pair)}
        yield s.Tabs("detail", tabs, settings.detail)
    return _python(data, settings, pair, answer, is_complete)


def _against_all(
    data: Dataset, user: str, scales: dict[str, Any], nearness: dict[str, Any]
) -> pd.DataFrame:
    pairs = rank_pairs(data, user=user, **scales)
    ends = np.sort(pairs[ranking.PAIR].to_numpy(), axis=1)
    pairs[ranking.PAIR] = pd.DataFrame(ends, dtype="str")
    return ranking.with_shares(pairs, association(data, users=[user], **nearness))


def _partners(_: Dataset, table: pd.DataFrame, user: str, by: Order) -> pd.DataFrame:
    rows = table[(table["user_a"] == user) | (table["user_b"] == user)]
    rows = rows.assign(partner=rows["user_b"].where(rows["user_a"] == user, rows["user_a"]))
    return ranking.ordered(rows, by)


def _pick_partner(
    data: Dataset, settings: Settings, user: str, partners: list[str]
) -> Generator[s.Section, None, str]:
    """Nobody stands in for a chosen partner."""
    partner = settings.partner if settings.partner != user else None
    partner = partner or next(iter(partners), None)
    if partner:
        options = partners if partner in partners else [partner, *partners]
        yield c.Select("partner", "Partner, best first", partner, options, keep=True, width=240)
    if partner not in partners:
        for each in (user, partner):
            if each in data.copies or each in data.erratic_users:
                raise InsufficientData(f"{each} is left out of all pairs, as the note above says.")
        near, _ = ranking.together(data, settings.within_m)
        who = f"{user} and {partner or 'anyone else'} were never"
        lack = ", and were not tracked at the same time for long enough to compare"
        raise InsufficientData(f"{who} {near}{lack if sources(data) else ''}.")
    if {user, partner} <= set(data.tracked_users):
        opens = {"page": "forecast", "person": user, "partner": partner}
        yield c.Button("Forecast this pair", opens, icon="near_me", primary=True)
    return partner


def _verdict(data: Dataset, settings: Settings, pair: Pair) -> s.Answer:
    row, is_significant = pair.row, pair.row["q_value"] < SIGNIFICANT_Q
    figures: dict[str, str] = {}
    if row["share"] > 0:
        text, figures = ranking.share_sentence(data, settings.within_m, pair.names, row, "Together")
    else:
        text = f"{pair.names} were never {ranking.together(data, settings.within_m)[0]}."
    if row["mi"] == 0:
        text += " They share no information: at least one stays in one cell or place throughout."
    elif np.isfinite(row["q_value"]):
        figures |= {"Excess MI": f"{row['excess_mi']:z.2f} nats", "q": f"q = {row['q_value']:.2g}"}
        moves = "move" if is_significant else "do not clearly move"
        measures = f"excess MI {figures['Excess MI']}, {figures['q']}"
        text += f" They {moves} in step beyond habit and chance ({measures})."
    elif sources(data):
        text += f" They have {ranking.UNTESTED}."
    lead = pair.lags.lead if pair.lags else None
    if is_significant and (apart_m := _always_apart_m(data, pair)):
        apart = phrases.distance(apart_m)
        text += (
            f" They stay {apart} apart or more, so look for a common cause, such as the weather."
        )
    elif lead:
        figures["Lead"] = phrases.duration(abs(lead))
        text += f" {pair.users[lead < timedelta(0)]} leads by about {figures['Lead']}."
    elif is_significant and lead is not None:
        text += f" Neither clearly leads, at steps of {phrases.duration(pair.step)}."
    return s.Answer(text, figures)


def _always_apart_m(data: Dataset, pair: Pair) -> float | None:
    """Their closest approach, if that is more than a cell."""
    if not pair.cell_m:
        return None
    _, metres, _ = compute(description.distance_over_time, data, *pair.users)
    return float(metres.min()) if len(metres) and metres.min() > pair.cell_m else None


def scales_in_words(symbols: Discretization, individuals: Ints) -> str:
    """Such as "cells of 500 m to 1.0 km, every 10 min"."""
    cells_m, steps_s = symbols.cells_m[individuals], np.sort(symbols.steps_s[individuals])[1:]
    cells = dict.fromkeys(map(phrases.distance, (cells_m.min(), cells_m.max())))
    steps = dict.fromkeys(phrases.duration(timedelta(seconds=each)) for each in steps_s[[0, -1]])
    what = f"cells of {' to '.join(cells)}," if cells_m.any() else "places,"
    return f"{what} every {' to '.join(steps)}"


def _meetings(data: Dataset, users: tuple[str, str], nearness: dict[str, Any]) -> pd.DataFrame:
    """The spells or the encounters behind the pair's share."""
    if len(data.fixes):
        return find_proximity(data.select(users), **nearness)
    met = find_encounters(data.select(users)).astype({"place": "str"})
    return met.merge(data.places.astype({"place": "str"}), "left", "place")


def _over_time(data: Dataset, settings: Settings, pair: Pair) -> s.Sections:
    if len(data.fixes):
        seconds, metres, step = compute(description.distance_over_time, data, *pair.users)
        if not len(seconds):
            raise InsufficientData(f"{pair.names} have no instant at which both can be placed.")
        look = settings.within_m, data.timezone, pair.colors[0]
        figure = plots.distance_figure(seconds, metres, step, *look)
        yield s.Figure(
            figure, "Distance between them", "Below the line they are together.", of=pair.names
        )
    elif pair.row["share"] > 0:
        days = description.hours_by_day(compute(_meetings, data, pair.users, {}), data.timezone)
        figure = plots.together_figure(days, pair.colors[0], data.relative_time)
        yield s.Figure(figure, "Time together, day by day", of=pair.names)


def _space_time(data: Dataset, settings: Settings, pair: Pair) -> s.Sections:
    met = compute(_meetings, data, pair.users, settings.nearness(data))
    hours = description.hours_by_day(met, data.timezone).set_index("day")["hours"]
    if hours.empty:
        raise InsufficientData("This shows a day on which they met, and there is none.")
    hours.index = hours.index.date
    typical = hours.sort_values().index[len(hours) // 2]
    day = c.choose(settings.day, list(hours.index), typical)

    def say(each: Any) -> str:
        date = data.format_time(pd.Timestamp(each, tz=data.timezone), "%a %d %b %Y")
        return f"{date}: {phrases.duration(timedelta(hours=hours[each]))}"

    yield c.Select("day", "Day, and time together", day, list(hours.index), format=say, width=280)
    period = data.instant(day), data.instant(day + timedelta(days=1))
    # The middle of a spell that runs on past this day may lie far from the day's paths.
    is_ringed = (met["start"] >= period[0]) & (met["end"] <= period[1]) | ("place" in met)
    meetings = met.loc[is_ringed, ["start", "end", "lat", "lon"]]
    view = stretch_map(
        data,
        pair.users,
        *period,
        colors=pair.colors,
        meetings=meetings,
        is_upright=True,
        width_px=1_000,
    )
    if view is None:
        raise InsufficientData("Their places on this day have no coordinates.")
    yield s.Figure(view, "Space and time", of=f"{pair.names}, {day}", headed=False)


def _where(data: Dataset, pair: Pair) -> s.Sections:
    spots = partial(compute, description.time_at_places, data)
    if pair.cell_m and pair.lags:
        scale: dict[str, Any] = {"step": pair.step, "cell_m": pair.cell_m / _SPOTS_PER_CELL}
        spots = partial(compute, description.time_in_cells, data, **scale)
    shares = {user: spots(user) for user in pair.users}
    if views := plots.density_maps(shares, pair.colors):
        titles = (f"Where {user} spends time" for user in pair.users)
        yield s.Columns([[s.Figure(*each)] for each in zip(views, titles, strict=True)])
    else:
        figure = plots.places_figure(shares, pair.colors)
        yield s.Figure(figure, "Where they spend time", of=pair.names, headed=False)


def _lags(pair: Pair) -> s.Sections:
    if pair.lags is None or pair.lags.table.empty:
        raise InsufficientData("This needs two who both move while both are tracked.")
    figure = plots.lag_figure(pair.lags.table, *pair.users, pair.colors[0])
    yield s.Figure(figure, "Who leads", of=pair.names, headed=False)
    yield s.Note(f"{_LAG_HELP} It is taken between {scales_in_words(pair.symbols, pair.ends)}.")


def _python(
    data: Dataset, settings: Settings, pair: Pair, answer: s.Answer, is_complete: bool
) -> s.Python:
    lines, prints, scales = [f"two = {snippet.literal(pair.users)}"], {}, settings.scales(data)
    if "Together" in answer.figures:
        shares = snippet.call("association", on="data.select(two)", **settings.nearness(data))
        lines.append(f"share = {shares}.share[0]")
        prints["Together"] = f"{{share:{ranking.share_format(pair.row['share'])}}}"
    if "q" in answer.figures:
        if not is_complete:
            lines.append(f"own = {snippet.call('rank_pairs', user=pair.users[0], **scales)}")
        ranked = "pairs" if is_complete else "own"
        lines.append(f"pair = {ranked}.query('user_a in @two and user_b in @two').iloc[0]")
        prints |= {"Excess MI": "{pair.excess_mi:z.2f} nats", "q": "q = {pair.q_value:.2g}"}
    if "Lead" in answer.figures and pair.lags and pair.lags.lead:
        lines.append(f"lags = {snippet.call('lagged_mutual_information', *pair.users, **scales)}")
        prints["Lead"] = snippet.duration("abs(lags.lead)", abs(pair.lags.lead))
    return s.Python(lines, prints)
