"""Batch results for everyone: the overview, the pairs, the predictor and the population."""

from collections.abc import Generator, Iterable
from datetime import timedelta
from functools import partial
from heapq import nsmallest
from typing import Any

import pandas as pd

from mobviz.batch.results import Results
from mobviz.core import phrases
from mobviz.forecasting.design import lot
from mobviz.plots import encounters as plots
from mobviz.plots import theme
from mobviz.population.results import Population
from mobviz.prediction.evaluation import Evaluation
from mobviz.runtime.cache import compute
from mobviz.views import controls as c
from mobviz.views import sections as s
from mobviz.views.encounters import parts
from mobviz.views.pairs import ranking
from mobviz.views.population import findings
from mobviz.views.predictor import scores

MOST_PAIRS = 1_000_000  # in the table's CSV: about all that a spreadsheet holds
MOST_LISTED = 10_000  # read at once; more than a table shows
MOST_DRAWN = 1_000  # individuals

_COUNTED = {
    "Encounters": "encounters",
    "Meeting places": "places",
    "Pairs ranked": "pairs",
    "Traces": "dynamics",
}


def count_chosen(results: Results) -> int | None:
    """How many individuals the run was restricted to, if it was."""
    return (results.manifest["settings"]["people"] or {}).get("count")


def overview(results: Results, place: str | None) -> s.Sections:
    about, rows = results.manifest["input"], results.tables
    who, found = phrases.people(about["people"]), "is finished"
    if chosen := count_chosen(results):
        who = f"{chosen:,} chosen among {who}"
    if "encounters" in rows:
        found = f"found {phrases.count(rows['encounters'], 'encounter')}"
    tally, figures = compute(_tally, results) if "pairs" in rows else ("", {})
    yield s.Answer(f"The run on {who} {found}. {tally}".strip(), figures)
    counted = {label: name for label, name in _COUNTED.items() if rows.get(name)}
    counts = {label: f"{rows[name]:,}" for label, name in counted.items()}
    yield s.Metrics({"Records": f"{about['records']:,}"} | counts)
    if rows.get("encounters"):
        places = [_places(results, place)] if rows["places"] else []
        yield s.Columns([_most_encounters(results), *places])
    for analysis, reason in results.manifest["skipped"].items():
        yield s.Note(f"No {analysis}: {reason}")
    prints = {label: f"{{tables[{name!r}]:,}}" for label, name in counted.items()}
    lines = ['tables, records = results.tables, results.manifest["input"]["records"]']
    yield s.Python(lines, {"Records": "{records:,}"} | prints)


def pairs(results: Results) -> s.Sections:
    facts, ranked = results.manifest["analyses"]["pairs"], results.tables["pairs"]
    best = compute(Results.table, results, "pairs", head=MOST_LISTED)
    top, (text, figures) = best.iloc[0], compute(_tally, results)
    if top["mi"] > 0 and ranked > 1:
        figures = figures | {"Pair": f"{top['user_a']} and {top['user_b']}"}
        text += f" {figures['Pair']} rank first."
    yield s.Answer(text, figures)

    def pick(row: int) -> s.Change:
        return _open_individual(next(x for x in best.loc[row, ranking.PAIR] if x in results.people))

    yield s.Heading("Ranking", "By excess mutual information. Tick a row to open its individual.")
    whole = partial(results.table, "pairs", head=MOST_PAIRS)
    name = f"Pairs in {results.manifest['input']['name']}"
    yield ranking.ranking_table(best, name, pick, whole=whole)
    symbols = f"cells of {phrases.distance(facts['cell_m'])}" if facts["cell_m"] else "places"
    step = phrases.duration(timedelta(seconds=facts["step_s"]))
    listed = ""
    if ranked > MOST_PAIRS:
        listed = f" The CSV has the first {MOST_PAIRS:,}, and the folder's pairs table has all."
    yield s.Note(
        f"Pairs ranked: {ranked:,}.{listed} MI is typically taken between {symbols} every {step}. "
        "Moving in step is not meeting, which the encounters tell.",
        {"Pairs ranked": f"{ranked:,}"},
    )
    if facts["screened"]:
        yield s.Note(
            f"Each individual was compared with the {facts['partners']} who shared the most places "
            f"and times with them, so pairs who never meet are missed. q allows for all "
            f"{facts['possible']:,} pairs; among very many, even true ones may not pass."
        )
    prints = {"Pairs ranked": "{len(pairs):,}"}
    if "Pairs in step" in figures:
        prints["Pairs in step"] = "{(pairs.q_value < 0.05).sum():,} of {pairs.q_value.count():,}"
    yield s.Python(['pairs = results.table("pairs")'], prints)


