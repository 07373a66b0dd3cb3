"""Who will meet; and where, for how long and with whom one individual does."""

from mobviz.prediction.evaluation import evaluate
from mobviz.prediction.meetings import evaluate_meetings, forecast_meetings
from mobviz.prediction.predictor import EncounterPredictor

__all__ = ["EncounterPredictor", "evaluate", "evaluate_meetings", "forecast_meetings"]
