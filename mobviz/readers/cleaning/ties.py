"""One row for each pair that is declared or has been in contact."""

import numpy as np
import pandas as pd
import pyarrow as pa

from mobviz.core.tables import Bools, id_type
from mobviz.readers.cleaning.reasons import REPEATED
from mobviz.readers.cleaning.records import unordered_pairs
from mobviz.readers.rows import Rows, stack
from mobviz.readers.values.text import matches

_CONTACT = r"(?i)^(call|voice|text|sms|mms|message|e-?mail|bluetooth|bt|contact|proximity)s?$"
_DECLARED = r"(?i)friend|address|book|family|couple|spouse|partner|colleague|declared"
_PAIR = ["user_a", "user_b"]


def clean_ties(rows: Rows) -> Rows:
    """Counts of A to B and of B to A add up, unless the table lists every pair both ways alike."""
    values = ("kind", "count", "moment", "declared")
    rows = rows.set_aside(rows.frame(*_PAIR, *values).duplicated().to_numpy(), REPEATED)
    rows = unordered_pairs(rows)
    is_mirrored = rows.frame(*_PAIR, *values).duplicated().to_numpy()
    if "count" in rows and 2 * is_mirrored.sum() < len(rows):
        is_mirrored = is_mirrored & np.isnan(rows["count"])
    return rows.set_aside(is_mirrored, REPEATED)


def contacts_in(events: Rows, known_users: pd.Index) -> Rows:
    """Calls between known people. One that both sides recorded counts once."""
    is_known = np.append(pd.Index(events.labels["other"].to_pandas()).isin(known_users), False)
    calls = events.take(is_known[events["other"]] & (events["other"] != events["user"]))
    pair = calls["user"], calls["other"]
    calls = Rows(
        {"time": calls["time"], "origin": calls["origin"]},
        dict.fromkeys(_PAIR, events.labels["user"]),
    )
    calls = calls.assign(user_a=np.minimum(*pair), user_b=np.maximum(*pair)).grouped()
    calls = calls.in_blocks(_each_call_once)
    counts = calls.frame(*_PAIR).groupby(_PAIR).size()
    columns = {name: counts.index.get_level_values(name).to_numpy() for name in _PAIR}
    columns |= {"count": counts.to_numpy(float), "origin": np.zeros(len(counts), dtype=np.int64)}
    labels = calls.labels | {"kind": pa.array(["call"])}
    return Rows(columns | {"kind": np.zeros(len(counts), dtype=np.int32)}, labels)


def readings_as_ties(readings: Rows) -> Rows:
    """Each reading counts as a contact."""
    pairs = readings.without(*(readings.columns.keys() - {*_PAIR, "origin"}))
    return pairs.assign(count=np.ones(len(pairs)))


def _each_call_once(calls: Rows) -> Rows:
    calls = calls.sorted_by("user_a", "time", "user_b")
    return calls.take(~calls.repeats_previous(*_PAIR, "time"))


def tie_table(parts: list[Rows]) -> pd.DataFrame:
    """user_a, user_b, count of contacts, declared, and kind: the files' labels for the pair."""
    rows = stack(parts)
    absent = np.full(len(rows), np.nan)
    count, stated = (rows.columns.get(name, absent) for name in ("count", "declared"))
    kind = rows.columns.get("kind", np.full(len(rows), -1))
    kinds = rows.labels.get("kind", pa.array([], pa.string()))

    def kind_is(pattern: str) -> Bools:
        return np.append(matches(kinds, pattern), False)[kind]

    is_contact = np.isfinite(count) | kind_is(_CONTACT)
    if "moment" in rows:
        is_contact |= (rows["moment"] >= 0) & ~kind_is(_DECLARED)
    is_declared = np.where(np.isnan(stated), ~is_contact | kind_is(_DECLARED), stated > 0)
    names = np.array([*kinds.to_pylist(), "contact", "declared"], dtype=object)
    listed = rows.frame(*_PAIR).assign(
        count=np.where(np.isfinite(count), count, is_contact),
        declared=is_declared,
        kind=pd.Series(names[np.where(kind >= 0, kind, len(kinds) + is_declared)], dtype="str"),
    )
    ties = listed.groupby(_PAIR).agg({"count": "sum", "declared": "any", "kind": "first"})
    labelled = listed.drop_duplicates([*_PAIR, "kind"])
    several = labelled[labelled.duplicated(_PAIR, keep=False)].sort_values("kind")
    if len(several):
        joined = several.groupby(_PAIR)["kind"].agg(", ".join)
        ties.loc[joined.index, "kind"] = joined
    ties = ties.reset_index()
    people = {name: rows.labels[name].take(ties[name].to_numpy()).to_pandas() for name in _PAIR}
    ids = id_type(pd.concat(people.values()).unique())
    return ties.assign(**{name: people[name].astype(ids) for name in _PAIR})
