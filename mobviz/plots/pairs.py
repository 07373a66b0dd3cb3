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
from mobviz.plots import theme
from mobviz.plots.dynamics import lag_unit
from mobviz.plots.maps import Map
from mobviz.plots.time_axis import time_line

MEASURES = {"share": "Time together", "excess_mi": "Excess MI", "mi": "Raw MI"}

MOST_IN_MATRIX = 100
MOST_DOTS = 600  # of each kind; more are slow to draw

_MOST_LABELS = 45
_MOST_BARS = 10
_MOST_MARKS = 200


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
    scale = {"title": "Together", "tickformat": ".0%"} if by == "share" else {"title": "nats"}
    figure = go.Figure()
    figure.add_heatmap(
        x=names,
        y=names,
        z=scores,
        zmin=0,
        zmax=float(np.nanmax(scores, initial=1e-3)),
        colorscale=theme.heat_scale(),
        colorbar=scale | {"thickness": 10},
        hoverongaps=False,
        hovertemplate=f"%{{y}} and %{{x}}<br>{_amount('z', by)}<extra></extra>",
    )
    axis = {"type": "category", "showgrid": False, "showticklabels": len(names) <= _MOST_LABELS}
    if len(names) > 20:
        axis |= {"tickfont_size": 8, "dtick": 1}
    figure.update_xaxes(**axis).update_yaxes(**axis, autorange="reversed")
    return theme.styled(figure, height=440).update_layout(margin_t=0)


def partners_figure(partners: pd.DataFrame, by: str, color: str) -> go.Figure:
    best = partners.head(_MOST_BARS)
    names = np.array(theme.labels(best["partner"]), dtype=object)
    is_significant = (best["q_value"] < SIGNIFICANT_Q).to_numpy()
    is_tested = best["q_value"].notna().to_numpy()
    is_judged = bool(is_tested.any())  # contacts never are, and need no key
    figure = go.Figure()
    for rows, name, fill in (
        (is_significant, "Move in step (q < 0.05)", color),
        (~is_significant & is_tested, "Could be habit or chance", theme.faded(theme.GREY, 0.6)),
        (~is_tested, "Not tested", theme.faded(theme.GREY, 0.3) if is_judged else color),
    ):
        figure.add_bar(
            x=best[by][rows],
            y=names[rows],
            name=name,
            orientation="h",
            marker_color=fill,
            hovertemplate=f"%{{y}}: {_amount('x', by)}<extra></extra>",
        )
    figure.update_yaxes(type="category", categoryarray=names[::-1], categoryorder="array")
    figure.update_layout(showlegend=is_judged, barmode="overlay")
    figure.update_xaxes(tickformat=".3~%" if by == "share" else None)
    return theme.styled(figure, x=_axis_title(by))


def lag_figure(lags: pd.DataFrame, first: str, second: str, color: str) -> go.Figure:
    unit, length = lag_unit(lags["lag"].max())
    x, figure = lags["lag"] / length, go.Figure()
    habit = {"color": theme.GREY, "dash": "dot"}
    figure.add_scatter(x=x, y=lags["mi"] - lags["excess_mi"], name="Habit and chance", line=habit)
    figure.add_scatter(
        x=x,
        y=lags["mi"],
        name="Observed",
        line_color=color,
        fill="tonexty" if lags["excess_mi"].notna().all() else None,
        fillcolor=theme.faded(color, 0.12),
    )
    figure.update_traces(mode="lines+markers", marker_size=4, hovertemplate="%{y:.3f} nats")
    figure.update_layout(hovermode="x unified", xaxis_hoverformat=".3~f", xaxis_zeroline=True)
    ahead = f"← {theme.label(second)} leads  ·  Lag ({unit})  ·  {theme.label(first)} leads →"
    return theme.styled(figure, x=ahead, y="MI (nats)")


def density_maps(
    shares: Sequence[pd.DataFrame], users: Sequence[str], colors: Sequence[str]
) -> list[Map] | None:
    """A map each, with one view and scale. None if either has no coordinates."""
    spots = [each.dropna(subset=["lat", "lon"]) for each in shares]
    if any(each.empty for each in spots):
        return None
    usual = pd.concat([each[each["share"].cumsum().shift(fill_value=0) < 0.9] for each in spots])
    largest = usual["share"].max()
    views = []
    for each, user, color in zip(spots, users, colors, strict=True):
        view = Map(usual["lat"], usual["lon"], coverage=0.9, height_px=360, width_px=400)
        names = each["place"] + ": " if "place" in each else ""
        view.points(
            each["lat"],
            each["lon"],
            color=color,
            radius=np.maximum(min(26, 60 * largest**0.5) * np.sqrt(each["share"] / largest), 1.5),
            opacity=0.6,
            tips=list(names + each["share"].map("{:.1%} of the time".format)),
            properties=each.filter(["place", "share"]).assign(user=user),
            name="time",
        )
        view.legend({user: color})
        view.note("Area shows the share of time.")
        views.append(view)
    return views


