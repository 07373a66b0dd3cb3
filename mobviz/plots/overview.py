"""The whole dataset at a glance: where it is, and when."""

from functools import partial

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from mobviz.core import phrases
from mobviz.core.clock import DAY_S, HOUR_S
from mobviz.core.coverage import INTERVAL_EDGES_S, Coverage
from mobviz.core.dataset import Dataset
from mobviz.core.geodesy import distance_m
from mobviz.core.stays import gap_limit_s
from mobviz.core.tables import Floats, codes, count_ids, to_seconds
from mobviz.plots import charts, theme
from mobviz.plots.encounters import durations_figure, ranking_figure
from mobviz.plots.maps import Density, Line, Map, binning, places_map, traces_routes
from mobviz.plots.maps.frame import from_world
from mobviz.plots.maps.layer import even_stretches

HEXAGONS, HEAT_MAP = "Hexagons", "Heat map"
MOST_COVERAGE_ROWS = 600

_SIZE: charts.Part = {"height_px": 470, "width_px": 900}
_MOST_FIXES = 400_000
_FEW_TO_CROP = 200
_FEW_FIXES = 6_000
_STRETCH_FIXES = 200
_NOISE_M = 50
_HOP_M = 1_000  # the hops of one erratic trace would cover everyone else
_TICKS_S = (1, 60, 600, HOUR_S, DAY_S, 7 * DAY_S)


def dataset_map(data: Dataset, style: str = HEXAGONS) -> Map | None:
    """Every fix counts, however many there are. None if there are none."""
    if data.fixes.empty:
        return None
    lat, lon = data.fixes["lat"].to_numpy(), data.fixes["lon"].to_numpy()
    view, colors = _framed(data, data.fixes), theme.DENSITY_COLORS
    if style == HEXAGONS:
        binning.draw_hexagons(view, lat, lon)
    else:
        centres, counts = binning.pool(view, lat, lon)
        view.add(Density(*from_world(centres), colors, weights=counts.astype(float), name="fixes"))
        view.ramp("Fixes (log scale)", colors, "few", "most in view")
    view.note(f"The map counts {phrases.count(len(lat), 'fix', 'fixes')}.")
    return view


def overview_map(data: Dataset) -> Map | None:
    """Paths where there are fixes, else places by use. None if nothing has coordinates."""
    if len(data.fixes):
        return _paths_map(data)
    places = place_use(data).merge(data.listed_places.astype({"place": str}))
    say = partial(phrases.count, noun="record")
    return places_map(places, "records", meaning="how busy a place is", say=say, **_SIZE)


def place_use(data: Dataset) -> pd.DataFrame:
    """place, records: the busiest first."""
    totals = count_ids(table["place"] for table in (data.sessions, data.events, data.encounters))
    return totals.rename_axis("place").reset_index(name="records")


def _framed(data: Dataset, fixes: pd.DataFrame) -> Map:
    coverage = 0.97 if len(fixes) > _FEW_TO_CROP else 1.0
    return Map(fixes["lat"], fixes["lon"], coverage=coverage, zone=data.timezone, **_SIZE)


def _paths_map(data: Dataset) -> Map:
    rows = even_stretches(len(data.fixes), _MOST_FIXES, _STRETCH_FIXES)
    fixes = data.fixes.iloc[rows]
    user, lat, lon = codes(fixes["user"]), fixes["lat"].to_numpy(), fixes["lon"].to_numpy()
    seconds, users = to_seconds(fixes["time"]), list(fixes["user"].cat.categories)
    is_gap = np.diff(seconds) > gap_limit_s(data.step.total_seconds())
    steps_m = distance_m(lat[:-1], lon[:-1], lat[1:], lon[1:])
    is_hop = fixes["user"].isin(data.erratic_users).to_numpy()[1:] & (steps_m > _HOP_M)
    is_gap |= (np.diff(user) != 0) | (np.diff(rows) > 1) | is_hop
    moved = ~is_gap & (steps_m > _NOISE_M)
    is_small, is_traced = len(fixes) <= _FEW_FIXES, traces_routes(np.diff(seconds)[moved])

    view = _framed(data, fixes[np.append(True, moved)] if moved.sum() > _FEW_TO_CROP else fixes)
    paths = Line(
        lat,
        lon,
        [theme.person_color(data, each) for each in users],
        tip=users,
        shade=user,
        is_gap=is_gap,
        seconds=seconds,
        width_px=2 if is_small else 1,
        dot_px=3 if is_small else 0 if is_traced else 1.6,
        opacity=0.6 if is_small else 0.4 if is_traced else 0.06,
        name="path",
    )
    view.add(paths)
    if len(data.roster) <= len(theme.PALETTE):
        view.legend({each: theme.person_color(data, each) for each in data.tracked_users}, "line")
    else:
        view.note("Paths, coloured by individual. Point at one for its name.")
    if len(fixes) < len(data.fixes):
        view.note(f"The map and its GeoJSON hold an even sample of the {len(data.fixes):,} fixes.")
    return view


def busiest_places_figure(data: Dataset) -> go.Figure:
    top = place_use(data).head(20)
    return ranking_figure(top["place"], top["records"], theme.BLUE, x="Records", height=470)


def coverage_figure(data: Dataset, coverage: Coverage) -> go.Figure:
    rows = np.sort(coverage.people["records"].nlargest(MOST_COVERAGE_ROWS).index)
    counts = coverage.counts[rows].astype(np.float32)
    counts[counts == 0] = np.nan
    span = "day" if coverage.days_per_column == 1 else f"{coverage.days_per_column} days"
    days = coverage.days.strftime("%d %b %Y")
    if data.relative_time:
        days = [f"Day {day}" for day in (coverage.days - pd.Timestamp(0)).days + 1]
    cells = charts.heat_map(
        counts,
        f"Records per {span}",
        "%{y}, %{x}: %{z:,} records",
        x=days,
        y=theme.labels(coverage.people["user"][rows]),
        zmax=np.nanquantile(counts, 0.98),
        colorscale=[(0, theme.faded(theme.BLUE, 0.15)), (1, theme.BLUE)],
        xgap=int(counts.shape[1] <= 90),
        ygap=int(len(rows) <= 60),
    )
    return charts.chart(
        [cells],
        height=int(np.clip(130 + 14 * len(rows), 170, 440)),
        xaxis={"type": "category", "nticks": 8, "autotickangles": [0, 45], "showgrid": False},
        yaxis={"type": "category", "autorange": "reversed", "showgrid": False},
    )


def intervals_figure(coverage: Coverage) -> go.Figure:
    edges, x = INTERVAL_EDGES_S, "Time between records"
    return durations_figure(
        edges, coverage.intervals, _TICKS_S, x, "Share of intervals", theme.BLUE
    )


def activity_figure(share_by_hour: Floats) -> go.Figure:
    """It shows whether the times were read on the right clock."""
    tip = "From %{x}:00: %{y:.1%}"
    night = {"type": "rect", "x0": 0, "x1": 6, "y0": 0, "y1": 1, "yref": "paper", "layer": "below"}
    look = {"fillcolor": theme.faded(theme.GREY, 0.15), "line": {"width": 0}}
    return charts.chart(
        [charts.bars(np.arange(24), share_by_hour, theme.BLUE, tip, offset=0.08, width=0.84)],
        x="Local hour of the day",
        y="Share of activity",
        height=220,
        shapes=[night | look | {"label": {"text": "night", "textposition": "top left"}}],
        xaxis={"range": [0, 24], "dtick": 3},
        yaxis_tickformat=".0%",
    )
