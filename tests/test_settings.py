import subprocess
import sys

from mobviz.runtime.locations import APP_ROOT

SAFE = {
    "server.address": "127.0.0.1",
    "browser.gatherUsageStats": "False",
    "client.showErrorDetails": "none",
}


def test_streamlit_listens_on_loopback_and_keeps_quiet():
    script = f"import streamlit; print(*map(streamlit.get_option, {list(SAFE)}))"
    shown = subprocess.check_output([sys.executable, "-c", script], cwd=APP_ROOT, text=True)
    assert shown.split() == list(SAFE.values())
