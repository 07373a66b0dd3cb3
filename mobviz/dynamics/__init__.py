"""Is this movement nonlinear, and with what delay and dimension?"""

from mobviz.dynamics.delay import choose_delay
from mobviz.dynamics.neighbors import false_neighbors

__all__ = ["choose_delay", "false_neighbors"]
