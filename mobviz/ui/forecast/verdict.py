"""The Forecast page's first results, and its verdict on them."""

from collections.abc import Callable
from functools import partial
from typing import Any

from mobviz.core.dataset import Dataset
from mobviz.forecasting.design import design_experiment
from mobviz.forecasting.experiment import Experiment, ModelRuns, ModelSpec
from mobviz.runtime.parallel import Progress
from mobviz.ui import show, snippet
from mobviz.ui.compute import compute
from mobviz.ui.forecast.inputs import Question
from mobviz.views.forecast import sentences

_LEARN = partial(compute, label="Learning from the past")


def first_results(
    data: Dataset, question: Question, run: Callable[..., Any] = _LEARN
) -> tuple[Experiment, ModelRuns]:
    """What the verdict and the map need. The other models follow further down the page."""
    q = question
    design = run(design_experiment, data, q.user, q.partners)
    settings = {"live": q.live, "step": q.step, "embedding": q.embedding}
    experiment = run(Experiment.of, data, design, q.horizon, **settings)
    specs = [each for each in experiment.specs(q.model) if each.company != "control"]
    return experiment, run(entries_of, data, experiment, specs)


def entries_of(
    _: Dataset, experiment: Experiment, specs: list[ModelSpec], progress: Progress | None = None
) -> ModelRuns:
    return experiment.run_models(specs, progress)


def lead(question: Question, experiment: Experiment, entries: ModelRuns) -> None:
    show.answer(*verdict_in_words(question, experiment))
    show.note(circumstances(question, experiment))


def verdict_in_words(question: Question, experiment: Experiment) -> list[str]:
    """The sentence, then the phrases that it stresses."""
    told = [sentences.accuracy(experiment, question.model)]
    if question.partners:
        told.append(sentences.partner_effect(experiment, question.model))
    return [" ".join(text for text, _ in told), *(stress for _, stress in told)]


def circumstances(question: Question, experiment: Experiment) -> str:
    ranks = sentences.partner_ranks(experiment.design, is_chosen=question.is_partner_picked)
    return f"{sentences.test_period(experiment)} {ranks}"


def python(question: Question) -> None:
    q = question
    optional = {"partners": q.partners, "partners_live": q.live, "embedding": q.embedding}
    given = {name: value for name, value in optional.items() if value}
    arguments = snippet.arguments(q.user, q.horizon, step=q.step, **given)
    snippet.python(
        f"""
        scores = mobviz.compare_forecasts(
            data, {arguments}
        )
        print(f"Origins: {{scores['origins'][0]:,}}")
        for row in scores.itertuples():
            print(f"Ratio to stay-put, {{row.model}}, {{row.company}}: {{row.ratio:.2f}}")
        """
    )
