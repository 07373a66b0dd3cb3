"""Where someone will be, and whether a partner helps to tell."""

from mobviz.forecasting.comparison import compare_forecasts
from mobviz.forecasting.nonlinear import Embedding
from mobviz.forecasting.rolling import Backtest, backtest

__all__ = ["Backtest", "Embedding", "backtest", "compare_forecasts"]
