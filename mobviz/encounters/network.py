"""The contact network: as tables and GraphML, mixed by an attribute, and laid out for drawing."""

from dataclasses import dataclass
from io import BytesIO
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from mobviz.core.dataset import Dataset
from mobviz.core.errors import InputError
from mobviz.core.tables import Ints, codes
from mobviz.encounters.extraction import EncounterRules
from mobviz.encounters.index import EncounterIndex
from mobviz.encounters.totals import HOUR_US, in_blocks, tally, time_together, total_up
from mobviz.runtime.parallel import Progress, single_threaded, thread_map

MAX_EDGES = 20_000_000
MOST_GROUPS = 100
MOST_DRAWN = 150
TIES_EACH = 3
UNKNOWN = "unknown"

_MOST_NUMBERS = 9


@dataclass(frozen=True, eq=False)
class ContactNetwork:
    """Who met whom, under the column names that Gephi and igraph expect.

    Attributes:
        nodes: id, label, contacts, encounters, hours, then the attributes of the individuals.
        edges: source, target, weight (hours together), encounters, type ("Undirected").
    """

    nodes: pd.DataFrame
    edges: pd.DataFrame

    def to_networkx(self) -> nx.Graph:
        graph = nx.Graph()
        for user, values in self.nodes.set_index("id").to_dict("index").items():
            known = {name: value for name, value in values.items() if pd.notna(value)}
            graph.add_nodes_from([(user, known)])
        ends = self.edges["source"], self.edges["target"]
        weights = self.edges[["weight", "encounters"]].to_dict("records")
        graph.add_edges_from(zip(*ends, weights, strict=True))
        return graph

    def to_graphml(self) -> bytes:
        """The content of a .graphml file."""
        texts = self.nodes.select_dtypes(exclude=["floating", "integer", "bool"])
        written = ContactNetwork(self.nodes.astype(dict.fromkeys(texts, "str")), self.edges)
        nx.write_graphml(written.to_networkx(), file := BytesIO(), prettyprint=False)
        return file.getvalue()


def contact_network(
    data: Dataset, *, progress: Progress | None = None, **rules: Any
) -> ContactNetwork:
    """Everyone with records, and an edge for each pair that met. `rules` as `find_encounters`."""
    chosen = EncounterRules(**rules)
    totals = total_up(chosen.index(data), most_pairs=MAX_EDGES + 1, progress=progress)
    if len(totals.pairs) > MAX_EDGES:
        raise InputError(f"Over {MAX_EDGES:,} pairs met. Select fewer individuals or days.")
    nodes = totals.individuals.rename(columns={"user": "id"})
    nodes = nodes[nodes["id"].isin(chosen.observed(data))].reset_index(drop=True)
    nodes.insert(1, "label", nodes["id"])
    attributes = data.whole.individuals.astype({"user": "str"}).set_index("user")
    edges = totals.pairs.rename(columns={"user_a": "source", "user_b": "target", "hours": "weight"})
    return ContactNetwork(
        nodes.merge(attributes, "left", left_on="id", right_index=True, suffixes=("", "_2")),
        edges[["source", "target", "weight", "encounters"]].assign(type="Undirected"),
    )


def mixing_matrix(
    data: Dataset, by: str, *, progress: Progress | None = None, **rules: Any
) -> pd.DataFrame:
    """How much the groups of an attribute, such as sex or role, meet within and between them.

    Args:
        by: a column of `data.individuals`. Those without a value form the group "unknown".
        rules: as in `find_encounters`.

    Returns:
        A row for each group and each group that it might meet: group, with_group, individuals
        (in `group`), encounters and hours (in all, the same both ways), and hours_each, the mean
        time that one member of `group` spent with members of `with_group`.
    """
    chosen = EncounterRules(**rules)
    index, members = chosen.index(data), groups_of(data, by).loc[sorted(chosen.observed(data))]
    group, names = pd.factorize(members.reindex(index.people.categories), sort=True)
    size = len(names)
    if size > MOST_GROUPS:
        raise InputError(f"{by} has {size:,} values, and at most {MOST_GROUPS} can be compared.")

    def add(block: Ints) -> Ints:
        columns, owner, _ = index.sides_of(block)
        cell = group[owner] * size + group[columns[0] + columns[1] - owner]
        micros = time_together(columns, owner, len(group))
        return tally(np.zeros(len(cell)), cell, micros, size**2)

    sums = np.concatenate(thread_map(add, in_blocks(index, np.arange(len(group))), progress))
    sides, micros = (np.bincount(sums[:, 1], sums[:, column], size**2) for column in (2, 3))
    table = pd.MultiIndex.from_product([names] * 2, names=["group", "with_group"]).to_frame(False)
    counted = 1 + np.eye(size).ravel()  # within a group, an encounter is seen from both sides
    individuals = table["group"].map(members.value_counts())
    return table.assign(
        individuals=individuals,
        encounters=(sides / counted).astype(np.int64),
        hours=micros / counted / HOUR_US,
        hours_each=micros / HOUR_US / individuals,
    )


def groups_of(data: Dataset, by: str) -> pd.Series:
    """Each individual's value of an attribute, as text. Many numbers form five classes."""
    attributes = data.whole.individuals.astype({"user": "str"}).set_index("user")
    if by not in attributes:
        known = (
            f"Choose from {', '.join(attributes)}." if attributes.size else "This data has none."
        )
        raise InputError(f"There is no attribute {by!r}. {known}")
    values = attributes[by]
    if pd.api.types.is_numeric_dtype(values) and values.nunique() > _MOST_NUMBERS:
        classes = values.groupby(pd.qcut(values, 5, duplicates="drop"), observed=True)
        values = classes.transform(lambda each: f"{each.min():g} to {each.max():g}")
    return values.convert_dtypes().astype("str").fillna(UNKNOWN)


@dataclass(frozen=True, eq=False)
class NetworkLayout:
    nodes: pd.DataFrame  # user, contacts, encounters, hours, x, y
    edges: pd.DataFrame  # a, b (rows of `nodes`), hours


def lay_out(index: EncounterIndex, pairs: pd.DataFrame, individuals: pd.DataFrame) -> NetworkLayout:
    """Those in the first of `pairs`, each joined to the few of them they were with longest."""
    shown = pd.Index(pd.unique(_ends(pairs.head(MOST_DRAWN**2)).ravel())[:MOST_DRAWN])
    users = index.people.categories[shown]
    ties = total_up(index, users, users).pairs
    hours, rows = ties["hours"].to_numpy(), shown.get_indexer(_ends(ties).ravel())
    rank = pd.Series(rows).groupby(rows).cumcount().to_numpy()
    drawn = (rank.reshape(-1, 2) < TIES_EACH).any(axis=1)
    edges = pd.DataFrame(rows.reshape(-1, 2)[drawn], columns=["a", "b"]).assign(hours=hours[drawn])

    pull = 0.1 + np.sqrt(edges["hours"] / max(hours.max(), 1e-9))
    graph = nx.empty_graph(len(shown))
    graph.add_weighted_edges_from(zip(edges["a"], edges["b"], pull, strict=True))
    with single_threaded():
        layout = nx.spring_layout(graph, method="energy", iterations=80, gravity=2.0, seed=0)
    x, y = np.array([layout[node] for node in range(len(shown))]).T
    return NetworkLayout(individuals.iloc[shown].reset_index(drop=True).assign(x=x, y=y), edges)


def _ends(pairs: pd.DataFrame) -> np.ndarray:
    return np.column_stack([codes(pairs["user_a"]), codes(pairs["user_b"])])
