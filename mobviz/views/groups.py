"""Who is in which group, when do groups split and merge, and who travels in front?"""

from collections.abc import Generator
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import numpy as np
import pandas as pd

from mobviz.core import phrases
from mobviz.core.dataset import Dataset
from mobviz.core.errors import InsufficientData
from mobviz.encounters.groups import (
    FissionFusion,
    find_groups,
    find_leaders,
    fission_fusion,
    group_by_individual,
)
from mobviz.encounters.groups.fusions import LASTING_STEPS, SPLIT_DISTANCES
from mobviz.encounters.groups.leaders import FEWEST_DAYS, MIN_SPEED_M_S
from mobviz.encounters.groups.membership import MAX_CELLS, usual_step
from mobviz.encounters.proximity import DISTANCE_M
from mobviz.pairs.significance import SIGNIFICANT_Q
from mobviz.plots import groups as plots
from mobviz.plots import theme
from mobviz.plots.maps import Map
from mobviz.runtime.cache import compute
from mobviz.views import controls as c
from mobviz.views import sections as s
from mobviz.views import snippet
from mobviz.views.scope import attribute_values
from mobviz.views.settings import MINUTE, setting

_METRES = (1, 1_000_000)
_HOUR = timedelta(hours=1)
_PLAYED_STEPS = 12  # either side of an event
_EVENT_COLUMNS: dict[str, s.Column | str] = {
    "time": "When",
    "what": "What",
    "apart_h": s.Column(
        "Apart (h)",
        ",.1f",
        "Until any of the two sides are seen together again, or since they last were.",
    ),
    "unseen_h": s.Column(
        "Unseen (h)", ",.1f", "It happened in a gap this long: a split after, a merge before."
    ),
}
_LEADER_COLUMNS: dict[str, s.Column | str] = {
    "user": "Individual",
    "ahead_m": s.Column("Ahead (m)", ",.1f"),
    "in_front": s.Column("In front", ".0%", "The share of its companions that it is ahead of."),
    "days": s.Column("Days", ",.0f", "Days on which it travelled in company."),
    "q_value": s.Column("q", s.P_VALUE, "The false discovery rate, for being ahead or behind."),
}


@dataclass(frozen=True)
class Settings:
    within_m: float = setting(DISTANCE_M, between=_METRES, shared=True)
    attribute: str | None = setting(None, shared=True)
    split_m: float | None = setting(None, between=_METRES, reset_by=("within_m",))
    lasting: timedelta | None = setting(None, between=(MINUTE, timedelta(days=365)))
    speed_m_s: float = setting(MIN_SPEED_M_S, between=(0.001, 100))
    event: int | None = setting(None, reset_by=("within_m", "split_m", "lasting"))

    @property
    def rules(self) -> dict[str, Any]:
        """The arguments with which `fission_fusion` and `find_leaders` follow these settings."""
        split_m = self.split_m and max(self.split_m, self.within_m)
        return {"distance_m": self.within_m, "split_m": split_m, "min_duration": self.lasting}

    @property
    def apart_m(self) -> float:
        return self.rules["split_m"] or SPLIT_DISTANCES * self.within_m


