"""Who met whom, where and when."""

from typing import Any

import mobviz
from mobviz.encounters.extraction import find_encounters, index_encounters
from mobviz.encounters.proximity import find_moving_together

__all__ = ["find_encounters", "find_moving_together", "index_encounters"]


def __getattr__(name: str) -> Any:
    if name == "evaluate":  # a documented name, of a package that builds on this one
        return mobviz.evaluate
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
