"""Who met whom, and where, how long and with whom they will meet next."""

from mobviz.encounters.extraction import find_encounters

__all__ = ["find_encounters"]