def sections(data: Dataset, settings: Settings) -> s.Sections:
    if len(data.whole.sound_users) < 2:
        raise InsufficientData("Groups need the GPS fixes of at least two individuals.")
    yield c.Number("within_m", "Together within (m)", settings.within_m, 50, width=160)
    attribute = yield from c.pick_attribute(data, settings.attribute)
    yield c.Folded([*_thresholds(settings)])
    found = compute(fission_fusion, data, **settings.rules, label="Following the groups")
    if not (found.groups["size"] > 1).any():
        raise InsufficientData(
            f"Nobody stays within {phrases.distance(settings.within_m)} of another for long "
            "enough to make a group. Try a longer distance, or a shorter time under Settings."
        )
    yield _answer(found, is_filtered=data.selection.users is not None)
    yield _timeline(data, found, attribute)
    yield s.Note(_scope(data, settings, found))
    if len(found.events):
        row = _chosen(found.events, settings.event)
        yield s.Columns([_events(data, found, row), _playback(data, found, row)], (4, 3))

    asked = settings.rules | {"min_speed_m_s": settings.speed_m_s}
    leaders = compute(find_leaders, data, **asked, label="Finding who is in front")
    prints = yield from _leaders(data, leaders, attribute)
    yield from _by_attribute(data, found, leaders, attribute)
    yield from _downloads(data, settings, found)
    lines = [
        f"found = {snippet.call('fission_fusion', **settings.rules)}",
        "who, kind = found.individuals, found.events.kind",
        "weight = who.observed / who.observed.sum()",
        f"leaders = {snippet.call('find_leaders', **asked)}",
    ]
    prints["In company"] = "{1 - who.alone @ weight:.1%}"
    prints["Group size"] = "{who.group_size @ weight:.1f}"
    if len(found.events):
        prints |= {f"{k.title()}s": f"{{sum(kind == {k!r}):,}}" for k in ("split", "merge")}
    yield s.Python(lines, prints)


def _thresholds(settings: Settings) -> s.Sections:
    yield c.Number(
        "split_m",
        "Apart beyond (m)",
        settings.rules["split_m"],
        50,
        placeholder=f"{SPLIT_DISTANCES * settings.within_m:g}",
        help="Two who are together part only beyond this, so that jitter does not part them.",
    )
    yield c.Number(
        "lasting",
        "For at least (min)",
        settings.lasting,
        30,
        placeholder=c.AUTOMATIC,
        help=f"The least time together, and apart. By default about {LASTING_STEPS} fixes.",
    )
    yield c.Number("speed_m_s", "Travelling from (m/s)", settings.speed_m_s, 0.05)


def _answer(found: FissionFusion, *, is_filtered: bool) -> s.Answer:
    who, kinds = found.individuals, found.events["kind"]
    weight = who["observed"] / who["observed"].sum()
    share, size = f"{1 - who['alone'] @ weight:.1%}", f"{who['group_size'] @ weight:.1f}"
    text = f"An individual is in company {share} of the time; its group averages {size} members."
    figures = {"In company": share, "Group size": size}
    between = " between those in the filter" * is_filtered
    if kinds.empty:
        return s.Answer(f"No split or merge is seen{between}. {text}", figures)
    splits, merges = int((kinds == "split").sum()), int((kinds == "merge").sum())
    events = f"{phrases.count(splits, 'split')} and {phrases.count(merges, 'merge')}"
    figures |= {"Splits": f"{splits:,}", "Merges": f"{merges:,}"}
    return s.Answer(f"The groups go through {events}{between}. {text}", figures)


def _timeline(data: Dataset, found: FissionFusion, attribute: str | None) -> s.Figure:
    def pick(point: dict[str, Any]) -> s.Change:
        is_mark = point.get("y", 0) < 0
        return {"event": int(np.ravel(point["customdata"])[0])} if is_mark else None

    figure = compute(plots.timeline_figure, data, found.groups, found.events, attribute)
    explanation = (
        "At any one time, those of one colour are in one group; with over nine groups, colours "
        "repeat. A blank is a gap in the record. Click a split or a merge to play it below."
    )
    return s.Figure(figure, "Who is in which group", explanation, of=data.name, on_click=pick)


