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


def seconds(value: float) -> str:
    return f"{rounded(value)} s"


def marked(figure: str, target: float | None, is_met: bool) -> str:
    """A figure with its target, if it has one; in bold if it misses."""
    if target is None:
        return figure
    return f"{figure} ✓ {target:g}" if is_met else f"**{figure} ✗ {target:g}**"


def at_most(value: float | None, target: float | None = None, unit: str = "s") -> str:
    if value is None:
        return "–"
    return marked(f"{value:.2f} {unit}", target, round(value, 2) <= (target or 0))
