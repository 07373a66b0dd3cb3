"""Is one individual's movement nonlinear, and with what delay and dimension?"""

from collections.abc import Generator
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from mobviz.core.dataset import Dataset
from mobviz.core.errors import InsufficientData
from mobviz.core.grid import STEPS
from mobviz.dynamics.dimension import DEFAULT_MAX_DIM, DEFAULT_RATIO
from mobviz.dynamics.sampling import DEFAULT_COMPONENTS, components_of
from mobviz.dynamics.study import DynamicsStudy, study_dynamics
from mobviz.dynamics.surrogates import (
    DEFAULT_SURROGATES,
    FEWEST_SURROGATES,
    MOST_SURROGATES,
    SurrogateTest,
)
from mobviz.plots import dynamics as plots
from mobviz.plots import theme
from mobviz.runtime.cache import compute
from mobviz.runtime.parallel import Progress
from mobviz.views import controls as c
from mobviz.views import sections as s
from mobviz.views import snippet
from mobviz.views.dynamics import findings
from mobviz.views.scope import erratic_caution
from mobviz.views.settings import Subject, setting

_COMPONENTS = (*DEFAULT_COMPONENTS, "altitude")
_CURVE_COLUMNS: dict[str, s.Column | str] = {
    "dimensions": "Dimensions",
    "delays": "Delays",
    "false_fraction": s.Column("False neighbours", ".1%"),
    "tested": s.Column("Points tested", ",.0f"),
    "test_fraction": s.Column("False, in the test", ".1%"),
    "surrogate_mean": s.Column("False, in surrogates", ".1%"),
    "sigma": s.Column("Σ", ".2f"),
    "p": s.Column("p of Σ", s.P_VALUE, "For this dimension alone. The verdict allows for all."),
}
_HELP = {
    "step": "Rounded to a whole number of this individual's sampling intervals.",
    "all_fixes": "As De Domenico et al. and TISEAN do: each fix is one step, however long it took.",
    "theiler": "Moments this close in time are not counted as neighbours.",
    "ratio": "A neighbour is false if one more delay puts it this many times further away.",
    "n_surrogates": "Of each kind. The smallest possible p is 1 / (surrogates + 1).",
    "normal_scores": "Off, as in De Domenico et al., the values themselves are compared with IAAFT "
    "surrogates alone.",
}


@dataclass(frozen=True)
class Settings(Subject):
    components: tuple[str, ...] = setting(DEFAULT_COMPONENTS, among=_COMPONENTS)
    step: timedelta | None = setting(None, among=STEPS)
    all_fixes: bool = False
    delay: int | None = setting(None, between=(1, 2_000))
    theiler: int | None = setting(None, between=(0, 2_000))
    ratio: float = setting(DEFAULT_RATIO, between=(1.0, 100.0))
    max_dim: int = setting(DEFAULT_MAX_DIM, between=(1, 50))
    n_surrogates: int = setting(DEFAULT_SURROGATES, between=(FEWEST_SURROGATES, MOST_SURROGATES))
    normal_scores: bool = True
    detail: str | None = None
    portrait: str | None = setting(None, among=_COMPONENTS)


def sections(data: Dataset, settings: Settings) -> s.Sections:
    user, options = yield from _ask(data, settings)
    testing = {"n_surrogates": settings.n_surrogates, "normal_scores": settings.normal_scores}
    study = compute(study_dynamics, data, user, label="Counting false neighbours", **options)
    color, curves = theme.person_color(data, user), study.curves()

    def answer(p_value: float | None) -> s.Answer:
        return findings.answer(
            user, study.delay_time, curves, p_value, settings.all_fixes, settings.normal_scores
        )

    yield answer(None)  # the surrogates take longest, so their verdict joins it later
    yield from erratic_caution(data, [user])
    yield from findings.published_caution(settings.all_fixes, settings.normal_scores)
    about_delay = "How much a position still tells about the one a lag later."
    delay = s.Figure(plots.delay_figure(study, color), "Delay", about_delay, of=user)
    yield s.Columns([[delay], [findings.dimension(user, curves, color)]])
    yield findings.delay_note(study)
    yield findings.sampling_note(study, options["components"], settings.all_fixes)
    test = None
    try:
        test = compute(_test, data, user, options, label="Comparing with surrogates", **testing)
    except InsufficientData as lack:
        yield s.Missing(str(lack))
    if test:
        yield answer(test.p_value)
        yield from findings.surrogates(study, test, color, settings.normal_scores)
    details: dict[str, s.Sections] = {
        "The series": _series(data, study, test, color),
        "Delay portrait": _portrait(study, settings),
        "The curves as a table": [
            s.Table(study.curves(test), f"False neighbours of {user}", _CURVE_COLUMNS)
        ],
    }
    yield s.Tabs("detail", details, settings.detail)
    yield _python(study, options, testing if test else None)


