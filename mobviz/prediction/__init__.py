"""Where, for how long and with whom someone will meet."""

from mobviz.prediction.evaluation import evaluate
from mobviz.prediction.predictor import EncounterPredictor

__all__ = ["EncounterPredictor", "evaluate"]
