"""The whole study in one call."""

from datetime import timedelta

from mobviz.core.dataset import Dataset
from mobviz.core.errors import InputError
from mobviz.dynamics.series import check_count
from mobviz.population.backtests import backtest_person
from mobviz.population.dynamics import dynamics_of
from mobviz.population.partners import Plan, plan_person
from mobviz.population.results import Population, Tables
from mobviz.population.settings import Settings
from mobviz.population.subjects import sampling_order
from mobviz.runtime.parallel import Progress, thread_map


def study_population(
    data: Dataset,
    *,
    sample: int | None = None,
    horizon: timedelta | None = None,
    step: timedelta | None = None,
    as_published: bool = False,
    rng: int = 0,
    progress: Progress | None = None,
) -> Population:
    """The dynamics and backtests of everyone with fixes, or of a random `sample` of that size.

    Partners come from the whole dataset, so a person's rows are the same in any sample.
    """
    if not isinstance(data, Dataset):
        raise InputError(f"Expected a Dataset from mobviz.load, not a {type(data).__name__}.")
    if sample is not None:
        check_count("sample", sample, 1)
    settings = Settings(horizon=horizon, step=step, as_published=as_published, rng=rng)
    users = sampling_order(data, rng)[:sample]
    settings = settings.for_data(data)
    # One at a time, so that those who share a ranking do not each prepare it.
    plans = [plan_person(data, user, settings) for user in users]

    def study(plan: Plan) -> Tables:
        return dynamics_of(data, plan.user, settings) | backtest_person(data, plan)

    return Population.of(thread_map(study, plans, progress))
