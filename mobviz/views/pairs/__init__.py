"""Who spends time with whom, and who moves in step beyond habit and chance?"""

from collections.abc import Generator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from mobviz.core import phrases
from mobviz.core.dataset import Dataset
from mobviz.core.errors import InsufficientData
from mobviz.encounters.association import association
from mobviz.pairs.candidates import USUAL_PARTNERS, count_affordable, count_pairs
from mobviz.pairs.discretization import (
    CELL_SIZES_M,
    MIN_OVERLAP,
    TOO_BRIEF,
    Discretization,
    discretize,
    sources,
)
from mobviz.pairs.ranking import Measure, rank_pairs
from mobviz.pairs.significance import SIGNIFICANT_Q
from mobviz.plots import pairs as plots
from mobviz.runtime.cache import compute
from mobviz.runtime.parallel import Progress, part_of
from mobviz.views import controls as c
from mobviz.views import sections as s
from mobviz.views import snippet
from mobviz.views.pairs import pair, ranking, ties
from mobviz.views.pairs.settings import OFFERED_STEPS, Order, Settings
from mobviz.views.scope import assumed_lengths, attribute_values, visit_rule_controls

QUICK_BUDGET = 2e8  # up to here, everyone is ranked unasked
GLANCE_BUDGET = 5e7  # spent on the best observed otherwise

_SOURCES = {"cells": "Map cells", "places": "Places visited"}
_ORDER_HELP = (
    "Mutual information (MI) is how much one individual's whereabouts tell about the other's, in "
    "nats. Raw MI is mostly shared rhythm and small-sample bias. Excess MI is what remains above "
    "the same two records set a day or a week apart."
)
_EVERYONE_HELP = (
    f"All pairs if that takes under a minute, else each individual with the {USUAL_PARTNERS} who "
    "share the most places and times with them."
)


@dataclass(frozen=True, eq=False)
class Survey:
    """As much of the ranking as a page can afford."""

    pairs: pd.DataFrame  # of `rank_pairs`
    table: pd.DataFrame  # with the shares of `association`, unless screened
    best_observed: int | None
    is_screened: bool

    @property
    def is_complete(self) -> bool:
        return not (self.best_observed or self.is_screened)


def sections(data: Dataset, settings: Settings) -> s.Sections:
    if len(data.users) < 2:
        raise InsufficientData("Pairs need at least two individuals.")
    symbols, best_observed = yield from _ask(data, settings)
    scales, nearness = settings.scales(data), settings.nearness(data)
    survey = compute(_survey, data, scales, nearness, best_observed, label="Comparing pairs")
    if survey.table.empty:
        near, _ = ranking.together(data, settings.within_m)
        raise InsufficientData(f"No two were ever {near}. {_scope(data, survey, symbols)}")
    by, table = compute(_ordered, data, survey, settings.rank_by)
    yield _answer(data, settings, survey, table, by, len(symbols.comparable))
    yield s.Columns([_ranking(data, settings, table), _matrix(data, table, by)], (3, 2))
    yield s.Note(_scope(data, survey, symbols))
    yield from assumed_lengths(data)
    yield from _by_attribute(data, settings, table)
    found = yield from pair.sections(data, settings, table, by, survey.is_complete)
    if len(survey.pairs):
        is_raw = by == "mi" or not survey.pairs["excess_mi"].count()
        measure: Measure = "mi" if is_raw else "excess_mi"
        if prints := (yield from ties.sections(data, survey.pairs, measure, survey.is_complete)):
            line = f"ties = {snippet.call('tie_auc', on='pairs, data', by=measure)}"
            found = s.Python([*found.lines, line], {**found.prints, **prints})
    yield _python(data, settings, survey, table.iloc[0], by, found)


def _ask(
    data: Dataset, settings: Settings
) -> Generator[s.Section, None, tuple[Discretization, int | None]]:
    """The controls. Returns everyone's symbols, and how many to rank if not all."""
    scales, offered = settings.scales(data), sources(data)
    if offered:
        orders, say = list(plots.MEASURES), plots.MEASURES.__getitem__
        yield c.Segments(
            "rank_by", "Rank by", settings.rank_by, orders, format=say, help=_ORDER_HELP
        )
    if len(data.fixes):
        yield c.Number("within_m", "Together within (m)", settings.within_m, 50, width=160)
    if offered:
        yield c.Folded([*_scale_controls(data, scales["source"] or offered[0], settings)])
    symbols = compute(discretize, data, **scales, label="Finding everyone's whereabouts")
    if count_affordable(symbols, QUICK_BUDGET) == len(symbols.comparable):
        return symbols, None
    yield c.Toggle("everyone", "Rank everyone", settings.everyone, help=_EVERYONE_HELP)
    return symbols, None if settings.everyone else max(count_affordable(symbols, GLANCE_BUDGET), 2)


