import streamlit as st

from mobviz.core.coverage import measure_coverage
from mobviz.ui.compute import compute
from mobviz.ui.data import accounting, overview
from mobviz.ui.data.upload import upload_panel
from mobviz.ui.page import open_page, require_records

data = open_page(may_be_empty=True)
lead = st.container()
upload_panel()
require_records(data)
coverage = compute(measure_coverage, data, label="Measuring coverage")

with lead:
    overview.lead(data, coverage)
picture, samples = st.columns([7, 2], gap="medium")
with picture:
    overview.where_section(data)
with samples:
    overview.samples_section()

overview.coverage_section(data, coverage)
overview.sampling_section(data, coverage)
accounting.rows_section(data)
overview.analyses_section(data, coverage)
overview.python_section(data)
