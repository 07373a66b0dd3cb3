"""Everyone's encounters: the contact network, its groups, places and timing."""

from datetime import timedelta
from functools import partial
from typing import Any

import pandas as pd

from mobviz.core import phrases
from mobviz.core.dataset import Dataset
from mobviz.encounters import network
from mobviz.encounters.extraction import EncounterRules, require_encounters
from mobviz.encounters.index import EncounterIndex
from mobviz.encounters.summary import EncounterSummary, summarise_encounters
from mobviz.plots import encounters as plots
from mobviz.plots import theme
from mobviz.runtime.cache import compute
from mobviz.views import controls as c
from mobviz.views import sections as s
from mobviz.views import snippet
from mobviz.views.encounter_settings import encounter_controls, meaning
from mobviz.views.encounters import parts
from mobviz.views.encounters.settings import INDIVIDUAL, PAIR, Settings
from mobviz.views.scope import attribute_values, erratic_caution

MOST_DOWNLOADED = 2_000_000  # rows
MOST_IN_GRAPHML = 150_000  # edges

_NO_ATTRIBUTE = "each individual"


def sections(data: Dataset, settings: Settings) -> s.Sections:
    attributes = _attributes(data)
    attribute = c.choose(settings.attribute, attributes, attributes[0])
    if len(attributes) > 1:
        yield c.Select("attribute", "Compare by", attribute, attributes, width=170)
    yield from encounter_controls(data, settings)
    index, rules = require_encounters(data, settings.rules), settings.rule_arguments
    summary = compute(summarise_encounters, data, **rules, label="Summarising encounters")

    yield _answer(summary)
    yield from meaning(data, settings.rules)
    if summary.sampled:
        yield s.Note(
            "Counts, ties and places cover every encounter. Times and lengths are estimated from "
            f"{phrases.people(summary.sampled)}, drawn at random."
        )
    if data.copies:
        yield s.Note(f"Left out, as copies of another's trace: {phrases.listed(data.copies)}.")
    if settings.by_distance or data.visit_source == "stays":
        yield from erratic_caution(data, data.users)
    places = parts.nameable_places(summary.places, settings.place, data.name, theme.BLUE)
    beside = places if len(summary.places) else _pairs(data, summary)
    yield s.Columns([_network(data, settings, index, summary, attribute), beside])
    if attribute != _NO_ATTRIBUTE:
        yield from _groups(data, settings, summary, attribute)
    yield from parts.timing(summary, data.name)
    yield from _downloads(data, settings, index, summary)
    yield _python(settings, summary, attribute)


def _attributes(data: Dataset) -> list[str]:
    """First those that form groups, as a herd does and a tag number does not."""
    table, few = data.whole.individuals, attribute_values(data.whole)
    grouping = [name for name in few if 1 < table[name].nunique() <= table[name].count() / 2]
    numbers = [name for name in table.select_dtypes("number") if table[name].nunique() > 1]
    return [*dict.fromkeys([*grouping, _NO_ATTRIBUTE, *few, *numbers])]


def _answer(summary: EncounterSummary) -> s.Answer:
    top, tied = summary.pairs.iloc[0], parts.leaders(summary.pairs["hours"])
    figures = {
        "Individuals who met": f"{(summary.individuals['encounters'] > 0).sum():,}",
        "Encounters": f"{summary.encounters:,}",
        "Median length": parts.typical(summary),
        "Longest together": phrases.duration(parts.longest(summary)),
    }
    met, count, typical, longest = figures.values()
    text = (
        f"{met} individuals had {count} encounter{'s, typically' * (count != '1')} of {typical}; "
    )
    if tied > 1:
        return s.Answer(f"{text}no pair was together for more than {longest} in all.", figures)
    pair = f"{top['user_a']} and {top['user_b']}"
    return s.Answer(f"{text}{pair} were together longest, {longest}.", figures | {"Pair": pair})


def _network(
    data: Dataset, settings: Settings, index: EncounterIndex, summary: EncounterSummary, by: str
) -> s.Sections:
    layout = compute(_lay_out, data, settings.rule_arguments, label="Laying out the network")
    users = layout.nodes["user"].tolist()
    colors = pd.Series({user: theme.person_color(data, user) for user in users})
    legend: dict[str, str] = {}
    if by != _NO_ATTRIBUTE:
        colors, legend = theme.attribute_colors(data, by)
    yield s.Figure(
        plots.network_figure(layout.nodes, layout.edges, colors[users].tolist(), legend),
        "Contact network",
        f"Each individual is joined to the {network.TIES_EACH} shown with whom they spent longest. "
        "Thicker lines and larger discs mean more time.",
        of=data.name,
        on_click=lambda point: {"person": users[point["point_index"]], "view": INDIVIDUAL},
    )
    is_part = len(users) < len(index.sociable)
    part = f"These are the {len(users)} individuals in the longest ties. " * is_part
    yield s.Note(f"{part}Click one to see their encounters.")
    if alone := sorted(settings.rules.observed(data).difference(index.sociable)):
        yield s.Note(f"Met nobody: {phrases.listed(alone)}.")


