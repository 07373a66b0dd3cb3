"""What a shared server owes its visitors."""

import os
import shutil
import subprocess
import sys
import zipfile
from urllib.parse import urlsplit

import pytest

from mobviz.views import PAGES
from tests.browser.dashboard import ROOT, Dashboard, free_port, serve, wait_until_listening

NGINX = shutil.which("nginx", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")


def town_file(folder, prefix):
    """Files that differ in their ids alone: the hardest to tell apart by a sampled hash."""
    from mobviz import synthetic

    fixes = synthetic.town(people=7, weeks=2).data.fixes
    folder.mkdir()
    named = fixes.assign(user=fixes["user"].cat.rename_categories(lambda user: prefix + user))
    named.to_csv(folder / "tracks.csv", index=False)
    return folder / "tracks.csv"


def test_two_visitors_with_files_of_one_name_never_get_each_others(browser, address, tmp_path):
    visitors, received = {}, {"heron": [], "otter": []}
    for name, frames in received.items():
        visitors[name] = visitor = Dashboard(browser, address)
        visitor.page.on(
            "websocket", lambda socket, frames=frames: socket.on("framereceived", frames.append)
        )
        visitor.open().upload(town_file(tmp_path / name, name))
    for page in list(PAGES.values())[1:]:
        for name, visitor in visitors.items():
            assert "Your data" in visitor.go(page.title).page.url.replace("+", " ")
            assert name not in visitor.page.url
            assert "tracks" not in visitor.page.url
    for name, other in (("heron", "otter"), ("otter", "heron")):
        saved = visitors[name].go("Data").download("CSV")
        for seen in (b"".join(received[name]), saved):
            assert name.encode() in seen
            assert other.encode() not in seen

    stranger = Dashboard(browser, address)
    assert "no data open here" in stranger.follow(visitors["heron"].page.url).text
    for visitor in (*visitors.values(), stranger):
        visitor.close()


def test_a_fault_shows_no_traceback_even_if_the_host_asks_for_one(browser, tmp_path, monkeypatch):
    (tmp_path / "app.py").write_text(
        "from mobviz.ui import page\n"
        "from mobviz.views import data\n"
        "def fail(*_): raise KeyError('private detail')\n"
        "data.sections = fail\n"
        "page.run_app()\n"
    )
    monkeypatch.setenv("STREAMLIT_CLIENT_SHOW_ERROR_DETAILS", "false")  # as Community Cloud does
    monkeypatch.setenv("STREAMLIT_SERVER_ADDRESS", "127.0.0.1")
    with serve(cwd=tmp_path) as address:
        visitor = Dashboard(browser, address)
        visitor.page.goto(address)
        visitor.page.get_by_test_id("stException").wait_for()
        for detail in ("private detail", "KeyError", "Traceback", ".py"):
            assert detail not in visitor.text
        visitor.close()


def test_files_named_at_launch_are_not_shown_under_another_name(browser, tmp_path):
    with serve(town_file(tmp_path / "own", "heron")) as address:
        page = browser.new_page()
        page.route(lambda url: "localhost" not in url, lambda route: route.abort())
        page.goto(address.replace("127.0.0.1", "another.localhost"))  # still this server
        page.get_by_text("only at localhost").wait_for()
        assert "tracks" not in page.inner_text("body")
        page.goto(address.replace("127.0.0.1", "localhost"))
        assert page.get_by_role("heading", level=5).inner_text().startswith("tracks")
        page.close()


@pytest.fixture
def proxied(tmp_path, monkeypatch):
    """The address of the dashboard behind nginx, set up as docs/hosting.md says."""
    if NGINX is None and not os.environ.get("CI"):
        pytest.skip("nginx is not installed")
    monkeypatch.setenv("STREAMLIT_SERVER_BASE_URL_PATH", "mobviz")
    monkeypatch.setenv("STREAMLIT_SERVER_MAX_UPLOAD_SIZE", "50")
    port = free_port()
    with serve(command=[sys.executable, "-m", "mobviz.cli"]) as address:
        location = (ROOT / "deploy" / "nginx.conf").read_text()
        folders = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        (tmp_path / "nginx.conf").write_text(
            "daemon off; master_process off; pid nginx.pid; events {} http { access_log off;"
            + "".join(f"{name}_temp_path {name};" for name in folders)
            + f"server {{ listen 127.0.0.1:{port};\n"
            + location.replace("127.0.0.1:8501", urlsplit(address).netloc)
            + "}}"
        )
        nginx = subprocess.Popen([NGINX, "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"])
        try:
            wait_until_listening(nginx, port)
            yield f"http://127.0.0.1:{port}/mobviz"
        finally:
            nginx.kill()
            nginx.wait()


def test_links_uploads_downloads_and_limits_work_behind_nginx(browser, proxied, tmp_path):
    visitor = Dashboard(browser, proxied)
    assert visitor.follow(f"{proxied}/trajectories?person=T07").answer.startswith("T07")
    assert visitor.maps

    with zipfile.ZipFile(tmp_path / "large.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("large.csv", "0" * 110 * 2**20)
    assert "limit of 0.098 GB" in visitor.go("Data").upload(tmp_path / "large.zip").text

    assert visitor.open().upload(town_file(tmp_path / "own", "heron")).answer.startswith("tracks")
    assert b"heronT1" in visitor.download("CSV")
    visitor.close()
