"""The whole dataset at a glance: where it is, and when."""

from datetime import timedelta
from itertools import pairwise

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from mobviz.core import phrases
from mobviz.core.coverage import INTERVAL_EDGES_S, Coverage
from mobviz.core.dataset import Dataset
from mobviz.core.geodesy import distance_m
from mobviz.core.stays import gap_limit_s
from mobviz.core.tables import Floats, codes, count_ids, to_seconds
from mobviz.plots import theme
from mobviz.plots.maps import Map, traces_routes
from mobviz.plots.maps.layers import even_stretches

MOST_COVERAGE_ROWS = 600

_HEIGHT_PX = 470
_MOST_FIXES = 400_000
_FEW_TO_CROP = 200
_FEW_FIXES = 6_000
_STRETCH_FIXES = 200
_NOISE_M = 50
_HOP_M = 1_000  # the hops of one erratic trace would cover everyone else


def overview_map(data: Dataset) -> Map | None:
    """Paths where there are fixes, else places by use. None if nothing has coordinates."""
    if len(data.fixes):
        return _paths_map(data)
    places = place_use(data).merge(data.listed_places.astype({"place": str}))
    if places.empty:
        return None
    view = Map(places["lat"], places["lon"], coverage=_coverage(places), height_px=_HEIGHT_PX)
    largest_px = np.clip(200 / np.sqrt(len(places)), 7, 20)
    view.points(
        places["lat"],
        places["lon"],
        color=theme.BLUE,
        radius=1.5 + largest_px * np.sqrt(places["records"] / places["records"].max()),
        opacity=0.5,
        tips=[
            f"{place}\n{phrases.count(records, 'record')}"
            for place, records in zip(places["place"], places["records"], strict=True)
        ],
        properties=places.drop(columns=["lat", "lon"]),
        name="places",
    )
    view.legend({"Place": theme.BLUE})
    view.note("Area shows the number of records.")
    return view


def place_use(data: Dataset) -> pd.DataFrame:
    """place, records: the busiest first."""
    tables = (data.sessions, data.events, data.encounters)
    totals = count_ids(table["place"] for table in tables)
    return totals.rename_axis("place").reset_index(name="records")


def _coverage(rows: pd.DataFrame) -> float:
    return 0.97 if len(rows) > _FEW_TO_CROP else 1.0


def _paths_map(data: Dataset) -> Map:
    rows = even_stretches(len(data.fixes), _MOST_FIXES, _STRETCH_FIXES)
    fixes = data.fixes.iloc[rows]
    user, lat, lon = codes(fixes["user"]), fixes["lat"].to_numpy(), fixes["lon"].to_numpy()
    seconds = to_seconds(fixes["time"])
    is_gap = np.diff(seconds) > gap_limit_s(data.step.total_seconds())
    steps_m = distance_m(lat[:-1], lon[:-1], lat[1:], lon[1:])
    is_hop = fixes["user"].isin(data.erratic_users).to_numpy()[1:] & (steps_m > _HOP_M)
    lifted = (np.diff(user) != 0) | (np.diff(rows) > 1) | is_gap | is_hop
    moved = ~lifted & (steps_m > _NOISE_M)
    is_small, is_traced = len(fixes) <= _FEW_FIXES, traces_routes(np.diff(seconds)[moved])

    users = list(fixes["user"].cat.categories)
    framed = fixes[np.append(True, moved)] if moved.sum() > _FEW_TO_CROP else fixes
    view = Map(
        framed["lat"],
        framed["lon"],
        coverage=_coverage(framed),
        height_px=_HEIGHT_PX,
        zone=data.timezone,
    )
    view.path(
        lat,
        lon,
        color=[theme.person_color(data, each) for each in users],
        tip=users,
        shade=user,
        breaks=np.flatnonzero(lifted) + 1,
        seconds=seconds,
        width_px=2 if is_small else 1,
        dot_px=3 if is_small else 0 if is_traced else 1.6,
        opacity=0.6 if is_small else 0.4 if is_traced else 0.06,
    )
    if len(data.roster) <= len(theme.PALETTE):
        view.legend({each: theme.person_color(data, each) for each in data.tracked_users}, "line")
    else:
        view.note("Paths, coloured by individual. Point at one for its name.")
    if len(fixes) < len(data.fixes):
        view.note(f"The map and its GeoJSON hold an even sample of the {len(data.fixes):,} fixes.")
    return view


