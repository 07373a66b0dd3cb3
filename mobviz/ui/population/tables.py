"""The tables under a population's figures."""

from functools import partial

import pandas as pd
import streamlit as st

from mobviz.core import phrases
from mobviz.plots.population_forecasts import MODEL_NAMES
from mobviz.population import Population
from mobviz.population.comparison import Comparison
from mobviz.ui import show

_MOST_ROWS = 1_000
_DOWNLOADS = {
    "ratios": "Error of each forecast",
    "scores": "Scores by time ahead",
    "curves": "Curves by dimension",
}


def models_table(comparison: Comparison) -> None:
    found, moved = comparison.at_horizon(), len(comparison.against_stay)
    ahead = phrases.duration(comparison.horizons[-1])
    bands = [f"{row.low:.1%} to {row.high:.1%}" for row in found.itertuples()]
    beats = found["beats_stay"].map(lambda count: f"{count:,} of {moved:,}")
    rows = pd.DataFrame(
        {
            "Model": found.index.map(MODEL_NAMES),
            f"Error below σ at {ahead}": found["within"].map("{:.1%}".format),
            "90% interval": pd.Series(bands, found.index).where(found["low"].notna()),
            "Median ratio to stay-put": found["ratio_to_stay"].map("{:.2f}".format, "ignore"),
            "Beats stay-put for": beats.drop("stay"),
            "Forecasts made": found["answered"].map("{:.0%}".format),
        },
        found.index,
    )
    made = "Where a gap leaves a model without a forecast, it is scored as staying put."
    show.table(
        rows,
        name="population_models",
        full=lambda: _in_hours(found.reset_index()),
        column_config={"Forecasts made": st.column_config.TextColumn(help=made)},
    )


def people_table(population: Population) -> None:
    panel = st.expander(
        "Every individual, and the tables behind the figures",
        icon=":material/table:",
        key="population_people",
        on_change="rerun",
    )
    if not panel.open:
        return
    with panel:
        people = _people(population)
        number = st.column_config.NumberColumn
        models = [f"{model}_to_stay" for model in MODEL_NAMES if f"{model}_to_stay" in people]
        columns = {
            "user": "Individual",
            "delay_h": number("Delay (h)", format="%.1f"),
            "dimensions": number("Dimensions", help="The first with under 5% false neighbours."),
            "p_value": number("p, linear", format="%.3f", help="At most 0.05 shows nonlinearity."),
            "high_partner": "High-MI partner",
            "low_partner": "Low-MI partner",
            "sigma_m": number("Spread σ (m)", format="%,.0f"),
            **{
                name: number(
                    MODEL_NAMES[name.removesuffix("_to_stay")],
                    format="%.2f",
                    help="Mean error as a ratio to stay-put.",
                )
                for name in models
            },
            "reason": "What is lacking",
        }
        shown = people[list(columns)].head(_MOST_ROWS)
        show.table(shown, name="population", full=people, column_config=columns)
        if len(shown) < len(people):
            show.note(f"The first {len(shown):,} are shown; the CSV has all.")
        with st.container(horizontal=True):
            for name, label in _DOWNLOADS.items():
                rows = partial(_in_hours, getattr(population, name))
                show.download(rows, f"population_{name}", label)


def _people(population: Population) -> pd.DataFrame:
    people = population.dynamics.merge(
        population.backtests, "outer", "user", suffixes=("", "_untested")
    )
    if len(population.scores):
        ratios = population.comparison.against_stay.drop(columns="stay")
        people = people.join(ratios.rename(columns="{}_to_stay".format), "user")
    reasons = zip(people.pop("reason"), people.pop("reason_untested"), strict=True)
    lacks = [" ".join(dict.fromkeys(filter(pd.notna, both))) or None for both in reasons]
    return _in_hours(people).assign(reason=pd.array(lacks, "str"))


def _in_hours(rows: pd.DataFrame) -> pd.DataFrame:
    """With durations as numbers, which a spreadsheet can use."""
    spans = rows.select_dtypes("timedelta").columns
    hours = {name: rows[name] / pd.Timedelta(hours=1) for name in spans}
    return rows.assign(**hours).rename(columns={name: f"{name}_h" for name in spans})
