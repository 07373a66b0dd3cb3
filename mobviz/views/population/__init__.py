"""Does all this hold across everyone?"""

from collections.abc import Generator, Hashable
from dataclasses import dataclass
from datetime import timedelta
from weakref import WeakKeyDictionary

from mobviz.core import phrases
from mobviz.core.dataset import Dataset
from mobviz.plots.population import MODEL_NAMES
from mobviz.population import (
    Population,
    StudyOptions,
    Tables,
    backtest_person,
    dynamics_of,
    plan_person,
    sampling_order,
)
from mobviz.population.options import horizons_for, population_step, usual_horizon
from mobviz.runtime.cache import compute
from mobviz.runtime.jobs import job
from mobviz.runtime.parallel import part_of
from mobviz.views import controls as c
from mobviz.views import sections as s
from mobviz.views import snippet
from mobviz.views.dynamics.findings import published_caution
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
    study = _Study(data, options, order[:wanted])
    study.reach(1)
    done = study.count
    if done < wanted:
        about = "Stop, and keep everyone who is finished."
        yield c.Button("Cancel", {"sample": done}, icon="stop_circle", help=about)
    attribute = yield from attributes.pick(data, settings.attribute)
    found = compute(_gather, data, options, tuple(order[:done]))
    groups = attributes.groups(data, attribute) if attribute else None
    yield from findings.sections(found, among=len(order), groups=groups, opens=_open)
    yield from published_caution(options.as_published, normal_scores=not options.as_published)
    if attribute:
        yield from attributes.compare(data, attribute, settings.measure)
    everyone = findings.individuals(found, data.name)
    yield s.Expander("individuals", findings.INDIVIDUALS, everyone, settings.individuals)
    yield _python(found, options)
    # Last, so that what is finished can be read and clicked meanwhile.
    if done < wanted:
        study.reach(done + min(max(done, _FEWEST_PER_ROUND), _MOST_PER_ROUND))
        yield s.Again()


def _ask(
    data: Dataset, settings: Settings, everyone: int
) -> Generator[s.Section, None, tuple[StudyOptions, int]]:
    wanted, step = min(settings.sample, everyone), population_step(data)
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


class _Study:
    """`study_population`, a few individuals at a time. Nobody is studied twice."""

    def __init__(self, data: Dataset, options: StudyOptions, users: list[str]) -> None:
        self._data, self._options, self._users = data, options, users
        kept = _finished.setdefault(data, {})
        self.backtests = kept.setdefault(options, {})
        self.dynamics = kept.setdefault(options.as_published, {})  # the same at any horizon

    @property
    def count(self) -> int:
        """How many, from the first on, have all their results."""
        done = (user in self.backtests and user in self.dynamics for user in self._users)
        return next((at for at, is_done in enumerate(done) if not is_done), len(self._users))

    def reach(self, count: int) -> None:
        data, options, total = self._data, self._options, len(self._users)
        if not (due := range(self.count, min(count, total))):
            return
        with job(f"Studying {phrases.people(total)}") as progress:
            for at in due:
                user, report = self._users[at], part_of(progress, at / total, (at + 1) / total)
                if user not in self.backtests:
                    plan = plan_person(data, user, options)
                    self.backtests[user] = backtest_person(data, plan, part_of(report, 0, 0.5))
                if user not in self.dynamics:
                    self.dynamics[user] = dynamics_of(data, user, options, part_of(report, 0.5, 1))


def _gather(data: Dataset, options: StudyOptions, users: tuple[str, ...]) -> Population:
    study = _Study(data, options, list(users))
    return Population.of(study.backtests[user] | study.dynamics[user] for user in users)


def _open(user: str, partner: str | None, page: str) -> s.Change:
    return {"page": page, "person": user, "partner": partner}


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
