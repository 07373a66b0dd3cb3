"""The settings of the Location forecast page, and its controls."""

from collections.abc import Generator, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any, Literal

from mobviz.core import phrases
from mobviz.core.dataset import Dataset
from mobviz.core.errors import InputError, InsufficientData
from mobviz.core.grid import STEPS
from mobviz.forecasting import horizons
from mobviz.forecasting.design import Design, design_experiment, possible_partners
from mobviz.forecasting.models import DEFAULT_MODEL, MODELS, learners, nonlinear
from mobviz.forecasting.models.nonlinear import COMPONENTS, Embedding, EmbeddingChoice
from mobviz.forecasting.task import own_step
from mobviz.individual.period import Period
from mobviz.runtime.cache import compute
from mobviz.views import controls as c
from mobviz.views import sections as s
from mobviz.views.settings import Subject, setting

_DELAYS, _DIMENSIONS = (1, nonlinear.MAX_DELAY), (0, nonlinear.MAX_DIMENSION)
_RANKING = "Ranking partners"
_EMBEDDINGS = {
    "validated": "By validation error",
    "paper": "By mutual information and false neighbours",
    "manual": "By hand",
}
_TESTED_HELP = (
    "Models are fitted before this period and scored within it. Type one to compare partners on "
    "the same days, with the year first: 2024-05-01 to 2024-05-14."
)


@dataclass(frozen=True)
class Settings(Subject):
    second_partner: str | None = setting(None, reset_by=("person", "partner"))
    horizon: timedelta | None = None
    model: str = setting(DEFAULT_MODEL, among=learners())
    at: str = setting("", reset_by=("person",))
    tested: str = setting("", reset_by=("person",))
    step: timedelta | None = setting(None, among=STEPS)
    embedding: Literal["validated", "paper", "manual"] = "validated"
    hour_delay: int = setting(1, between=_DELAYS)
    north_delay: int = setting(1, between=_DELAYS)
    east_delay: int = setting(1, between=_DELAYS)
    altitude_delay: int = setting(1, between=_DELAYS)
    hour_dimension: int = setting(2, between=_DIMENSIONS)
    north_dimension: int = setting(2, between=_DIMENSIONS)
    east_dimension: int = setting(2, between=_DIMENSIONS)
    altitude_dimension: int = setting(2, between=_DIMENSIONS)
    hour_weight: float = setting(Embedding.hour_weight, between=(0.0, 10.0))
    neighbors: int = setting(Embedding.neighbors, between=(1, nonlinear.MAX_NEIGHBORS))
    tab: str | None = None
    origin: int | None = setting(None, reset_by=("person", "step"))  # a tick of the grid
    moments: bool = False
    degrees: bool = False
    gap_part: Literal["gaps", "hidden", "after"] | None = None
    gap: int | None = setting(None, reset_by=("person",))  # its first row in `fill_gaps`
    gap_length: timedelta | None = None
    hidden: str = setting("", reset_by=("person",))


@dataclass(frozen=True)
class Question:
    """The settings, with what the data decides filled in."""

    user: str
    partners: tuple[str, ...]
    horizon: timedelta
    horizons: tuple[timedelta, ...]  # all that are on offer
    model: str
    step: timedelta
    embedding: EmbeddingChoice
    period: dict[str, Any] = field(hash=False)  # test_from and test_until, if they are pinned


def ask(data: Dataset, settings: Settings) -> Generator[s.Section, None, Question]:
    if not data.tracked_users:
        raise InsufficientData("Forecasts need position fixes, and this dataset has none.")
    user = yield from c.pick_person(data, settings, data.tracked_users, "has no fixes")
    usual_step = compute(own_step, data, user)
    step = settings.step or usual_step
    offered = compute(horizons.round_horizons, data, user, step)
    horizon = c.choose(settings.horizon, offered, horizons.usual_horizon(offered))
    try:
        period = _limits(settings.tested)
        design = compute(design_experiment, data, user, label=_RANKING, **period)
    except InputError:
        yield _tested(settings)  # so that it can be put right
        raise
    first = settings.partner or next(iter(design.partners), None)
    second = settings.second_partner if first and settings.second_partner != first else None
    partners, is_optional = tuple(filter(None, (first, second))), not design.partners
    if partners != design.partners:  # they may move the test period, and so the ranks
        with suppress(InputError):  # which the verdict explains
            design = compute(design_experiment, data, user, partners, label=_RANKING, **period)
    others = compute(_candidates, data, design)

    def ranked(name: str) -> str:
        return f"{name} · rank {rank}" if (rank := design.rank_of(name)) else f"{name} · not ranked"

    def picker(name: str, label: str, value: str | None, among: list[str], empty: bool) -> c.Select:
        options = among if value is None or value in among else [value, *among]
        hint = "Nobody" if empty else None
        return c.Select(name, label, value, options, format=ranked, placeholder=hint, width=240)

    if first or others:
        yield picker("partner", "Partner", first, others, empty=is_optional)
    yield c.Select("horizon", "Horizon", horizon, offered, help="How far ahead.", width=120)
    about = " ".join(f"{MODELS[name].label} {MODELS[name].help}." for name in learners())
    yield c.Segments(
        "model", "Model", settings.model, learners(), format=lambda m: MODELS[m].label, help=about
    )
    rest = [each for each in others if each != first]
    yield c.Folded(
        [
            *[picker("second_partner", "Second partner", second, rest, empty=True)] * bool(first),
            _tested(settings),
            c.Select(
                "step",
                "Grid step",
                settings.step,
                STEPS,
                placeholder=f"{c.AUTOMATIC}: {phrases.duration(usual_step)}",
                help="The position at each step is the last fix, if that is at most two steps old.",
            ),
            *_embedding_controls(settings),
        ]
    )
    embedding = _embedding(settings)
    return Question(user, partners, horizon, (*offered,), settings.model, step, embedding, period)


def _candidates(data: Dataset, design: Design) -> list[str]:
    return list(dict.fromkeys([*design.ranking.index, *possible_partners(data, design.user)]))


def _tested(settings: Settings) -> c.Typed:
    typed = settings.tested or None
    return c.Typed("tested", "Test period", typed, placeholder=c.AUTOMATIC, help=_TESTED_HELP)


def _limits(tested: str) -> dict[str, Any]:
    if not tested:
        return {}
    period = Period.parse(tested)
    return {"test_from": str(period.start), "test_until": str(period.end)}


def _embedding_controls(settings: Settings) -> Iterator[c.Control]:
    label, rules = "Delays and dimensions of Nonlinear", list(_EMBEDDINGS)
    yield c.Select("embedding", label, settings.embedding, rules, format=_EMBEDDINGS.__getitem__)
    if settings.embedding == "manual":
        for component in COMPONENTS:
            for part, title in (("delay", "delay (steps)"), ("dimension", "dimension")):
                name = f"{component}_{part}"
                yield c.Number(name, f"{component.title()}: {title}", getattr(settings, name))
        yield c.Number("hour_weight", "Weight of the hour", settings.hour_weight, 0.25)
        yield c.Number("neighbors", "Neighbours", settings.neighbors)


def _embedding(settings: Settings) -> EmbeddingChoice:
    if settings.embedding != "manual":
        return "paper" if settings.embedding == "paper" else None
    return Embedding(
        delay={name: getattr(settings, f"{name}_delay") for name in COMPONENTS},
        dimension={name: getattr(settings, f"{name}_dimension") for name in COMPONENTS},
        hour_weight=settings.hour_weight,
        neighbors=settings.neighbors,
    )
