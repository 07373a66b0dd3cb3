"""The figures and maps of the Pairs page."""

from collections.abc import Sequence
from datetime import timedelta

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from scipy.cluster.hierarchy import leaves_list, linkage
from scipy.spatial.distance import squareform

from mobviz.core.clock import START
from mobviz.core.eras import main_period
from mobviz.core.tables import Floats, Ints, to_seconds
from mobviz.pairs.significance import SIGNIFICANT_Q
from mobviz.plots import charts, theme
from mobviz.plots.charts import Part, bars, chart, dots, line
from mobviz.plots.maps import Discs, Map
from mobviz.plots.time_axis import lag_unit, time_line

MEASURES = {"share": "Time together", "excess_mi": "Excess MI", "mi": "Raw MI"}

MOST_IN_MATRIX = 100
MOST_DOTS = 600  # of each kind; more are slow to draw

_MOST_LABELS = 45
_MOST_BARS = 10
_MOST_MARKS = 200
_DISTANCES = ["≤ 10 m", "100 m", "1 km", "10 km", "100 km", "1,000 km", "10,000 km"]
_UNTIED = theme.faded(theme.BLUE, 0.5)


def _axis_title(by: str) -> str:
    return "Share of time together" if by == "share" else f"{MEASURES[by]} (nats)"


def _amount(axis: str, by: str) -> str:
    """For a hover template."""
    return f"%{{{axis}:.1%}} of the time" if by == "share" else f"%{{{axis}:.3f}} nats"


def clustered_matrix(pairs: pd.DataFrame, by: str) -> pd.DataFrame:
    """Those in the leading pairs, ordered so that individuals with a high score are neighbors."""
    ids = pairs[["user_a", "user_b"]]
    people = pd.Index(pd.unique(ids.head(MOST_IN_MATRIX**2).to_numpy().ravel())[:MOST_IN_MATRIX])
    a, b = (people.get_indexer(ids[column]) for column in ids)
    shown = (a >= 0) & (b >= 0)
    scores = np.full((len(people), len(people)), np.nan)
    scores[a[shown], b[shown]] = scores[b[shown], a[shown]] = pairs[by].to_numpy()[shown]
    alike = squareform(np.nan_to_num(scores), checks=False)
    order = leaves_list(linkage(alike.max() - alike, "average"))
    return pd.DataFrame(scores[np.ix_(order, order)], people[order], people[order])


def matrix_figure(pairs: pd.DataFrame, by: str) -> go.Figure:
    matrix = clustered_matrix(pairs, by)
    names, scores = theme.labels(matrix.index), matrix.to_numpy(np.float32)
    cells = charts.heat_map(
        scores,
        "Together" if by == "share" else "nats",
        f"%{{y}} and %{{x}}<br>{_amount('z', by)}",
        x=names,
        y=names,
        colorbar_tickformat=".0%" if by == "share" else None,
    )
    axis = {"type": "category", "showgrid": False, "showticklabels": len(names) <= _MOST_LABELS}
    if len(names) > 20:
        axis |= {"tickfont_size": 8, "dtick": 1}
    columns, rows = axis | {"autotickangles": [0, 90]}, axis | {"autorange": "reversed"}
    return chart([cells], height=440, xaxis=columns, yaxis=rows, margin_t=0)


def partners_figure(partners: pd.DataFrame, by: str, color: str) -> go.Figure:
    best = partners.head(_MOST_BARS)
    if by == "share" and not best["share"].any() and best["excess_mi"].count():
        by = "excess_mi"  # which orders those who never met
    scores, q = best[by].to_numpy(float), best["q_value"].to_numpy(float)
    kinds = [
        ("Move in step (q < 0.05)", q < SIGNIFICANT_Q, color),
        ("Could be habit or chance", q >= SIGNIFICANT_Q, theme.faded(theme.GREY, 0.6)),
        ("Not tested", np.isnan(q), theme.faded(theme.GREY, 0.3)),
    ]
    if np.isnan(q).all():  # as contacts are, which need no key
        kinds = [("", np.isnan(q), color)]
    traces = [
        bars(np.where(rows, scores, np.nan), None, fill, f"%{{y}}: {_amount('x', by)}", name=name)
        for name, rows, fill in kinds
        if rows.any()
    ]
    axes: Part = {"xaxis_tickformat": ".3~%" if by == "share" else None}
    axes["yaxis"] = charts.rows(best["partner"])
    return chart(traces, x=_axis_title(by), barmode="overlay", **axes)


def lag_figure(lags: pd.DataFrame, first: str, second: str, color: str) -> go.Figure:
    unit, length = lag_unit(lags["lag"].max())
    x, habit = lags["lag"] / length, lags["mi"] - lags["excess_mi"]
    look: Part = {"hover": "%{y:.3f} nats", "mode": "lines+markers", "marker_size": 4}
    excess = {"fill": "tonexty", "fillcolor": theme.faded(color, 0.12)} if not habit.hasnans else {}
    traces = [
        line(x, habit, theme.GREY, name="Habit and chance", line_dash="dot", **look),
        line(x, lags["mi"], color, name="Observed", **look) | excess,
    ]
    ahead = f"← {theme.label(second)} leads  ·  Lag ({unit})  ·  {theme.label(first)} leads →"
    axis = {"hoverformat": ".3~f", "zeroline": True}
    return chart(traces, x=ahead, y="MI (nats)", hovermode="x unified", xaxis=axis)


