"""The strongest ties of the contact network, laid out for drawing."""

from dataclasses import dataclass

import networkx as nx
import numpy as np
import pandas as pd

from mobviz.core.tables import codes
from mobviz.encounters.extraction import EncounterIndex
from mobviz.encounters.totals import totals_of
from mobviz.runtime.blas import single_threaded

MOST_NODES = 150
TIES_EACH = 3


@dataclass(frozen=True, eq=False)
class Network:
    nodes: pd.DataFrame  # user, x, y, hours, contacts
    edges: pd.DataFrame  # a, b (rows of `nodes`), hours


def contact_network(index: EncounterIndex, pairs: pd.DataFrame) -> Network:
    """The people in the first of `pairs`, each joined to the few of them they were with longest."""
    shown = pd.Index(pd.unique(_ends(pairs.head(MOST_NODES**2)).ravel())[:MOST_NODES])
    ties, _ = totals_of(index, *index.sides_of(shown.to_numpy())[:2])
    hours, rows = ties["hours"].to_numpy(), shown.get_indexer(_ends(ties).ravel()).reshape(-1, 2)
    among = np.flatnonzero(rows[:, 0] < rows[:, 1])
    rank = pd.Series(rows[among].ravel()).groupby(rows[among].ravel()).cumcount().to_numpy()
    drawn = among[(rank.reshape(-1, 2) < TIES_EACH).any(axis=1)]

    pull = 0.1 + np.sqrt(hours[drawn] / max(hours.max(), 1e-9))
    graph = nx.empty_graph(len(shown))
    graph.add_weighted_edges_from(zip(*rows[drawn].T.tolist(), pull, strict=True))
    with single_threaded():
        layout = nx.spring_layout(graph, method="energy", iterations=80, gravity=2.0, seed=0)
    x, y = np.array([layout[node] for node in range(len(shown))]).T
    nodes = {
        "user": pairs["user_a"].cat.categories[shown],
        "x": x,
        "y": y,
        "hours": np.bincount(rows[:, 0], hours),
        "contacts": np.bincount(rows[:, 0]),
    }
    edges = {"a": rows[drawn, 0], "b": rows[drawn, 1], "hours": hours[drawn]}
    return Network(pd.DataFrame(nodes), pd.DataFrame(edges))


def _ends(pairs: pd.DataFrame) -> np.ndarray:
    return np.column_stack([codes(pairs["user_a"]), codes(pairs["user_b"])])