def _ask(
    data: Dataset, settings: Settings
) -> Generator[s.Section, None, tuple[str, dict[str, Any]]]:
    """The individual, and the arguments of `study_dynamics`."""
    if not data.tracked_users:
        raise InsufficientData("Dynamics needs positions, such as GPS fixes; this data has none.")
    user = yield from c.pick_person(data, settings, data.tracked_users, "has no positions")
    offered = components_of(data.trace(user))
    components = tuple(each for each in offered if each in settings.components)
    if settings.components and not components:  # altitude alone, chosen for someone else
        components = DEFAULT_COMPONENTS
    yield c.Segments("components", "Components", components, offered, format=str.capitalize)

    def control(kind: type[c.Control], name: str, label: str, *more: Any, **how: Any) -> c.Control:
        return kind(name, label, getattr(settings, name), *more, help=_HELP.get(name), **how)

    by_step = not settings.all_fixes
    yield c.Folded(
        [
            control(c.Select, "step", "Step", STEPS, placeholder=c.AUTOMATIC, disabled=not by_step),
            control(c.Number, "delay", "Delay (steps)", placeholder=c.AUTOMATIC),
            control(c.Number, "theiler", "Theiler window (steps)", placeholder="One delay"),
            control(c.Number, "ratio", "Ratio"),
            control(c.Number, "max_dim", "Most delays per component"),
            control(c.Number, "n_surrogates", "Surrogates", 20),
            control(c.Toggle, "all_fixes", "All fixes in order"),
            control(c.Toggle, "normal_scores", "Test on ranks"),
        ]
    )
    options = {"components": components, "step": settings.step if by_step else None}
    named = ("all_fixes", "delay", "theiler", "ratio", "max_dim")
    return user, options | {name: getattr(settings, name) for name in named}


def _test(
    data: Dataset,
    user: str,
    options: dict[str, Any],
    progress: Progress | None = None,
    **testing: Any,
) -> SurrogateTest:
    return compute(study_dynamics, data, user, **options).test(**testing, progress=progress)


def _series(
    data: Dataset, study: DynamicsStudy, test: SurrogateTest | None, color: str
) -> s.Sections:
    def column(values: Any, color: str, title: str, note: str) -> s.Sections:
        yield s.Note(note)
        figure = plots.series_figure(study.movement, values, color, data.relative_time)
        yield s.Figure(figure, title, of=study.user, headed=False)

    own = f"{study.user}, as distances north and east of their median position."
    columns = [column(study.movement.values, color, "The series", own)]
    if test:
        note = "A surrogate: the same values, in an order that chance gave them."
        columns.append(column(test.example, theme.GREY, "A surrogate", note))
    yield s.Columns(columns)


def _portrait(study: DynamicsStudy, settings: Settings) -> s.Sections:
    components = study.movement.components
    component = c.choose(settings.portrait, components, components[0])
    yield c.Segments("portrait", "Component", component, components, format=str.capitalize)
    if not len(study.movement.delay_rows(study.neighbors.parameters.delay, 3)):
        raise InsufficientData("No fix is followed by two more, each one delay later.")
    yield s.Note(
        "Each dot is a moment: the component now, and one and two delays later. Drag to rotate."
    )
    figure = plots.portrait_figure(study, component)
    yield s.Figure(figure, "Delay portrait", of=f"{study.user}, {component}", headed=False)


def _python(
    study: DynamicsStudy, options: dict[str, Any], testing: dict[str, Any] | None
) -> s.Python:
    """`testing` is None where the series is too short for the test."""
    lines = [
        f"study = {snippet.call('study_dynamics', study.user, **options)}",
        "curves = study.curves()  # false neighbours in each dimension",
    ]
    prints = {
        "Fixes": "{len(study.movement.values):,}",
        "Delay": snippet.duration("study.delay_time", study.delay_time),
    }
    if study.embedding_dimension:
        prints["Dimensions"] = "{study.embedding_dimension}"
    if testing:
        changed = {name: each for name, each in testing.items() if each != getattr(Settings, name)}
        lines.append(f"test = study.test({snippet.arguments(**changed)})")
        prints["p"] = "{test.p_value:.3g}"
    return s.Python(lines, prints)
