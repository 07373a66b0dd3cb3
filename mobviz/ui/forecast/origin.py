"""The Forecast page's view of one origin."""

import numpy as np
import pandas as pd
import streamlit as st

from mobviz.core import phrases
from mobviz.forecasting.experiment import STAY, Experiment, ModelRuns, ModelSpec
from mobviz.forecasting.paths import ForecastPath, forecast_path, last_origin, typical_origin
from mobviz.plots import forecast_origin as plots
from mobviz.plots.forecast_style import color_of, name_of
from mobviz.ui import session, show
from mobviz.ui.forecast.inputs import Question

_AT_END = "End of the data"
_COMPASS = ("north", "northeast", "east", "southeast", "south", "southwest", "west", "northwest")


def map_section(
    question: Question, experiment: Experiment, entries: ModelRuns
) -> dict[ModelSpec, ForecastPath]:
    origin = _pick_origin(question, experiment, entries[featured(question)].forecasts)
    outlooks, chosen = outlooks_from(origin, question, entries)

    left, right = st.columns([5, 2], gap="medium")
    with left:
        with_moments = st.session_state.get("forecast_moments", False)
        show.map_view(
            plots.forecast_map(experiment, outlooks, chosen, with_moments), name="forecast"
        )
    with right:
        _this_forecast(experiment, outlooks, chosen)
        st.toggle("Show the moments it leaned on", key="forecast_moments")
    if with_moments:
        _moments(outlooks[chosen].moments)
    return outlooks


def charts_section(experiment: Experiment, outlooks: dict[ModelSpec, ForecastPath]) -> None:
    left, right = st.columns([3, 2], gap="large")
    with left:
        show.heading(
            "Each component over time",
            "Distances from the person's median position. The solid line is the origin, and the "
            "dotted one the horizon.",
        )
        show.chart(plots.components_figure(experiment, outlooks), key="components")
    with right:
        show.heading(
            "Error growth of this forecast",
            "e(t) is the root mean square error up to each lead time, and σ the spread of the "
            f"positions in training ({phrases.distance(experiment.task.sigma_m)}). The paper "
            "calls a forecast satisfactory while e(t) / σ is at most 1.",
        )
        if outlooks[STAY].path["error_m"].notna().any():
            show.chart(plots.growth_figure(experiment, outlooks), key="growth")
        else:
            show.missing("What happened next was not recorded, so there is no error to show.")


def featured(question: Question) -> ModelSpec:
    return ModelSpec(question.model, "combined" if question.partners else "single")


def outlooks_from(
    origin: int, question: Question, entries: ModelRuns
) -> tuple[dict[ModelSpec, ForecastPath], ModelSpec]:
    """Each spec's forecast, and the one whose region is drawn."""
    outlooks = {spec: forecast_path(entry.model, origin) for spec, entry in entries.items()}
    has_forecast = np.isfinite(outlooks[featured(question)].at_horizon["lat"])
    return outlooks, featured(question) if has_forecast else ModelSpec(question.model)


def _pick_origin(question: Question, experiment: Experiment, forecasts: pd.DataFrame) -> int:
    with st.container(horizontal=True, gap="large", vertical_alignment="center"):
        start = st.segmented_control(
            "Forecast from",
            ("Test period", _AT_END),
            default="Test period",
            required=True,
            **session.linked("forecast_from"),
        )
        if start == _AT_END:
            return last_origin(experiment.task.track)
        origins = experiment.origins.tolist()
        if len(origins) == 1:
            return origins[0]
        labels = dict(
            zip(origins, _clock_labels(experiment.task.times(experiment.origins)), strict=True)
        )
        if not _origin_holds(question, labels):
            st.session_state[session.key("origin")] = typical_origin(experiment.origins, forecasts)
        return st.select_slider(
            "Origin",
            origins,
            format_func=labels.__getitem__,
            help="The moment the forecast is made. It opens on the median error among the "
            "longest fifth of moves.",
            **session.linked("origin"),
        )


def _origin_holds(question: Question, labels: dict[int, str]) -> bool:
    """The slider keeps its moment, or a link's, while that is an origin of the same person."""
    state, key, subject = st.session_state, session.key("origin"), (question.user, question.step)
    before, state[f"{key}_of"] = state.get(f"{key}_of"), subject
    if before is None:
        return st.query_params.get(key) in labels.values()
    return before == subject and state.get(key) in labels


def _clock_labels(times: pd.DatetimeIndex) -> list[str]:
    """Unique, also in the hour that the clocks repeat."""
    wall = times.tz_localize(None)
    text = np.datetime_as_string(wall.to_numpy(), "s" if wall.second.any() else "m")
    return [
        each.replace("T", " ") + " (again)" * again
        for each, again in zip(text, wall.duplicated().tolist(), strict=True)
    ]


def _this_forecast(
    experiment: Experiment, outlooks: dict[ModelSpec, ForecastPath], chosen: ModelSpec
) -> None:
    target = outlooks[chosen].at_horizon
    start, end = target["origin"], target["time"]
    until = f"{end:%H:%M}" if end.date() == start.date() else f"{end:%a %H:%M}"
    st.markdown(f"**{start:%a %d %b %Y, %H:%M} → {until}**")
    if np.isfinite(target["stay_error_m"]):
        with st.container(gap="xxsmall"):
            for spec, each in outlooks.items():
                result = f"off by {phrases.distance(each.at_horizon['error_m'])}"
                result = "no forecast" if np.isnan(each.at_horizon["lat"]) else result
                show.legend({f"{name_of(experiment, spec)}: {result}": color_of(spec)})
    if np.isnan(target["lat"]):
        show.missing("No forecast here: gaps leave too few usable past moments.")
        return
    show.note(
        f"The large circle is the 80% region: {phrases.distance(target['radius_m'])} "
        f"around {target['lat']:.5f}, {target['lon']:.5f}."
    )
    places = outlooks[chosen].destinations
    if len(places) > 1:
        told = "; ".join(_destination(place) for _, place in places.iterrows())
        show.note(f"The small circles are likely destinations: {told}.")


def _destination(place: pd.Series) -> str:
    direction = _COMPASS[round(place["bearing_deg"] / 45) % 8]
    where = f"{phrases.distance(place['move_m'])} {direction}"
    return f"{'here' if place['move_m'] < place['radius_m'] else where} ({place['share']:.0%})"


def _moments(moments: pd.DataFrame) -> None:
    if moments.empty:
        return
    show.note(
        f"The {len(moments)} past moments that count most carry {moments['weight'].sum():.0%} of "
        "the weight. Each suggests a move from the origin."
    )
    show.table(
        moments.assign(time=moments["time"].dt.strftime("%a %d %b %Y, %H:%M")),
        name="past_moments",
        full=moments,
        column_order=["user", "time", "move_m", "weight"],
        column_config={
            "user": "Whose",
            "time": "When",
            "move_m": st.column_config.NumberColumn("Suggested move (m)", format="%,.0f"),
            "weight": st.column_config.ProgressColumn(
                "Weight", format="percent", max_value=float(moments["weight"].max())
            ),
        },
    )