def _scope(data: Dataset, settings: Settings, found: FissionFusion) -> str:
    lasting = settings.lasting or LASTING_STEPS * usual_step(data)
    parts = [
        f"Two join by spending {'' if settings.lasting else 'about '}{phrases.duration(lasting)} "
        f"within {phrases.distance(settings.within_m)}, and part by staying beyond "
        f"{phrases.distance(settings.apart_m)} for as long. A group is a chain of such pairs. "
        "Only tracked individuals count."
    ]
    who = found.individuals
    if (social := int((who["alone"] < 1).sum())) > plots.MOST_ROWS:
        parts.append(f"The {plots.MOST_ROWS} who are longest in company are drawn, of {social:,}.")
    if loners := who["user"][who["alone"] == 1].tolist():
        parts.append(f"Never in a group: {phrases.listed(loners)}.")
    if len(found.events) > plots.MOST_MARKS:
        parts.append(f"The events of the {plots.MOST_MARKS} longest separations are marked.")
    if data.selection.users is not None:
        parts.append("Groups include those whom the filter hides.")
    if unsound := sorted({*data.tracked_users} - {*data.whole.sound_users}):
        parts.append(f"Left out as copies or as mixing two devices: {phrases.listed(unsound)}.")
    return " ".join(parts)


def _chosen(events: pd.DataFrame, wanted: int | None) -> int:
    """The wanted event, or else the first of the longest separation."""
    if wanted is not None and 0 <= wanted < len(events):
        return wanted
    return int(events["apart"].fillna(timedelta(0)).argmax())


def _event_rows(data: Dataset, events: pd.DataFrame) -> pd.DataFrame:
    rows = events[["time", "kind"]].assign(
        what=list(map(plots.event_in_words, events["kind"], events["party"], events["rest"])),
        party=events["party"].map("; ".join),
        rest=events["rest"].map("; ".join),
        apart_h=events["apart"] / _HOUR,
        unseen_h=events["unseen"] / _HOUR,
    )
    return data.format_times(rows)


def _events(data: Dataset, found: FissionFusion, picked: int) -> s.Sections:
    yield s.Heading("Splits and merges", "Tick one to play it.")
    rows = compute(_event_rows, data, found.events)
    hidden = () if rows["unseen_h"].any() else ("unseen_h",)
    yield s.Table(
        rows,
        f"Splits and merges in {data.name}",
        {name: column for name, column in _EVENT_COLUMNS.items() if name not in hidden},
        visible_rows=12,
        on_pick=lambda row: {"event": row},
        picked=picked,
    )


def _event_map(data: Dataset, events: pd.DataFrame, row: int) -> Map | None:
    event = events.iloc[row]
    step = max(data.whole.trace(event[side][0]).interval or MINUTE for side in ("party", "rest"))
    return plots.event_map(data, event, _PLAYED_STEPS * max(step, usual_step(data)))


def _playback(data: Dataset, found: FissionFusion, row: int) -> s.Sections:
    event = found.events.iloc[row]
    if view := compute(_event_map, data, found.events, row):
        title = f"The {event['kind']} of {data.format_time(event['time'])}"
        yield s.Figure(view, title, of=plots.event_in_words(*event[["kind", "party", "rest"]]))
    if max(len(event["party"]), len(event["rest"])) > plots.MOST_PLAYED:
        yield s.Note(f"Up to {plots.MOST_PLAYED} of each side are drawn.")


