"""Monotone clauses: disjunctions of Boolean variables, none of them negated."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ...core.statistics.intervals import Floats
from .learning import Indices, Labels, parse_binary, validate_positive_integer


class Clause(NamedTuple):
    """True at the points where any of `variables`, given by index, is 1."""

    variables: tuple[int, ...]

    def label_points(self, points: ArrayLike) -> Labels:
        return np.asarray(np.asarray(points)[:, list(self.variables)].any(axis=1))


@dataclass(frozen=True)
class MonotoneClauses:
    """The hypothesis has every variable that is 0 in all negative points.

    Each other variable can need a sentry point of its own, so the detail is `dimension`.
    Example 7's single sentry point sets all of them at once, and a sample need not contain it.
    """

    dimension: int

    def __post_init__(self) -> None:
        validate_positive_integer("dimension", self.dimension)

    @property
    def detail(self) -> int:
        return self.dimension

    def fit_hypothesis(self, points: Floats, labels: Labels) -> tuple[Clause, Indices]:
        exclusions = parse_binary("the coordinates of points", points) & ~labels[:, None]
        is_excluded = exclusions.any(axis=0)
        sentries = np.unique(exclusions.argmax(axis=0)[is_excluded])
        exclusion_counts = exclusions[sentries].sum(axis=0)
        for sentry in sentries.tolist():
            if (exclusion_counts[exclusions[sentry]] > 1).all():  # redundant
                exclusion_counts -= exclusions[sentry]
                sentries = sentries[sentries != sentry]
        return Clause(tuple(np.flatnonzero(~is_excluded).tolist())), sentries
