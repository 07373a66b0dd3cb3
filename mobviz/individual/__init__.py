"""How far one person ranges, where they spend their time, and how regular they are."""

from mobviz.individual.measures import measure_individuals, peers, people
from mobviz.individual.portrait import Portrait, companions, portray

__all__ = ["Portrait", "companions", "measure_individuals", "peers", "people", "portray"]
