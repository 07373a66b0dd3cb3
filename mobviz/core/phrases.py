"""Quantities as a reader would say them."""

from collections.abc import Collection
from datetime import timedelta
from math import isnan


def count(number: float, noun: str, plural: str | None = None) -> str:
    """count(1, "person", "people") is "1 person"; count(1200, "stay") is "1,200 stays"."""
    return f"{number:,.0f} {noun if number == 1 else plural or noun + 's'}"


def people(number: int) -> str:
    return count(number, "individual")


def listed(names: Collection[str], most: int = 10) -> str:
    """As in "a, b and c", or "a, b and 12 more"."""
    said = [*names] if len(names) <= most else [*[*names][:most], f"{len(names) - most:,} more"]
    return " and ".join(filter(None, [", ".join(said[:-1]), *said[-1:]]))


def distance(metres: float) -> str:
    if isnan(metres):
        return "–"
    if round(abs(metres)) < 1_000:
        return f"{metres:.0f} m"
    return f"{metres / 1_000:,.{1 if abs(metres) < 100_000 else 0}f} km"


def duration(span: timedelta) -> str:
    seconds = span.total_seconds()
    if isnan(seconds):
        return "–"
    if abs(seconds) < 59.5:
        return f"{seconds:.0f} s"
    if abs(seconds) < 59.5 * 60:
        return f"{seconds / 60:.0f} min"
    if abs(seconds) < 48 * 3_600:
        return f"{round(seconds / 3_600, 1):g} h"
    return f"{round(seconds / 86_400, 1):,g} days"
