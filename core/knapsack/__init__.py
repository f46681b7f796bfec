"""Knapsack instances, where they come from, and the solvers that play on them.

Importing this loads neither numba nor NumPy; the first solve does.
"""

from ..time_limits import OutOfTime, Unsolved, time_limit
from .generators import CLASSES, InstanceClass, parse_class
from .instance import MAX_ITEMS, MAX_SUM, Instance
from .limits import MAX_MEMORY, OutOfMemory
from .readers import LAYOUTS, Reading, read, read_instances
from .solvers import exact, rounding, sahni, sahni_k, solver, upper_bound, warm_up

__all__ = [
    "CLASSES",
    "LAYOUTS",
    "MAX_ITEMS",
    "MAX_MEMORY",
    "MAX_SUM",
    "Instance",
    "InstanceClass",
    "OutOfMemory",
    "OutOfTime",
    "Reading",
    "Unsolved",
    "exact",
    "parse_class",
    "read",
    "read_instances",
    "rounding",
    "sahni",
    "sahni_k",
    "solver",
    "time_limit",
    "upper_bound",
    "warm_up",
]
