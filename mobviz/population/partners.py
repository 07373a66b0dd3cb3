"""Choose a person's test period and their two partners. This is the step that reads everyone."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import timedelta
from itertools import islice
from math import ceil

import numpy as np
import pandas as pd

from mobviz.core.dataset import Dataset
from mobviz.core.errors import InsufficientData
from mobviz.core.grid import grid_of_fixes
from mobviz.core.tables import Ints, from_seconds
from mobviz.forecasting.task import last_fifth
from mobviz.pairs.ranking import HIGH_SHARE, Measure, order_by, rank_against_all
from mobviz.pairs.whereabouts import in_cells
from mobviz.population.settings import Settings
from mobviz.population.subjects import lot, own_trace

_MOST_TRIED = 100
_LEAST_SHARED = 0.4  # of the person's test period, which all must have been tracked in
_FEWEST_COMMON_TICKS = 250
_LEAST_RANKED = 0.75  # of the training period
_ROUND_TIMES = ("24h", "6h", "1h")


@dataclass(frozen=True)
class Partner:
    user: str
    mi: float  # the measure that ranked them, in nats


@dataclass(frozen=True)
class Plan:
    """All that `backtest_person` needs besides the fixes of `people`."""

    user: str
    settings: Settings
    test_from: pd.Timestamp | None = None  # None: there is nothing to test
    ranked_until: pd.Timestamp | None = None
    high: Partner | None = None
    low: Partner | None = None
    reason: str | None = None

    @property
    def people(self) -> tuple[str, ...]:
        return (self.user, *(partner.user for partner in (self.high, self.low) if partner))


def plan_person(data: Dataset, user: str, settings: Settings) -> Plan:
    """The test period is the person's last fifth, or the last fifth of their time in company.

    The high-MI partner is the best ranked before it, and the low-MI one is drawn at random from
    outside the top 5%. Both must have been tracked during it.
    """
    settings = settings.for_data(data)
    step, _ = settings.grid(data)
    try:
        own_trace(data, user)
    except InsufficientData as lack:
        return Plan(user, settings, reason=str(lack))
    ticks = _ticks(data, user, step)
    plan = _plan_within(data, user, settings, ticks)
    if not plan.low and len(shared := _in_company(data, user, ticks, step)):
        earlier = _plan_within(data, user, settings, shared)
        plan = max(plan, earlier, key=lambda each: len(each.people))
    if plan.low:
        return plan
    who = "Only one other" if plan.high else "Nobody else"
    return replace(plan, reason=f"{who} could be ranked and was tracked during the test period.")


def _plan_within(data: Dataset, user: str, settings: Settings, ticks: Ints) -> Plan:
    step, _ = settings.grid(data)
    times = from_seconds(ticks * step.total_seconds(), data.timezone)
    trained = int(np.searchsorted(ticks, last_fifth(ticks)))
    until = _shared_limit(times[:trained], times[trained])
    ranked = _ranking(data, user, until, settings)
    tested = ticks[trained:]
    least = _LEAST_SHARED * len(tested)

    def first_present(names: Iterable[str], during: Ints) -> tuple[Partner | None, Ints]:
        for name in islice(names, _MOST_TRIED):
            shared = _shared(during, _ticks(data, name, step))
            if len(shared) >= least:
                return Partner(name, float(ranked[name])), shared
        return None, during

    high, tested = first_present(ranked.index, tested)
    low = None
    if high:
        rest = ranked.index[
            max(ceil(HIGH_SHARE * len(ranked)), ranked.index.get_loc(high.user) + 1) :
        ]
        low, _ = first_present(sorted(rest, key=lambda each: lot(settings.rng, user, each)), tested)
    return Plan(user, settings, times[trained], until, high, low)


def _shared_limit(training: pd.DatetimeIndex, test_from: pd.Timestamp) -> pd.Timestamp:
    """A round time shortly before the test period, so that many people share one ranking."""
    limits = (test_from.tz_convert("UTC").floor(unit) for unit in _ROUND_TIMES)
    fair = (at for at in limits if (training < at).sum() >= _LEAST_RANKED * len(training))
    return next(fair, test_from)


def _ranking(data: Dataset, user: str, until: pd.Timestamp, settings: Settings) -> pd.Series:
    """The measure by partner, best first, from the fixes before `until`."""
    where = data.memo.get(
        ("cells before", until), lambda: in_cells(data, until_s=until.timestamp())
    )
    table = rank_against_all(where, user)
    # Records too short to shift have no excess.
    is_raw = settings.as_published or table["excess_mi"].isna().all()
    by: Measure = "mi" if is_raw else "excess_mi"
    return order_by(table, by).set_index("user_b")[by].dropna()


def _in_company(data: Dataset, user: str, ticks: Ints, step: timedelta) -> Ints:
    """The ticks shared with the two longest companions, or the one; none if that is too brief."""
    others = (each for each in data.tracked_users if each != user and each not in data.copies)
    shared = [_shared(ticks, _ticks(data, each, step)) for each in islice(others, _MOST_TRIED)]
    longest = max(shared, key=len, default=ticks[:0])
    trios = (_shared(longest, each) for each in shared if each is not longest)
    options = max(trios, key=len, default=ticks[:0]), longest
    return next((each for each in options if len(each) >= _FEWEST_COMMON_TICKS), ticks[:0])


def _shared(ticks: Ints, others: Ints) -> Ints:
    return np.intersect1d(ticks, others, assume_unique=True)


def _ticks(data: Dataset, user: str, step: timedelta) -> Ints:
    return grid_of_fixes(data.trace(user).seconds, step).ticks
