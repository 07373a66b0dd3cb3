"""Print figures as Markdown, a row as soon as it is measured."""

from math import floor, log10


def header(*titles: str) -> None:
    print()
    row(*titles)
    print("|" + "---|" * len(titles), flush=True)


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def rounded(value: float) -> str:
    """Two significant digits, or all those before the point."""
    return f"{value:,.{max(0, 1 - floor(log10(value))) if value else 0}f}"


def seconds(value: float | None) -> str:
    return "–" if value is None else f"{rounded(value)} s"


def against(value: float, target: float, unit: str = "s") -> str:
    """A figure with its target, in bold if it misses."""
    text = f"{value:.2f} {unit}"
    return f"{text} ✓ {target:g}" if value <= target else f"**{text} ✗ {target:g}**"
