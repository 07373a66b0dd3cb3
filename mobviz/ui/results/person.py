"""One person's batch results, read when they are asked for."""

from datetime import timedelta

import pandas as pd
import streamlit as st

from mobviz.batch.results import Results
from mobviz.core import phrases
from mobviz.pairs.ranking import Measure
from mobviz.plots import encounters as encounter_plots
from mobviz.plots import pairs as pair_plots
from mobviz.plots import population_dynamics, population_forecasts, theme
from mobviz.ui import show
from mobviz.ui.encounters.views import records_table
from mobviz.ui.pairs.ranking import PAIR_COLUMNS, in_days, pairs_for_download
from mobviz.ui.population.tables import models_table
from mobviz.ui.results.frame import PERSON_KEY, SEARCH_KEY, python

_MOST_LISTED = 1_000
_RANKED = 12
_PICKER_KEY = "results_picker"


def person_view(results: Results) -> None:
    user = _pick_person(results)
    about, has = results.table("people", user).iloc[0], results.tables
    sentence, emphasis = f"{user} has {phrases.count(about['records'], 'record')}", [user]
    met = _encounters(results, user, about["timezone"]) if "encounters" in has else pd.DataFrame()
    if len(met):
        emphasis.append(times := phrases.count(len(met), "time"))
        sentence += f", and met {phrases.count(met['contact'].nunique(), 'other')} {times}"
    elif "encounters" in has:
        sentence += ", and met nobody"
    if pd.notna(about["copy_of"]):
        sentence += f". They repeat those of {about['copy_of']}, so they are left out"
    show.answer(f"{sentence}.", *emphasis)
    if len(met):
        _encounters_section(user, met)
    if "partners" in has:
        _partners_section(results.table("partners", user), user)
    if "predictor_scores" in has:
        _predictor_section(results.table("predictor_scores", user), user)
    if "dynamics" in has or "backtests" in has:
        _trace_section(results, user)
    lines = [
        f"user = {user!r}",
        "print(f\"Records: {results.table('people', user).records[0]:,}\")",
    ]
    lines += ["print(f\"Encounters: {len(results.table('encounters', user)):,}\")"] * bool(len(met))
    python(results, lines)


def _pick_person(results: Results) -> str:
    """A crowd is searched on the server, so that the browser is never sent all of it."""
    state, people = st.session_state, results.people
    if state.get(PERSON_KEY) not in people:
        counts = results.table("people", columns=["records"])["records"]
        state[PERSON_KEY] = people[counts.argmax()]

    def search() -> None:
        if len(found := _matching(people, state[SEARCH_KEY])):
            state[PERSON_KEY] = found[0]

    with st.container(horizontal=True, vertical_alignment="bottom"):
        if len(people) > _MOST_LISTED:
            label = f"Search {phrases.people(len(people))}"
            text = st.text_input(
                label, key=SEARCH_KEY, on_change=search, placeholder="Part of an id", width=240
            )
            people = _matching(people, text)
        listed = people[:_MOST_LISTED].tolist()
        state[_PICKER_KEY] = user = state[PERSON_KEY]
        st.selectbox(
            "Individual",
            listed if user in listed else [user, *listed],
            key=_PICKER_KEY,
            on_change=lambda: state.update({PERSON_KEY: state[_PICKER_KEY]}),
            width=240,
        )
        if not listed:
            show.note("No id holds that text.")
        elif len(listed) < len(people):
            show.note(f"The list has the first {len(listed):,} of {len(people):,}.")
    return user


def _matching(people: pd.Index, text: str) -> pd.Index:
    """The shortest first, so that a whole id comes before those that hold it."""
    found = people[people.str.contains(text.strip(), case=False, regex=False)]
    return found[found.str.len().to_numpy().argsort(kind="stable")]


def _encounters(results: Results, user: str, zone: str) -> pd.DataFrame:
    rows = results.table("encounters", user)
    start, end = (rows[edge].dt.tz_convert(zone) for edge in ("start", "end"))
    contact = rows["user_a"].where(rows["user_a"] != user, rows["user_b"])
    columns = {"contact": contact, "place": rows["place"], "start": start, "end": end}
    return pd.DataFrame(columns | {"minutes": (end - start) / timedelta(minutes=1)})


def _encounters_section(user: str, met: pd.DataFrame) -> None:
    hours = met.groupby("contact")["minutes"].sum().nlargest(_RANKED) / 60
    colors = [theme.BLUE] * len(hours)
    left, right = st.columns([2, 1], gap="large")
    with left:
        show.heading("Timeline", "A disc for each encounter with a top contact, larger if longer.")
        show.chart(encounter_plots.timeline_figure(met, hours.index.tolist(), colors))
    with right:
        show.heading("Top contacts")
        figure = encounter_plots.ranking_figure(
            hours.index, hours.to_numpy(), colors, x="Hours together", height=440
        )
        show.chart(figure)
    with st.expander("Each encounter", icon=":material/table:"):
        records_table(met, f"encounters_{user}", met)


def _partners_section(partners: pd.DataFrame, user: str) -> None:
    show.heading("Who moves with them", "By mutual information (MI) above that of shifted copies.")
    if partners.empty:
        show.missing(f"{user} was not located together with anyone often enough for a pair.")
        return
    show.note(
        "Moving in step is not meeting: a season or a timetable can move two individuals alike. "
        "The encounters above say whom they met."
    )
    left, right = st.columns(2, gap="large")
    with left:
        by: Measure = "excess_mi" if partners["excess_mi"].notna().any() else "mi"
        show.chart(pair_plots.partners_figure(partners, by, theme.BLUE))
    with right:
        rows = in_days(partners).rename(columns={"partner": "user_b"}).filter(PAIR_COLUMNS)
        full = pairs_for_download(partners)
        show.table(rows, 8, name=f"partners_{user}", full=full, column_config=PAIR_COLUMNS)


def _predictor_section(scores: pd.DataFrame, user: str) -> None:
    show.heading("Predicting their encounters", "How often the truth is among the top guesses.")
    if scores.empty:
        show.missing(f"{user} has too few encounters to score.")
        return
    per = scores["per"].iloc[0]
    own = scores[scores["per"] == per].set_index("model")
    rows = own.reset_index()
    show.table(rows, name=f"predictor_{user}", full=scores)
    show.note(f"Scored on {phrases.count(own['questions'].iloc[0], per)}.")


def _trace_section(results: Results, user: str) -> None:
    own = results.population([user])
    left, right = st.columns(2, gap="large")
    if len(own.curves):
        found = own.dynamics.iloc[0]
        with left:
            show.heading(
                "False neighbours", "The share of alike moments that one more delay parts."
            )
            figure = population_dynamics.neighbors_figure(own.curves)
            show.chart(figure.update_layout(showlegend=False))
            tested = f" Against linear surrogates, p = {found['p_value']:.3f}."
            delay = f"The delay is {phrases.duration(found['delay'])}."
            show.note(delay + tested * bool(pd.notna(found["p_value"])))
    if len(own.scores):
        with right if len(own.curves) else left:
            show.heading(
                "How long forecasts hold", "The share with an error below σ, their spread."
            )
            show.chart(population_forecasts.share_figure(own.comparison))
        models_table(own.comparison)
    for reason in pd.concat([own.dynamics["reason"], own.backtests["reason"]]).dropna().unique():
        show.note(reason)
