"""Raw MI against a loop over scikit-learn, and the full ranking from small to large."""

from functools import partial
from types import ModuleType

import numpy as np

import mobviz
from benchmarks.inputs import Inputs, afresh, described
from benchmarks.timing import Peer, Work, compare, start_table
from mobviz.core.tables import Ints
from mobviz.pairs.information import information
from mobviz.pairs.survey import survey_pairs
from mobviz.pairs.whereabouts import Whereabouts, whereabouts

PEERS_STRIDE = 5


def run(inputs: Inputs) -> None:
    start_table()
    where = whereabouts(inputs.taxis)
    first, second = np.triu_indices(len(where.users), 1)
    some = first[::PEERS_STRIDE], second[::PEERS_STRIDE]
    loop = partial(scikit_learns, where, *some)
    compare(
        f"Raw MI of {len(first):,} pairs",
        described(inputs.taxis, "taxis"),
        partial(information, where, first, second, with_null=False),
        Peer("sklearn.metrics", loop, "in a loop", "scikit-learn", share=len(some[0]) / len(first)),
    )
    for data, who in (
        (inputs.students, "students"),
        (mobviz.load(inputs.folder / "gowalla.zip"), "Gowalla users"),
        (inputs.taxis, "taxis"),
        (inputs.fleet, "taxis"),
    ):
        compare(
            "`rank_pairs`", described(data, who), lambda data=data: mobviz.rank_pairs(afresh(data))
        )
    campus, size = inputs.campus, described(inputs.campus, "WiFi users")
    compare("The page's ranking", size, lambda: survey_pairs(afresh(campus)))
    whereabouts(campus)
    compare("Then one against all", size, partial(mobviz.rank_pairs, campus, user=campus.users[0]))


def scikit_learns(where: Whereabouts, first: Ints, second: Ints, metrics: ModuleType) -> Work:
    ticks = np.unique(where.ticks)
    cells = np.zeros((len(where.users), len(ticks)), np.int64)
    person = np.repeat(np.arange(len(where.users)), np.diff(where.bounds))
    cells[person, np.searchsorted(ticks, where.ticks)] = where.symbols

    def score(a: int, b: int) -> float:
        both = (cells[a] > 0) & (cells[b] > 0)
        return metrics.mutual_info_score(cells[a, both], cells[b, both])

    ours = information(where, first[:1], second[:1], with_null=False).mi[0]
    assert np.isclose(ours, score(first[0], second[0])), "the two do not measure the same"
    return lambda: list(map(score, first, second))
