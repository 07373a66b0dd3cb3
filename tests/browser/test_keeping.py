"""An analyst's work outlives a reload and a lost connection, and is theirs alone."""

import select
import socket
import sys
from contextlib import contextmanager, suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer
from threading import Event, Thread
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from mobviz import synthetic
from tests.browser.dashboard import PATIENCE_MS, Dashboard, free_port, serve


@pytest.fixture(scope="module")
def tracks(tmp_path_factory):
    fixes = synthetic.town(people=7, weeks=1).data.fixes
    named = fixes.assign(user=fixes["user"].cat.rename_categories(lambda user: f"heron{user}"))
    named.to_csv(path := tmp_path_factory.mktemp("own") / "tracks.csv", index=False)
    return path


def work_on(visitor, tracks):
    visitor.open().upload(tracks).go("Trajectories").select("Individual", "heronT5")
    return visitor.enter("Period", "2024-04-09 to 2024-04-12").answer


@contextmanager
def relay(address):
    """Another address of the server, and an event that cuts all connections while it is set."""
    is_cut = Event()

    class Forward(BaseRequestHandler):
        def handle(self):
            with suppress(OSError), socket.create_connection(upstream) as server:
                other = {self.request: server, server: self.request}
                while not is_cut.is_set():
                    for ready in select.select(list(other), [], [], 0.1)[0]:
                        if not (received := ready.recv(2**16)):
                            return
                        other[ready].sendall(received)

    upstream = "127.0.0.1", urlsplit(address).port
    with ThreadingTCPServer(("127.0.0.1", 0), Forward) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_address[1]}", is_cut
        finally:
            is_cut.set()
            server.shutdown()


def await_connection(page, state):
    page.locator(f"[data-test-connection-state{state}]").wait_for()


def test_a_reload_keeps_everything_for_this_browser_alone_until_it_is_removed(
    browser, dashboard, tracks
):
    work_on(dashboard, tracks)
    dashboard.click("Filter").select("Individuals", "heronT5").page.keyboard.press("Escape")
    answer, link = dashboard.answer, dashboard.page.url
    assert dashboard.follow(link).answer == answer
    assert "of 1 individual" in dashboard.go("Data").answer

    stranger = Dashboard(browser, dashboard.address).follow(link)
    assert "no data open here" in stranger.text
    assert "heron" not in stranger.page.inner_text("body")
    stranger.close()

    dashboard.click("Remove my data").click("Remove")
    assert "no data open here" in dashboard.follow(link).text


def test_a_connection_that_is_cut_until_the_session_ends_loses_nothing(
    browser, tracks, monkeypatch
):
    monkeypatch.setenv("STREAMLIT_SERVER_DISCONNECTED_SESSION_TTL", "1")
    with serve() as address, relay(address) as (relayed, is_cut):
        visitor = Dashboard(browser, relayed)
        answer = work_on(visitor, tracks)
        is_cut.set()
        await_connection(visitor.page, '*="PING"')
        visitor.page.wait_for_timeout(3_000)
        is_cut.clear()
        await_connection(visitor.page, '="CONNECTED"')
        assert visitor.settle().answer == answer
        assert visitor.select("Individual", "heronT2").answer.startswith("heronT2")
        visitor.close()


def test_after_a_restart_the_page_says_so_and_a_saved_study_restores_the_view(
    browser, tracks, tmp_path
):
    port, study = free_port(), tmp_path / "mine.mobviz"
    with serve(port=port) as address:
        visitor = Dashboard(browser, address)
        work_on(visitor, tracks)
        place = visitor.answer.split("based at ")[1].split()[0]
        visitor.select("Visits to a place", place).enter(f"Name for {place}", "The heronry")
        answer = visitor.answer
        assert "The heronry" in answer
        study.write_bytes(visitor.download("Save study"))
    with serve(port=port):
        expect(visitor.page.get_by_text("it was restarted")).to_be_visible(timeout=PATIENCE_MS)
        assert "Town" not in visitor.settle().text
        visitor.click("Open your data").upload(study)
        visitor.page.get_by_role("heading", name="Trajectories", level=1).wait_for()
        assert visitor.settle().answer == answer
        visitor.close()
    with serve(study, command=[sys.executable, "-m", "mobviz.cli"]) as address:
        colleague = Dashboard(browser, address).open()
        assert colleague.answer == answer
        colleague.close()