def busiest_places_figure(data: Dataset) -> go.Figure:
    places = place_use(data).head(20)
    figure = go.Figure(
        go.Bar(
            x=places["records"],
            y=theme.labels(places["place"]),
            orientation="h",
            marker_color=theme.BLUE,
            hovertemplate="%{y}: %{x:,} records<extra></extra>",
        )
    )
    figure.update_yaxes(type="category", autorange="reversed")
    return theme.styled(figure, x="Records", height=_HEIGHT_PX)


def coverage_figure(data: Dataset, coverage: Coverage) -> go.Figure:
    rows = np.sort(coverage.people["records"].nlargest(MOST_COVERAGE_ROWS).index)
    counts = coverage.counts[rows].astype(np.float32)
    counts[counts == 0] = np.nan
    span = "day" if coverage.days_per_column == 1 else f"{coverage.days_per_column} days"
    figure = go.Figure(
        go.Heatmap(
            z=counts,
            x=[f"Day {day}" for day in (coverage.days - pd.Timestamp(0)).days + 1]
            if data.relative_time
            else coverage.days.strftime("%d %b %Y"),
            y=theme.labels(coverage.people["user"][rows]),
            zmin=0,
            zmax=np.nanquantile(counts, 0.98),
            colorscale=[(0, theme.faded(theme.BLUE, 0.15)), (1, theme.BLUE)],
            colorbar={"title": {"text": f"Records per {span}", "side": "right"}, "thickness": 10},
            xgap=int(counts.shape[1] <= 90),
            ygap=int(len(rows) <= 60),
            hoverongaps=False,
            hovertemplate="%{y}, %{x}: %{z:,} records<extra></extra>",
        )
    )
    figure.update_xaxes(type="category", nticks=8, autotickangles=[0, 45], showgrid=False)
    figure.update_yaxes(type="category", autorange="reversed", showgrid=False)
    return theme.styled(figure, height=int(np.clip(130 + 14 * len(rows), 170, 440)))


def intervals_figure(coverage: Coverage) -> go.Figure:
    edges = np.log10(INTERVAL_EDGES_S)
    spoken = [phrases.duration(timedelta(seconds=edge)) for edge in INTERVAL_EDGES_S]
    figure = go.Figure(
        go.Bar(
            x=(edges[:-1] + edges[1:]) / 2,
            y=coverage.intervals / max(coverage.intervals.sum(), 1),
            marker_color=theme.BLUE,
            customdata=[f"{low} to {high}" for low, high in pairwise(spoken)],
            hovertemplate="%{customdata}: %{y:.1%}<extra></extra>",
        )
    )
    ticks = {"1 s": 1, "1 min": 60, "10 min": 600, "1 h": 3_600, "1 day": 86_400, "1 week": 604_800}
    figure.update_xaxes(tickvals=np.log10(list(ticks.values())), ticktext=list(ticks))
    figure.update_yaxes(tickformat=".0%")
    return theme.styled(figure, x="Time between records", y="Share of intervals", height=300)


def activity_figure(share_by_hour: Floats) -> go.Figure:
    """It shows whether the times were read on the right clock."""
    figure = go.Figure(
        go.Bar(
            x=list(range(24)),
            y=share_by_hour,
            offset=0.08,
            width=0.84,
            marker_color=theme.BLUE,
            hovertemplate="From %{x}:00: %{y:.1%}<extra></extra>",
        )
    )
    figure.add_vrect(
        0,
        6,
        fillcolor=theme.faded(theme.GREY, 0.15),
        line_width=0,
        layer="below",
        annotation_text="night",
        annotation_position="top left",
    )
    figure.update_xaxes(range=[0, 24], dtick=3)
    figure.update_yaxes(tickformat=".0%")
    return theme.styled(figure, x="Local hour of the day", y="Share of activity", height=220)
