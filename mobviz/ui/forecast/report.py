"""The Forecast page's part of a report."""

from collections.abc import Callable

from mobviz.core import phrases
from mobviz.core.dataset import Dataset
from mobviz.forecasting.models import learners
from mobviz.forecasting.paths import typical_origin
from mobviz.plots import forecast_origin as plots
from mobviz.plots.forecast_style import MODEL_NAMES
from mobviz.plots.section import Section
from mobviz.ui.compute import recall
from mobviz.ui.forecast import verdict
from mobviz.ui.forecast.inputs import Question, usual_question
from mobviz.ui.forecast.origin import featured, outlooks_from
from mobviz.ui.forecast.scores import named_scores

_RULES: dict[object, str] = {
    None: "by validation error",
    "paper": "by mutual information and false neighbours",
}
_COLUMNS: dict[str, tuple[str, Callable[..., str]]] = {
    "name": ("Model", str),
    "ratio": ("Ratio to stay-put", "{:.2f}".format),
    "mean_m": ("Mean error", phrases.distance),
    "median_m": ("Median error", phrases.distance),
    "radius_m": ("80% region", phrases.distance),
    "coverage": ("In region", "{:.0%}".format),
}


def report_section(
    data: Dataset, person: str, partner: str | None, settings: Question | None
) -> Section:
    question = usual_question(data, person, partner, settings)
    experiment, entries = verdict.first_results(data, question, recall)
    origin = typical_origin(experiment.origins, entries[featured(question)].forecasts)
    outlooks, chosen = outlooks_from(origin, question, entries)
    everyone = recall(verdict.entries_of, data, experiment, experiment.specs(*learners()))
    scores = named_scores(experiment, everyone)
    table = scores[[]].assign(
        **{
            title: scores[name].map(form, na_action="ignore")
            for name, (title, form) in _COLUMNS.items()
        }
    )
    start = outlooks[chosen].at_horizon["origin"]
    return Section(
        "Forecast",
        verdict.verdict_in_words(question, experiment)[0],
        [
            (
                f"A long move with a typical error, forecast on {start:%a %d %b %Y at %H:%M}",
                plots.forecast_map(experiment, outlooks, chosen),
            ),
            ("Each component of that forecast", plots.components_figure(experiment, outlooks)),
            ("Errors over the test period", table),
        ],
        {
            "Horizon": phrases.duration(question.horizon),
            "Model": MODEL_NAMES[question.model],
            "Partners": ", ".join(question.partners) or "none",
            "Partner still reporting": "yes" if question.live else "no",
            "Grid step": phrases.duration(question.step),
            "Nonlinear embedding": _RULES.get(question.embedding, repr(question.embedding)),
        },
        [verdict.circumstances(question, experiment)],
    )
