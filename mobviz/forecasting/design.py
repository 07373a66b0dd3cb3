"""The one choice of partner, control and test period, for every page and command."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from hashlib import blake2b
from itertools import islice
from math import ceil

import numpy as np
import pandas as pd

from mobviz.core.clock import Moment
from mobviz.core.dataset import Dataset
from mobviz.core.errors import InputError, InsufficientData
from mobviz.core.tables import Ints, from_seconds
from mobviz.forecasting.task import (
    checked_partners,
    last_fifth,
    mixed_devices,
    nearby_users,
    own_step,
    seconds_of,
    until,
)
from mobviz.forecasting.track import thinned, ticks_of
from mobviz.pairs.ranking import HIGH_SHARE, Measure, rank_partners

_MOST_TRIED = 100
_LEAST_TRACKED = 0.4  # of the test period
_FEWEST_COMMON_TICKS = 50
_LEAST_RANKED = 0.75  # of the training period
_ROUND_TIMES_S = (86_400, 6 * 3_600, 3_600)
_TIED_P = 0.01
_LEVEL = 0.05


@dataclass(frozen=True, eq=False)
class Design:
    """Who is forecast, with whom, and when.

    Attributes
    ----------
    user : str
    partners : tuple of str
    control : str or None
        Stands in for the partners, to show what anyone's track would bring.
    test_from, test_until : Timestamp
        Origins lie from the first until before the second.
    follows_partners : bool
        Whether the period was moved from the individual's last fifth to the time in company.
    ranking : Series of nats, indexed by id
        Everyone who could be ranked as a partner, best first.
    ranked_by : {"excess_mi", "mi"}
    ranked_until : Timestamp
        The ranking saw only earlier fixes. It is never after `test_from`.
    """

    user: str
    partners: tuple[str, ...]
    control: str | None
    test_from: pd.Timestamp
    test_until: pd.Timestamp
    follows_partners: bool
    ranking: pd.Series
    ranked_by: Measure
    ranked_until: pd.Timestamp

    def rank_of(self, partner: str) -> int | None:
        """From 1."""
        return self.ranking.index.get_loc(partner) + 1 if partner in self.ranking else None


def design_experiment(
    data: Dataset,
    user: str,
    partners: str | Iterable[str] | None = None,
    *,
    test_from: Moment | None = None,
    test_until: Moment | None = None,
    by: Measure = "excess_mi",
    rng: int = 0,
) -> Design:
    """Choose whichever of partner, control and test period is not given.

    Parameters
    ----------
    data : Dataset
    user : str
    partners : up to two ids, default the best ranked who can be tested
        Someone who ranges near the individual is preferred to anyone who does not.
    test_from : date or time
        By default the individual's last fifth begins the test period or, if the partners were
        tracked for under 40% of that, the last fifth of their common time.
    test_until : date or time, default the end of that time
    by : {"excess_mi", "mi"}
        The measure that ranks partners, on the fixes before the test period.
    rng : int
        Seeds the draw of the control.

    Returns
    -------
    Design
    """
    record = _Record(data, user, test_from, test_until, by)
    names = record.best_partner() if partners is None else checked_partners(data, user, partners)
    for name in set(names).intersection(data.erratic_users):
        raise InsufficientData(mixed_devices(name, "be a partner"))
    tested = record.test_ticks(names)
    until_s, ranked = record.ranking(tested[0]) if names else (tested[0] * record.step_s, _NOBODY)
    measure: Measure = by if ranked[by].notna().any() else "mi"  # short records have no excess
    first_s = tested[0] * record.step_s if record.from_s is None else record.from_s
    last_s = min((tested[-1] + 1) * record.step_s, record.until_s)
    start, end, ranked_until = from_seconds([first_s, last_s, until_s], data.zone_of(user))
    return Design(
        user,
        names,
        record.control(names, tested, ranked, rng),
        start,
        end,
        not np.array_equal(tested, record.usual_test_ticks),
        ranked[measure],
        measure,
        ranked_until,
    )


def possible_partners(data: Dataset, user: str) -> list[str]:
    """Everyone else with fixes, but for copies and traces that mix two devices."""
    return [] if user in data.copies else [each for each in data.sound_users if each != user]


def lot(*names: object) -> bytes:
    """A random sort key that depends on nothing but these names."""
    return blake2b("\0".join(map(str, names)).encode(), digest_size=8).digest()


_NOBODY = pd.DataFrame(columns=["mi", "excess_mi", "p_value"], dtype=float)


class _Record:
    """One individual's tracked time, at their own step whatever the forecasts' may be."""

    def __init__(
        self, data: Dataset, user: str, start: Moment | None, end: Moment | None, by: Measure
    ) -> None:
        self._data, self._user, self._by, self._step = data, user, by, own_step(data, user)
        trace = thinned(data.trace(user), self._step)
        self.step_s = self._step.total_seconds()
        self.from_s = None if start is None else seconds_of(start, trace.zone)
        self.until_s = np.inf if end is None else seconds_of(end, trace.zone)
        if self.from_s is not None and self.from_s >= self.until_s:
            raise InputError("The test period must end after it begins.")
        ticks = ticks_of(trace, self._step)
        self._ticks = tested = ticks[ticks * self.step_s < self.until_s]
        if len(tested):
            first = last_fifth(tested) if self.from_s is None else self.from_s / self.step_s
            tested = tested[tested >= first]
        if not len(tested):
            raise InsufficientData(f"{user} has no position in that test period.")
        self.usual_test_ticks = tested
        cut_s = (tested[0] - 1) * self.step_s
        past = until(trace, cut_s)
        self._nearby = set(nearby_users(data, past, cut_s)) if len(past) else set()

    def test_ticks(self, partners: tuple[str, ...]) -> Ints:
        usual = self.usual_test_ticks
        if self.from_s is not None or not partners:
            return usual
        common = self._shared(self._ticks, partners)
        if len(common) < _FEWEST_COMMON_TICKS:
            names = f"{', '.join((self._user, *partners[:-1]))} and {partners[-1]}"
            extent = "too briefly" if len(common) else "never"
            raise InsufficientData(f"{names} were {extent} tracked at the same time.")
        tested = (common >= usual[0]).sum()
        if tested >= _LEAST_TRACKED * len(usual) and len(common) - tested >= len(common) / 3:
            return usual
        return self._ticks[(self._ticks >= last_fifth(common)) & (self._ticks <= common[-1])]

    def ranking(self, split: int) -> tuple[float, pd.DataFrame]:
        """Up to a round time shortly before the split, so that many individuals share the work."""
        training_s, split_s = self._ticks[self._ticks < split] * self.step_s, split * self.step_s
        split_s = split_s if self.from_s is None else self.from_s
        limits = (split_s // unit * unit for unit in _ROUND_TIMES_S)
        fair = (at for at in limits if (training_s < at).sum() >= _LEAST_RANKED * len(training_s))
        data, user, until_s, by = self._data, self._user, next(fair, split_s), self._by

        def rank() -> pd.DataFrame:
            table = rank_partners(data, user, until_s, by).set_index("user_b")
            return table.loc[table.index.isin(possible_partners(data, user)), _NOBODY.columns]

        return until_s, data.memo.get((rank_partners, user, until_s, by), rank)

    def best_partner(self) -> tuple[str, ...]:
        """The best ranked whose test period lies wholly after what the ranking saw."""
        everyone = possible_partners(self._data, self._user)
        nearby = [each for each in everyone if each in self._nearby]
        for group in (nearby, everyone)[: 1 + (len(nearby) < len(everyone))]:
            for companion in self._companions(group):
                split = self.test_ticks(companion)[0]
                ranked = self.ranking(split)[1].index
                for name in ranked[ranked.isin(group)][:_MOST_TRIED]:
                    if (name,) == companion or self._can_test(name, split):
                        return (name,)
        return ()

    def control(
        self, partners: tuple[str, ...], tested: Ints, ranked: pd.DataFrame, rng: int
    ) -> str | None:
        """Drawn from outside the top 5%: if possible someone with no tie, then someone nearby."""
        tested = self._shared(tested, partners)
        near = ranked.index[ranked.index.isin(self._nearby)]
        rivals = near if len(near) else ranked.index  # so that distant bystanders have no say
        rest = ranked.drop([*rivals[: ceil(HIGH_SHARE * len(rivals))], *partners], errors="ignore")
        tied = set(rest.index[rest["p_value"] < _TIED_P])

        def preference(name: str) -> tuple[bool, bool, bytes]:
            return name in tied, name not in self._nearby, lot(rng, self._user, name)

        for name in islice(sorted(rest.index, key=preference), _MOST_TRIED):
            if len(self._shared(tested, (name,))) >= max(_LEAST_TRACKED * len(tested), 1):
                return name
        return None

    def _companions(self, group: list[str]) -> Iterator[tuple[str, ...]]:
        """Whose test periods to try: a clear tie's, the individual's own, the longest company's."""
        if not group:
            return
        ranked = self.ranking(self.usual_test_ticks[0])[1]
        best = ranked[ranked.index.isin(group)][:1]
        if (best["p_value"] < _LEVEL / len(group)).any() and self._overlaps(best.index[0]):
            yield (best.index[0],)
        yield ()
        longest = max(group[:_MOST_TRIED], key=lambda each: len(self._shared(self._ticks, (each,))))
        if self._overlaps(longest):
            yield (longest,)

    def _overlaps(self, name: str) -> bool:
        """Whether a test period can be moved to the time with them."""
        common = self._shared(self._ticks, (name,))
        return self.from_s is None and len(common) >= _FEWEST_COMMON_TICKS

    def _can_test(self, name: str, split: int) -> bool:
        if self.from_s is None and not self._overlaps(name):
            return False
        tested = self.test_ticks((name,))
        is_tracked = len(self._shared(tested, (name,))) >= _LEAST_TRACKED * len(tested)
        return tested[0] >= split and is_tracked

    def _shared(self, ticks: Ints, others: tuple[str, ...]) -> Ints:
        for name in others:
            theirs = ticks_of(self._data.trace(name), self._step)
            ticks = np.intersect1d(ticks, theirs, assume_unique=True)
        return ticks
