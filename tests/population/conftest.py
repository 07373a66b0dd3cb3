import numpy as np
import pytest

import mobviz
from tests.forecasting.journeys import dataset, errands, noise

TICKS = 700


@pytest.fixture(scope="session")
def paths():
    """`follower` goes where `leader` was three hours before; the rest are strangers."""
    leader = errands(TICKS, 0)
    follower = np.roll(leader, 6) + noise(TICKS, 10, 1)
    strangers = {name: errands(TICKS, seed) for seed, name in enumerate("abc", 2)}
    return {"leader": leader, "follower": follower, **strangers}


@pytest.fixture(scope="session")
def people(paths):
    return dataset(paths)


@pytest.fixture(scope="session")
def found(people):
    return mobviz.study_population(people)
