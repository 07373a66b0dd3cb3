"""Known ties and contacts on the Pairs page."""

import pandas as pd
import streamlit as st

from mobviz.core import phrases
from mobviz.core.dataset import Dataset
from mobviz.encounters.extraction import EncounterRules
from mobviz.encounters.totals import total_up
from mobviz.pairs import ties
from mobviz.plots import pairs as plots
from mobviz.ui import show
from mobviz.ui.compute import compute
from mobviz.ui.pairs.ranking import Ranking

_MOST_ENCOUNTERS = 2_000_000


def ties_section(data: Dataset, ranking: Ranking) -> None:
    linked = compute(_linked, data, ranking, label="Matching ties and contacts")
    if linked is None:
        show.note("Load a table of ties or contacts with the data to see how well MI finds them.")
        return
    table, are_derived = linked
    if not table["tie"].any() and not table["contacts"].any():
        show.missing("None of the known ties or contacts is between a ranked pair.")
        return
    _recovery(data, ranking, table)
    has_met = table["contacts"] > 0
    left, right = st.columns(2, gap="large")
    with left:
        show.heading(
            "Pairs with contacts",
            "Each pair's share of all calls or meetings, against its MI. Of more than "
            f"{plots.MOST_DOTS} pairs, the first and an even sample of the rest are drawn.",
        )
        if has_met.any():
            show.chart(plots.contacts_figure(table[has_met], ranking.by))
        else:
            show.missing("No ranked pair has a recorded contact.")
    with right:
        show.heading("Pairs without", "The MI of pairs with no contact. Arrows mark known ties.")
        if has_met.all():
            show.missing("Every ranked pair has at least one contact.")
        else:
            show.chart(plots.strangers_figure(table[~has_met], ranking.by))
    if not ranking.survey.is_complete:
        show.note("Only the ties and contacts between ranked pairs count here.")
    if are_derived:
        show.note(
            "This data lists no contacts, so encounters stand in for them. They come from the same "
            "records as MI, and so are no independent check of it. The ties are."
        )


def _linked(data: Dataset, ranking: Ranking) -> tuple[pd.DataFrame, bool] | None:
    """The ranking with its links, and whether the contacts had to be derived from visits."""
    declared, contacts = ties.declared_ties(data), ties.recorded_contacts(data)
    if declared.empty and contacts.empty:
        return None
    are_derived = False
    if contacts.empty and ranking.survey.is_complete:
        encounters = EncounterRules().index(data)
        if are_derived := 0 < encounters.count <= _MOST_ENCOUNTERS:
            contacts = total_up(encounters).pairs.rename(columns={"encounters": "count"})
    return ties.with_links(ranking.table.dropna(subset=ranking.by), declared, contacts), are_derived


def _scores(data: Dataset, table: pd.DataFrame) -> dict[str, ties.Recovery | None]:
    is_linked = table["tie"] if table["tie"].any() else table["contacts"] > 0
    return {by: ties.recovery(table, is_linked, by) for by in plots.MEASURES}


def _recovery(data: Dataset, ranking: Ranking, table: pd.DataFrame) -> None:
    scores = compute(_scores, data, table)
    found = scores[ranking.by]
    if found is None:
        return
    noun = "known tie" if table["tie"].any() else "pair in contact"
    total = phrases.count(found.linked, noun, noun.replace("tie", "ties").replace("pair", "pairs"))
    tally = f"{found.in_top:,} of {total}"
    show.answer(
        f"The top {found.linked:,} of the ranking holds {tally}, where chance would put "
        f"{found.linked**2 / found.pairs:,.1f}.",
        tally,
    )
    areas = ", ".join(
        f"{score.auc:.0%} of the time by {name[0].lower()}{name[1:]}"
        for by, name in plots.MEASURES.items()
        if (score := scores[by])
    )
    show.note(f"A {noun} outranks any other pair {areas} (the area under the ROC curve).")
