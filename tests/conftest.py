import pytest

from mobviz import find_encounters
from mobviz.synthetic import campus


@pytest.fixture(scope="session")
def small_campus():
    return campus(people=30, places=12, weeks=6, rng=7)


@pytest.fixture(scope="session")
def events(small_campus):
    return find_encounters(small_campus.data)


SLOW = ("tests/calibration/", "tests/batch/test_cluster.py", "tests/test_docs.py::test_examples")


def pytest_collection_modifyitems(items):
    for item in items:
        if item.nodeid.startswith(SLOW):
            item.add_marker(pytest.mark.slow)


def pytest_make_parametrize_id(val, argname):
    """Compressed bytes hold the time, and parallel workers must agree on the tests' names."""
    return argname if isinstance(val, bytes) else None
