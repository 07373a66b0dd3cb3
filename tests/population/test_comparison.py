"""Many people's rows together, and their figures."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from mobviz import study_dynamics
from mobviz.plots import dynamics
from mobviz.plots import population as plots
from mobviz.plots.population import MOST_LINES
from mobviz.plots.theme import BLUE
from mobviz.population.comparison import compare
from mobviz.population.results import MODELS, table
from tests.forecasting.journeys import STEP
from tests.test_charts import assert_plotly_accepts


def test_bands_are_students_interval_between_people(found):
    rows = (
        found.scores.set_index(["model", "lead"]).sort_index().loc[("single", 6 * STEP), "within"]
    )
    summary = found.summary().loc["single"]
    interval = stats.ttest_1samp(rows, 0).confidence_interval(0.9)
    assert list(summary[["within", "low", "high"]]) == pytest.approx([rows.mean(), *interval])
    assert list(found.summary().index) == list(MODELS)


def test_the_cumulative_curve_passes_through_the_share_within(found):
    # One person has few origins, and must still count as much as the others.
    few = found.ratios[(found.ratios["user"] != "a") | (found.ratios["origin"].dt.hour == 3)]
    curves = compare(found.scores, few).cumulative.query("ratio == 1")
    by_person = (few["ratio"] < 1).groupby([few["model"], few["lead"], few["user"]]).mean()
    np.testing.assert_allclose(curves["share"], by_person.groupby(level=[0, 1]).mean())


@pytest.mark.parametrize(("lonely", "compared", "models"), [("ab", 3, 5), ("abc", 5, 3)])
def test_every_curve_is_of_the_same_people(found, lonely, compared, models):
    tables = (
        rows[~(rows["user"].isin(list(lonely)) & rows["model"].isin(["low_mi", "high_mi"]))]
        for rows in (found.scores, found.ratios)
    )
    assert list(compare(*tables).at_horizon()["people"]) == [compared] * models


@pytest.mark.parametrize("count", [5, 6, 30])
def test_a_partners_effect_is_the_median_with_the_sign_tests_interval(count):
    changes = np.append(np.linspace(0.1, 0.9, count - 1), -0.999)  # the last barely moves
    columns = {"user": np.arange(2 * count) % count, "lead": STEP}
    columns["model"] = np.repeat(["single", "high_mi"], count)
    errors_m = 100 * np.append(np.ones(count), 1 + changes)
    scores = table("scores", 2 * count, **columns, error_m=errors_m)
    verdict = compare(scores, table("ratios", 2 * count, **columns)).change("single", "high_mi")
    interval = stats.quantile_test(changes).confidence_interval(0.95)
    expected = pytest.approx((np.median(changes), *interval), nan_ok=True)
    assert (verdict.change, verdict.low, verdict.high) == expected
    assert verdict.outcome == ("higher" if count == 30 else "no clear difference")


def test_lines_are_bounded_and_name_their_person_as_text():
    users = np.repeat([f"<b>{number}" for number in range(2 * MOST_LINES)], 2)
    sigma = np.arange(len(users))
    curves = table(
        "curves", len(users), user=users, dimensions=2 + sigma % 2, tested=1, sigma=sigma
    )
    lines, median = plots.significance_figure(curves).data
    assert len(lines.y) == 3 * MOST_LINES - 1
    assert (lines.y[3], lines.customdata[3], lines.text[3]) == (2, "<b>1", "&lt;b&gt;1")
    assert np.isnan(lines.y[2])
    assert median.y[0] == np.median(sigma[::2])


def test_the_delay_histogram_counts_everyone():
    delays = pd.to_timedelta([60, 60, 150, 480], "min")
    rows = table("dynamics", 4, delay_north=delays, delay_east=[*delays[:3], None])
    north, east = plots.delays_figure(rows).data
    assert (list(north.x), list(east.x)) == ([1, 1, 2.5, 8], [1, 1, 2.5])


def test_plotly_accepts_every_figure(people, found):
    comparison, study = found.comparison, study_dynamics(people, "a")
    groups = plots.Groups(pd.Series("f", people.users), {"f": BLUE, "m": BLUE})
    test = study.test(n_surrogates=4)
    for figure in (
        plots.cumulative_figure(comparison, STEP),
        plots.share_figure(comparison),
        plots.against_stay_figure(comparison, groups),
        plots.delays_figure(found.dynamics),
        plots.neighbors_figure(found.curves),
        plots.significance_figure(found.curves, groups),
        plots.groups_figure(pd.Series(1.0, people.users), groups, "Range"),
        dynamics.delay_figure(study, BLUE),
        dynamics.neighbors_figure(study.curves(), BLUE),
        dynamics.band_figure(study, test, BLUE),
        dynamics.significance_figure(study.curves(test), BLUE),
        dynamics.series_figure(study.movement, test.example, BLUE, relative_time=False),
        dynamics.portrait_figure(study, "north"),
    ):
        assert_plotly_accepts(figure)
