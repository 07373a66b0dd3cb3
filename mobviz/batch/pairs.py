"""Pair ranks, by person: against everyone or, where that is too many, their likeliest partners."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mobviz.batch.job import Job, Outcome, PartsOf, Request, in_blocks, read_all
from mobviz.batch.parquet import Table
from mobviz.core import phrases
from mobviz.core.errors import InputError, InsufficientData
from mobviz.core.tables import Bools, Ints
from mobviz.pairs import ranking
from mobviz.pairs.counting import MIN_OVERLAP
from mobviz.pairs.screening import Screen
from mobviz.pairs.whereabouts import Whereabouts, sources, whereabouts

USUAL_PARTNERS = 20
MOST_PAIRS = 20_000_000  # about 4 GB while they are sorted

_PAIRS_PER_PART = 20_000
_FEWEST_PARTS = 16


@dataclass(frozen=True, eq=False)
class _Candidates:
    where: Whereabouts
    is_chosen: Bools
    screen: Screen | None
    partners: int

    def of(self, people: Ints) -> tuple[Ints, Ints]:
        if self.screen:
            return self.screen.partners(people, self.partners)
        grid = np.meshgrid(people, ranking.comparable(self.where), indexing="ij")
        user, partner = (each.ravel() for each in grid)
        is_once = (user < partner) | ~self.is_chosen[partner]
        return user[is_once], partner[is_once]


class Pairs(Job):
    tables = ("pairs",)
    uses_all_cores = True

    def __init__(self, request: Request) -> None:
        data, settings = request.data, request.settings
        if not sources(data):
            raise InsufficientData("This needs fixes, visits or events, and there are none.")
        # On a copy, so that the dataset does not remember this through the analyses that follow.
        self._where = where = whereabouts(replace(data), None, settings.step, settings.cell_m)
        everyone = ranking.comparable(where)
        self._is_chosen = where.ids.isin(request.people)
        self._chosen = everyone[self._is_chosen[everyone]]
        self.size = len(self._chosen)
        self._possible = _count_pairs(self.size, len(everyone))
        if not self._possible:
            raise self._too_brief()
        fits = len(ranking.best_observed(where, ranking.MOST_COMPARISONS)) == len(everyone)
        self._is_screened = settings.partners != "all" and bool(settings.partners or not fits)
        self._partners = int(
            USUAL_PARTNERS if settings.partners in (None, "all") else settings.partners
        )
        self._pairs_each = self._partners if self._is_screened else len(everyone)
        self._is_complete = request.is_everyone and not self._is_screened
        self.facts = {
            "step": where.step,
            "cell_m": where.cell_m,
            "possible": self._possible,
            "screened": self._is_screened,
            "partners": self._partners,
        }

    def shared(self) -> _Candidates:
        screen = Screen.of(self._where) if self._is_screened else None
        return _Candidates(self._where, self._is_chosen, screen, self._partners)

    def parts(self) -> Iterator[tuple[int, Ints]]:
        size = min(_PAIRS_PER_PART // self._pairs_each, self.size // _FEWEST_PARTS)
        return in_blocks(self._chosen, size + 1)

    @staticmethod
    def work(shared: _Candidates, packed: Ints) -> dict[str, Table]:
        """Rows name people by position, and `user` is the one whose candidate the pair was."""
        user, partner = shared.of(packed)
        asked = pd.DataFrame({"user": user, "partner": partner})
        asked = asked.assign(user_a=np.minimum(user, partner), user_b=np.maximum(user, partner))
        first, second = asked[["user_a", "user_b"]].drop_duplicates().to_numpy().T
        found = ranking.rank_listed(shared.where, first, second)
        for side in ("user_a", "user_b"):
            found[side] = shared.where.ids.get_indexer(found[side])
        return {"pairs": asked.merge(found)}

    def finish(self, parts_of: PartsOf) -> Outcome:
        found, ids = read_all(parts_of("pairs")), self._where.ids
        if found.empty:
            raise self._too_brief()
        _, once, pair = np.unique(found["user_a"] * len(ids) + found["user_b"], True, True)
        among = self._possible if self._is_screened else None
        found["q_value"] = ranking.benjamini_hochberg(found["p_value"].to_numpy()[once], among)[
            pair
        ]

        pairs = ranking.order_by(found.iloc[once].drop(columns=["user", "partner"]), "excess_mi")
        self.facts["tested"] = int(pairs["q_value"].count())
        self.facts["significant"] = int((pairs["q_value"] < ranking.SIGNIFICANT_Q).sum())
        if not self._is_complete:  # the top 5% of all pairs is not known
            pairs["high_mi"] = pd.Series(pd.NA, pairs.index, "boolean")
        return {
            "pairs": [_named(pairs, ids, "user_a", "user_b")],
            "partners": [_named(self._best_of_each(found), ids, "user", "partner")],
        }

    def _best_of_each(self, found: pd.DataFrame) -> pd.DataFrame:
        row, user, partner = np.arange(len(found)), found["user"].array, found["partner"].array
        if not self._is_screened:
            back = row[self._is_chosen[partner]]
            user, partner = np.append(user, partner[back]), np.append(partner, user[back])
            row = np.append(row, back)
        mi, excess = (found[name].to_numpy()[row] for name in ("mi", "excess_mi"))
        order = np.lexsort((partner, -mi, -excess, user))
        user = np.asarray(user)[order]
        is_kept = np.arange(len(user)) - np.searchsorted(user, user) < self._partners
        best = found.iloc[row[order[is_kept]]].drop(columns=["user_a", "user_b"])
        return best.assign(user=user[is_kept], partner=np.asarray(partner)[order[is_kept]])

    def _too_brief(self) -> InsufficientData:
        return InsufficientData(
            f"A pair needs {MIN_OVERLAP} steps of {phrases.duration(self._where.step)} at which "
            "both are located, and none has them."
        )


def check_all_pairs(chosen: int, everyone: int) -> None:
    if (count := _count_pairs(chosen, everyone)) > MOST_PAIRS:
        raise InputError(
            f"That is {count:,} pairs, past the limit of {MOST_PAIRS:,}. "
            "Choose fewer people, or a number of partners for each."
        )


def _count_pairs(chosen: int, everyone: int) -> int:
    return chosen * (everyone - 1) - chosen * (chosen - 1) // 2


def _named(table: pd.DataFrame, ids: pd.Index, *columns: str) -> pd.DataFrame:
    return table.assign(**{name: ids.take(table[name]).array for name in columns})
