"""One individual's batch results, read from disk when they are asked for."""

from collections.abc import Generator

import pandas as pd

from mobviz.batch.results import Results
from mobviz.core import phrases
from mobviz.core.dataset import Dataset
from mobviz.core.errors import InsufficientData
from mobviz.core.tables import as_ids
from mobviz.encounters.extraction import EncounterRules
from mobviz.encounters.summary import encounters_of, summarise_encounters
from mobviz.plots import pairs as pair_plots
from mobviz.plots import theme
from mobviz.runtime.cache import compute
from mobviz.views import controls as c
from mobviz.views import sections as s
from mobviz.views.dynamics import findings as dynamics
from mobviz.views.encounters import individual as encounters
from mobviz.views.encounters import parts
from mobviz.views.pairs import ranking
from mobviz.views.population.findings import lasting, models_table
from mobviz.views.predictor import scores
from mobviz.views.results.everyone import pick_unit, stored_places

MOST_LISTED = 1_000


def sections(
    results: Results, person: str | None, search: str, place: str | None, per: str
) -> s.Sections:
    user = yield from _pick(results, person, search)
    about, has = compute(Results.table, results, "people", user).iloc[0], results.tables
    records = f"{user} has {phrases.count(about['records'], 'record')}."
    figures = {"Records": f"{about['records']:,}"}
    lines = [f'about = results.table("people", {user!r})']
    prints = {"Records": "{about.records[0]:,}"}
    if pd.notna(about["copy_of"]):
        records += f" They repeat those of {about['copy_of']}, so they are left out."
        has = {}
    if "encounters" not in has:
        yield s.Answer(records, figures)
    elif len((data := compute(_with_encounters, results, user, about["timezone"])).encounters):
        yield from _encounters(data, user, place, s.Note(records, figures))
        lines.append(f'encounters = results.table("encounters", {user!r})')
        prints["Encounters"] = "{len(encounters):,}"
    else:
        yield s.Answer(f"The run found no encounter of {user}. {records}", figures)
    if "partners" in has:
        yield from _partners(compute(Results.table, results, "partners", user), user)
    if "predictor_scores" in has:
        yield from _predictor(results, user, per)
    if "dynamics" in has or "backtests" in has:
        yield from _trace(results, user)
    yield s.Python(lines, prints)


def _pick(results: Results, person: str | None, text: str) -> Generator[s.Section, None, str]:
    """A crowd is searched on the server, so that the browser is never sent all of it."""
    found, user = results.people, person or compute(_busiest, results)
    if len(found) > MOST_LISTED:
        label = f"Search {phrases.people(len(found))}"
        yield c.Typed("search", label, text or None, placeholder="Part of an id", width=240)
        found = compute(_matching, results, text) if text else found
        if found.empty:
            raise InsufficientData("No id holds that text.")
        if text and not person:
            user = found[0]
    listed = found[:MOST_LISTED].tolist()
    options = listed if user in listed else [user, *listed]
    yield c.Select("person", "Individual", user, options, width=240)
    if len(listed) < len(found):
        yield s.Note(f"The list has the first {len(listed):,} of {len(found):,}.")
    if user not in results.people:
        raise InsufficientData(f"There is nobody called {user} in these results.")
    return user


def _busiest(results: Results) -> str:
    """Whoever has the most encounters or, without any, the most records."""
    met = results.tables.get("encounters")
    name, count = ("encounter_totals", "encounters") if met else ("people", "records")
    return results.table(name, columns=["user", count]).set_index("user")[count].idxmax()


def _matching(results: Results, text: str) -> pd.Index:
    """The shortest first, so that a whole id comes before those that hold it."""
    found = results.people[results.people.str.contains(text, case=False, regex=False)]
    return found[found.str.len().to_numpy().argsort(kind="stable")]


def _with_encounters(results: Results, user: str, zone: str) -> Dataset:
    """A dataset of this individual's encounters, which the Encounters view can describe."""
    rows, places = results.table("encounters", user), compute(stored_places, results)
    places = places[places["place"].isin(rows["place"])]
    located = places.dropna(subset="lat")[["place", "lat", "lon"]]
    ids = {name: as_ids(rows[name]) for name in ("user_a", "user_b", "place")}
    return Dataset(
        encounters=rows.assign(**ids),
        listed_places=located.assign(place=as_ids(located["place"])),
        place_names=dict(zip(places["place"], places["name"], strict=True)),
        timezone=results.manifest["input"]["timezone"],
        user_timezones={user: zone},
        relative_time=results.manifest["input"].get("relative_time", False),
    )


def _encounters(data: Dataset, user: str, place: str | None, records: s.Note) -> s.Sections:
    summary = compute(summarise_encounters, data, user)
    own = encounters.named(data, encounters_of(EncounterRules().index(data), user))
    yield from (encounters.answer(user, summary), records)
    yield encounters.contacts(data, user, own, summary.pairs, None)
    listed = data.format_times(own)
    columns: list[s.Sections] = [
        [s.Heading("Encounters"), parts.records_table(listed, f"Encounters of {user}")]
    ]
    if len(summary.places):
        columns.insert(0, parts.place_sections(summary.places, user, chosen=place))
    yield s.Columns(columns)
    yield from parts.timing(summary, user)


def _partners(partners: pd.DataFrame, user: str) -> s.Sections:
    title = f"Best partners of {user}"
    yield s.Heading(title, "By mutual information. Moving in step is not the same as meeting.")
    if partners.empty:
        yield s.Missing(f"{user} could not be compared with anyone.")
        return
    by = "excess_mi" if partners["excess_mi"].count() else "mi"
    bars = s.Figure(pair_plots.partners_figure(partners, by, theme.BLUE), title, headed=False)
    table = partners.rename(columns={"user": "user_a", "partner": "user_b"})
    yield s.Columns([[bars], [ranking.ranking_table(table, title)]], (2, 3))


def _predictor(results: Results, user: str, per: str) -> s.Sections:
    own = compute(Results.table, results, "predictor_scores", user)
    yield s.Heading("Encounter predictor")
    if own.empty:
        yield s.Missing(f"{user} has too few encounters to score.")
        return
    per = yield from pick_unit(own, per)
    yield from scores.individual_sections(own, results.manifest["settings"]["scheme"], per)


def _trace(results: Results, user: str) -> s.Sections:
    own, color = compute(Results.population, results, user), theme.BLUE
    if len(own.curves):
        found, published = own.dynamics.iloc[0], results.manifest["settings"]["as_published"]
        p_value = found["p_value"] if pd.notna(found["p_value"]) else None
        yield s.Heading("Dynamics")
        yield dynamics.answer(user, found["delay"], own.curves, p_value, published, not published)
        yield from dynamics.published_caution(published, not published)
        figures = [dynamics.dimension, *[dynamics.significance] * (p_value is not None)]
        yield s.Columns([[figure(user, own.curves, color)] for figure in figures])
    if len(own.scores):
        yield s.Columns([[lasting(own.comparison, user)], models_table(own.comparison, user)])
    for reason in pd.concat([own.dynamics["reason"], own.backtests["reason"]]).dropna().unique():
        yield s.Note(reason)