def places_figure(
    shares: Sequence[pd.DataFrame], users: Sequence[str], colors: Sequence[str]
) -> go.Figure:
    both = pd.concat([each.set_index("place")["share"] for each in shares], axis=1).fillna(0)
    top = both.loc[both.sum(axis=1).nlargest(_MOST_BARS + 2).index]
    figure = go.Figure()
    for column, user, color in zip(top.to_numpy().T, users, colors, strict=True):
        figure.add_bar(
            x=theme.labels(top.index), y=column, name=theme.label(user), marker_color=color
        )
    figure.update_layout(xaxis_type="category", yaxis_tickformat=".0%", hovermode="x unified")
    return theme.styled(figure, y="Share of their visits' time")


def distance_figure(
    seconds: Floats, metres: Floats, step: timedelta, within_m: float, zone: str, color: str
) -> go.Figure:
    figure = go.Figure()
    figure.add_scatter(
        **time_line(seconds, np.maximum(metres, 10), zone, 3 * step.total_seconds()),
        mode="lines",
        line={"color": color, "width": 1},
        hovertemplate="%{x|%a %d %b %H:%M}<br>%{y:,.0f} m<extra></extra>",
    )
    ticks = ["≤ 10 m", "100 m", "1 km", "10 km", "100 km", "1,000 km", "10,000 km"]
    top = np.log10(max(metres.max(), within_m, 100)) + 0.2
    scale = {"tickvals": 10.0 ** np.arange(1, 8), "ticktext": ticks, "range": [0.9, top]}
    figure.update_layout(xaxis_type="date", yaxis={"type": "log", **scale})
    figure.add_hline(max(within_m, 10), line={"color": theme.GREY, "dash": "dot", "width": 1})
    return theme.styled(figure, y="Distance apart")


def together_figure(days: pd.DataFrame, color: str, is_relative: bool) -> go.Figure:
    seconds = to_seconds(days["day"])
    first, last = main_period(seconds)
    days, figure = days[(seconds >= first) & (seconds <= last)], go.Figure()
    tip = "%{x}<br>%{y:.2~f} h<extra></extra>"
    x = (days["day"] - START.tz_localize(None)).dt.days + 1 if is_relative else days["day"]
    figure.add_bar(x=x, y=days["hours"], marker_color=color, hovertemplate=tip)
    figure.update_xaxes(title="Day" if is_relative else None, dtick=1 if is_relative else None)
    return theme.styled(figure, y="Hours together")


def contacts_figure(met: pd.DataFrame, by: str) -> go.Figure:
    """Pairs with at least one contact. A crowd is thinned along the ranking, its head least."""
    figure = go.Figure()
    for rows, name, marker in (
        (met[~met["tie"]], "No known tie", {"color": theme.faded(theme.BLUE, 0.5), "size": 6}),
        (met[met["tie"]], "Tie", {"color": theme.ORANGE, "size": 9, "symbol": "triangle-up"}),
    ):
        drawn = rows.iloc[_thinned(len(rows))]
        figure.add_scatter(
            x=drawn[by],
            y=drawn["contact_share"],
            text=_pair_names(drawn),
            customdata=drawn["contacts"],
            name=name,
            mode="markers",
            marker=marker,
            hovertemplate="%{text}<br>%{x:.3f} nats, %{customdata:,} contacts<extra></extra>",
        )
    figure.update_layout(yaxis={"type": "log", "tickformat": ".2~p", "dtick": 1})
    return theme.styled(figure, x=_axis_title(by), y="Share of all contacts")


def strangers_figure(unmet: pd.DataFrame, by: str) -> go.Figure:
    """The distribution over pairs without contact, and arrows at the ties among them."""
    density, edges = np.histogram(unmet[by], bins=50, density=True)
    figure = go.Figure()
    figure.add_bar(
        x=(edges[1:] + edges[:-1]) / 2,
        y=density,
        name="Pairs with no contact",
        marker_color=theme.faded(theme.BLUE, 0.5),
        hovertemplate="%{x:.3f} nats<extra></extra>",
    )
    tied = unmet[unmet["tie"]]
    tied = tied.iloc[:: len(tied) // _MOST_MARKS + 1]
    figure.add_scatter(
        x=tied[by],
        y=np.full(len(tied), 0.06 * density.max()),
        text=_pair_names(tied),
        name="Tie",
        mode="markers",
        marker={"color": theme.ORANGE, "size": 10, "symbol": "arrow-down"},
        hovertemplate="%{text}<br>%{x:.3f} nats<extra></extra>",
    )
    figure.update_layout(bargap=0.05, showlegend=True)
    return theme.styled(figure, x=_axis_title(by), y="Density (per nat)")


def _thinned(rows: int) -> Ints:
    head = min(rows, MOST_DOTS // 6)
    rest = np.linspace(head, rows - 1, min(rows, MOST_DOTS) - head)
    return np.concatenate([np.arange(head), rest.round().astype(np.int64)])


def _pair_names(pairs: pd.DataFrame) -> list[str]:
    return theme.labels(pairs["user_a"] + " and " + pairs["user_b"])
