"""Does all this hold across everyone?"""

from mobviz.population.backtests import backtest_person
from mobviz.population.dynamics import dynamics_of
from mobviz.population.partners import Plan, plan_person
from mobviz.population.results import Population, Tables
from mobviz.population.settings import Settings
from mobviz.population.study import study_population
from mobviz.population.subjects import sampling_order

__all__ = [
    "Plan",
    "Population",
    "Settings",
    "Tables",
    "backtest_person",
    "dynamics_of",
    "plan_person",
    "sampling_order",
    "study_population",
]