def density_maps(shares: dict[str, pd.DataFrame], colors: Sequence[str]) -> list[Map]:
    """A map for each individual, with one view and scale, if all have coordinates."""
    spots = [each.dropna(subset=["lat", "lon"]) for each in shares.values()]
    if any(each.empty for each in spots):
        return []
    both = pd.concat(spots, ignore_index=True)
    usual = both.sample(2_000, replace=True, weights="share", random_state=0)  # moments, not spots
    largest, views = both["share"].max(), []
    for each, user, color in zip(spots, shares, colors, strict=True):
        view = Map(usual["lat"], usual["lon"], coverage=0.9, height_px=360, width_px=400)
        names = each["place"] + ": " if "place" in each else ""
        discs = Discs(
            each["lat"],
            each["lon"],
            color,
            radius=np.maximum(min(26, 60 * largest**0.5) * np.sqrt(each["share"] / largest), 1.5),
            opacity=0.6,
            tip=names + each["share"].map("{:.1%} of the time".format),
            properties=each.filter(["place", "share"]).assign(user=user),
            name="time",
        )
        view.add(discs)
        view.legend({user: color})
        view.note("Area shows the share of time.")
        views.append(view)
    return views


def places_figure(shares: dict[str, pd.DataFrame], colors: Sequence[str]) -> go.Figure:
    both = pd.DataFrame({user: own.set_index("place")["share"] for user, own in shares.items()})
    top = both.fillna(0).loc[both.sum(axis=1).nlargest(_MOST_BARS + 2).index]
    traces = [
        bars(theme.labels(top.index), top[user], color, "%{y:.0%}", name=theme.label(user))
        for user, color in zip(shares, colors, strict=True)
    ]
    axes: Part = {"xaxis_type": "category", "yaxis_tickformat": ".0%"}
    return chart(traces, y="Share of their visits' time", hovermode="x unified", **axes)


def distance_figure(
    seconds: Floats, metres: Floats, step: timedelta, within_m: float, zone: str, color: str
) -> go.Figure:
    x, y = time_line(seconds, np.maximum(metres, 10), zone, 3 * step.total_seconds()).values()
    top = np.log10(max(metres.max(), within_m, 100)) + 0.2
    return chart(
        [line(x, y, color, "%{x|%a %d %b %H:%M}<br>%{y:,.0f} m", line_width=1)],
        y="Distance apart",
        xaxis_type="date",
        yaxis=charts.ticks(10.0 ** np.arange(1, 8), _DISTANCES)
        | {"type": "log", "range": [0.9, top]},
        shapes=[charts.guide("y", max(within_m, 10))],
    )


def together_figure(days: pd.DataFrame, color: str, is_relative: bool) -> go.Figure:
    seconds = to_seconds(days["day"])
    first, last = main_period(seconds)
    days = days[(seconds >= first) & (seconds <= last)]
    x = (days["day"] - START.tz_localize(None)).dt.days + 1 if is_relative else days["day"]
    hours = bars(x, days["hours"], color, "%{x}<br>%{y:.2~f} h")
    numbered = {"title": "Day", "dtick": 1} if is_relative else None
    return chart([hours], y="Hours together", xaxis=numbered)


def contacts_figure(met: pd.DataFrame, by: str) -> go.Figure:
    """Pairs with at least one contact. A crowd is thinned along the ranking, its head least."""
    traces, tip = [], "%{text}<br>%{x:.3f} nats, %{customdata:,} contacts"
    for rows, name, color, marker in (
        (met[~met["tie"]], "No known tie", _UNTIED, {"size": 6}),
        (met[met["tie"]], "Tie", theme.ORANGE, {"size": 9, "symbol": "triangle-up"}),
    ):
        drawn = rows.iloc[_thinned(len(rows))]
        pairs = dots(drawn[by], drawn["contact_share"], color, tip, name=name, marker=marker)
        traces.append(pairs | {"text": _pair_names(drawn), "customdata": drawn["contacts"]})
    shares = {"type": "log", "tickformat": ".2~p", "dtick": 1}
    return chart(traces, x=_axis_title(by), y="Share of all contacts", yaxis=shares)


def strangers_figure(unmet: pd.DataFrame, by: str) -> go.Figure:
    """The distribution over pairs without contact, and arrows at the ties among them."""
    density, edges = np.histogram(unmet[by], bins=50, density=True)
    middles, tied = (edges[1:] + edges[:-1]) / 2, unmet[unmet["tie"]]
    tied = tied.iloc[:: len(tied) // _MOST_MARKS + 1]
    low = np.full(len(tied), 0.06 * density.max())
    arrows: Part = {"marker": {"size": 10, "symbol": "arrow-down"}, "text": _pair_names(tied)}
    traces = [
        bars(middles, density, _UNTIED, "%{x:.3f} nats", name="Pairs with no contact"),
        dots(tied[by], low, theme.ORANGE, "%{text}<br>%{x:.3f} nats", name="Tie", **arrows),
    ]
    return chart(traces, x=_axis_title(by), y="Density (per nat)", bargap=0.05)


def _thinned(rows: int) -> Ints:
    head = min(rows, MOST_DOTS // 6)
    rest = np.linspace(head, rows - 1, min(rows, MOST_DOTS) - head)
    return np.concatenate([np.arange(head), rest.round().astype(np.int64)])


def _pair_names(pairs: pd.DataFrame) -> list[str]:
    return theme.labels(pairs["user_a"] + " and " + pairs["user_b"])
