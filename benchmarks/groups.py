"""Groups against a k-d tree per instant, and at ten times a herd's usual size."""

from functools import partial
from types import ModuleType

import numpy as np
from scipy.sparse import coo_array, csgraph

import mobviz
from benchmarks.inputs import Inputs, afresh, described
from benchmarks.timing import Peer, Work, compare, start_table
from mobviz import synthetic
from mobviz.core.geodesy import LocalPlane
from mobviz.encounters.groups.membership import usual_step
from mobviz.encounters.instants import positions_at

PEERS_INSTANTS = 1_000


def run(inputs: Inputs) -> None:
    start_table()
    for data, who in (
        (mobviz.load(inputs.folder / "cattle.zip"), "cattle"),
        (inputs.taxis, "taxis"),
        (synthetic.herd().data, "in a synthetic herd"),
        (synthetic.herd(weeks=40).data, "in a synthetic herd"),
        (synthetic.herd(people=120).data, "in a synthetic herd"),
    ):
        time_on(data, described(data, who))


def time_on(data: mobviz.Dataset, size: str) -> None:
    at = positions_at(data.fixes, usual_step(data))
    order = np.argsort(at.tick)
    metres = LocalPlane.around(at.lat, at.lon).to_metres(at.lat, at.lon)[order]
    instants = np.split(metres, np.flatnonzero(np.diff(at.tick[order])) + 1)
    some = instants[:: len(instants) // PEERS_INSTANTS + 1]
    how, share = "a k-d tree and components per instant", len(some) / len(instants)
    trees = Peer("scipy.spatial", partial(scipys, some), how, "scipy", share, target=5)
    compare("`find_groups`", size, lambda: mobviz.find_groups(afresh(data)), trees)
    compare("`fission_fusion`", size, lambda: mobviz.fission_fusion(afresh(data)))
    compare("`find_leaders`", size, lambda: mobviz.find_leaders(afresh(data)))


def scipys(instants: list[np.ndarray], spatial: ModuleType) -> Work:
    """It is handed the positions in metres by instant, and stops at each instant's labels."""

    def labels(points: np.ndarray) -> np.ndarray:
        pairs = spatial.cKDTree(points).query_pairs(100, output_type="ndarray")
        links = coo_array((np.ones(len(pairs)), tuple(pairs.T)), shape=(len(points),) * 2)
        return csgraph.connected_components(links, directed=False)[1]

    return lambda: list(map(labels, instants))
