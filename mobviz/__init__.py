"""Who moves with whom, where someone will be, and whom they will meet."""

from importlib import import_module
from typing import Any

__version__ = "0.3.0"

# Imported on first use, so that a page or script pays only for the analyses it runs.
_PUBLIC = {
    "Dataset": "mobviz.core.dataset",
    "Embedding": "mobviz.forecasting",
    "EncounterPredictor": "mobviz.prediction",
    "InputError": "mobviz.core.errors",
    "InsufficientData": "mobviz.core.errors",
    "VisitRules": "mobviz.core.visits",
    "association": "mobviz.encounters.association",
    "backtest": "mobviz.forecasting",
    "backtest_gaps": "mobviz.forecasting.gaps",
    "compare_forecasts": "mobviz.forecasting",
    "contact_network": "mobviz.encounters.network",
    "evaluate": "mobviz.prediction",
    "evaluate_meetings": "mobviz.prediction",
    "false_neighbors": "mobviz.dynamics",
    "fill_gaps": "mobviz.forecasting.gaps",
    "find_encounters": "mobviz.encounters",
    "find_exposure": "mobviz.encounters.exposure",
    "find_groups": "mobviz.encounters.groups",
    "find_leaders": "mobviz.encounters.groups",
    "find_moving_together": "mobviz.encounters",
    "find_proximity": "mobviz.encounters.proximity",
    "fission_fusion": "mobviz.encounters.groups",
    "forecast": "mobviz.forecasting",
    "forecast_meetings": "mobviz.prediction",
    "group_by_individual": "mobviz.encounters.groups",
    "index_encounters": "mobviz.encounters",
    "lagged_mutual_information": "mobviz.pairs.lags",
    "load": "mobviz.readers",
    "load_sample": "mobviz.readers.samples",
    "measure_individuals": "mobviz.individual",
    "mixing_matrix": "mobviz.encounters.network",
    "open_results": "mobviz.batch.results",
    "plot_map": "mobviz.plots.notebook",
    "portray": "mobviz.individual",
    "rank_pairs": "mobviz.pairs",
    "run_batch": "mobviz.batch.run",
    "study_dynamics": "mobviz.dynamics",
    "study_population": "mobviz.population.study",
    "summarise_encounters": "mobviz.encounters.summary",
    "surrogate_test": "mobviz.dynamics",
    "tie_auc": "mobviz.pairs.ties",
    "trace_contacts": "mobviz.encounters.exposure",
}
__all__ = [*_PUBLIC, "synthetic"]


def __getattr__(name: str) -> Any:
    if name == "synthetic":
        return import_module("mobviz.synthetic")
    if name not in _PUBLIC:
        raise AttributeError(f"module 'mobviz' has no attribute {name!r}")
    return getattr(import_module(_PUBLIC[name]), name)


def __dir__() -> list[str]:
    return __all__
