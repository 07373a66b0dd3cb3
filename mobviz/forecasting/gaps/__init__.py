"""Where an individual was between two fixes, judged from both ends, habit and companions."""

from mobviz.forecasting.gaps.filling import fill_gaps
from mobviz.forecasting.gaps.hiding import GapBacktest, backtest_gaps

__all__ = ["GapBacktest", "backtest_gaps", "fill_gaps"]
