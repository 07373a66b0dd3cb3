"""Who can be a partner, ranked on the training period, and where that period ends."""

from datetime import timedelta

import numpy as np
import pandas as pd

from mobviz.core.dataset import Dataset
from mobviz.core.errors import InsufficientData
from mobviz.core.grid import grid_of_fixes
from mobviz.core.tables import Ints
from mobviz.forecasting.task import last_fifth
from mobviz.pairs.ranking import order_by, rank_against_all
from mobviz.pairs.whereabouts import in_cells

_MOST_TRIED = 200
_LEAST_TESTED = 0.1  # of a pair's common time
_LEAST_TRAINED = 0.4
_WELL_TESTED = 0.5  # of the person's test period; such a partner is preferred as the default
_FEWEST_COMMON_TICKS = 50
_CONTROL_CANDIDATES = 10


def candidate_partners(data: Dataset, user: str, step: timedelta) -> dict[str, int | None]:
    """Everyone who may be a partner and their rank; first, the best of those who can be tested.

    Ranks come from before the person's last fifth, or from earlier if nobody was tracked then.
    """
    others = [each for each in data.tracked_users if each != user and each not in data.copies]
    if not others or user in data.copies:
        return {}

    def offer(split: int) -> dict[str, int | None]:
        ranks = ranking(data, user, split, step)["rank"]
        order = dict.fromkeys([*ranks.index.intersection(others, sort=False), *others])
        own, fair = _ticks(data, user, step), []
        for each in list(order)[:_MOST_TRIED]:
            common = _common(data, (user, each), step)
            if not _is_fair(split, common):
                continue
            if (common >= split).sum() >= _WELL_TESTED * (own >= split).sum():
                fair = [each]
                break
            fair.append(each)
        return {name: ranks.get(name) for name in (fair[0], *order)} if fair else {}

    if offered := offer(last_fifth(_ticks(data, user, step))):
        return offered
    longest = max((_common(data, (user, each), step) for each in others[:_MOST_TRIED]), key=len)
    return offer(last_fifth(longest)) if len(longest) >= _FEWEST_COMMON_TICKS else {}


def common_split(data: Dataset, user: str, partners: tuple[str, ...], step: timedelta) -> int:
    """The start of the person's last fifth, or of the common period's if that would be lopsided."""
    own = last_fifth(_ticks(data, user, step))
    if not partners:
        return own
    common = _common(data, (user, *partners), step)
    if len(common) < _FEWEST_COMMON_TICKS:
        names = f"{', '.join((user, *partners[:-1]))} and {partners[-1]}"
        extent = "too briefly" if len(common) else "never"
        raise InsufficientData(f"{names} were {extent} tracked at the same time.")
    return own if _is_fair(own, common) else last_fifth(common)


def ranking(data: Dataset, user: str, split: int, step: timedelta) -> pd.DataFrame:
    """As `rank_pairs` before the split, indexed by partner, with `rank` from 1."""

    def rank() -> pd.DataFrame:
        try:
            past = in_cells(data, until_s=split * step.total_seconds())
            table = order_by(rank_against_all(past, user), "excess_mi")
        except InsufficientData:
            table = pd.DataFrame(columns=["user_b"])
        table = table.assign(rank=np.arange(1, len(table) + 1))
        return table.set_index(table["user_b"].astype(str))

    return data.memo.get(("partner ranking", user, split, step), rank)


def control_partner(
    data: Dataset, ranked: pd.DataFrame, partners: tuple[str, ...], origins: Ints, step: timedelta
) -> str | None:
    """Of the lowest-ranked people, the one who was tracked at most of these origins."""
    lower_half = ranked.index[len(ranked) // 2 :].difference(list(partners), sort=False)
    lowest = [each for each in lower_half[::-1] if each in data.tracked_users]
    present = {
        each: np.isin(origins, _ticks(data, each, step)).mean()
        for each in lowest[:_CONTROL_CANDIDATES]
    }
    best = max(present, key=lambda each: round(present[each], 1), default=None)
    return best if best is not None and present[best] >= 0.5 else None


def _is_fair(split: int, common: Ints) -> bool:
    return len(common) >= _FEWEST_COMMON_TICKS and bool(
        _LEAST_TRAINED <= (common < split).mean() <= 1 - _LEAST_TESTED
    )


def _common(data: Dataset, users: tuple[str, ...], step: timedelta) -> Ints:
    ticks = _ticks(data, users[0], step)
    for user in users[1:]:
        ticks = np.intersect1d(ticks, _ticks(data, user, step), assume_unique=True)
    return ticks


def _ticks(data: Dataset, user: str, step: timedelta) -> Ints:
    return grid_of_fixes(data.trace(user).seconds, step).ticks
