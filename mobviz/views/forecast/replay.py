"""One forecast of the test period, beside what happened."""

import numpy as np
import pandas as pd

from mobviz.core import phrases
from mobviz.core.dataset import Dataset
from mobviz.forecasting.experiment import Experiment, ModelSpec
from mobviz.forecasting.paths import ForecastPath, forecast_path, typical_origin
from mobviz.plots.forecast import color_of, components_figure, growth_figure, name_of, replay_map
from mobviz.runtime.cache import compute
from mobviz.views import controls as c
from mobviz.views import sections as s
from mobviz.views.forecast import sentences
from mobviz.views.forecast.question import Question, Settings

Paths = dict[ModelSpec, ForecastPath]


def sections(
    data: Dataset, experiment: Experiment, question: Question, settings: Settings
) -> s.Sections:
    task, chosen = experiment.task, ModelSpec(question.model)
    typical = typical_origin(experiment.origins, experiment.run(chosen).forecasts)
    labels = compute(_labels, data, experiment)
    origin = c.choose(settings.origin, list(labels), typical)
    if len(labels) > 1:
        about = "The moment at which the forecast is made."
        yield c.Slider(
            "origin", "Origin", origin, list(labels), format=labels.__getitem__, help=about
        )
    paths = compute(_paths, data, experiment, question.model, origin, label="Forecasting")
    joint = ModelSpec(question.model, "combined")
    if joint in paths and paths[joint].at_horizon["used_partners"]:
        chosen = joint
    ends = sentences.span(data, *paths[chosen].at_horizon[["origin", "time"]])
    of = f"{task.user}, {ends}"
    view = replay_map(experiment, paths, chosen, settings.moments)
    beside = [s.Heading(ends), *_outcome(experiment, paths, chosen), moments_switch(settings)]
    if origin == typical:
        alone = name_of(ModelSpec(question.model))
        note = s.Note(f"This is a long move, and {alone}'s error is typical of such moves.")
        beside.insert(-1, note)
    yield s.Columns([[s.Figure(view, "A past forecast", of=of, headed=False)], beside], (5, 2))
    if settings.moments:
        yield from moments(data, paths[chosen])
    components = s.Figure(
        components_figure(experiment, paths),
        "Each component over time",
        "Distances from the individual's median position, as in Fig. 3 of De Domenico et al.",
        of=of,
    )
    growth = s.Figure(
        growth_figure(experiment, paths),
        "Error growth of this forecast",
        "e(t) is the root mean square error up to each time ahead, and σ the spread of the "
        f"positions in training ({phrases.distance(task.sigma_m)}). De Domenico et al. call a "
        "forecast satisfactory while e(t) / σ is at most 1.",
        of=of,
    )
    yield s.Columns([[components], [growth]], (3, 2))


def moments_switch(settings: Settings) -> c.Toggle:
    return c.Toggle("moments", "Show the moments it leaned on", settings.moments)


def moments(data: Dataset, found: ForecastPath) -> s.Sections:
    rows = found.moments
    if rows.empty:
        return
    yield s.Note(
        f"The {len(rows)} past moments that count most carry {rows['weight'].sum():.0%} of the "
        "weight. Each suggests a move from the origin."
    )
    columns: dict[str, s.Column | str] = {
        "user": "Whose",
        "time": "When",
        "move_m": s.Column("Suggested move (m)", ",.0f"),
        "weight": s.Column("Weight", ".1%", bar=float(rows["weight"].max())),
    }
    name = f"Past moments behind a forecast of {found.model.task.user}"
    yield s.Table(data.format_times(rows), name, columns)


def _paths(_: Dataset, experiment: Experiment, model: str, origin: int) -> Paths:
    specs = [each for each in experiment.specs(model) if each.company != "control"]
    return {spec: forecast_path(experiment.run(spec).model, origin) for spec in specs}


def _labels(data: Dataset, experiment: Experiment) -> dict[int, str]:
    """Unique, also in the hour that the clocks repeat."""
    times = experiment.task.times(experiment.origins)
    pattern = "%Y-%m-%d %H:%M:%S" if times.second.any() else "%Y-%m-%d %H:%M"
    texts = pd.Series(times.tz_localize(None).strftime(pattern))
    if data.relative_time:
        texts = data.format_times(times.to_frame(False, "time"))["time"]
    texts = texts.mask(texts.duplicated(), texts + " (again)")
    return dict(zip(experiment.origins.tolist(), texts, strict=True))


def _outcome(experiment: Experiment, paths: Paths, chosen: ModelSpec) -> s.Sections:
    def result(end: pd.Series) -> str:
        return (
            "no forecast" if np.isnan(end["lat"]) else f"off by {phrases.distance(end['error_m'])}"
        )

    results = {
        f"{name_of(spec, experiment)}: {result(each.at_horizon)}": color_of(spec)
        for spec, each in paths.items()
    }
    yield s.Legend(results, stacked=True)
    parts, forecasts = paths[chosen].region, experiment.run(chosen).forecasts
    if parts.empty:
        yield s.Missing("No forecast here: gaps leave too few usable past moments.")
        return
    held = forecasts["in_region"][np.searchsorted(experiment.origins, paths[chosen].origin)]
    yield s.Note(
        f"The 80% region covers {sentences.area(parts['area_m2'].sum())}, and "
        f"{'held' if held else 'missed'} the outcome. {sentences.parts(parts) * (len(parts) > 1)}"
    )
