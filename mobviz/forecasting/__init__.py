"""Where an individual will be, and whether a partner helps to tell."""

from mobviz.forecasting.ahead import Forecast, forecast
from mobviz.forecasting.design import design_experiment
from mobviz.forecasting.experiment import compare_forecasts
from mobviz.forecasting.models.nonlinear import Embedding
from mobviz.forecasting.rolling import Backtest, backtest

__all__ = [
    "Backtest",
    "Embedding",
    "Forecast",
    "backtest",
    "compare_forecasts",
    "design_experiment",
    "forecast",
]
