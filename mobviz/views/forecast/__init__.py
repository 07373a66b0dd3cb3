"""Where will they be, and does a partner help?"""

from collections.abc import Generator
from typing import Any

from mobviz.core import phrases
from mobviz.core.dataset import Dataset
from mobviz.core.errors import InputError, InsufficientData
from mobviz.forecasting import Forecast, design_experiment, forecast
from mobviz.forecasting.experiment import Experiment, ModelSpec
from mobviz.forecasting.models import MODELS
from mobviz.individual.period import Period
from mobviz.plots.forecast import answer_map
from mobviz.runtime.cache import compute
from mobviz.views import controls as c
from mobviz.views import sections as s
from mobviz.views import snippet
from mobviz.views.forecast import gaps, replay, scores, sentences
from mobviz.views.forecast.question import Question, Settings, ask
from mobviz.views.scope import erratic_caution

_LEARNING = "Learning from the past"
_AT_HELP = "No later record is used. The year comes first: 2024-05-14 08:00."


def sections(data: Dataset, settings: Settings) -> s.Sections:
    question = yield from ask(data, settings)
    arguments = _forecast_arguments(question, settings)
    found = yield from _answer(data, question, arguments)
    experiment = yield from _verdict(data, question, settings)
    yield from erratic_caution(data, [question.user])
    tabs = {"Where they will be": _where(data, question, settings, found)}
    if experiment:
        tabs |= {
            "Replay the test period": replay.sections(data, experiment, question, settings),
            "Scores": scores.table(data, experiment, settings),
            "Error against horizon": scores.by_horizon(data, experiment, question),
        }
    tabs[gaps.TITLE] = gaps.sections(data, question.user, settings)
    yield s.Tabs("tab", tabs, settings.tab)
    if (found or experiment) and settings.tab != gaps.TITLE:  # that tab has Python of its own
        yield _python(question, arguments, found, experiment)


def _forecast_arguments(question: Question, settings: Settings) -> dict[str, Any]:
    # The usual partner is ranked on records that a forecast from an earlier time must not see.
    has_company = settings.partner or not settings.at
    return {
        "at": settings.at or None,
        "model": question.model,
        "partners": question.partners if has_company else (),
        "step": settings.step,
        "embedding": question.embedding if MODELS[question.model].takes_embedding else None,
    }


def _answer(
    data: Dataset, question: Question, arguments: dict[str, Any]
) -> Generator[s.Section, None, Forecast | None]:
    try:
        who = question.user, question.horizon
        if arguments["partners"] and not arguments["at"]:  # sooner, and most often the same
            alone = compute(forecast, data, *who, label=_LEARNING, **arguments | {"partners": ()})
            yield sentences.answer(data, alone)
        found = compute(forecast, data, *who, label=_LEARNING, **arguments)
    except InputError as lack:
        yield s.Missing(str(lack))
        return None
    yield sentences.answer(data, found)
    return found


def _verdict(
    data: Dataset, question: Question, settings: Settings
) -> Generator[s.Section, None, Experiment | None]:
    try:
        experiment = compute(_experiment, data, question, label=_LEARNING)
    except InsufficientData as lack:
        yield s.Missing(f"The forecast cannot be tested. {lack}")
        return None
    model, design = question.model, experiment.design
    yield compute(sentences.verdict, data, experiment, model, label=_LEARNING)
    yield sentences.circumstances(data, experiment, is_chosen=settings.partner is not None)
    if design.follows_partners:
        ends = (each.tz_localize(None).ceil("s") for each in (design.test_from, design.test_until))
        pinned = {"tested": str(Period(*ends))}
        yield c.Button("Pin this test period", pinned, icon="push_pin", help=sentences.PINNING)
    return experiment


def _experiment(data: Dataset, question: Question) -> Experiment:
    q = question
    design = design_experiment(data, q.user, q.partners, **q.period)
    return Experiment.of(data, design, q.horizon, step=q.step, embedding=q.embedding)


def _where(
    data: Dataset, question: Question, settings: Settings, found: Forecast | None
) -> s.Sections:
    def beside() -> s.Sections:
        at = settings.at or None
        yield c.Typed("at", "Forecast from", at, placeholder="The last fix", help=_AT_HELP)
        if found:
            yield from _figures(found)
            yield replay.moments_switch(settings)

    if found is None:
        yield from beside()
        return
    company = "combined" if found.used_partners else "single"
    view = answer_map(found.path, ModelSpec(question.model, company), settings.moments)
    of = f"{found.user}, {data.format_time(found.time)}"
    yield s.Columns([[s.Figure(view, "Location forecast", of=of, headed=False)], beside()], (5, 2))
    if settings.moments:
        yield from replay.moments(data, found.path)


def _figures(found: Forecast) -> s.Sections:
    yield s.Metrics(
        {
            "Latitude": f"{found.lat:.5f}",
            "Longitude": f"{found.lon:.5f}",
            "80% circle": phrases.distance(found.radius_m),
            "80% region": sentences.area(found.area_m2),
        },
        {
            "80% circle": "The distance from the forecast that holds the truth 80% of the time.",
            "80% region": "The likeliest ground that does so. The map's GeoJSON has its polygons.",
        },
        columns=2,
    )
    if len(found.parts) > 1:
        yield s.Note(sentences.parts(found.parts))
    if found.used_partners:
        yield s.Note(f"It uses the latest positions of {' and '.join(found.used_partners)}.")


def _python(
    question: Question,
    arguments: dict[str, Any],
    found: Forecast | None,
    experiment: Experiment | None,
) -> s.Python:
    q, lines = question, []
    prints: dict[str, str] = {}
    if found:
        lines.append(f"found = {snippet.call('forecast', q.user, q.horizon, **arguments)}")
        prints |= {"Latitude": "{found.lat:.5f}", "Longitude": "{found.lon:.5f}"}
        prints["80% circle"] = snippet.distance("found.radius_m", found.radius_m)
    if experiment:
        given = {"partners": q.partners, "step": arguments["step"], "embedding": q.embedding}
        call = snippet.call("compare_forecasts", q.user, q.horizon, **given, **q.period)
        lines.append(f'scores = {call}.set_index(["model", "company"])')
        lines.append(f'alone = scores.loc["{q.model}", "single"]')
        ratio = f"{MODELS[q.model].label}, {scores.RATIO}"
        prints |= {"Origins": "{alone.origins:,}", ratio: "{alone.ratio:.2f}"}
    return s.Python(lines, prints)
