"""Columns that hold one of a few words."""

import numpy as np
from numpy.typing import NDArray

from mobviz.core.tables import Bools
from mobviz.readers.values.text import Column, matches, to_ids

START, STOP, INTERIM = 1, -1, -2


def says(column: Column, words: str) -> Bools:
    """Which cells are one of the words, given as a pattern, in any letter case."""
    positions, labels = to_ids(column)
    return np.append(matches(labels, rf"(?i)^({words})\.?$"), False)[positions]


def is_true(column: Column) -> Bools:
    return says(column, "true|t|yes|y|1")


def session_status(column: Column) -> NDArray[np.int8]:
    """START, STOP, INTERIM, or 0 for any other record."""
    starts = says(column, "start|attach|(re)?associated?|connect(ed)?|up")
    stops = says(column, "stop|end|detach|disassociated?|disconnect(ed)?|down")
    goes_on = says(column, "interim([-_ ]?update)?|alive")
    return np.select([starts, stops, goes_on], [START, STOP, INTERIM], 0).astype(np.int8)
