"""Set the ranking beside known ties and contacts (Fig. 7), and score how well it finds them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mobviz.core.dataset import Dataset
from mobviz.pairs.ranking import Measure, order_by

_PAIR = ["user_a", "user_b"]


@dataclass(frozen=True)
class Recovery:
    """How well a measure tells linked pairs from the rest."""

    linked: int
    pairs: int
    auc: float  # the chance that a linked pair outranks an unlinked one
    in_top: int  # linked pairs among the first `linked` of the ranking


def declared_ties(data: Dataset) -> pd.DataFrame:
    """user_a, user_b: address books, friend lists and the like."""
    ties = data.ties
    return (ties[ties["declared"]] if "declared" in ties else ties)[_PAIR]


def recorded_contacts(data: Dataset) -> pd.DataFrame:
    """user_a, user_b, count: from the ties table, else from calls, else from listed encounters."""
    counted = data.ties[data.ties["count"] > 0]
    if len(counted):
        return counted[[*_PAIR, "count"]]
    if "other" in data.events and data.events["other"].notna().any():
        return _count_contacts(data.events.rename(columns={"user": "user_a", "other": "user_b"}))
    return _count_contacts(data.encounters)


def _count_contacts(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.groupby(_PAIR, observed=True).size().rename("count").reset_index()


def with_links(table: pd.DataFrame, ties: pd.DataFrame, contacts: pd.DataFrame) -> pd.DataFrame:
    """The ranking with `tie`, `contacts` and `contact_share`, listed either way round."""
    people = pd.Index(np.union1d(table["user_a"].unique(), table["user_b"].unique()))

    def keys(pairs: pd.DataFrame) -> np.ndarray:
        a, b = (people.get_indexer(pairs[column].astype("str")) for column in _PAIR)
        return np.minimum(a, b) * len(people) + np.maximum(a, b)  # negative for the unranked

    ranked = keys(table)
    counts = (
        contacts["count"].groupby(keys(contacts)).sum().reindex(ranked, fill_value=0).to_numpy()
    )
    return table.assign(
        tie=np.isin(ranked, keys(ties)),
        contacts=counts,
        contact_share=counts / max(counts.sum(), 1),
    )


def recovery(table: pd.DataFrame, is_linked: pd.Series, by: Measure) -> Recovery | None:
    """None unless some pairs are linked and some are not."""
    scored = order_by(table.assign(linked=is_linked).dropna(subset=by), by)
    linked, pairs = int(scored["linked"].sum()), len(scored)
    if linked in (0, pairs):
        return None
    wins = scored[by].rank()[scored["linked"]].sum() - linked * (linked + 1) / 2
    in_top = int(scored["linked"].head(linked).sum())
    return Recovery(linked, pairs, float(wins / (linked * (pairs - linked))), in_top)
