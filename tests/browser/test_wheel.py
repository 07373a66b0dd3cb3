import subprocess
import sys
import zipfile

from tests.browser.dashboard import ROOT, Dashboard, serve


def test_the_command_in_a_wheel_opens_the_same_dashboard(browser, tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    (tmp_path / "own.csv").write_text("user,time,lat,lon\na,2024-03-01T10:00Z,48.1,11.5\n")

    command = [sys.executable, "-m", "mobviz.cli"]  # the working directory comes first on the path
    with serve(tmp_path / "own.csv", command=command, cwd=tmp_path / "site") as address:
        visitor = Dashboard(browser, address).open()
        assert visitor.answer.startswith("own.csv holds 1 fix")
        assert visitor.click("Harbor").answer.startswith("Harbor holds")
        assert visitor.page.get_by_text("Deploy").count() == 0  # the packaged config was read
        visitor.close()
