"""Who leads: mutual information between one individual now and another a little later."""

from dataclasses import dataclass
from datetime import timedelta

import numpy as np
import pandas as pd

from mobviz.core.checks import check_dataset
from mobviz.core.dataset import Dataset
from mobviz.core.errors import InputError
from mobviz.core.tables import Ints, codes
from mobviz.encounters.instants import positions_at
from mobviz.pairs.discretization import Source, discretize, local_seconds
from mobviz.pairs.mutual_information import Comparison
from mobviz.pairs.sequences import MIN_OVERLAP, SymbolSequences, cell_of, group_by_symbol
from mobviz.pairs.significance import SIGNIFICANT_Q, Dependence, dependence, robust_t_test

_REACH = timedelta(hours=6)
_LAG_STEPS = (4, 24)
_LEAD_P = 0.01


@dataclass(frozen=True, eq=False)
class LaggedInformation:
    """`table` has lag, mi and excess_mi (nats). At a positive lag the first individual is earlier.

    `lead` is how far the first is ahead, negative if behind. It is zero if no lag is clearly
    better than none, and None if they depend on each other at no lag.
    """

    table: pd.DataFrame
    lead: timedelta | None


def lagged_mutual_information(
    data: Dataset,
    first: str,
    second: str,
    *,
    source: Source | None = None,
    step: timedelta | None = None,
    cell_m: float | None = None,
) -> LaggedInformation:
    """MI between the first individual now and the second up to about six hours earlier or later.

    The options are those of `rank_pairs`. Fixes are interpolated, since holding the last one would
    make whichever device reports earlier in the hour seem to lead. The lead is read from excess
    MI, since by raw MI any early riser would lead any late one.
    """
    check_dataset(data)
    if first == second:
        raise InputError("A lag is taken between two different individuals.")
    pair = data.select([first, second])
    symbols = discretize(pair, source, step, cell_m)
    ends = [symbols.index(first), symbols.index(second)]
    sequences = symbols.by_step[symbols.steps_s[ends].max()]
    step, cells_m = sequences.step, symbols.cells_m[ends]
    if cells_m.any():
        fixes = (pair.fixes[codes(pair.fixes["user"]) == each] for each in ends)
        one, other = (
            _cells(*each, step, data.timezone) for each in zip(fixes, cells_m, strict=True)
        )
    else:
        one, other = map(sequences.located, ends)

    reach = int(np.clip(_REACH // step, *_LAG_STEPS))
    lags = np.arange(-reach, reach + 1)
    moved = [one, *((other[0] - lag, other[1]) for lag in lags)]
    blocks = [
        group_by_symbol(np.full(len(ticks), number), ticks, labels, step)
        for number, (ticks, labels) in enumerate(moved)
    ]
    copies = SymbolSequences.of(blocks, step, np.repeat(cells_m, [1, len(lags)]))
    pairs = Comparison(copies, np.zeros_like(lags), np.arange(1, len(moved)))
    found = dependence(pairs)
    table = {"lag": lags * np.timedelta64(step), "mi": pairs.mi, "excess_mi": found.excess_mi}
    kept = pairs.overlap >= MIN_OVERLAP
    peak = _clear_peak(pairs, found, reach)
    lead = None if peak is None else int(lags[peak]) * step
    return LaggedInformation(pd.DataFrame(table)[kept].reset_index(drop=True), lead)


def _cells(fixes: pd.DataFrame, cell_m: float, step: timedelta, zone: str) -> tuple[Ints, Ints]:
    """Ticks of the local clock, and the interpolated cell at each."""
    positions, step_s = positions_at(fixes, step), step.total_seconds()
    wall = local_seconds(positions.seconds(), zone)
    ticks, rows = np.unique((wall // step_s).astype(np.int64), return_index=True)
    return ticks, cell_of(positions.lat[rows], positions.lon[rows], cell_m).astype(np.int64)


def _clear_peak(pairs: Comparison, found: Dependence, unmoved: int) -> int | None:
    """The best lag if it beats no lag day by day, else no lag. None if it could be chance."""
    kept = pairs.overlap >= MIN_OVERLAP
    if not kept[unmoved] or np.isnan(found.excess_mi).all():
        return None
    peak = int(np.nanargmax(found.excess_mi))
    daily = pd.Series(found.daily.by_day[0], [pairs.pair, pairs.day]).iloc[1:]
    gains = (daily[peak] - daily[unmoved]).to_numpy()
    best = peak if robust_t_test(gains[None])[0] < _LEAD_P else unmoved
    tried = 1 if best == unmoved else kept.sum()
    return best if found.p_value[best] * tried < SIGNIFICANT_Q else None
