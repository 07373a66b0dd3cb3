"""One trace taken through every step: sampling, delay, dimension and the surrogate test."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import timedelta

import numpy as np
import pandas as pd

from mobviz.core.dataset import Dataset
from mobviz.core.tables import Ints
from mobviz.dynamics.autoregression import LONG_GAP
from mobviz.dynamics.delay import LONGEST_LAG, Delay, choose_delay, usual_max_lag
from mobviz.dynamics.dimension import (
    DEFAULT_MAX_DIM,
    DEFAULT_RATIO,
    FalseNeighbors,
    false_neighbors,
)
from mobviz.dynamics.sampling import DEFAULT_COMPONENTS, Movement, movement_of, trace_of
from mobviz.dynamics.series import check_count
from mobviz.dynamics.surrogates import DEFAULT_SURROGATES, SurrogateTest, surrogate_test
from mobviz.runtime.parallel import Progress

_LONGEST_LAG_IN_FIXES = 500


@dataclass(frozen=True, eq=False)
class DynamicsStudy:
    user: str
    movement: Movement
    delay: Delay  # what the data suggests; `neighbors.parameters` has what was used
    neighbors: FalseNeighbors

    @property
    def delay_time(self) -> timedelta:
        return self.neighbors.parameters.delay * self.movement.step

    @property
    def dimensions(self) -> Ints:
        """For each entry of the curves: delays times components."""
        return np.arange(1, len(self.neighbors.tested) + 1) * len(self.movement.components)

    @property
    def embedding_dimension(self) -> int | None:
        """Delays times components at which false neighbours first fall below 5%, if they do."""
        return self.neighbors.dimension and self.neighbors.dimension * len(self.movement.components)

    def curves(self, test: SurrogateTest | None = None) -> pd.DataFrame:
        """A row for each number of delays, with the test's columns if there is one."""
        columns = {
            "delays": self.dimensions // len(self.movement.components),
            "dimensions": self.dimensions,
            "false_fraction": self.neighbors.fraction,
            "tested": self.neighbors.tested,
        }
        if test:
            columns |= {
                "test_fraction": test.fraction,
                "surrogate_mean": test.surrogate_fractions.mean(axis=0),
                "sigma": test.sigma,
                "p": test.p_by_dimension,
            }
        return pd.DataFrame(columns)

    def test(
        self,
        *,
        n_surrogates: int = DEFAULT_SURROGATES,
        normal_scores: bool = True,
        rng: int = 0,
        progress: Progress | None = None,
    ) -> SurrogateTest:
        """`surrogate_test` on this series, with this delay, Theiler window and ratio."""
        used = self.neighbors.parameters
        return surrogate_test(
            self.movement.series(max(used.delay, used.theiler, LONG_GAP)),
            **asdict(used),
            n_surrogates=n_surrogates,
            normal_scores=normal_scores,
            rng=rng,
            progress=progress,
        )


def study_dynamics(
    data: Dataset,
    user: str,
    *,
    components: Sequence[str] = DEFAULT_COMPONENTS,
    step: timedelta | None = None,
    all_fixes: bool = False,
    delay: int | None = None,
    max_dim: int = DEFAULT_MAX_DIM,
    theiler: int | None = None,
    ratio: float = DEFAULT_RATIO,
    progress: Progress | None = None,
) -> DynamicsStudy:
    """One individual's delay and false neighbours, from their own fixes alone.

    Parameters
    ----------
    data : Dataset
    user : str
        Someone with 100 fixes or more.
    components : sequence of "north", "east" and "altitude"
        One that never changes is left out.
    step : timedelta, optional
        The time between the fixes taken, rounded to a whole number of sampling intervals.
    all_fixes : bool
        Take every fix in order and ignore the time between them, as De Domenico et al. do.
    delay, max_dim, theiler, ratio
        As in `false_neighbors`, counted in steps.

    Returns
    -------
    DynamicsStudy
        `movement.values` is the series in metres, of shape (fixes, components). `delay_time`,
        `embedding_dimension` and `curves()` are the findings, and `test()` runs the surrogate test.
    """
    movement = movement_of(trace_of(data, user), components, step=step, all_fixes=all_fixes)
    max_lag = usual_max_lag(
        len(movement.ticks), _LONGEST_LAG_IN_FIXES if all_fixes else LONGEST_LAG
    )
    suggested = choose_delay(movement.series(max_lag), max_lag=max_lag)
    delay = suggested.steps if delay is None else delay
    check_count("delay", delay, 1)
    check_count("theiler", theiler or 0, 0)
    neighbors = false_neighbors(
        movement.series(max(delay, theiler or 0, 1)),
        delay=delay,
        max_dim=max_dim,
        theiler=theiler,
        ratio=ratio,
        progress=progress,
    )
    return DynamicsStudy(user, movement, suggested, neighbors)
