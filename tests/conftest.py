import pytest

from mobviz import find_encounters
from mobviz.synthetic import campus


@pytest.fixture(scope="session")
def small_campus():
    return campus(people=30, places=12, weeks=6, rng=7)


@pytest.fixture(scope="session")
def events(small_campus):
    return find_encounters(small_campus.data)
