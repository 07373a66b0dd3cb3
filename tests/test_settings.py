import subprocess
import sys
import tomllib

from mobviz.locations import APP_ROOT


def test_streamlit_listens_on_loopback_and_keeps_quiet():
    command = [sys.executable, "-m", "streamlit", "config", "show"]
    shown = subprocess.run(command, cwd=APP_ROOT, capture_output=True, text=True, check=True)
    settings = tomllib.loads(shown.stdout)
    assert settings["server"]["address"] == "127.0.0.1"
    assert settings["browser"]["gatherUsageStats"] is False
    assert settings["client"]["showErrorDetails"] == "none"
