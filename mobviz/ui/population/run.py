"""The Population page's controls, and a study that fills in round by round and can be stopped."""

from dataclasses import dataclass
from datetime import timedelta

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from mobviz.core import phrases
from mobviz.core.dataset import Dataset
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
from mobviz.runtime.parallel import Progress
from mobviz.ui import page, selection, session, snippet
from mobviz.ui.compute import compute, recall

QUICK_SAMPLE = 8

_FEWEST_PER_ROUND, _MOST_PER_ROUND = 4, 32
_STATUS_PX = 240
_SIZE, _OPENING = "sample", "population_opening"


@dataclass(frozen=True, eq=False)
class Run:
    """Finished people are kept on the dataset, so nobody is studied twice."""

    data: Dataset
    settings: StudyOptions
    order: list[str]
    backtests: dict[str, Tables]
    dynamics: dict[str, Tables]

    @classmethod
    def of(cls, data: Dataset, settings: StudyOptions) -> "Run":
        """The visitor holds on to their last run too, since a busy dataset may forget it."""
        remembered = session.workspace().settings
        last = remembered.get("Population")
        if last and last.data is data and last.settings == settings:
            return last

        def start() -> Run:
            key = "population dynamics", settings.as_published  # the same at any horizon
            return cls(data, settings, recall(sampling_order, data), {}, data.memo.get(key, dict))

        remembered["Population"] = data.memo.get(("population run", settings), start)
        return remembered["Population"]

    @property
    def finished(self) -> int:
        """How many people, from the start of the order, have all their results."""
        done = (user in self.backtests and user in self.dynamics for user in self.order)
        return next((count for count, is_done in enumerate(done) if not is_done), len(self.order))

    def forecast(self, user: str, progress: Progress) -> None:
        if user not in self.backtests:
            plan = plan_person(self.data, user, self.settings)
            progress(0)
            self.backtests[user] = backtest_person(self.data, plan, progress)

    def finish(self, user: str, progress: Progress) -> None:
        self.forecast(user, progress)
        if user not in self.dynamics:
            self.dynamics[user] = dynamics_of(self.data, user, self.settings, progress)


def ask(data: Dataset) -> tuple[Run, int, DeltaGenerator]:
    """The run, how many people are wanted, and room for progress that does not move the page."""
    everyone = len(recall(sampling_order, data))
    key = session.key(_SIZE)
    if st.session_state.get(key, 0) > everyone:  # the filter has changed
        st.session_state[key] = everyone
    with st.container(horizontal=True, gap="medium", vertical_alignment="bottom"):
        wanted = st.number_input(
            "Sample size",
            1,
            everyone,
            min(QUICK_SAMPLE, everyone),
            help="Individuals drawn at random, the same each time. Partners come from everyone.",
            width=140,
            **session.linked(_SIZE),
        )
        actions = st.container(horizontal=True, width="content")
        settings = StudyOptions(
            horizon=_pick_horizon(population_step(data)), as_published=_pick_method()
        )
        status = st.container(width=_STATUS_PX, gap="xsmall")
    run = Run.of(data, settings)
    with actions:
        st.button(
            f"Run on all {everyone:,}",
            type="primary",
            icon=":material/groups:",
            disabled=wanted == everyone,
            on_click=lambda: st.session_state.update({key: everyone}),
        )
        st.button(
            "Cancel",
            icon=":material/stop_circle:",
            help="Stop, and keep everyone who is finished.",
            disabled=run.finished >= wanted,
            on_click=lambda: st.session_state.update({key: min(max(run.finished, 1), wanted)}),
        )
    return run, wanted, status


def _pick_horizon(step: timedelta) -> timedelta:
    offered = horizons_for(step)
    return st.selectbox(
        "Horizon",
        offered,
        offered.index(usual_horizon(step)),
        format_func=phrases.duration,
        help="Errors are compared after one step and after this long.",
        width=120,
        **session.linked("ahead"),
    )


def _pick_method() -> bool:
    return st.toggle(
        "As published",
        help="The paper's own procedure: gaps are ignored, surrogates are tested on values rather "
        "than ranks, partners are ranked by raw mutual information, and the predictor's delay and "
        "dimension come from mutual information and false neighbours. Several times slower.",
        **session.linked("published"),
    )


def results(run: Run, wanted: int) -> Population:
    """Everyone who is finished or, before anyone is, the first person's forecasts."""
    finished = min(run.finished, wanted)
    previewed = max(finished, 1)
    if not finished:
        compute(_preview, run.data, run, label="Forecasting")

    def gather() -> Population:
        backtests = (run.backtests[user] for user in run.order[:previewed])
        return Population.of([*backtests, *(run.dynamics[user] for user in run.order[:finished])])

    return run.data.memo.get(("population", run.settings, previewed, finished), gather)


def go_on(run: Run, wanted: int, drawn: Population) -> None:
    """If more people are wanted than were drawn, study some and draw again."""
    done = len(drawn.dynamics)
    if done < wanted:
        people = min(wanted, done + min(max(done, _FEWEST_PER_ROUND), _MOST_PER_ROUND))
        compute(_work, run.data, run, people, wanted, label=f"Studying {wanted:,}")
        st.rerun()


def _preview(data: Dataset, run: Run, progress: Progress) -> None:
    run.forecast(run.order[0], progress)


def _work(data: Dataset, run: Run, people: int, wanted: int, progress: Progress) -> None:
    def report(_: float) -> None:
        progress(run.finished / wanted)

    # Surrogates take every core, so they wait until the browser has drawn the first figures.
    for user in run.order[: min(people, _FEWEST_PER_ROUND)]:
        run.forecast(user, report)
    for user in run.order[:people]:
        run.finish(user, report)


def choose_person(user: str, partner: str | None, title: str) -> None:
    st.session_state[_OPENING] = user, partner, title


def open_chosen_person() -> None:
    if _OPENING in st.session_state:
        user, partner, title = st.session_state.pop(_OPENING)
        selection.set_pair(user, partner)
        page.go_to(title)


def python(run: Run, population: Population) -> None:
    settings = run.settings
    arguments = snippet.arguments(
        sample=len(population.users), horizon=settings.horizon, as_published=settings.as_published
    )
    lines = [f"found = mobviz.study_population(data, {arguments})"]
    if len(population.scores):
        lines += [
            "for model in found.summary().itertuples():",
            '    print(f"{model.Index}, within sigma_data: {model.within:.1%}")',
        ]
        if len(population.comparison.against_stay):
            lines += ['    print(f"{model.Index}, ratio to stay-put: {model.ratio_to_stay:.2f}")']
    if population.dynamics["p_value"].count():
        lines += [
            'p = found.dynamics["p_value"].dropna()',
            'print(f"Nonlinear: {(p <= 0.05).sum():,} of {len(p):,}")',
        ]
    snippet.python("\n".join(lines))
