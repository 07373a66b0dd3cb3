"""Batch results for everyone: the overview, the pairs and the population."""

from functools import partial

import pandas as pd
import streamlit as st

from mobviz.batch.results import Results
from mobviz.core import phrases
from mobviz.forecasting.design import lot
from mobviz.pairs.significance import SIGNIFICANT_Q
from mobviz.plots import encounters as encounter_plots
from mobviz.plots import theme
from mobviz.population import Population
from mobviz.ui import show
from mobviz.ui.encounters.views import places_section
from mobviz.ui.pairs.ranking import PAIR_COLUMNS, in_days, pairs_for_download
from mobviz.ui.population import sections
from mobviz.ui.results.frame import chosen, open_person, people_table, python

_RANKED = 12
_MOST_PAIRS, _MOST_DOWNLOADED = 1_000, 1_000_000
_MOST_STUDIED = 1_000


def overview(results: Results) -> None:
    about, rows = results.manifest["input"], results.tables
    findings = [_pairs_found(results)] if "pairs" in rows else []
    if "encounters" in rows:
        findings.insert(0, phrases.count(rows["encounters"], "encounter"))
    who = phrases.people(about["people"])
    if count := chosen(results):
        who = f"{count:,} chosen among {who}"
    found = f" found {' and '.join(findings)}" if findings else " is finished"
    show.answer(f"The run on {who}{found}.", *findings)
    counts = {
        "Records": about["records"],
        "Encounters": rows.get("encounters"),
        "Meeting places": rows.get("places"),
        "Pairs ranked": rows.get("pairs"),
        "Traces studied": rows.get("dynamics", rows.get("backtests")),
    }
    show.metrics({name: f"{count:,}" for name, count in counts.items() if count})
    if rows.get("encounters"):
        _encounters_section(results)
    if "predictor_summary" in rows:
        _predictor_section(results)
    for analysis, reason in results.manifest["skipped"].items():
        show.note(f"No {analysis}: {reason}")
    python(
        results,
        [
            f'print(f"{name.title()}: {{results.tables[{name!r}]:,}}")'
            for name in ("people", "encounters", "pairs")
            if rows.get(name)
        ],
    )


def pairs_view(results: Results) -> None:
    facts, ranked = results.manifest["analyses"]["pairs"], results.tables["pairs"]
    best = results.table("pairs", head=_MOST_PAIRS)
    names, found = f"{best['user_a'][0]} and {best['user_b'][0]}", _pairs_found(results)
    among = phrases.count(ranked, "pair")
    show.answer(f"{names} rank first of {among}. The run found {found}.", names, found)
    shown = in_days(best).dropna(axis="columns", how="all").filter(PAIR_COLUMNS)
    people_table(
        results,
        shown,
        "pairs",
        full=lambda: pairs_for_download(results.table("pairs", head=_MOST_DOWNLOADED)),
        column_config=PAIR_COLUMNS,
        visible_rows=14,
    )
    symbols = f"{phrases.distance(facts['cell_m'])} cells" if facts["cell_m"] else "places"
    step = phrases.duration(pd.Timedelta(seconds=facts["step_s"]))
    notes = [
        f"Compared by {symbols} every {step}; beyond chance means q < {SIGNIFICANT_Q}.",
        "Tick a row to open that individual.",
    ]
    if facts["screened"]:
        notes.append(
            f"Each individual was compared with the {facts['partners']} who shared the most places "
            f"and times with them, so pairs who never meet are missed. q allows for all "
            f"{facts['possible']:,} pairs; among very many, even true ones may not pass."
        )
    if ranked > _MOST_PAIRS:
        saved = "all" if ranked <= _MOST_DOWNLOADED else f"{_MOST_DOWNLOADED:,}"
        notes.append(f"The table shows the first {_MOST_PAIRS:,}, and its CSV {saved}.")
    show.note(" ".join(notes))
    first = 'print("First: {user_a} and {user_b}".format(**results.table("pairs", head=1).iloc[0]))'
    python(results, ["print(f\"Ranked: {results.tables['pairs']:,}\")", first])


def population_view(results: Results) -> None:
    found, everyone = _population(results, id(results))
    sections.draw(found, open_person, among=everyone if everyone > _MOST_STUDIED else None)
    table = "dynamics" if "dynamics" in results.tables else "backtests"
    count = f'print(f"Individuals: {{results.tables[{table!r}]:,}}")'
    python(results, ["population = results.population()", count])


@st.cache_resource(show_spinner="Reading the population…", max_entries=1)
def _population(_results: Results, identity: int) -> tuple[Population, int]:
    """Of a crowd, a random sample; and how many there are."""
    table = "dynamics" if "dynamics" in _results.tables else "backtests"
    users = _results.table(table, columns=["user"])["user"].tolist()
    sample = sorted(users, key=partial(lot, 0))[:_MOST_STUDIED]
    return _results.population(sample if len(sample) < len(users) else None), len(users)


def _pairs_found(results: Results) -> str:
    facts = results.manifest["analyses"]["pairs"]
    if not facts["tested"]:
        return "no pair with enough days in common to test"
    count = facts["significant"]
    if not count:
        return f"no significant pair among {facts['possible']:,}"
    return f"{phrases.count(count, 'pair')} moving in step beyond chance"


def _encounters_section(results: Results) -> None:
    left, right = st.columns(2, gap="large")
    with left:
        show.heading("Most encounters", "Open the Individual view to see whom they met.")
        totals = results.table("encounter_totals")
        top, color = totals.nlargest(_RANKED, "encounters"), theme.BLUE
        counts = top["encounters"].to_numpy()
        show.chart(
            encounter_plots.ranking_figure(top["user"], counts, color, x="Encounters", height=440)
        )
        with st.container(horizontal=True):
            show.note(f"The median individual has {totals['encounters'].median():,.0f}.")
            show.download(totals, "encounter_totals", "CSV", type="tertiary")
    with right:
        places_section(results.table("places"))


def _predictor_section(results: Results) -> None:
    summary = results.table("predictor_summary").set_index(["per", "model"])
    per = "gathering" if "gathering" in summary.index else "record"
    scheme = {
        "day ahead": "Each day was predicted from earlier days.",
        "folds": "Scored on the paper's four shuffled folds, which flatter.",
    }[results.manifest["settings"]["scheme"]]
    show.heading("Predicting encounters", "How often the truth is among a model's top guesses.")
    show.table(summary.loc[per].reset_index(), name="predictor", full=summary.reset_index())
    scored = phrases.people(summary.loc[per, "people"].max())
    show.note(f"Medians over {scored}, scored once per {per}. {scheme}")
