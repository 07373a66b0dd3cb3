"""What a map's marks mean."""

from collections.abc import Iterable
from dataclasses import dataclass
from html import escape
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from mobviz.core.clock import DAY_S, since_start
from mobviz.core.tables import from_seconds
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


def counts_from_start(seconds: ArrayLike, zone: str) -> bool:
    """Whether these are relative times, which are held as if they had begun with 1970 in UTC."""
    return zone == "UTC" and bool(0 <= np.min(seconds) < 5 * 365 * DAY_S)


def clock_texts(seconds: ArrayLike, zone: str, pattern: str) -> list[str]:
    times = from_seconds(seconds, zone)
    return list(
        map(since_start, times) if counts_from_start(seconds, zone) else times.strftime(pattern)
    )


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