def _scale_controls(data: Dataset, source: str, settings: Settings) -> s.Sections:
    yield s.Note("What mutual information is taken between.")
    if len(sources(data)) > 1:
        yield c.Select("compare", "Compare", source, sources(data), format=_SOURCES.__getitem__)
    yield c.Select("step", "Time step", settings.step, OFFERED_STEPS, placeholder=c.AUTOMATIC)
    if source == "places":
        yield from visit_rule_controls(data)
    else:
        look: dict[str, Any] = {"format": phrases.distance, "placeholder": c.AUTOMATIC}
        yield c.Select("cell_m", "Cell size", settings.cell_m, CELL_SIZES_M, **look)


def _survey(
    data: Dataset,
    scales: dict[str, Any],
    nearness: dict[str, Any],
    best_observed: int | None,
    progress: Progress | None = None,
) -> Survey:
    pairs = data.memo.get(
        (rank_pairs, *scales.values(), best_observed),  # kept while the distance changes
        lambda: rank_pairs(
            data, **scales, best_observed=best_observed, progress=part_of(progress, 0, 0.7)
        ),
    )
    if pairs["high_mi"].hasnans:
        return Survey(pairs, pairs, None, is_screened=True)
    ranked = data.select({*pairs["user_a"], *pairs["user_b"]}) if best_observed else data
    shares = association(ranked, **nearness, progress=part_of(progress, 0.7, 1))
    return Survey(pairs, ranking.with_shares(pairs, shares), best_observed, is_screened=False)


def _ordered(_: Dataset, survey: Survey, wanted: Order) -> tuple[Order, pd.DataFrame]:
    """In the wanted order, or the nearest by which these pairs differ."""
    orders: tuple[Order, ...] = (wanted, "excess_mi", "mi", "share")
    table = survey.table
    by: Order = next(
        (each for each in orders if each in table and table[each].fillna(0).any()), "mi"
    )
    return by, ranking.ordered(table, by, is_complete=not survey.is_screened)


def _answer(
    data: Dataset, settings: Settings, survey: Survey, table: pd.DataFrame, by: Order, eligible: int
) -> s.Answer:
    top, among = table.iloc[0], ""
    names = f"{top['user_a']} and {top['user_b']}"
    if survey.best_observed:
        among = f"Among the {survey.best_observed:,} best observed of {eligible:,}"
    elif survey.is_screened:
        among = f"Among everyone's {USUAL_PARTNERS} likeliest partners"
    tally, figures = ranking.tally(survey.pairs) if len(survey.pairs) else ("", {})
    if by == "share":
        who = f"{names} rank first: they" if len(table) > 1 else names
        first, share = ranking.share_sentence(data, settings.within_m, who, top, "First pair")
        text = f"{among}, {first}" if among else first
        return s.Answer(f"{text} {tally}".strip(), figures | share | {"Pair": names})
    tally = ranking.tally(survey.pairs, among)[0]
    if not top["mi"] > 0:
        return s.Answer(tally)
    amount, kind = f"{top[by]:z.2f} nats", "raw" if by == "mi" else "excess"
    doubt = ", though theirs could be chance" if figures and top["q_value"] >= SIGNIFICANT_Q else ""
    text = f"{tally} {names} rank first, with {amount} of {kind} mutual information{doubt}."
    if "share" in table and not table["share"].any():
        text += f" None of them was ever {ranking.together(data, settings.within_m)[0]}."
    return s.Answer(text, figures | {"First pair": amount, "Pair": names})


def _ranking(data: Dataset, settings: Settings, table: pd.DataFrame) -> s.Sections:
    def pick(row: int) -> s.Change:
        return {"person": table["user_a"][row], "partner": table["user_b"][row]}

    two = [settings.person, settings.partner] if settings.person else table.loc[0, ranking.PAIR]
    held = table["user_a"].isin(two).to_numpy(int) + table["user_b"].isin(two).to_numpy(int)
    ticked = np.flatnonzero(held == len({*two} - {None})).tolist()  # or the best partner's row
    yield s.Heading("Ranking", "Tick a row to look at that pair below, and on the other pages.")
    yield ranking.ranking_table(table, f"Pairs in {data.name}", pick, next(iter(ticked), None))


