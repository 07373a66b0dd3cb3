"""The whole study in one call."""

from datetime import timedelta

from mobviz.core.checks import check_dataset
from mobviz.core.dataset import Dataset
from mobviz.core.errors import InsufficientData
from mobviz.dynamics.series import check_count
from mobviz.forecasting.design import lot
from mobviz.population.individual import Plan, backtest_person, dynamics_of, plan_person
from mobviz.population.options import StudyOptions
from mobviz.population.results import Population, Tables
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
    """Study the dynamics and forecasts of everyone with fixes, or of a random sample.

    Parameters
    ----------
    data : Dataset
    sample : int, default everyone
        Partners come from the whole dataset, so an individual's rows are the same in any sample.
    horizon : timedelta, default 30 minutes if that is 2 to 6 steps, else 6 steps
    step : timedelta, default the finest that four in five individuals are sampled for
    as_published : bool
        Follow De Domenico et al. where mobviz departs from them.
    rng : int
        Seeds the sample, the controls and the surrogates.
    progress : callable, given the share that is done

    Returns
    -------
    Population
    """
    check_dataset(data)
    if sample is not None:
        check_count("sample", sample, 1)
    options = StudyOptions(horizon=horizon, step=step, as_published=as_published, rng=rng)
    users = sampling_order(data, rng)[:sample]
    # One at a time, so that those who share a ranking do not each prepare it.
    plans = [plan_person(data, user, options) for user in users]

    def study(plan: Plan) -> Tables:
        return dynamics_of(data, plan.user, options) | backtest_person(data, plan)

    return Population.of(thread_map(study, plans, progress))


def sampling_order(data: Dataset, rng: int = 0) -> list[str]:
    """Everyone with fixes, shuffled: the first few, however many, are a random sample."""
    if not data.tracked_users:
        raise InsufficientData(
            "A population study forecasts positions and examines their dynamics, so it needs "
            "fixes, such as GPS. This data has none."
        )
    return sorted(data.tracked_users, key=lambda user: lot(rng, user))
