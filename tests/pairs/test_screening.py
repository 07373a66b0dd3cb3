from collections import Counter
from datetime import timedelta
from math import log

import numpy as np
import pytest

from mobviz.pairs.screening import Screen
from tests.pairs.people import sequences


def slow_scores(located, user):
    own = dict(zip(*located[user], strict=True))
    tally, scores = Counter(own.values()), {}
    for name in located.keys() - {user}:
        other = dict(zip(*located[name], strict=True))
        now, before, after = (
            sum(log((len(own) + 1) / tally[at]) for t, at in own.items() if other.get(t + by) == at)
            for by in (0, -7, 7)
        )
        if now and len(other) >= 48:
            scores[name] = now - (before + after) / 2
    return scores


@pytest.mark.parametrize("most", [3, 50])
def test_partners_are_those_with_the_best_slow_scores(most):
    rng = np.random.default_rng(1)
    located = {}
    for number in range(25):
        ticks = np.flatnonzero(rng.random(90) < rng.uniform(0.4, 1)) - 20  # some before 1970
        located[f"u{number:02}"] = ticks, rng.integers(30, size=len(ticks)) << 33
    first, second = Screen.of(sequences(located.values(), timedelta(days=1))).partners(
        np.arange(25), most
    )
    for number, user in enumerate(located):
        scores = slow_scores(located, user)
        picked = [scores[list(located)[each]] for each in second[first == number]]
        assert picked == pytest.approx(sorted(scores.values(), reverse=True)[:most], abs=1e-4)
