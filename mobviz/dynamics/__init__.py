"""Is this movement nonlinear, and with what delay and dimension?"""

from mobviz.dynamics.delay import choose_delay
from mobviz.dynamics.neighbors import false_neighbors
from mobviz.dynamics.significance import surrogate_test
from mobviz.dynamics.study import study_dynamics

__all__ = ["choose_delay", "false_neighbors", "study_dynamics", "surrogate_test"]
