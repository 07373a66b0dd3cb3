"""Find people whose fixes are another's under a second id."""

import numpy as np
import pandas as pd

from mobviz.readers.rows import Rows
from mobviz.runtime.parallel import thread_map

_PROBES_EACH = 8
_CANDIDATES_EACH = 8
_SIEVE_SLOTS_PER_PROBE = 256
_LEAST_SHARED = 0.98
_FEWEST_FIXES_OF_A_PART = 20
_MIXERS = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9], dtype=np.uint64)


def find_copies(fixes: Rows) -> dict[str, str]:
    """Copy -> original, which is the one with more fixes, else the first by id.

    A few fixes of each person are looked up among everyone's, so the work is linear.
    """
    bounds = fixes.person_bounds()
    sizes = np.diff(bounds)
    people = np.flatnonzero(sizes > 1)
    if len(people) < 2:
        return {}
    spread = (np.arange(_PROBES_EACH) + 0.5) / _PROBES_EACH
    probes = fixes.take((bounds[people, None] + sizes[people, None] * spread).astype(int).ravel())
    asked = pd.DataFrame({"key": _keys(probes), "copy": probes["user"]})
    holders = _holders(fixes, asked["key"].to_numpy())
    holders = holders[holders["key"].duplicated(keep=False)]
    if holders.empty:
        return {}
    rank = np.argsort(np.argsort(-sizes, kind="stable"))
    holders = holders.assign(rank=rank[holders["original"]]).sort_values("rank")
    claims = asked.merge(holders.groupby("key").head(_CANDIDATES_EACH))
    claims = claims[claims["rank"] < rank[claims["copy"]]]
    votes = claims.groupby(["copy", "rank", "original"]).size()

    originals: dict[int, int] = {}
    for copy, _, original in votes.index[votes >= _PROBES_EACH - 1]:
        if copy in originals:
            continue
        own, other = (_keys(fixes.take(slice(*bounds[at : at + 2]))) for at in (copy, original))
        is_enough = len(own) == len(other) or len(own) >= _FEWEST_FIXES_OF_A_PART
        if is_enough and np.isin(own, other).mean() >= _LEAST_SHARED:
            originals[copy] = original
    ids = fixes.ids("user").categories
    return {ids[copy]: ids[original] for copy, original in originals.items()}


def _keys(fixes: Rows) -> np.ndarray:
    keys = np.zeros(len(fixes), dtype=np.uint64)
    for name, mixer in zip(("time", "lat", "lon"), _MIXERS, strict=True):
        keys ^= fixes[name].view(np.uint64)
        keys *= mixer
    return keys


def _holders(fixes: Rows, keys: np.ndarray) -> pd.DataFrame:
    """Everyone who has one of these fixes, among a few who merely pass the sieve."""
    bits = min(min(len(keys) * _SIEVE_SLOTS_PER_PROBE, 8 * len(fixes)).bit_length(), 27)
    sieve = np.zeros(2**bits, dtype=bool)
    sieve[keys >> (64 - bits)] = True

    def search(block: Rows) -> tuple[np.ndarray, np.ndarray]:
        own = _keys(block)
        passes = np.flatnonzero(sieve[(own >> (64 - bits)).view(np.int64)])
        return own[passes], block["user"][passes]

    found, holder = map(np.concatenate, zip(*thread_map(search, fixes.blocks()), strict=True))
    return pd.DataFrame({"key": found, "original": holder})
