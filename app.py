"""Start the dashboard with `streamlit run app.py`."""

from mobviz.ui.page import run_app

run_app()
