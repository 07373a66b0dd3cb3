"""How well the predictors do. The public builders need only tables, so batch results fit."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from mobviz.core import phrases
from mobviz.core.dataset import Dataset
from mobviz.core.errors import InsufficientData
from mobviz.encounters.extraction import EncounterRules
from mobviz.plots import predictor as plots
from mobviz.plots.predictor import MODEL_NAMES, TARGET_NAMES
from mobviz.prediction.evaluation import FEWEST_RECORDS, TOP, Evaluation, evaluate, people_to_score
from mobviz.runtime.cache import compute
from mobviz.runtime.parallel import Progress
from mobviz.views import controls as c
from mobviz.views import sections as s
from mobviz.views import snippet
from mobviz.views.predictor.settings import Settings

_SCHEMES = {"day ahead": "Day ahead", "folds": "4 shuffled folds"}
_UNITS = {"gathering": "Gathering", "record": "Pair record"}
_SCHEME_HELP = (
    "Day ahead predicts each day in the second half of one's records from earlier days. Keramat "
    "Jahromi et al. use shuffled folds, which learn from the very gatherings they are tested on."
)
_UNIT_HELP = (
    "A gathering is one visit with any encounter, and anyone who came is a right answer. Pair "
    "records count a crowd once for everyone else in it."
)


def sections(data: Dataset, settings: Settings, user: str) -> s.Sections:
    scheme, per, top = settings.scheme, settings.per, settings.top
    yield c.Segments(
        "scheme", "Test", scheme, [*_SCHEMES], format=_SCHEMES.__getitem__, help=_SCHEME_HELP
    )
    yield unit_control(per)
    yield c.Segments("top", "Right within the top", top, range(1, TOP + 1))
    options: dict[str, Any] = {
        "scheme": scheme,
        "slot": settings.slot,
        "smoothing": settings.smoothing,
    }
    needs = f"that takes {FEWEST_RECORDS} encounters"
    needs += ", and one that begins on a later day" * (scheme == "day ahead")

    def score(users: list[str]) -> Evaluation | None:
        with suppress(InsufficientData):
            found = compute(
                _score, data, settings.rules, users, options, label="Scoring six models"
            )
            return found if (found.scores["per"] == per).any() else None
        return None

    # One individual is scored at once, so they come first.
    if own := score([user]):
        yield from individual_sections(own.scores, scheme, per, top, own.summary())
        index = snippet.call("index_encounters", **settings.rule_arguments)
        call = snippet.call("evaluate", on="index", users=[user], **options)
        metric = f"{_headline(own.scores[own.scores['per'] == per], top)}_top{top}"
        lines = [f"index = {index}", f"scores = {call}.summary().loc[{per!r}]"]
        python = [s.Python(lines, {f"Right for {user}": f"{{scores.{metric}['auto']:.0%}}"})]
    else:
        python = []
        yield s.Missing(f"{user} cannot be scored by {_UNITS[per].lower()}: {needs}.")

    everyone, people = people_to_score(settings.rules.index(data))
    yield s.Heading("Across individuals")
    if len(people) < len(everyone):
        about = "Switch it off to stop. For thousands, the mobviz batch command suits better."
        label = f"Score all {phrases.people(len(everyone))}"
        yield c.Toggle("score_all", label, settings.score_all, help=about)
        people = everyone if settings.score_all else people
    if group := score(people):
        drawn = " drawn at random" * (len(people) < len(everyone))
        yield from group_sections(group, scheme, per, top, own and own.scores, drawn)
    else:
        yield s.Missing(f"Nobody can be scored by {_UNITS[per].lower()}: {needs}.")
    yield from python


def unit_control(per: str) -> c.Segments:
    name = _UNITS.__getitem__
    return c.Segments("per", "Score once per", per, [*_UNITS], format=name, help=_UNIT_HELP)


def individual_sections(
    scores: pd.DataFrame, scheme: str, per: str, top: int = 1, summary: pd.DataFrame | None = None
) -> s.Sections:
    """One individual's rows of `Evaluation.scores`. `summary` adds their calibration error."""
    scores = scores[scores["per"] == per]
    user, asked = scores["user"].iloc[0], scores["questions"].iloc[0]
    over = f"For {user}, over {phrases.count(asked, _UNITS[per].lower())}"
    of = _test(user, scheme, per)
    title = f"Scores of {of}"
    yield _verdict(over, scores, top, f"Right for {user}")
    yield _by_target(partial(plots.accuracy_figure, scores), scores, top, of)
    yield from summary_table(
        scores.set_index("model") if summary is None else summary.loc[per], title
    )


