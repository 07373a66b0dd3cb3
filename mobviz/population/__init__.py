"""Does all this hold across everyone?"""

from mobviz.population.backtests import Plan, backtest_person, plan_person
from mobviz.population.dynamics import dynamics_of
from mobviz.population.options import StudyOptions
from mobviz.population.results import Population, Tables
from mobviz.population.study import study_population
from mobviz.population.subjects import sampling_order

__all__ = [
    "Plan",
    "Population",
    "StudyOptions",
    "Tables",
    "backtest_person",
    "dynamics_of",
    "plan_person",
    "sampling_order",
    "study_population",
]