def _matrix(data: Dataset, table: pd.DataFrame, by: Order) -> s.Sections:
    explanation = (
        f"Those who score high together are side by side. Of a crowd, the {plots.MOST_IN_MATRIX} "
        "in the first pairs are drawn. A blank is a pair that is not in the table."
    )
    shown = table[~table["brief"]] if by == "share" else table
    yield s.Figure(plots.matrix_figure(shown, by), "Every pair", explanation, of=data.name)


def _by_attribute(data: Dataset, settings: Settings, table: pd.DataFrame) -> s.Sections:
    kinds_of = attribute_values(data)
    names = [name for name, values in kinds_of.items() if max(map(len, values.values())) > 1]
    if not names or "share" not in table:
        return
    name = c.choose(settings.attribute, names, names[0])
    yield s.Heading(f"Pairs by {name}", "Of the pairs in the ranking, except the briefly observed.")
    if len(names) > 1:
        yield c.Select("attribute", "Compare by", name, names, width=240)
    value = data.individuals.astype({"user": str}).set_index("user")[name]
    value, rows = value.astype("str").fillna("unknown"), table[~table["brief"]]
    one, other = np.sort([value[rows[side]].to_numpy() for side in ranking.PAIR], axis=0)
    groups = rows.assign(in_step=rows["q_value"] < SIGNIFICANT_Q).groupby(one + " with " + other)
    kinds = groups.agg(pairs=("share", "size"), share=("share", "mean"), in_step=("in_step", "sum"))
    columns: dict[str, s.Column | str] = {"index": name.capitalize(), "pairs": "Pairs"}
    columns |= {"share": s.Column("Mean time together", ".1%", bar=kinds["share"].max() or 1)}
    columns |= {"in_step": "Moving in step"} if rows["q_value"].count() else {}
    kinds = kinds.sort_values("share", ascending=False).reset_index()
    yield s.Table(kinds, f"Pairs by {name} in {data.name}", columns, visible_rows=6)


def _scope(data: Dataset, survey: Survey, symbols: Discretization) -> str:
    parts, compared = [], symbols.comparable
    if len(survey.pairs):
        parts.append(f"MI is taken between {pair.scales_in_words(symbols, compared)}.")
        people = survey.best_observed or len(compared)
        passed = count_pairs(people, people) - len(survey.pairs)
        if survey.is_screened:
            parts.append(f"q allows for the {passed:,} pairs that were passed over.")
        elif passed or len(survey.table) > len(survey.pairs):
            parts.append(f"It needs {MIN_OVERLAP} steps at which both are located.")
    else:
        parts.append(
            TOO_BRIEF if sources(data) else "Mutual information needs positions or places."
        )
    if "brief" in survey.table and (brief := int(survey.table["brief"].sum())):
        parts.append(f"Briefly observed pairs ({brief:,}) rank by time together after the others.")
    if not survey.is_complete:
        parts.append("The individual chosen below is compared with everyone.")
    if data.copies:
        parts.append(f"Left out as copies of another's trace: {phrases.listed(data.copies)}.")
    if data.erratic_users:
        erratic = phrases.listed(data.erratic_users)
        parts.append(f"Left out because their fixes seem to mix two devices: {erratic}.")
    return " ".join(parts)


def _python(
    data: Dataset, settings: Settings, survey: Survey, top: pd.Series, by: Order, found: s.Python
) -> s.Python:
    lines, prints = [], {}
    if len(survey.pairs):
        options: dict[str, Any] = {} if by == "share" else {"by": by}
        options |= {**settings.scales(data), "best_observed": survey.best_observed}
        lines.append(f"pairs = {snippet.call('rank_pairs', **options)}")
        if ranking.tally(survey.pairs)[1]:
            count = f"(pairs.q_value < {SIGNIFICANT_Q}).sum()"
            prints["Pairs in step"] = f"{{{count}:,}} of {{pairs.q_value.count():,}}"
    if by == "share":
        on = "data.select({*pairs.user_a, *pairs.user_b})" if survey.best_observed else "data"
        shares = snippet.call("association", on=on, **settings.nearness(data))
        first = snippet.arguments(top["user_a"], top["user_b"])
        lines += [f"shares = {shares}", f"first = shares.set_index({ranking.PAIR}).loc[{first}]"]
        prints["First pair"] = f"{{first.share:{ranking.share_format(top['share'])}}}"
    elif top["mi"] > 0:
        prints["First pair"] = f"{{pairs.{by}[0]:z.2f}} nats"
    return replace(found, lines=[*lines, *found.lines], prints={**prints, **found.prints})
