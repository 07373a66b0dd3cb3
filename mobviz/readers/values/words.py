"""Columns that hold one of a few words."""

import numpy as np
from numpy.typing import NDArray

from mobviz.core.tables import Bools
from mobviz.readers.values.text import Column, matches, to_ids

START, STOP = 1, -1


def says(column: Column, words: str) -> Bools:
    """Which cells are one of the words, given as a pattern, in any letter case."""
    positions, labels = to_ids(column)
    return np.append(matches(labels, rf"(?i)^({words})\.?$"), False)[positions]


def is_true(column: Column) -> Bools:
    return says(column, "true|t|yes|y|1")


def session_status(column: Column) -> NDArray[np.int8]:
    """START, STOP, or 0 for any other record."""
    starts = says(column, "start|attach|(re)?associated?|connect(ed)?")
    stops = says(column, "stop|end|detach|disassociated?|disconnect(ed)?")
    return starts.astype(np.int8) - stops
