"""Does all this hold across everyone?"""

from collections.abc import Generator, Hashable
from dataclasses import dataclass
from datetime import timedelta
from weakref import WeakKeyDictionary

from mobviz.core import phrases
from mobviz.core.dataset import Dataset
from mobviz.plots.population import MODEL_NAMES
from mobviz.population.individual import backtest_person, dynamics_of, plan_person
from mobviz.population.options import StudyOptions, horizons_for, population_step, usual_horizon
from mobviz.population.results import Population, Tables
from mobviz.population.study import sampling_order
from mobviz.runtime.cache import compute
from mobviz.runtime.jobs import job
from mobviz.runtime.parallel import part_of
from mobviz.views import controls as c
from mobviz.views import sections as s
from mobviz.views import snippet
from mobviz.views.population import attributes, findings
from mobviz.views.settings import setting

_FEWEST_PER_ROUND, _MOST_PER_ROUND = 3, 32
_PUBLISHED_HELP = (
    "The procedure of De Domenico et al.: gaps are ignored, surrogates are tested on values rather "
    "than ranks, partners are ranked by raw mutual information, and Nonlinear's delay and "
    "dimension come from mutual information and false neighbours. Several times slower."
)

# Each individual's tables are small and took long, so they outlast the dataset's bounded memo.
_finished: WeakKeyDictionary[Dataset, dict[Hashable, dict[str, Tables]]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Settings:
    sample: int = setting(8, between=(1, 10**7))
    horizon: timedelta | None = None
    as_published: bool = False
    attribute: str | None = setting(None, shared=True)
    measure: str | None = None
    individuals: bool = False


def sections(data: Dataset, settings: Settings) -> s.Sections:
    if attributes.is_all_there_is(data):
        yield s.Note("Without fixes, such as GPS, there are no forecasts or dynamics to compare.")
        attribute = yield from attributes.pick(data, settings.attribute)
        yield from attributes.compare(data, attribute, settings.measure)
        yield attributes.python(data, attribute)
        return
    order = compute(sampling_order, data)
    options, wanted = yield from _ask(data, settings, len(order))
    finished = _finished.setdefault(data, {}).setdefault(options, {})
    if not finished:
        _study_more(data, options, order[:wanted], 1)
    done = min(len(finished), wanted)
    if done < wanted:
        about = "Stop, and keep everyone who is finished."
        yield c.Button("Cancel", {"sample": done}, icon="stop_circle", help=about)
    attribute = yield from attributes.pick(data, settings.attribute)
    found = data.memo.get((options, done), lambda: Population.of([*finished.values()][:done]))
    groups = attributes.groups(data, attribute) if attribute else None
    yield from findings.sections(found, len(order), options.as_published, groups)
    if attribute:
        yield from attributes.compare(data, attribute, settings.measure)
    yield findings.individuals(found, data.name, settings.individuals)
    yield _python(found, options)
    # Last, so that what is finished can be read and clicked meanwhile.
    if done < wanted:
        more = min(max(done, _FEWEST_PER_ROUND), _MOST_PER_ROUND)
        _study_more(data, options, order[:wanted], more)
        yield s.Again()


def _ask(
    data: Dataset, settings: Settings, everyone: int
) -> Generator[s.Section, None, tuple[StudyOptions, int]]:
    wanted, step = min(settings.sample, everyone), compute(population_step, data)
    about = "Individuals drawn at random, the same each time. Partners come from everyone."
    yield c.Number("sample", "Sample size", wanted, help=about, width=140)
    offered = horizons_for(step)
    horizon = c.choose(settings.horizon, offered, usual_horizon(step))
    about = "Errors are compared after one step and after this long."
    yield c.Select("horizon", "Horizon", horizon, offered, help=about, width=120)
    yield c.Toggle("as_published", "As published", settings.as_published, help=_PUBLISHED_HELP)
    if wanted < everyone:
        yield c.Button(
            f"Run on all {everyone:,}", {"sample": everyone}, icon="groups", primary=True
        )
    return StudyOptions(horizon=horizon, as_published=settings.as_published), wanted


def _study_more(data: Dataset, options: StudyOptions, users: list[str], more: int) -> None:
    """`study_population`, a few individuals at a time. Nobody is studied twice."""
    kept = _finished[data]
    dynamics = kept.setdefault(options.as_published, {})  # the same at any horizon
    first = len(kept[options])
    label = f"Studying {phrases.people(len(users))}"
    with job(label, (id(data), options), is_long=True) as progress:
        for at, user in enumerate(users[first : first + more], first):
            report = part_of(progress, at / len(users), (at + 1) / len(users))
            if user not in dynamics:
                dynamics[user] = dynamics_of(data, user, options, part_of(report, 0, 0.7))
            if user not in kept[options]:
                plan = plan_person(data, user, options)
                backtests = backtest_person(data, plan, part_of(report, 0.7, 1))
                kept[options][user] = dynamics[user] | backtests


def _python(found: Population, options: StudyOptions) -> s.Python:
    call = snippet.call(
        "study_population",
        sample=len(found.users),
        horizon=options.horizon,
        as_published=options.as_published,
    )
    lines = [f"found = {call}"]
    prints = {"Individuals": "{len(found.users):,}"}
    if len(found.scores) and len(found.comparison.against_stay):
        lines.append('ratio = found.summary()["ratio_to_stay"]')
        for model in found.comparison.against_stay:
            prints[f"{MODEL_NAMES[model]}, {findings.RATIO}"] = f'{{ratio["{model}"]:.2f}}'
    if found.dynamics["p_value"].count():
        lines.append('p = found.dynamics["p_value"].dropna()')
        prints["Nonlinear movement"] = "{(p <= 0.05).sum():,} of {len(p):,}"
    return s.Python(lines, prints)
