"""One look for every figure. The colours are from Paul Tol's colour-blind safe schemes."""

import html
from bisect import bisect_left
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from mobviz.core.dataset import Dataset
from mobviz.core.tables import Floats

BLUE, ORANGE, TEAL, RED = "#0077BB", "#EE7733", "#009988", "#CC3311"
CYAN, MAGENTA, YELLOW, PURPLE, OLIVE = "#33BBEE", "#EE3377", "#DDAA33", "#AA4499", "#999933"
GREY, INK, WHITE = "#8794A1", "#1B2733", "#FFFFFF"
PALETTE = (BLUE, ORANGE, TEAL, MAGENTA, CYAN, YELLOW, PURPLE, RED, OLIVE)
# Each leaves out the ends that vanish on a dark or a light page.
ORDERED_COLORS = ("#6A4FC9", "#2A8FD4", "#1FB59B", "#B5C42F")
DENSITY_COLORS = ("#F2C94C", "#F2A93B", "#EE7733", "#D6334F", "#8E2A9B")

MODEL_COLORS = {
    "auto": TEAL,
    "frequent": GREY,
    "naive": YELLOW,
    "weighted": PURPLE,
    "gaussian": CYAN,
    "kernel": MAGENTA,
}


def person_color(data: Dataset, user: str) -> str:
    return PALETTE[bisect_left(data.roster, user) % len(PALETTE)]


def distinct_colors(data: Dataset, users: Sequence[str]) -> list[str]:
    """Each person's own colour, unless someone earlier in the list already has it."""
    colors: list[str] = []
    for user in users:
        own = person_color(data, user)
        colors.append(next((color for color in (own, *PALETTE) if color not in colors), own))
    return colors


def value_colors(values: pd.Series) -> tuple[pd.Series, dict[str, str]]:
    """The colour of each of an attribute's values, and the legend: label -> colour.

    Many numbers are put in five classes of about equal size. Of other values, the commonest get
    a colour each. The rest, and missing ones, are grey.
    """
    if pd.api.types.is_numeric_dtype(values) and values.nunique() > len(PALETTE):
        classes = values.groupby(pd.qcut(values, 5, duplicates="drop"), observed=True)
        names = classes.transform(lambda each: f"{each.min():g} to {each.max():g}")
        ordered = names[values.notna()].iloc[values.dropna().argsort()].unique()
        legend = dict(zip(ordered, shades(ORDERED_COLORS, 5), strict=False))
    else:
        names = values.astype("str")
        commonest = names.value_counts().sort_index().nlargest(len(PALETTE)).index
        legend = dict(zip(sorted(commonest), PALETTE, strict=False))
    colors = names.map(legend)
    if colors.isna().any():
        legend["Other or unknown" if values[colors.isna()].notna().any() else "Unknown"] = GREY
    return colors.astype("str").fillna(GREY), legend


def attribute_colors(data: Dataset, attribute: str) -> tuple[pd.Series, dict[str, str]]:
    """Each individual's colour by id, and the legend. A filter changes neither."""
    table = data.whole.individuals
    return value_colors(table[attribute].set_axis(table["user"].astype("str")))


def along(ramp: Sequence[str], levels: Floats) -> Floats:
    """Red, green and blue at these levels of a ramp, which runs from 0 to 1."""
    stops, channels = np.linspace(0, 1, len(ramp)), np.transpose([rgb(each) for each in ramp])
    return np.column_stack([np.interp(levels, stops, channel) for channel in channels]).round()


def shades(ramp: Sequence[str], count: int) -> list[str]:
    """Evenly spaced colours along a ramp."""
    colors = along(ramp, np.linspace(0, 1, count)).astype(np.uint8)
    return [f"#{bytes(color).hex()}" for color in colors]


def rgb(color: str) -> list[int]:
    return list(bytes.fromhex(color.removeprefix("#")))


def faded(color: str, opacity: float) -> str:
    return "rgba({}, {}, {}, {})".format(*rgb(color), opacity)


def heat_scale(color: str = BLUE) -> list[tuple[float, str]]:
    """From almost transparent to the colour, so that it reads on either background."""
    return [(0.0, faded(color, 0.05)), (1.0, faded(color, 1.0))]


def steps(colors: Sequence[str]) -> list[tuple[float, str]]:
    """A colour scale of equal, plain bands."""
    return [((n + end) / len(colors), color) for n, color in enumerate(colors) for end in (0, 1)]


def label(text: object) -> str:
    """Users' text for a title, tick, legend or hover, where plotly would read HTML or templates."""
    return html.escape(str(text), quote=False).replace("%{", "%&#123;").replace("$", "&#36;")


def labels(texts: Iterable[object]) -> list[str]:
    return [label(text) for text in texts]


def short_labels(names: Iterable[str], longest: int = 22) -> list[str]:
    """Labels cut to this length where that keeps them apart: phone numbers keep their ends."""
    names, kept = list(names), longest - 1
    for head in (kept, 0, kept // 2):
        cut = [
            name if len(name) <= longest else f"{name[:head]}…{name[len(name) - kept + head :]}"
            for name in names
        ]
        if len(set(cut)) == len(set(names)):
            return labels(cut)
    return labels(names)
