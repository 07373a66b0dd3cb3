"""One person's delay, false neighbours and surrogate test: their part of Figs. 4 and 5."""

from contextlib import suppress
from datetime import timedelta

import numpy as np

from mobviz.core.dataset import Dataset
from mobviz.core.errors import InputError, InsufficientData
from mobviz.dynamics import choose_delay
from mobviz.dynamics.study import DynamicsStudy, study_dynamics
from mobviz.population.options import StudyOptions
from mobviz.population.results import Tables, table
from mobviz.population.subjects import own_trace
from mobviz.runtime.parallel import Progress


def dynamics_of(
    data: Dataset, user: str, options: StudyOptions, progress: Progress | None = None
) -> Tables:
    """The "dynamics" and "curves" tables, as on the Dynamics page. Reads only this person."""
    data.check_user(user)
    try:
        study = study_dynamics(data, own_trace(data, user).user, all_fixes=options.as_published)
    except InputError as lack:  # a trace past the size limit must not end everyone's run
        return {
            "dynamics": table("dynamics", 1, user=user, reason=str(lack)),
            "curves": table("curves"),
        }
    sigma, p_value, reason = None, None, None
    try:
        test = study.test(
            n_surrogates=options.n_surrogates,
            normal_scores=not options.as_published,
            rng=options.rng,
            progress=progress,
        )
        sigma, p_value = test.sigma, test.p_value
    except InsufficientData as lack:
        reason = str(lack)

    found, components = study.neighbors, len(study.movement.components)
    return {
        "dynamics": table(
            "dynamics",
            1,
            user=user,
            delay=study.delay_time,
            **_delays_by_component(study),
            delay_rule=study.delay.rule,
            dimensions=found.dimension and found.dimension * components,
            p_value=p_value,
            reason=reason,
        ),
        "curves": table(
            "curves",
            len(found.tested),
            user=user,
            dimensions=np.arange(1, len(found.tested) + 1) * components,
            false_fraction=found.fraction,
            tested=found.tested,
            sigma=sigma,
        ),
    }


def _delays_by_component(study: DynamicsStudy) -> dict[str, timedelta]:
    movement, max_lag, delays = study.movement, len(study.delay.ami), {}
    for name, column in zip(movement.components, movement.series(max_lag).T, strict=True):
        with suppress(InsufficientData):
            delays[f"delay_{name}"] = choose_delay(column, max_lag=max_lag).steps * movement.step
    return delays