def group_sections(
    found: Evaluation,
    scheme: str,
    per: str,
    top: int = 1,
    own: pd.DataFrame | None = None,
    drawn: str = "",
) -> s.Sections:
    """Many individuals' scores. `own` are the rows of one to mark among them."""
    scores, bins = (table[table["per"] == per] for table in (found.scores, found.calibration))
    own = scores.iloc[:0] if own is None else own[own["per"] == per]
    whose = phrases.people(scores["user"].nunique()) + drawn
    of = _test(whose, scheme, per)
    yield _verdict(f"On average over {whose}", scores, top, "Right on average")
    yield _by_target(partial(plots.spread_figure, scores, own), scores, top, of)
    marked = f" The diamond is {own['user'].iloc[0]}." if len(own) else ""
    yield s.Note(f"Boxes span the middle half of the individuals.{marked}")
    errors = plots.spread_figure(
        scores, own, "median_error_min", "Each individual's median error (min)"
    )
    reliability = plots.reliability_figure(bins, f"Probability given to the top {_led_by(scores)}")
    about = "A model on the diagonal is right as often as it says it is."
    figures = (
        s.Figure(errors, "Duration error", of=of),
        s.Figure(reliability, "Calibration", about, of=of),
    )
    yield s.Columns([[each] for each in figures])
    yield from summary_table(found.summary().loc[per], f"Median scores of {of}")
    yield s.Download("Scores by individual", f"Predictor scores of each of {of}", scores)
    yield s.Download("Calibration by tenth", f"Predictor calibration for {of}", bins)


def summary_table(summary: pd.DataFrame, title: str) -> s.Sections:
    """`summary` has `METRICS` by model, and `title` says whose they are and by which test."""
    summary = summary.loc[[model for model in MODEL_NAMES if model in summary.index]]
    rows = pd.DataFrame({"model": summary.index.map(MODEL_NAMES)}, summary.index)
    columns: dict[str, Any] = {"model": "Model"}
    for target in _targets(summary):
        tops = summary[[f"{target}_top{k}" for k in range(1, TOP + 1)]].to_numpy()
        rows[target] = ["  ·  ".join(f"{each:.0%}" for each in row) for row in tops]
        columns[target] = f"{TARGET_NAMES[target]}: top 1, 2, 3"
    columns["median_error_min"] = s.Column(
        "Duration error (min)", ".1f", "The median gap between the predicted and the true length."
    )
    columns["calibration_error"] = s.Column(
        "Calibration error",
        ".3f",
        "The mean gap between the top answer's chance and its share right.",
    )
    yield s.Heading(title)
    yield s.Table(
        rows.join(summary).reset_index(drop=True), title, columns, full=summary.reset_index()
    )


def _score(
    data: Dataset,
    rules: EncounterRules,
    users: list[str],
    options: dict[str, Any],
    progress: Progress | None = None,
) -> Evaluation:
    return evaluate(rules.index(data), users=users, progress=progress, **options)


def _test(whose: str, scheme: str, per: str) -> str:
    return f"{whose}, {_SCHEMES[scheme].lower()}, per {_UNITS[per].lower()}"


def _targets(scores: pd.DataFrame) -> list[Any]:
    """Those that were scored, less the length where one band holds nearly all encounters."""
    scored = [target for target in TARGET_NAMES if scores[f"{target}_top1"].notna().any()]
    return [each for each in scored if each != "duration" or scores["duration_top1"].mean() < 0.995]


def _led_by(scores: pd.DataFrame) -> str:
    return "place" if "place" in _targets(scores) else "contact"


def _headline(scores: pd.DataFrame, top: int) -> str:
    """The place, unless every model's share would be written as 0%, as for a roaming herd."""
    shares = scores.groupby("model", observed=True)[f"place_top{top}"].mean()
    return "place" if shares.max() >= 0.005 else "contact"


def _by_target(
    figure_of: Callable[[str, str], go.Figure], scores: pd.DataFrame, top: int, of: str
) -> s.Columns:
    def figure(target: Any) -> s.Figure:
        axis = f"Top-{top} accuracy" + " of the band" * (target == "duration")
        return s.Figure(figure_of(f"{target}_top{top}", axis), TARGET_NAMES[target], of=of)

    return s.Columns([[figure(target)] for target in _targets(scores)])


def _verdict(over: str, scores: pd.DataFrame, top: int, label: str) -> s.Answer:
    """The first model, beside that of Keramat Jahromi et al. and the best of the others."""
    target = _headline(scores, top)
    mean = scores.groupby("model", observed=True)[f"{target}_top{top}"].mean()
    first, *others = (model for model in MODEL_NAMES if model in mean)
    rivals = [model for model in others if model == "weighted"]
    rivals += mean[others].drop(rivals).nlargest(1).index.tolist()
    against = [f"{mean[model]:.0%} for {MODEL_NAMES[model]}" for model in rivals]
    if len(others) > len(rivals):
        against[-1] += ", the best of the rest"
    what = "the place" if target == "place" else "a right contact"
    right, share = (
        f"names {what}" if top == 1 else f"has {what} in its top {top}",
        f"{mean[first]:.0%}",
    )
    beside = f", against {phrases.listed(against)}" if against else ""
    lost = " No model foresees the place." * (target != _led_by(scores))
    return s.Answer(
        f"{over}, {MODEL_NAMES[first]} {right} {share} of the time{beside}.{lost}", {label: share}
    )
