"""The ranking beside known ties and contacts (Fig. 7 of De Domenico et al.)."""

from collections.abc import Generator
from contextlib import suppress

import pandas as pd

from mobviz.core import phrases
from mobviz.core.dataset import Dataset
from mobviz.core.errors import InsufficientData
from mobviz.encounters.extraction import EncounterRules
from mobviz.encounters.totals import total_up
from mobviz.pairs import ties
from mobviz.pairs.ranking import Measure, order_by
from mobviz.plots import pairs as plots
from mobviz.runtime.cache import compute
from mobviz.views import sections as s

_MOST_ENCOUNTERS = 2_000_000
_NAMES: dict[Measure, str] = {"excess_mi": "excess MI", "mi": "raw MI"}
_MET_HELP = (
    "Each pair's share of all calls or meetings, against its MI. Of more than "
    f"{plots.MOST_DOTS} pairs, the first and an even sample of the rest are drawn."
)


def sections(
    data: Dataset, pairs: pd.DataFrame, by: Measure, is_complete: bool
) -> Generator[s.Section, None, dict[str, str]]:
    """Returns what the page's Python prints for them."""
    linked = compute(_linked, data, pairs, by, is_complete, label="Matching ties and contacts")
    if linked is None:
        yield s.Note(
            "Load a table of ties or contacts with the data to see how well MI finds them."
        )
        return {}
    table, are_derived = linked
    yield s.Heading("Against known ties and contacts")
    if not table["tie"].any() and not table["contacts"].any():
        yield s.Missing("None of the known ties or contacts is between a ranked pair.")
        return {}
    prints = yield from _recovery(data, pairs, by)
    has_met = table["contacts"] > 0
    yield s.Columns([_met(table[has_met], by, data.name), _unmet(table[~has_met], by, data.name)])
    if not is_complete:
        yield s.Note("Only the ties and contacts between ranked pairs count here.")
    if are_derived:
        yield s.Note(
            "This data lists no contacts, so encounters stand in for them. They come from the same "
            "records as MI, and so are no independent check of it. The ties are."
        )
    return prints


def _linked(
    data: Dataset, pairs: pd.DataFrame, by: Measure, is_complete: bool
) -> tuple[pd.DataFrame, bool] | None:
    """The ranking with its links, and whether the contacts had to be derived from visits."""
    declared, contacts = ties.declared_ties(data), ties.recorded_contacts(data)
    if declared.empty and contacts.empty:
        return None
    are_derived = False
    if contacts.empty and is_complete:
        encounters = EncounterRules().index(data)
        if are_derived := 0 < encounters.count <= _MOST_ENCOUNTERS:
            contacts = total_up(encounters).pairs.rename(columns={"encounters": "count"})
    return ties.with_links(order_by(pairs.dropna(subset=by), by), declared, contacts), are_derived


def _scores(data: Dataset, pairs: pd.DataFrame) -> dict[Measure, ties.TieRecovery]:
    scores = {}
    for by in _NAMES:
        with suppress(InsufficientData):
            scores[by] = ties.tie_auc(pairs, data, by)
    return scores


def _recovery(
    data: Dataset, pairs: pd.DataFrame, by: Measure
) -> Generator[s.Section, None, dict[str, str]]:
    scores = compute(_scores, data, pairs)
    if not (found := scores.get(by)):
        return {}
    nouns = (
        ("known tie",) if len(ties.declared_ties(data)) else ("pair in contact", "pairs in contact")
    )
    tally = f"{found.in_top:,} of {found.ties:,}"
    yield s.Answer(
        f"By {_NAMES[by]}, the top {found.ties:,} of the ranking holds {found.in_top:,} of "
        f"{phrases.count(found.ties, *nouns)}, where chance would put "
        f"{found.ties**2 / found.pairs:,.1f}.",
        {"Ties at the top": tally},
    )
    areas = " and ".join(f"{own.auc:.1%} of the time by {_NAMES[n]}" for n, own in scores.items())
    text = f"A {nouns[0]} outranks another pair {areas} (the area under the ROC curve)."
    yield s.Note(text, {"AUC": f"{found.auc:.1%}"})
    return {"Ties at the top": "{ties.in_top:,} of {ties.ties:,}", "AUC": "{ties.auc:.1%}"}


def _met(pairs: pd.DataFrame, by: Measure, of: str) -> s.Sections:
    if pairs.empty:
        raise InsufficientData("No ranked pair has a recorded contact.")
    yield s.Figure(plots.contacts_figure(pairs, by), "Pairs with contacts", _MET_HELP, of=of)


def _unmet(pairs: pd.DataFrame, by: Measure, of: str) -> s.Sections:
    if pairs.empty:
        raise InsufficientData("Every ranked pair has at least one contact.")
    explanation = "The MI of pairs with no contact. Arrows mark known ties."
    yield s.Figure(plots.strangers_figure(pairs, by), "Pairs without contacts", explanation, of=of)
