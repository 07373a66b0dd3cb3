"""One trace taken through every step: sampling, delay, dimension and the surrogate test."""

from dataclasses import asdict, dataclass
from datetime import timedelta
from typing import Any

import numpy as np
import pandas as pd

from mobviz.core.dataset import Dataset
from mobviz.core.tables import Ints
from mobviz.core.trace import Trace
from mobviz.dynamics.autoregression import LONG_GAP
from mobviz.dynamics.delay import LONGEST_LAG, Delay, choose_delay, usual_max_lag
from mobviz.dynamics.neighbors import (
    DEFAULT_MAX_DIM,
    DEFAULT_RATIO,
    FalseNeighbors,
    false_neighbors,
)
from mobviz.dynamics.sampling import DEFAULT_COMPONENTS, Movement, movement_of, trace_of
from mobviz.dynamics.series import check_count
from mobviz.dynamics.significance import DEFAULT_SURROGATES, SurrogateTest, surrogate_test
from mobviz.runtime.parallel import Progress

_LONGEST_LAG_IN_FIXES = 500


@dataclass(frozen=True, eq=False)
class Study:
    user: str
    movement: Movement
    delay: Delay  # what the data suggests; `neighbors.embedding` has what was used
    neighbors: FalseNeighbors

    @property
    def delay_time(self) -> timedelta:
        return self.neighbors.embedding.delay * self.movement.step

    @property
    def dimensions(self) -> Ints:
        """For each entry of the curves: delays times components."""
        return np.arange(1, self.neighbors.embedding.max_dim + 1) * len(self.movement.components)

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
        embedding = self.neighbors.embedding
        return surrogate_test(
            self.movement.series(max(embedding.delay, embedding.theiler, LONG_GAP)),
            **asdict(embedding),
            n_surrogates=n_surrogates,
            normal_scores=normal_scores,
            rng=rng,
            progress=progress,
        )


def study_dynamics(data: Dataset, user: str, **settings: Any) -> Study:
    """One person's delay and false neighbours, as the Dynamics page finds them.

    The settings are `study_trace`'s. The result's `test()` runs the surrogate test.
    """
    return study_trace(trace_of(data, user), **settings)


def study_trace(
    trace: Trace,
    *,
    components: tuple[str, ...] = DEFAULT_COMPONENTS,
    step: timedelta | None = None,
    all_fixes: bool = False,
    delay: int | None = None,
    max_dim: int = DEFAULT_MAX_DIM,
    theiler: int | None = None,
    ratio: float = DEFAULT_RATIO,
    progress: Progress | None = None,
) -> Study:
    """Fixes a step apart, or all in order; their delay unless given; and false neighbours."""
    movement = movement_of(trace, components, step=step, all_fixes=all_fixes)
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
    return Study(trace.user, movement, suggested, neighbors)
