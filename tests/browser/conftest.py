import os

import pytest

from tests.browser.dashboard import CHROMIUM, Dashboard, chromium, serve


@pytest.fixture(scope="session")
def browser():
    if CHROMIUM is None:
        if os.environ.get("CI"):
            pytest.fail("CI must run the browser tests, but Chromium is not installed")
        pytest.skip("Chromium is not on the PATH")
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="session")
def address(browser):
    with serve() as running:
        yield running


@pytest.fixture
def dashboard(browser, address):
    visitor = Dashboard(browser, address)
    yield visitor
    visitor.close()
