"""The sentences and the table of a ranking. They need no dataset, so batch results use them too."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from mobviz.core import phrases
from mobviz.core.dataset import Dataset
from mobviz.pairs.ranking import order_by
from mobviz.pairs.significance import SIGNIFICANT_Q
from mobviz.views import sections as s
from mobviz.views.pairs.settings import Order

PAIR = ["user_a", "user_b"]
UNTESTED = "too few days in common to test whether they move in step, which takes about a week"
COLUMNS: dict[str, s.Column | str] = {
    "user_a": "Individual",
    "user_b": "Partner",
    "share": s.Column("Together", ".1%", "Of the time that both were observed.", bar=1),
    "days": s.Column("Days", ",.1f", "Days' worth of time at which both were observed."),
    "excess_mi": s.Column("Excess MI", ".3f", "In nats: what habit leaves unexplained."),
    "q_value": s.Column("q", s.P_VALUE, "The expected share of false pairs up to this q."),
    "mi": s.Column("Raw MI", ".3f", "In nats."),
    "high_mi": s.Column("Top 5%", help="The “high MI” pairs of De Domenico et al."),
}

_BRIEF_SHARE = 0.1  # of the median pair's time observed


def with_shares(pairs: pd.DataFrame, shares: pd.DataFrame) -> pd.DataFrame:
    """A ranking and an association table as one. A ranked pair that never met has a share of 0."""
    table = pairs.merge(shares.astype(dict.fromkeys(PAIR, "str")), "outer", PAIR)
    is_brief = table["observed"] < _BRIEF_SHARE * shares["observed"].median()
    high_mi = table["high_mi"].astype("boolean")
    return table.assign(share=table["share"].fillna(0), brief=is_brief, high_mi=high_mi)


def ordered(table: pd.DataFrame, by: Order, is_complete: bool = True) -> pd.DataFrame:
    """Best first. A share of a few moments says little, so it comes after the other shares."""
    if by != "share":
        return order_by(table, by, is_complete)
    keys = {"never": table["share"] == 0, "rounded": table["share"].round(3)}
    order = ["never", "brief", "rounded", "together", "excess_mi"]
    ranked = table.assign(**keys).sort_values(order, ascending=[True, True, False, False, False])
    return ranked.drop(columns=list(keys)).reset_index(drop=True)


def share_format(share: float) -> str:
    """Enough digits that a little is not 0%, and nearly always is not 100%."""
    nearest_end = min(share, 1 - share) or 1
    return f".{int(np.clip(np.ceil(-np.log10(nearest_end * 100 / 0.95)), 0, 4))}%"


def together(data: Dataset, within_m: float) -> tuple[str, str]:
    """What it is to be together in this data, and to be observed."""
    if len(data.fixes):
        return f"within {phrases.distance(within_m)} of each other", "tracked"
    if len(data.encounters) and data.rules.source is None:
        return "in contact", "observed"
    return "at the same place", "at a known place"


def share_sentence(
    data: Dataset, within_m: float, names: str, row: pd.Series, label: str
) -> tuple[str, dict[str, str]]:
    """Of a pair that was together at some time."""
    share, (near, seen) = f"{row['share']:{share_format(row['share'])}}", together(data, within_m)
    observed = phrases.duration(row["observed"])
    text = f"{names} were {near} for {share} of the time that both were {seen} ({observed})."
    return text, {label: share}


def tally(pairs: pd.DataFrame, among: str = "") -> tuple[str, dict[str, str]]:
    """How many pairs of a ranking move in step. `among` opens the sentence."""
    tested, found = int(pairs["q_value"].count()), int((pairs["q_value"] < SIGNIFICANT_Q).sum())
    figures = {}
    if not (pairs["mi"] > 0).any():
        text = "no pair shares any information: in each, at least one never moves."
    elif not tested:
        text = f"all pairs have {UNTESTED}."
    elif tested == 1:
        verdict = "moves" if found else "does not clearly move"
        text = f"the one pair that can be tested {verdict} in step beyond habit and chance."
    elif not found:
        text = f"none of {tested:,} pairs clearly moves in step beyond habit and chance."
    else:
        figures = {"Pairs in step": f"{found:,} of {tested:,}"}
        verb = "move" if found > 1 else "moves"
        text = f"{found:,} of {tested:,} pairs {verb} in step beyond habit and chance."
    if 0 < tested < len(pairs):
        text += f" Untested, for too few days in common: {len(pairs) - tested:,} more."
    return f"{among}, {text}" if among else text[0].upper() + text[1:], figures


def ranking_table(
    table: pd.DataFrame,
    name: str,
    on_pick: Callable[[int], s.Change] | None = None,
    picked: int | None = None,
    whole: Callable[[], pd.DataFrame] | None = None,
) -> s.Table:
    """Of `rank_pairs`, with or without shares. `whole` reads the CSV, if `table` is its head."""
    days = table.get("observed", table["overlap"]).fillna(table["overlap"]) / pd.Timedelta(days=1)
    columns = {key: each for key, each in COLUMNS.items() if key not in table or table[key].count()}
    rows = table.assign(days=days)

    def full() -> pd.DataFrame:
        every = (whole() if whole else table).drop(columns="brief", errors="ignore")
        hours = every.select_dtypes("timedelta") / pd.Timedelta(hours=1)
        return every.assign(**hours).rename(columns={each: f"{each}_hours" for each in hours})

    return s.Table(rows, name, columns, full=full, visible_rows=11, on_pick=on_pick, picked=picked)
