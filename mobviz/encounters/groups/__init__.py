"""Groups through time: who is in which, when they split and merge, and who walks in front.

All are found in the whole dataset and then narrowed, since a chain may pass through anyone.
"""

from mobviz.encounters.groups.events import FissionFusion, fission_fusion
from mobviz.encounters.groups.leaders import find_leaders
from mobviz.encounters.groups.membership import find_groups, group_by_individual

__all__ = ["FissionFusion", "find_groups", "find_leaders", "fission_fusion", "group_by_individual"]
