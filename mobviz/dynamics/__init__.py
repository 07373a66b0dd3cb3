"""Is this movement nonlinear, and with what delay and dimension?"""

from mobviz.dynamics.delay import choose_delay
from mobviz.dynamics.neighbors import false_neighbors
from mobviz.dynamics.significance import surrogate_test

__all__ = ["choose_delay", "false_neighbors", "surrogate_test"]
