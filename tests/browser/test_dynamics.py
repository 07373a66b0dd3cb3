import re

import numpy as np
import pandas as pd

from tests.dynamics.systems import linear, trace_of


def test_the_town_opens_on_a_verdict_with_every_curve(dashboard):
    dashboard.open("Dynamics")
    assert re.search(r"nonlinearity \(p = 0\.\d+\)\. At a delay of [\d.]+ h", dashboard.answer)
    assert "is no proof" in dashboard.text
    assert "first minimum of average mutual information" in dashboard.text
    assert dashboard.charts == 6
    assert "Drag to rotate" in dashboard.click("Delay portrait").text
    assert dashboard.charts == 5


def test_settings_change_the_result(dashboard):
    dashboard.open("Dynamics", "Harbor").click("Settings")
    dashboard.enter("Delay (steps)", 2).enter("Surrogates", 19)
    assert "You set the delay" in dashboard.text
    assert "Range of 19 surrogates" in dashboard.text


def test_a_linear_trace_has_no_minimum_and_a_hostile_id_stays_text(dashboard, tmp_path):
    trace = trace_of(linear(1_500, np.random.default_rng(0), [1, -0.8]), lon=180.0)
    fixes = {"user": "<b>x</b>![](x)", "time": trace.times, "lat": trace.lat, "lon": trace.lon}
    pd.DataFrame(fixes).to_csv(tmp_path / "linear.csv", index=False)
    dashboard.open().upload(tmp_path / "linear.csv").go("Dynamics")
    assert "<b>x</b>![](x) shows no clear nonlinearity" in dashboard.answer
    assert "no clear minimum" in dashboard.text
    assert "<b>x</b>![](x)" in dashboard.page.locator(".legendtext").all_text_contents()


def test_data_without_positions_is_told_so(dashboard):
    assert "needs positions" in dashboard.open("Dynamics", "Campus").text
