"""What a view can show. All text is plain: the renderers escape it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, TypeAlias

import pandas as pd
import plotly.graph_objects as go

from mobviz.plots.maps import Map

P_VALUE = ".2g"  # the format of a column of p or q


class Section:
    """One part of an answer, or one control."""


Sections: TypeAlias = Iterable[Section]
Rows: TypeAlias = pd.DataFrame | Callable[[], pd.DataFrame]
Change: TypeAlias = Mapping[str, Any] | None
"""What a click does: settings by name. With a "page", it opens that page with those settings."""


@dataclass(frozen=True)
class Text(Section):
    """`figures` labels phrases of the text. The Python under a page prints the same labels."""

    text: str
    figures: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for label, phrase in self.figures.items():
            if phrase not in self.text:
                raise ValueError(f"The {label}, {phrase!r}, is not in {self.text!r}.")


@dataclass(frozen=True)
class Answer(Text):
    """A sentence that leads, its figures in bold. It replaces an earlier one of the same `key`."""

    key: str | None = None


class Note(Text):
    """Small print."""


class Missing(Text):
    """What the data lacks for this part. So does InsufficientData in a column or tab."""


class Caution(Text):
    """A reason to distrust what is shown."""


@dataclass(frozen=True)
class Heading(Section):
    title: str
    help: str | None = None


@dataclass(frozen=True)
class Metrics(Section):
    """Figures by label, in a row or in a grid of `columns`."""

    figures: Mapping[str, str]
    helps: Mapping[str, str] = field(default_factory=dict)
    columns: int | None = None


@dataclass(frozen=True)
class Legend(Section):
    """A key, from label to hex colour."""

    colors: Mapping[str, str]
    stacked: bool = False


@dataclass(frozen=True)
class PageLink(Section):
    """A way to the page of this name, with a remark under it."""

    page: str
    remark: str
    enabled: bool = True


@dataclass(frozen=True, eq=False)
class Figure(Section):
    """A chart or a map.

    `title` heads it on the page, if `headed`. Saved or in a report, it also says what it is `of`.
    `on_click` is told a chart's point, as plotly describes it, or the id of a map's disc.
    """

    figure: go.Figure | Map
    title: str
    help: str | None = None
    _: KW_ONLY
    of: str = ""
    headed: bool = True
    on_click: Callable[[Any], Change] | None = None

    @property
    def caption(self) -> str:
        return f"{self.title}: {self.of}" if self.of else self.title


@dataclass(frozen=True)
class Column:
    """`format` is Python's, such as ",.0f" or ".0%". A `bar` runs from 0 to that value."""

    label: str
    format: str | None = None
    help: str | None = None
    bar: float | None = None


@dataclass(frozen=True, eq=False)
class Table(Section):
    """`name` says what it holds and whose it is, and names its CSV.

    Only the first rows are shown, and only the `columns` named, if any are. Times appear on their
    own clock. The CSV holds all of `rows`, or `full`. `on_pick` is told the position of a row that
    is ticked, and `picked` is the one to show as ticked.
    """

    rows: pd.DataFrame
    name: str
    columns: Mapping[str, Column | str] | None = None
    _: KW_ONLY
    full: Rows | None = None
    visible_rows: int = 10
    on_pick: Callable[[int], Change] | None = None
    picked: int | None = None

    def shown(self, most_rows: int) -> tuple[pd.DataFrame, dict[str, Column]]:
        given = self.columns or {name: str(name) for name in self.rows}
        columns = {
            name: Column(each) if isinstance(each, str) else each
            for name, each in given.items()
            if name in self.rows
        }
        rows = self.rows.head(most_rows)[list(columns)]
        clocks = {
            name: rows[name].dt.tz_localize(None) for name in rows.select_dtypes("datetimetz")
        }
        ids = dict.fromkeys(rows.select_dtypes("category"), "str")  # not every unused category
        return rows.assign(**clocks).astype(ids), columns


@dataclass(frozen=True, eq=False)
class Download(Section):
    """Made only on a click: a CSV of a table, or any bytes. Those in a row sit side by side."""

    label: str
    name: str
    content: Rows | Callable[[], bytes]
    extension: str = "csv"


@dataclass(frozen=True)
class Python(Section):
    """The library calls behind the page, which find `mobviz` and `data` ready.

    `prints` gives, by label, the inside of an f-string that writes a figure as the page does. A
    label is that of a figure in a sentence or in Metrics, or "first cell, heading" for a table.
    """

    lines: Sequence[str]
    prints: Mapping[str, str]


@dataclass(frozen=True)
class Columns(Section):
    """Side by side, and computed from left to right."""

    columns: Sequence[Sections]
    widths: Sequence[float] | None = None


@dataclass(frozen=True)
class Tabs(Section):
    """By title. A page computes only the open tab, whose title is the setting `name`."""

    name: str
    tabs: Mapping[str, Sections]
    value: str | None


@dataclass(frozen=True)
class Expander(Section):
    """A page computes it only when open, which is the setting `name`. A report has it if open."""

    name: str
    title: str
    sections: Sections
    value: bool


class Panel(Section):
    """The place for what only a page can have, such as the box for uploads."""


class Again(Section):
    """More has been computed since the sections above, so go through the view again."""
