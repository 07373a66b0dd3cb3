"""Which pairs to measure: all of them if that fits a budget, else everyone's likeliest partners."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from datetime import timedelta
from typing import Literal, TypeAlias

import numpy as np

from mobviz.core.errors import InputError
from mobviz.core.tables import Bools, Ints
from mobviz.pairs.discretization import Discretization
from mobviz.pairs.screening import Screen
from mobviz.runtime.parallel import Progress

Partners: TypeAlias = int | Literal["all"] | None

USUAL_PARTNERS = 20
MOST_PARTNERS = 1_000
BUDGET = 4e9  # steps read over all pairs: about a minute
MOST_PAIRS = 20_000_000  # about 4 GB while they are sorted

_STEPS_PER_PAIR = 400  # what a pair costs beside its steps


@dataclass(frozen=True, eq=False)
class Candidates:
    """The pairs of the `chosen` with the `others`, who include them."""

    symbols: Discretization
    chosen: Ints
    others: Ints
    partners: int  # kept for each, if there is a screen
    screen: Screen | None

    @property
    def possible(self) -> int:
        return count_pairs(len(self.chosen), len(self.others))

    @property
    def is_chosen(self) -> Bools:
        return np.isin(np.arange(len(self.symbols.ids)), self.chosen)

    def of(self, some: Ints, progress: Progress | None = None) -> tuple[Ints, Ints]:
        """The pairs of some of the chosen. Only a screen gives a pair from both its sides."""
        if self.screen:
            return self.screen.partners(some, self.partners, progress)
        row, column = np.nonzero((some[:, None] < self.others) | ~self.is_chosen[self.others])
        return some[row], self.others[column]


def choose_candidates(
    discretize: Callable[..., Discretization],
    users: Collection[str] | None = None,
    partners: Partners = None,
    best_observed: int | None = None,
) -> Candidates:
    """The pairs of these users, or of everyone, with anyone.

    discretize: gives the symbols, and takes `step` and `cell_m` for those of a screen.
    partners: "all", or the number of likeliest partners for each. None decides by the budget.
    best_observed: all pairs of this many of the most often located, and no others.
    """
    check_partners(partners)
    symbols = discretize()
    others = symbols.comparable
    if best_observed is not None:
        if partners or not isinstance(best_observed, int) or best_observed < 2:
            raise InputError("best_observed must be a whole number from 2, and without partners.")
        others, partners = np.sort(_fullest_first(symbols)[:best_observed]), "all"
    chosen = others if users is None else others[symbols.ids[others].isin(list(users))]
    if partners is None:
        fits = not len(chosen) or _cost(symbols.sizes[chosen], symbols.sizes[others]) <= BUDGET
        partners = "all" if fits else USUAL_PARTNERS
    if partners == "all" or not len(chosen):
        check_all_pairs(len(chosen), len(others))
        return Candidates(symbols, chosen, others, USUAL_PARTNERS, None)
    step, cell_m = symbols.usual_scales
    is_uniform = len(symbols.by_step) == 1 and not np.ptp(symbols.cells_m[others])
    alike = symbols if is_uniform else discretize(step=step, cell_m=cell_m)
    screen = Screen.of(alike.by_step[step / timedelta(seconds=1)])
    return Candidates(symbols, chosen, others, partners, screen)


def count_affordable(symbols: Discretization, budget: float) -> int:
    """Of how many of the best observed all pairs fit this budget."""
    sizes = symbols.sizes[_fullest_first(symbols)] + _STEPS_PER_PAIR
    return int((np.cumsum(sizes) * np.arange(len(sizes)) <= budget).sum())


def count_pairs(chosen: int, everyone: int) -> int:
    return chosen * (everyone - 1) - chosen * (chosen - 1) // 2


def check_partners(partners: Partners) -> None:
    is_count = isinstance(partners, int) and 1 <= partners <= MOST_PARTNERS
    if not is_count and partners not in (None, "all"):
        raise InputError(
            f'partners must be "all" or a whole number from 1 to {MOST_PARTNERS:,}, '
            f"not {partners!r}."
        )


def check_all_pairs(chosen: int, everyone: int) -> None:
    if (count := count_pairs(chosen, everyone)) > MOST_PAIRS:
        raise InputError(
            f"That is {count:,} pairs, past the limit of {MOST_PAIRS:,}. "
            "Choose fewer individuals, or a number of partners for each."
        )


def _fullest_first(symbols: Discretization) -> Ints:
    comparable = symbols.comparable
    return comparable[np.argsort(-symbols.sizes[comparable], kind="stable")]


def _cost(chosen: Ints, others: Ints) -> float:
    """From the numbers of steps at which each is located."""
    return count_pairs(len(chosen), len(others)) * (
        chosen.mean() + others.mean() + 2 * _STEPS_PER_PAIR
    )
