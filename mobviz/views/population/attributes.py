"""Individuals' measures, compared by an attribute such as sex, herd or role."""

from collections.abc import Generator

import pandas as pd
from pandas.api.types import is_numeric_dtype

from mobviz.core.dataset import Dataset
from mobviz.individual import measure_individuals, peers, people
from mobviz.plots import theme
from mobviz.plots.population import Groups, groups_figure
from mobviz.plots.trajectories import COMPARED
from mobviz.runtime.cache import compute
from mobviz.views import controls as c
from mobviz.views import sections as s
from mobviz.views import snippet

_MOST_VALUES = 30


def usable(data: Dataset) -> list[str]:
    """The attributes that sort individuals into kinds, or are numbers."""
    table = data.individuals.drop(columns="user")
    return [
        str(name)
        for name, values in table.items()
        if values.nunique() > 1
        and (is_numeric_dtype(values) or values.nunique() <= min(_MOST_VALUES, len(table) - 1))
    ]


def is_all_there_is(data: Dataset) -> bool:
    """Without fixes, only the measures of visits can be compared. Contacts alone have none."""
    return not data.tracked_users and data.visit_source is not None and bool(usable(data))


def pick(data: Dataset, wanted: str | None) -> Generator[s.Section, None, str]:
    """Empty if the data has no attributes."""
    if not (names := compute(usable, data)):
        return ""
    attribute = c.choose(wanted, names, names[0])
    yield c.Select("attribute", "Compare by", attribute, names, width=200)
    return attribute


def groups(data: Dataset, attribute: str) -> Groups:
    values = data.individuals.astype({"user": str}).set_index("user")[attribute]
    colors, legend = theme.value_colors(values)
    return Groups(colors.map({color: name for name, color in legend.items()}), legend)


def compare(data: Dataset, attribute: str, wanted: str | None) -> s.Sections:
    yield s.Heading(f"Measures by {attribute}", "As on the Trajectories page, over all records.")
    grouped, rows = groups(data, attribute), _measured(data)
    rows = rows.assign(group=rows["user"].map(grouped.names))
    measures = [name for name in COMPARED if rows[name].notna().any()]
    measure, name = c.choose(wanted, measures, measures[0]), f"Measures by {attribute}"

    def chart() -> s.Sections:
        yield c.Select("measure", "Measure", measure, measures, format=_title, width=280)
        values = rows.set_index("user")[measure] * COMPARED[measure][1]
        figure = groups_figure(values, grouped, _title(measure))
        yield s.Figure(figure, f"{_title(measure)} by {attribute}", of=data.name, headed=False)

    def table() -> s.Sections:
        by_group = rows.groupby("group")
        medians = by_group[measures].median() * [COMPARED[each][1] for each in measures]
        medians = medians.assign(individuals=by_group.size())
        medians = medians.loc[[each for each in grouped.colors if each in medians.index]]
        columns: dict[str, s.Column | str] = {"group": attribute, "individuals": "Individuals"}
        columns |= {each: s.Column(_title(each), ",.1f") for each in measures}
        full = rows.rename(columns={"group": f"{attribute} (group)"})
        yield s.Table(medians.reset_index(), f"{name} in {data.name}", columns, full=full)
        yield s.Note(
            f"Medians of {len(rows):,} of the {len(people(data)):,} individuals. No test is made, "
            "since those who move together are not independent.",
            {"Measured": f"{len(rows):,}"},
        )

    yield s.Columns([chart(), table()], (2, 3))


def python(data: Dataset, attribute: str) -> s.Python:
    users = _measured(data)["user"].tolist()
    chosen = {"users": users} if len(users) < len(people(data)) else {}
    lines = [
        f"measures = {snippet.call('measure_individuals', **chosen)}",
        'measures = measures.merge(data.individuals, on="user", suffixes=("_measured", ""))',
        f"medians = measures.groupby({attribute!r}).median(numeric_only=True)",
    ]
    return s.Python(lines, {"Measured": "{len(measures):,}"})


def _measured(data: Dataset) -> pd.DataFrame:
    return compute(measure_individuals, data, compute(peers, data), label="Measuring individuals")


def _title(measure: str) -> str:
    title, _, unit = COMPARED[measure]
    return f"{title} ({unit.strip()})" if unit else title
