"""Pair ranks, by individual: against everyone or against their likeliest partners."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from mobviz.batch.job import Job, Outcome, PartsOf, Request, Table, in_blocks, read_all
from mobviz.core.errors import InsufficientData
from mobviz.core.tables import Ints
from mobviz.pairs import ranking
from mobviz.pairs.candidates import Candidates, choose_candidates
from mobviz.pairs.discretization import TOO_BRIEF, discretize, sources
from mobviz.pairs.significance import SIGNIFICANT_Q

_PAIRS_PER_PART = 20_000
_FEWEST_PARTS = 16


class Pairs(Job):
    tables = ("pairs",)
    uses_all_cores = True

    def __init__(self, request: Request) -> None:
        data, settings = request.data, request.settings
        if not sources(data):
            raise InsufficientData("This needs fixes, visits or events, and there are none.")
        scales: dict[str, Any] = {
            "source": settings.compare,
            "step": settings.step,
            "cell_m": settings.cell_m,
        }
        # On a copy, so that the dataset does not remember this through the analyses that follow.
        symbols = partial(discretize, replace(data), **scales)
        self._candidates = found = choose_candidates(symbols, request.people, settings.partners)
        if not found.possible:
            raise InsufficientData(TOO_BRIEF)
        self.size = len(found.chosen)
        self._is_complete = request.is_everyone and not found.screen
        step, cell_m = found.symbols.usual_scales
        self.facts = {
            "step": step,
            "cell_m": cell_m,
            "possible": found.possible,
            "screened": found.screen is not None,
            "partners": found.partners,
        }

    def shared(self) -> Candidates:
        return self._candidates

    def parts(self) -> Iterator[tuple[int, Ints]]:
        candidates = self._candidates
        pairs_each = candidates.partners if candidates.screen else len(candidates.others)
        size = min(_PAIRS_PER_PART // pairs_each, self.size // _FEWEST_PARTS)
        return in_blocks(candidates.chosen, size + 1)

    @staticmethod
    def work(shared: Candidates, packed: Ints) -> dict[str, Table]:
        """Rows name individuals by position, and `user` is the one whose candidate the pair was."""
        user, partner = shared.of(packed)
        asked = pd.DataFrame({"user": user, "partner": partner})
        asked = asked.assign(user_a=np.minimum(user, partner), user_b=np.maximum(user, partner))
        found = ranking.measure_pairs(shared.symbols, *ranking.distinct_pairs(user, partner))
        return {"pairs": asked.merge(found)}

    def finish(self, parts_of: PartsOf) -> Outcome:
        found, ids = read_all(parts_of("pairs")), self._candidates.symbols.ids
        if found.empty:
            raise InsufficientData(TOO_BRIEF)
        _, once, pair = np.unique(found["user_a"] * len(ids) + found["user_b"], True, True)
        found["q_value"] = ranking.q_values(found["p_value"].iloc[once], self._candidates)[pair]
        pairs = found.iloc[once].drop(columns=["user", "partner"])
        pairs = ranking.order_by(pairs, "excess_mi", self._is_complete)
        q = pairs["q_value"]
        self.facts = {**self.facts, "tested": q.count(), "significant": (q < SIGNIFICANT_Q).sum()}
        return {
            "pairs": [ranking.with_ids(pairs, ids, "user_a", "user_b")],
            "partners": [ranking.with_ids(self._best_of_each(found), ids, "user", "partner")],
        }

    def _best_of_each(self, found: pd.DataFrame) -> pd.DataFrame:
        row, user, partner = np.arange(len(found)), found["user"].array, found["partner"].array
        if not self._candidates.screen:
            back = row[self._candidates.is_chosen[partner]]
            user, partner = np.append(user, partner[back]), np.append(partner, user[back])
            row = np.append(row, back)
        order = np.lexsort((partner, *ranking.sort_keys(found, "excess_mi")[:, row], user))
        user = np.asarray(user)[order]
        is_kept = np.arange(len(user)) - np.searchsorted(user, user) < self._candidates.partners
        best = found.iloc[row[order[is_kept]]].drop(columns=["user_a", "user_b"])
        return best.assign(user=user[is_kept], partner=np.asarray(partner)[order[is_kept]])
