"""Circles in the plane, with their interiors."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
lazy from scipy.optimize import minimize

from ...core.statistics.intervals import Floats
from .learning import Indices, Labels, parse_points

# Keeps negative points strictly outside despite rounding. Its unit is the squared extent of the
# positive points.
_MARGIN = 1e-8


class Circle(NamedTuple):
    """A closed disc, which is empty if `radius` is negative."""

    centre: tuple[float, float]
    radius: float

    def label_points(self, points: ArrayLike) -> Labels:
        return self.compute_distances(parse_points(points, 2)) <= self.radius

    def compute_distances(self, points: Floats) -> Floats:
        """From the centre."""
        x, y = self.centre
        return np.asarray(np.sqrt((points[:, 0] - x) ** 2 + (points[:, 1] - y) ** 2))


@dataclass(frozen=True)
class Circles:
    """The hypothesis is the smallest circle that is consistent with the labels.

    It is the optimum of a convex program in three variables, so up to three points determine it.
    """

    dimension = 2
    detail = 3

    def fit_hypothesis(self, points: Floats, labels: Labels) -> tuple[Circle, Indices]:
        positives = points[labels]
        if not len(positives):
            return Circle((0.0, 0.0), -1.0), np.flatnonzero(labels)
        origin, scale = positives[0], np.ptp(positives, axis=0).max()
        if scale:
            offset, sentries = _minimise_radius((points - origin) / scale, labels)
        else:
            offset, sentries = np.zeros(2), np.flatnonzero(labels)[:1]
        x, y = (origin + scale * offset).tolist()
        radius = Circle((x, y), 0).compute_distances(positives).max()
        return Circle((x, y), float(radius)), sentries


def _minimise_radius(points: Floats, labels: Labels) -> tuple[Floats, Indices]:
    """The centre a, and the points whose constraints are active.

    With b = |a|² − r², a point x is inside if 2a·x − b − |x|² ≥ 0, which is linear in a and b.
    """
    squared_norms = (points**2).sum(axis=1)
    # The divisor keeps the constraints of distant points well scaled.
    weights = np.where(labels, 1.0, -1.0) / np.maximum(1, squared_norms)
    matrix = weights[:, None] * np.column_stack([2 * points, -np.ones(len(points))])
    limits = weights * squared_norms + _MARGIN * ~labels
    result = minimize(
        lambda v: (v[0] ** 2 + v[1] ** 2 - v[2], np.array([2 * v[0], 2 * v[1], -1])),
        np.zeros(3),
        jac=True,
        method="SLSQP",
        constraints={"type": "ineq", "fun": lambda v: matrix @ v - limits, "jac": lambda _: matrix},
        options={"ftol": 1e-13},
    )
    largest = np.argsort(-result.multipliers)[: Circles.detail]
    return result.x[:2], largest[result.multipliers[largest] > 0]
