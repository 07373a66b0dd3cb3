"""One row for each pair that is declared or has been in contact."""

import numpy as np
import pandas as pd

from mobviz.core.tables import empty_table, with_used_ids
from mobviz.readers.cleaning.records import unordered_pairs
from mobviz.readers.rows import PAIR, REPEATED, Rows, one_id, stack
from mobviz.readers.values import says

_CONTACT = r"(call|voice|text|sms|mms|message|e-?mail|bluetooth|bt|contact|proximity)s?"
_DECLARED = r".*(friend|address|book|family|couple|spouse|partner|colleague|declared).*"


def clean_ties(rows: Rows) -> Rows:
    """Counts of A to B and of B to A add up, unless the table lists every pair both ways alike."""
    values = ("kind", "count", "moment", "declared")
    rows = rows.set_aside(rows.frame(*PAIR, *values).duplicated().to_numpy(), REPEATED)
    rows = unordered_pairs(rows)
    is_mirrored = rows.frame(*PAIR, *values).duplicated().to_numpy()
    if "count" in rows and 2 * is_mirrored.sum() < len(rows):
        is_mirrored = is_mirrored & np.isnan(rows["count"])
    return rows.set_aside(is_mirrored, REPEATED)


def tie_table(
    listed: Rows | None, readings: Rows | None, events: Rows | None, people: pd.Index
) -> pd.DataFrame:
    """user_a, user_b, count of contacts, declared, and kind: the files' labels for the pair.

    Each reading counts as a contact, and so does each call between known `people`.
    """
    contacts = readings and readings.only(*PAIR).assign(count=np.ones(len(readings)))
    calls = _count_calls(events, people) if events and "other" in events else None
    if not (parts := [each for each in (listed, contacts, calls) if each]):
        return empty_table("ties")
    rows = stack(parts)
    absent = np.full(len(rows), np.nan)
    count, stated = (rows.columns.get(name, absent) for name in ("count", "declared"))
    kind = rows.ids("kind")
    says_declared = says(kind, _DECLARED)
    is_timed = rows.ids("moment").notna()
    is_contact = np.isfinite(count) | says(kind, _CONTACT) | (is_timed & ~says_declared)
    is_declared = np.where(np.isnan(stated), ~is_contact | says_declared, stated > 0)
    names = pd.Index([*kind.categories, "contact", "declared"], dtype="str")
    table = rows.frame(*PAIR).assign(
        count=np.where(np.isfinite(count), count, is_contact),
        declared=is_declared,
        kind=names[np.where(kind.notna(), kind.codes, len(kind.categories) + is_declared)],
    )
    ties = table.groupby([*PAIR]).agg({"count": "sum", "declared": "any", "kind": "first"})
    labelled = table.drop_duplicates([*PAIR, "kind"])
    several = labelled[labelled.duplicated(PAIR, keep=False)].sort_values("kind")
    if len(several):
        kinds = several.groupby([*PAIR])["kind"].agg(", ".join)
        ties.loc[kinds.index, "kind"] = kinds
    return with_used_ids(ties.reset_index())


def _count_calls(events: Rows, people: pd.Index) -> Rows:
    """One that both sides recorded counts once."""

    def each_call_once(calls: Rows) -> Rows:
        calls = calls.sorted_by("user_a", "time", "user_b")
        return calls.take(~calls.repeats_previous(*PAIR, "time"))

    is_tie = events.ids("other").isin(people) & (events["other"] != events["user"])
    calls = events.only("time").assign(user_a=events.ids("user"), user_b=events.ids("other"))
    calls = unordered_pairs(calls.take(is_tie))
    counts = calls.grouped().in_blocks(each_call_once).frame(*PAIR).groupby([*PAIR]).size()
    counted = Rows.made_of(counts.astype(float).reset_index(name="count"))
    return counted.assign(kind=one_id("call", len(counts)))
