"""Is this movement nonlinear, and with what delay and dimension?"""

from mobviz.dynamics.delay import choose_delay
from mobviz.dynamics.dimension import false_neighbors
from mobviz.dynamics.study import study_dynamics
from mobviz.dynamics.surrogates import surrogate_test

__all__ = ["choose_delay", "false_neighbors", "study_dynamics", "surrogate_test"]
