"""Which analyses a dataset has the records for, judged quickly from counts alone."""

from dataclasses import dataclass

import numpy as np

from mobviz.core import phrases
from mobviz.core.coverage import Coverage
from mobviz.core.dataset import Dataset
from mobviz.core.tables import row_bounds
from mobviz.dynamics.sampling import FEWEST_FIXES
from mobviz.pairs.significance import FEWEST_CONTRASTS


@dataclass(frozen=True)
class Suitability:
    serves: bool
    reason: str


def judge_analyses(data: Dataset, coverage: Coverage) -> dict[str, Suitability]:
    """By the page's name. The page itself has the last word on a given individual."""
    has_whereabouts = data.visit_source is not None
    long_traces = int((np.diff(row_bounds(data.fixes["user"])) >= FEWEST_FIXES).sum())
    traces = Suitability(
        long_traces > 0,
        f"{phrases.people(long_traces)} with {FEWEST_FIXES} fixes or more."
        if long_traces
        else f"Needs {FEWEST_FIXES} fixes, such as GPS, of one individual.",
    )
    seen = coverage.counts[~coverage.people["user"].isin(list(data.copies))] > 0
    shared_days = int((seen.sum(axis=0) > 1).sum()) * coverage.days_per_column
    together = _judge(
        shared_days > 0,
        f"Two or more were recorded on {phrases.count(shared_days, 'day')}.",
        "Needs two individuals who were recorded on the same day.",
    )
    pairs = together
    if has_whereabouts and 0 < shared_days <= FEWEST_CONTRASTS:
        pairs = Suitability(True, f"{together.reason} That is too few for significance.")
    mapped = len(data.fixes) > 0 or len(data.listed_places) > 0
    return {
        "trajectories": _judge(
            has_whereabouts,
            "On a map and day by day." if mapped else "Day by day; a map needs coordinates.",
            "Needs fixes, visits or events.",
        ),
        "pairs": pairs,
        "groups": together
        if len(data.tracked_users) > 1
        else Suitability(False, "Needs the fixes of two individuals."),
        "encounters": together,
        "forecast": traces,
        "predictor": _judge(
            shared_days > 1, "For anyone with encounters.", "Needs encounters on several days."
        ),
        "dynamics": traces,
        "population": Suitability(True, "Only measures compared by attribute, without fixes.")
        if not data.tracked_users and _compares_measures(data)
        else traces,
    }


def _judge(serves: bool, reason: str, lack: str) -> Suitability:
    return Suitability(serves, reason if serves else lack)


def _compares_measures(data: Dataset) -> bool:
    from mobviz.views.population import attributes  # it brings every model, and so slows the start

    return attributes.is_all_there_is(data)