def _lay_out(data: Dataset, rules: dict[str, Any]) -> network.NetworkLayout:
    summary = compute(summarise_encounters, data, **rules)
    return network.lay_out(EncounterRules(**rules).index(data), summary.pairs, summary.individuals)


def _pairs(data: Dataset, summary: EncounterSummary) -> s.Sections:
    def open_pair(row: int) -> s.Change:
        person, partner = summary.pairs.loc[row, ["user_a", "user_b"]]
        return {"person": person, "partner": partner, "view": PAIR}

    yield s.Heading("Pairs", "The longest together first. Tick one to see their encounters.")
    if len(summary.pairs) < summary.individuals["contacts"].sum() / 2:
        yield s.Note(f"Only the {len(summary.pairs):,} longest together are listed.")
    columns: dict[str, s.Column | str] = {"user_a": "Individual", "user_b": "With"}
    columns |= {"encounters": parts.ENCOUNTERS, "hours": parts.HOURS}
    yield s.Table(
        summary.pairs, f"Pairs in {data.name}", columns, visible_rows=12, on_pick=open_pair
    )


def _groups(data: Dataset, settings: Settings, summary: EncounterSummary, by: str) -> s.Sections:
    rules, of = settings.rule_arguments, data.name
    mixing = compute(network.mixing_matrix, data, by, **rules, label="Comparing groups")
    people = summary.individuals[summary.individuals["user"].isin(settings.rules.observed(data))]
    people = people.assign(
        group=people["user"].map(network.groups_of(data, by)),
        color=people["user"].map(theme.attribute_colors(data, by)[0]),
    )
    about = "The mean hours that one member of a row's group spent with a column's group."
    matrix = s.Figure(plots.mixing_figure(mixing), f"Mixing by {by}", about, of=of)
    saved = s.Download("Mixing matrix as CSV", f"Mixing by {by} in {of}", mixing)
    about = "A dot for each individual. An hour with three others counts as three."
    spread = s.Figure(plots.groups_figure(people), f"Contact-hours by {by}", about, of=of)
    yield s.Columns([[matrix, *_within(mixing, by), saved], [spread]])


def _within(mixing: pd.DataFrame, by: str) -> s.Sections:
    """The time within groups, beside what equal time for every possible pair would give."""
    known = mixing[(mixing[["group", "with_group"]] != network.UNKNOWN).all(axis=1)]
    within = known[known["group"] == known["with_group"]]
    sizes, hours = within["individuals"], (known["hours"].sum() + within["hours"].sum()) / 2
    if len(sizes) > 1 and sizes.max() > 1 and hours:
        pairs = (sizes * (sizes - 1)).sum() / (sizes.sum() * (sizes.sum() - 1))
        among = f" Those of unknown {by} are not counted." * (len(known) < len(mixing))
        yield s.Note(
            f"Pairs of the same {by} are {pairs:.0%} of all possible pairs, and have "
            f"{within['hours'].sum() / hours:.0%} of the time together.{among}"
        )


def _downloads(
    data: Dataset, settings: Settings, index: EncounterIndex, summary: EncounterSummary
) -> s.Sections:
    whole = partial(network.contact_network, data, **settings.rule_arguments)
    name, edges = f"Contact network of {data.name}", summary.individuals["contacts"].sum() / 2
    if index.count <= MOST_DOWNLOADED:
        listed = f"Encounters in {data.name}"
        yield s.Download("All encounters", listed, lambda: data.format_times(index.table()))
    if len(summary.places):
        yield s.Download("Totals by place", f"Encounters by place in {data.name}", summary.places)
    if edges <= MOST_DOWNLOADED:
        yield s.Download("Node table", f"{name}, nodes", lambda: whole().nodes)
        yield s.Download("Edge table", f"{name}, edges", lambda: whole().edges)
    else:
        yield s.Download("The closest pairs", f"Closest pairs in {data.name}", summary.pairs)
    if edges <= MOST_IN_GRAPHML:
        yield s.Download("GraphML", name, lambda: whole().to_graphml(), "graphml")
    if index.count > MOST_DOWNLOADED or edges > MOST_IN_GRAPHML:
        yield s.Note(
            f"A download holds up to {MOST_DOWNLOADED:,} rows, or {MOST_IN_GRAPHML:,} edges as "
            "GraphML. For more, use mobviz.find_encounters and mobviz.contact_network."
        )


def _python(settings: Settings, summary: EncounterSummary, attribute: str) -> s.Python:
    rules, median = settings.rule_arguments, summary.durations.median or timedelta(0)
    lines = [f"summary = {snippet.call('summarise_encounters', **rules)}"]
    if attribute != _NO_ATTRIBUTE:
        lines.append(f"mixing = {snippet.call('mixing_matrix', attribute, **rules)}")
    prints = {
        "Individuals who met": "{(summary.individuals.encounters > 0).sum():,}",
        "Encounters": "{summary.encounters:,}",
        "Median length": snippet.duration("summary.durations.median", median),
        "Longest together": parts.longest_in_python(summary),
    }
    return s.Python(lines, prints)