def predictor(results: Results, per: str) -> s.Sections:
    found = compute(_evaluation, results, label="Reading the scores")
    summary, scheme = results.table("predictor_summary"), results.manifest["settings"]["scheme"]
    per = yield from pick_unit(summary, per)
    summary = summary[summary["per"] == per].set_index("model")
    scored, is_sample = summary["people"].max(), len(results.people) > MOST_DRAWN
    if (found.scores["per"] == per).any():
        yield from scores.group_sections(found, scheme, per, drawn=" drawn at random" * is_sample)
    if is_sample:
        yield from scores.summary_table(summary, f"Median scores of all {phrases.people(scored)}")
    yield s.Note(f"Calibration covers all {scored:,} who were scored.", {"Scored": f"{scored:,}"})
    lines = [f'summary = results.table("predictor_summary").query("per == {per!r}")']
    yield s.Python(lines, {"Scored": "{summary.people.max():,}"})


def pick_unit(table: pd.DataFrame, wanted: str) -> Generator[s.Section, None, str]:
    """What to score once per, among the units that this table has."""
    units = table["per"].unique().tolist()
    per = c.choose(wanted, units, units[0])
    if len(units) > 1:
        yield scores.unit_control(per)
    return per


def population(results: Results, lists_all: bool) -> s.Sections:
    table = "dynamics" if "dynamics" in results.tables else "backtests"
    found = compute(_population, results, table, label="Reading the population")
    studied, as_published = results.tables[table], results.manifest["settings"]["as_published"]
    yield from findings.sections(found, studied, as_published, opens=_open_individual)
    yield findings.individuals(found, results.manifest["input"]["name"], lists_all)
    yield s.Note(f"Individuals in the run: {studied:,}.", {"Individuals": f"{studied:,}"})
    lines = ["population = results.population()"]
    yield s.Python(lines, {"Individuals": f"{{len(population.{table}):,}}"})


def stored_places(results: Results) -> pd.DataFrame:
    """Older results have no names of places."""
    places = results.table("places")
    return places if "name" in places else places.assign(name=places["place"])


def _tally(results: Results) -> tuple[str, dict[str, str]]:
    facts, among = results.manifest["analyses"]["pairs"], ""
    if facts["screened"]:
        among = f"Among the {facts['partners']} likeliest partners of each"
    return ranking.tally(results.table("pairs", columns=["mi", "q_value"]), among)


def _most_encounters(results: Results) -> s.Sections:
    totals, of = compute(Results.table, results, "encounter_totals"), results.manifest["input"]
    top = totals.nlargest(parts.RANKED, "encounters")
    counts = top["encounters"].to_numpy()
    bars = plots.ranking_figure(top["user"], counts, theme.BLUE, x="Encounters", height=400)

    def clicked(bar: Any) -> s.Change:
        return _open_individual(top["user"].iloc[bar["point_index"]])

    about = "Click a bar to see whom they met."
    yield s.Figure(bars, "Most encounters", about, of=of["name"], on_click=clicked)
    yield s.Note(f"The median individual has {totals['encounters'].median():,.10g}.")
    yield s.Download("Totals by individual", f"Encounters by individual in {of['name']}", totals)


def _places(results: Results, place: str | None) -> s.Sections:
    places, of = compute(stored_places, results), results.manifest["input"]["name"]
    yield from parts.place_sections(places, of, chosen=place)
    yield s.Download("Totals by place", f"Encounters by place in {of}", places)


def _open_individual(user: str) -> s.Change:
    return {"view": "Individual", "person": user, "search": ""}


def _evaluation(results: Results) -> Evaluation:
    sample = results.rows_of("predictor_scores", _sample(results.people))
    return Evaluation(sample, results.table("predictor_calibration"))


def _population(results: Results, table: str) -> Population:
    return results.population(_sample(results.table(table, columns=["user"])["user"]))


def _sample(users: Iterable[str]) -> list[str]:
    return nsmallest(MOST_DRAWN, users, key=partial(lot, 0))
