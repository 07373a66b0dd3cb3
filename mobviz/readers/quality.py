"""What a file itself says about the quality of its rows."""

from collections.abc import Mapping

import numpy as np

from mobviz.core.tables import Bools, Floats
from mobviz.readers.cleaning.reasons import INVALID_ARGOS_CLASS, MARKED_OUTLIER
from mobviz.readers.raw import RawTable
from mobviz.readers.values.text import Column, is_blank
from mobviz.readers.values.words import is_true, says
from mobviz.readers.vocabulary import normalise, role_of

# Argos bounds the error of classes 3 to 1 only. The others are round figures of the right order.
_ARGOS_ERRORS_M = {"3": 250, "2": 500, "1": 1_500, "0": 5_000, "A|-1": 5_000, "B|-2": 10_000}


def flagged_rows(table: RawTable, roles: Mapping[str, str]) -> dict[str, Bools]:
    """Reason -> rows to set aside. Movebank's `visible` sums up its marks."""
    cells = table.cells
    names = {normalise(name): name for name in cells.column_names}
    is_outlier = np.zeros(len(cells), dtype=bool)
    if "outlier" in roles:
        marks = (name for name in names.values() if role_of(name) == "outlier")
        for name in {roles["outlier"], *marks}:
            is_outlier |= is_true(cells[name])
    if "manuallymarkedvalid" in names:
        is_outlier &= ~is_true(cells[names["manuallymarkedvalid"]])
    if "locationlat" in names and "visible" in names:
        is_outlier |= says(cells[names["visible"]], "false|0")
    flagged = {**table.faults, MARKED_OUTLIER: is_outlier}
    if "argos_class" in roles:
        flagged[INVALID_ARGOS_CLASS] = says(cells[roles["argos_class"]], "L?Z|-9")
    return flagged


def with_argos_errors(stated_m: Floats | float, classes: Column) -> Floats:
    """Each fix's accuracy: as stated, else that of its Argos class, else NaN."""
    found = [says(classes, f"L?({name})") for name in _ARGOS_ERRORS_M]
    errors_m = np.select(found, list(_ARGOS_ERRORS_M.values()), np.nan)
    # A column named "lc" may hold classes of land cover.
    is_argos = np.isfinite(errors_m) | says(classes, "L?Z|-9|G|GPS|NA") | is_blank(classes)
    return np.where(np.isnan(stated_m) & is_argos.all(), errors_m, stated_m)
