"""Set the ranking beside known ties and contacts (Fig. 7), and score how well it finds them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from mobviz.core.dataset import Dataset
from mobviz.core.errors import InputError, InsufficientData
from mobviz.pairs.ranking import Measure, check_measure, order_by

_PAIR = ["user_a", "user_b"]


@dataclass(frozen=True)
class TieRecovery:
    """How well a ranking tells ties from the other pairs."""

    auc: float  # the chance that a tie outranks another pair: the area under the ROC curve
    ties: int  # among the ranked pairs
    in_top: int  # ties among the first `ties` pairs
    pairs: int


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
    sums = contacts["count"].groupby(_keys(contacts, table).to_numpy()).sum()
    counts = np.nan_to_num(sums.reindex(_keys(table, table)).to_numpy())
    is_tie = _keys(table, table).isin(_keys(ties, table))
    return table.assign(tie=is_tie, contacts=counts, contact_share=counts / max(counts.sum(), 1))


def tie_auc(
    pairs: pd.DataFrame, ties: Dataset | pd.DataFrame, by: Measure = "excess_mi"
) -> TieRecovery:
    """How well a ranking of `rank_pairs` tells known ties from the other pairs.

    ties: a table with user_a and user_b, either way round; or a dataset, for its declared ties or,
        without any, for the pairs that it records as being in contact.
    """
    check_measure(by)
    if isinstance(ties, Dataset):
        declared = declared_ties(ties)
        ties = declared if len(declared) else recorded_contacts(ties)
    if not all(isinstance(each, pd.DataFrame) and {*_PAIR} <= {*each} for each in (pairs, ties)):
        raise InputError("The pairs and the ties must be tables with user_a and user_b.")
    ranked = order_by(pairs.dropna(subset=by), by)
    is_tie = _keys(ranked, ranked).isin(_keys(ties, ranked))
    count = int(is_tie.sum())
    if count in (0, len(ranked)):
        lack = "Every" if count else "No"
        raise InsufficientData(
            f"{lack} ranked pair is a known tie, so there is nothing to tell apart."
        )
    auc = float(roc_auc_score(is_tie, ranked[by]))
    return TieRecovery(auc, count, int(is_tie[:count].sum()), len(ranked))


def _keys(pairs: pd.DataFrame, ranked: pd.DataFrame) -> pd.Index:
    """One number for each pair, either way round. It is negative if either is not ranked."""
    ids = pd.Index(np.union1d(*(ranked[side].unique().astype("str") for side in _PAIR)))
    a, b = (ids.get_indexer(pairs[side].astype("str")) for side in _PAIR)
    return pd.Index(np.minimum(a, b) * len(ids) + np.maximum(a, b))
