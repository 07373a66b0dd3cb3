"""What a map's marks mean."""

from collections.abc import Iterable
from dataclasses import dataclass
from html import escape
from typing import Literal

from mobviz.plots.theme import faded

_SWATCHES = {
    "dot": "width:10px;height:10px;background:{}",
    "line": "width:16px;height:3px;background:{}",
    "ring": "width:10px;height:10px;border:1.5px solid {}",
    "ramp": "width:84px;height:8px;background:linear-gradient(to right,{})",
}


@dataclass(frozen=True)
class Entry:
    mark: Literal["dot", "line", "ring", "ramp", "note"]
    text: str
    colors: tuple[str, ...] = ()
    ends: tuple[str, str] = ("", "")


def with_remarks(key: Iterable[Entry], *remarks: str) -> list[Entry]:
    return [*key, *(Entry("note", remark) for remark in remarks if remark)]


def legend_html(key: Iterable[Entry]) -> str:
    """Styled inline, since a notebook has none of the dashboard's styles."""
    return " ".join(f'<span style="margin-right:10px">{_entry(each)}</span>' for each in key)


def _entry(entry: Entry) -> str:
    text = escape(entry.text)
    if entry.mark == "note":
        return f'<span style="opacity:.7">{text}</span>'
    look = _SWATCHES[entry.mark].format(",".join(faded(color, 1) for color in entry.colors))
    swatch = f'<i style="display:inline-block;vertical-align:middle;border-radius:5px;{look}"></i>'
    if entry.mark == "ramp":
        low, high = map(escape, entry.ends)
        return f'{text}: <span style="white-space:nowrap">{low} {swatch} {high}</span>'
    return f'<span style="display:inline-block">{swatch}&ensp;{text}</span>'