def _leaders(
    data: Dataset, leaders: pd.DataFrame, attribute: str | None
) -> Generator[s.Section, None, dict[str, str]]:
    """Returns the Python that prints its figures."""
    explanation = (
        "Measured along the way that two companions both go. The interval comes from blocks of "
        "whole days. Being in front need not mean deciding where the group goes."
    )
    yield s.Heading("Who travels in front", explanation)
    tested = leaders.dropna(subset="q_value")
    if tested.empty:
        yield s.Missing(f"Nobody travels in company on the {FEWEST_DAYS} days that this needs.")
        return {}
    is_clear = tested["q_value"] < SIGNIFICANT_Q
    ahead, prints = tested[is_clear & (tested["ahead_m"] > 0)], {}
    if ahead.empty:
        yield s.Answer("Nobody is ahead of their companions by more than chance could explain.")
    else:
        top, row = ahead.iloc[0], ahead.index[0]
        lead, span = f"{top['ahead_m']:,.0f} m", f"{top['low_m']:,.0f} to {top['high_m']:,.0f} m"
        text = f"{top['user']} travels {lead} ahead of its companions (95% interval {span})."
        if others := ahead["user"].tolist()[1:]:
            text += f" Also ahead beyond chance: {phrases.listed(others, 5)}."
        yield s.Answer(text, {"Leader": top["user"], "Lead": lead})
        prints = {
            "Leader": f"{{leaders.user[{row}]}}",
            "Lead": f"{{leaders.ahead_m[{row}]:,.0f}} m",
        }

    drawn = tested.head(plots.MOST_ROWS)
    legend = {"Beyond chance": theme.BLUE, "Could be chance": theme.GREY}
    colors = np.where(is_clear[drawn.index], *legend.values()).tolist()
    if attribute:
        by_user, legend = theme.attribute_colors(data, attribute)
        colors = by_user[drawn["user"].astype("str")].tolist()
    figure = plots.leaders_figure(drawn, colors, legend)
    table = s.Table(leaders, f"Who travels in front in {data.name}", _LEADER_COLUMNS)
    chart = s.Figure(figure, "Who travels in front", of=data.name, headed=False)
    yield s.Columns([[chart], [table]], (6, 5))
    return prints


def _by_attribute(
    data: Dataset, found: FissionFusion, leaders: pd.DataFrame, attribute: str | None
) -> s.Sections:
    # An attribute that differs for everyone, such as a tag's number, compares nothing.
    names = [name for name, who in attribute_values(data).items() if len(who) < len(data.users)]
    if not names:
        return
    name = c.choose(attribute, names, names[0])
    who = found.individuals.astype({"user": "str"}).set_index("user")
    who["ahead_m"] = leaders.dropna().astype({"user": "str"}).set_index("user")["ahead_m"]
    parties = found.events["party"][found.events["kind"] == "split"].explode()
    who["left"] = parties.value_counts().reindex(who.index, fill_value=0)
    value = data.individuals.astype({"user": "str"}).set_index("user")[name]
    kinds = who.drop(columns="observed").groupby(value.astype("str").fillna("unknown").rename(None))
    columns: dict[str, s.Column | str] = {
        "index": name.capitalize(),
        "individuals": "Individuals",
        "group_size": s.Column("Group size", ".1f"),
        "alone": s.Column("Time alone", ".1%"),
        "left": s.Column("Times leaving", ".1f", "Splits in which it was on the smaller side."),
        "ahead_m": s.Column("Ahead (m)", ",.1f"),
    }
    yield s.Heading(f"Groups by {name}", "Means over the individuals.")
    rows = kinds.mean().assign(individuals=kinds.size()).reset_index()
    yield s.Table(rows, f"Groups by {name} in {data.name}", columns, visible_rows=6)


def _downloads(data: Dataset, settings: Settings, found: FissionFusion) -> s.Sections:
    def every_change() -> pd.DataFrame:
        return data.format_times(find_groups(data, distance_m=settings.within_m))

    def matrix() -> pd.DataFrame:
        cells = group_by_individual(data, distance_m=settings.within_m)
        rows = data.format_times(cells.index.to_frame(index=False)).astype("str")
        names = (rows["time"] + " #" + rows["group"]).to_numpy()
        return cells.set_axis(names).reset_index(names="", allow_duplicates=True)

    who = found.individuals
    yield s.Download(
        "Lasting groups", f"Lasting groups in {data.name}", lambda: data.format_times(found.groups)
    )
    yield s.Download("Groups at every instant", f"Groups in {data.name}", every_change)
    # At most everyone is alone, in a row of their own.
    if who["observed"].dt.total_seconds().sum() * len(who) <= (
        MAX_CELLS * usual_step(data).total_seconds()
    ):
        yield s.Download("Matrix for asnipe", f"Group by individual in {data.name}", matrix)
    else:
        yield s.Note("The matrix for asnipe is too large. Filter to fewer individuals or days.")
