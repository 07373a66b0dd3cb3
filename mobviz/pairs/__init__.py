"""Who moves with whom, beyond chance."""

from mobviz.pairs.ranking import rank_pairs

__all__ = ["rank_pairs"]
