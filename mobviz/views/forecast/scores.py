"""Every model's errors over the whole test period."""

from datetime import timedelta
from functools import partial

import pandas as pd

from mobviz.core import phrases
from mobviz.core.dataset import Dataset
from mobviz.forecasting.experiment import Experiment, ModelSpec
from mobviz.forecasting.horizons import ladder
from mobviz.forecasting.models import learners
from mobviz.plots.forecast import horizon_figure, name_of
from mobviz.runtime.cache import compute
from mobviz.runtime.parallel import Progress
from mobviz.views import controls as c
from mobviz.views import sections as s
from mobviz.views.forecast import sentences
from mobviz.views.forecast.question import Question, Settings

RATIO = "Ratio to stay-put"

_RMS = "Root mean square error, Eq. 5 of De Domenico et al."
_VERDICT = (
    "Alone, against stay-put; with a partner, against the same model alone and the control. By a "
    "block bootstrap of the mean error, at 95%."
)
_LEADING = {
    "name": s.Column("Model"),
    "ratio": s.Column(RATIO, ".2f", "Of mean errors. Below 1 is better."),
    "verdict": s.Column("Verdict", help=_VERDICT),
    "mean_m": s.Column("Mean (m)", ",.0f"),
    "median_m": s.Column("Median (m)", ",.0f"),
}
_REGIONS = {
    "radius_m": s.Column("80% circle (m)", ",.0f", "Its median radius."),
    "coverage": s.Column("In circle", ".0%"),
    "region_coverage": s.Column("In region", ".0%", "Only Auto's region differs from its circle."),
    "answered": s.Column("Answered", ".0%", "Origins with a forecast. Others count as stay-put."),
}
_COMPONENTS = {
    "north_m": s.Column("North (m)", ",.0f", _RMS),
    "east_m": s.Column("East (m)", ",.0f", _RMS),
    "lat_deg": s.Column("Latitude (°)", ".5f", _RMS),
    "lon_deg": s.Column("Longitude (°)", ".5f", _RMS),
    "position_deg": s.Column("Position (°)", ".5f", "Both together, as in De Domenico's Table 1."),
    "alt_m": s.Column("Altitude (m)", ",.1f", _RMS),
}


def table(data: Dataset, experiment: Experiment, settings: Settings) -> s.Sections:
    design, whose = experiment.design, _whose(data, experiment)
    ahead = phrases.duration(experiment.task.horizon * experiment.task.step)
    text = f"Errors {ahead} ahead for {whose}. Every model answers the same origins."
    if design.control:
        text += (
            f" The control, {design.control}, was drawn from outside the top partners of "
            f"{design.user}: a gain that it brings too is not due to a tie."
        )
    yield s.Note(text)
    rows = compute(_scores, data, experiment, label="Scoring the other models")
    columns = _LEADING | (_COMPONENTS if settings.degrees else _REGIONS)
    yield s.Table(data.format_times(rows), f"Forecast errors {ahead} ahead for {whose}", columns)
    yield c.Toggle("degrees", "Errors by component", settings.degrees)
    name = f"Forecasts {ahead} ahead for {whose}"
    yield s.Download("Every forecast", name, partial(_all_forecasts, data, experiment))
    yield s.Heading("What each model chose in training")
    for spec in experiment.specs(*learners())[1:]:
        yield s.Note(f"{name_of(spec, experiment)}: {experiment.run(spec).model.summary}")


def by_horizon(data: Dataset, experiment: Experiment, question: Question) -> s.Sections:
    yield s.Note("The same test period, with every model fitted afresh for each horizon.")
    specs, of = experiment.specs(question.model), _whose(data, experiment)
    horizons = ladder(list(question.horizons), question.horizon)
    rows = compute(_by_horizon, data, experiment, specs, horizons, label="Testing other horizons")
    titles = {"mean_m": "Mean error", "ratio": RATIO}
    yield s.Columns(
        [
            [s.Figure(horizon_figure(experiment, rows, specs, measure), title, of=of)]
            for measure, title in titles.items()
        ]
    )
    yield s.Download("These errors", f"Errors by horizon for {of}", data.format_times(rows))


def _whose(data: Dataset, experiment: Experiment) -> str:
    design = experiment.design
    return f"{design.user}, {sentences.tested(data, design)}"


def _scores(_: Dataset, experiment: Experiment, progress: Progress | None) -> pd.DataFrame:
    rows = experiment.scores(progress)
    specs = map(ModelSpec, rows["model"], rows["company"])
    return rows.assign(name=[name_of(spec, experiment) for spec in specs])


def _by_horizon(
    _: Dataset,
    experiment: Experiment,
    specs: list[ModelSpec],
    horizons: list[timedelta],
    progress: Progress | None,
) -> pd.DataFrame:
    return experiment.errors_by_horizon(specs, horizons, progress)


def _all_forecasts(data: Dataset, experiment: Experiment) -> pd.DataFrame:
    specs = experiment.specs(*learners())
    tables = {name_of(spec, experiment): experiment.run(spec).forecasts for spec in specs}
    rows = pd.concat(tables, names=["model"]).reset_index("model")
    return data.format_times(rows.assign(user=experiment.design.user))
