"""What is said of a study. The first few need only what a batch run stores."""

from collections.abc import Sequence
from datetime import timedelta

import numpy as np
import pandas as pd

from mobviz.core import phrases
from mobviz.dynamics.delay import RULES
from mobviz.dynamics.dimension import FEW_FALSE, FEWEST_TESTED
from mobviz.dynamics.study import DynamicsStudy
from mobviz.dynamics.surrogates import LEVEL, Method, SurrogateTest
from mobviz.plots import dynamics as plots
from mobviz.views import sections as s

_SURROGATES: dict[Method, str] = {
    "iaaft": "keep the positions and their linear correlations, in a random order (IAAFT)",
    "autoregressive": "are runs of a linear autoregression fitted to the positions",
    "random walk": "are walks on the track's own steps and turns, in a random order",
}
_MEANING = {
    True: "Chance and linear correlations do not explain this movement. That is no proof of "
    "determinism or chaos: stopping and going, a daily timetable or a change of habits is enough.",
    False: "The movement cannot be told from them. That is no proof that it is linear: the record "
    "may be too short or noisy, or the delay too long.",
}


def answer(
    user: str,
    delay: timedelta,
    curves: pd.DataFrame,
    p_value: float | None,
    all_fixes: bool,
    normal_scores: bool,
) -> s.Answer:
    """Without `p_value`, only the delay and the dimension."""
    trusted = curves[curves["tested"] >= FEWEST_TESTED]
    enough = trusted["dimensions"][trusted["false_fraction"] < FEW_FALSE]
    figures = {"Delay": phrases.duration(delay)}
    if len(enough):
        figures["Dimensions"] = str(enough.min())
        outcome = f"false neighbours fall below 5% in {phrases.count(enough.min(), 'dimension')}"
    elif len(trusted):
        tried = phrases.count(trusted["dimensions"].max(), "dimension")
        outcome = f"false neighbours do not fall below 5% in up to {tried}"
    else:
        outcome = "too few points have a close neighbour to give a dimension"
    text = f"At a delay of {'about ' * all_fixes}{figures['Delay']}, {outcome}."
    if p_value is not None:
        verdicts = "shows nonlinearity", "shows no clear nonlinearity"
        if all_fixes or not normal_scores:  # this test also rejects much that is linear
            verdicts = "differs from its surrogates", "does not clearly differ from its surrogates"
        figures |= {"Verdict": verdicts[bool(p_value > LEVEL)], "p": f"{p_value:.3g}"}
        text = f"The movement of {user} {figures['Verdict']} (p = {figures['p']}). {text}"
    return s.Answer(text, figures, key="dynamics")


def published_caution(all_fixes: bool, normal_scores: bool) -> s.Sections:
    causes = ["gaps", "uneven sampling"] * all_fixes
    causes += ["a random walk", "a skewed spread of positions"] * (not normal_scores)
    if causes:
        yield s.Caution(
            f"Under these settings of De Domenico et al., {', '.join(causes[:-1])} or "
            f"{causes[-1]} can pass for nonlinearity."
        )


def dimension(user: str, curves: pd.DataFrame, color: str) -> s.Figure:
    about = (
        "Two moments are neighbours when the positions at them, and at a few delays after them, "
        "are alike. They are false neighbours when one more delay pulls them apart. The dimension "
        "is the first under 5%. A random walk can have one too, so it shows no determinism."
    )
    return s.Figure(plots.neighbors_figure(curves, color), "Dimension", about, of=user)


def significance(user: str, curves: pd.DataFrame, color: str) -> s.Figure:
    about = (
        "Σ is how far the movement lies from the surrogates' mean. Over many dimensions it often "
        "crosses 1.96 by luck, so the verdict ranks its peak among the surrogates' own peaks."
    )
    return s.Figure(plots.significance_figure(curves, color), "Significance", about, of=user)


def surrogates(study: DynamicsStudy, test: SurrogateTest, color: str, on_ranks: bool) -> s.Sections:
    about = "The share of false neighbours, beside that of random series with the same gaps."
    about += " All are compared on their ranks." * on_ranks
    band = s.Figure(
        plots.band_figure(study, test, color), "Against surrogates", about, of=study.user
    )
    yield s.Columns([[band], [significance(study.user, study.curves(test), color)]])
    kind = f"These surrogates {_SURROGATES[test.method]}."
    if test.rejected and on_ranks:
        kind += " No other kind came closer."
    yield s.Note(f"{kind} {_MEANING[test.rejected]}" if on_ranks else kind)
    if LEVEL / 2 < test.p_value <= 2 * LEVEL:
        yield s.Note(f"p is close to {LEVEL}. More surrogates (in Settings) may turn the verdict.")
    if np.isfinite(test.sigma).sum() == 1:
        yield s.Note("Only one dimension had enough points to compare, so the evidence is thin.")


def delay_note(study: DynamicsStudy) -> s.Note:
    suggested, used = study.delay, study.neighbors.parameters.delay
    rule = f"{RULES[suggested.rule]}: {phrases.count(suggested.steps, 'step')}"
    lack = "" if suggested.rule == "minimum" else "The information has no clear minimum. "
    if used != suggested.steps:
        return s.Note(f"{lack}You set the delay. The default is {rule}.")
    return s.Note(f"{lack}The delay is {rule}.")


def sampling_note(study: DynamicsStudy, asked: Sequence[str], all_fixes: bool) -> s.Note:
    movement = study.movement
    fixes, step = f"{len(movement.ticks):,}", phrases.duration(movement.step)
    if all_fixes:
        longest = phrases.duration(timedelta(seconds=np.diff(movement.seconds).max()))
        text = (
            f"The series is {fixes} fixes in order, each taken as one step. They are typically "
            f"{step} apart, and at most {longest}."
        )
    else:
        stretches = phrases.count(movement.stretches, "unbroken stretch", "unbroken stretches")
        text = (
            f"The series is {fixes} real fixes at steps of about {step}, in {stretches}. "
            "No position is held or interpolated."
        )
    for name in (name for name in asked if name not in movement.components):
        text += f" {name.capitalize()} never changes, so it is left out."
    return s.Note(text, {"Fixes": fixes})
