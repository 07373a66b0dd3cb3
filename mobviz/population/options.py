"""How everyone is studied."""

from dataclasses import dataclass, replace
from datetime import timedelta
from math import ceil

from mobviz.core.dataset import Dataset
from mobviz.core.errors import InputError
from mobviz.core.grid import STEPS, common_step
from mobviz.dynamics.series import check_count
from mobviz.dynamics.surrogates import DEFAULT_SURROGATES, FEWEST_SURROGATES, MOST_SURROGATES
from mobviz.forecasting.task import grid_for
from mobviz.runtime.cache import compute

MOST_LEADS = 100

_SERVED_SHARE = 0.8
_PAPERS_HORIZON = timedelta(minutes=30)
_PAPERS_HORIZON_STEPS = 6


@dataclass(frozen=True, kw_only=True)
class StudyOptions:
    """None follows the dataset. Errors are compared after one `step` and after `horizon`.

    `as_published` takes all fixes in order, tests their values rather than their ranks, ranks
    partners by raw mutual information, and embeds by mutual information and false neighbours,
    holding the last fix through gaps.
    """

    horizon: timedelta | None = None
    step: timedelta | None = None
    as_published: bool = False
    origins: int = 100  # per person
    n_surrogates: int = DEFAULT_SURROGATES
    rng: int = 0

    def __post_init__(self) -> None:
        for name, value in (("horizon", self.horizon), ("step", self.step)):
            if not (value is None or (isinstance(value, timedelta) and value > timedelta(0))):
                raise InputError(f"The {name} must be a positive timedelta, not {value!r}.")
        if self.as_published not in (True, False):
            raise InputError(f"as_published must be True or False, not {self.as_published!r}.")
        check_count("origins", self.origins, 1, 3_000)
        check_count("n_surrogates", self.n_surrogates, FEWEST_SURROGATES, MOST_SURROGATES)
        check_count("rng", self.rng, 0)

    def grid(self, data: Dataset) -> tuple[timedelta, timedelta]:
        """The step and the horizon."""
        usual = self.step or compute(population_step, data)
        step, steps = grid_for(self.horizon or usual_horizon(usual), self.step, usual)
        if steps > MOST_LEADS:
            raise InputError(
                f"The horizon is {steps:,} grid steps; the most is {MOST_LEADS}. Set a longer step."
            )
        return step, step * steps

    def for_data(self, data: Dataset) -> "StudyOptions":
        """With nothing left open, so that any part of the dataset is studied the same way."""
        step, horizon = self.grid(data)
        return replace(self, step=step, horizon=horizon)


def population_step(data: Dataset) -> timedelta:
    """Curves are pooled on one clock: the finest step that four in five are sampled for."""
    traces = (data.trace(user) for user in data.tracked_users)
    steps = sorted(common_step([trace]) for trace in traces if len(trace) > 1)
    return steps[ceil(_SERVED_SHARE * len(steps)) - 1] if steps else common_step([])


def usual_horizon(step: timedelta) -> timedelta:
    """De Domenico's 30 minutes where the step allows, else as many steps as those were."""
    steps, rest = divmod(_PAPERS_HORIZON, step)
    fits = not rest and 2 <= steps <= _PAPERS_HORIZON_STEPS
    return _PAPERS_HORIZON if fits else step * _PAPERS_HORIZON_STEPS


def horizons_for(step: timedelta) -> list[timedelta]:
    """Round horizons whose paths are followed well past them."""
    round_ones = (each for each in STEPS if not each % step and 1 < each // step <= MOST_LEADS / 2)
    return sorted({usual_horizon(step), *round_ones})
