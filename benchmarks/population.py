"""The population study: dynamics and backtests for a sample of people."""

from functools import partial

import mobviz
from benchmarks.inputs import Inputs, afresh, described
from benchmarks.timing import compare, start_table

SAMPLE = 6


def run(inputs: Inputs) -> None:
    start_table()
    for data, who in (
        (inputs.buffalo, "buffalo"),
        (inputs.taxis, "taxis"),
        (inputs.fleet, "taxis"),
    ):
        compare(f"`study_population` of {SAMPLE}", described(data, who), partial(_study, data))


def _study(data: mobviz.Dataset) -> object:
    return mobviz.study_population(afresh(data), sample=SAMPLE)
