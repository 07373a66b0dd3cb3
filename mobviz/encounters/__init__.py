"""Who met whom, and where, how long and with whom they will meet next."""

from mobviz.encounters.evaluation import evaluate
from mobviz.encounters.extraction import find_encounters, index_encounters
from mobviz.encounters.predictor import EncounterPredictor
from mobviz.encounters.together import find_moving_together

__all__ = [
    "EncounterPredictor",
    "evaluate",
    "find_encounters",
    "find_moving_together",
    "index_encounters",
]
