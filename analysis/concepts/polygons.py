"""Convex polygons with at most k edges: intersections of k half-planes."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
lazy from scipy.spatial import ConvexHull, QhullError

from ...core.statistics.intervals import Floats
from .learning import InconsistentSampleError, Labels, parse_points, validate_positive_integer

_MARGIN_RADIANS = 1e-7  # keeps negative points strictly outside despite rounding


class Polygon(NamedTuple):
    """The points x with normal · x ≤ offset for every edge. It may be unbounded."""

    normals: Floats
    offsets: Floats

    def label_points(self, points: ArrayLike) -> Labels:
        projections = _project_points(parse_points(points, 2), self.normals)
        return np.asarray((projections <= self.offsets[:, None]).all(axis=0))


@dataclass(frozen=True)
class ConvexPolygons:
    """The hypothesis is a consistent polygon with the fewest edges.

    Each edge is a tangent of the positive points' convex hull, rotated until it meets a negative
    point. So it has two sentry points, on the edge or on its extension.

    Unlike in the other classes, the sentry points alone need not give the same hypothesis. Eq. 16's
    upper limit rests on that property, so its coverage here is measured and not proved.
    """

    edge_count: int
    dimension = 2

    def __post_init__(self) -> None:
        validate_positive_integer("edge_count", self.edge_count)

    @property
    def detail(self) -> int:
        return 2 * self.edge_count

    def fit_hypothesis(self, points: Floats, labels: Labels) -> tuple[Polygon, list[int]]:
        positives, negatives = np.flatnonzero(labels), np.flatnonzero(~labels)
        if not len(positives):
            return Polygon(np.array([[1.0, 0.0]]), np.array([-np.inf])), []
        if not len(negatives):
            return Polygon(np.empty((0, 2)), np.empty(0)), []
        ends, widths = _compute_arcs(_find_hull_vertices(points[positives]), points[negatives])
        if widths.min() < 0:
            raise InconsistentSampleError(
                f"the negative point at index {negatives[widths.argmin()]} "
                "lies in the convex hull of the positive points"
            )
        arc_indices = _pierce_arcs(ends, widths, self.edge_count)
        normals = np.column_stack([np.cos(ends[arc_indices]), np.sin(ends[arc_indices])])
        projections = _project_points(points[positives], normals)
        sentries = [*negatives[arc_indices], *positives[projections.argmax(axis=1)]]
        return Polygon(normals, projections.max(axis=1)), sentries


def _project_points(points: Floats, normals: Floats) -> Floats:
    """A row for each normal. A matrix product could round a point differently in each call."""
    return np.outer(normals[:, 0], points[:, 0]) + np.outer(normals[:, 1], points[:, 1])


def _find_hull_vertices(points: Floats) -> Floats:
    try:
        return np.asarray(points[ConvexHull(points - points[0]).vertices])
    except QhullError:  # the points are collinear
        return points[[*points.argmin(axis=0), *points.argmax(axis=0)]]


def _compute_arcs(vertices: Floats, negatives: Floats) -> tuple[Floats, Floats]:
    """For each negative point, the arc of normal angles whose tangent to the hull excludes it.

    An arc is given by its counterclockwise end and its width, which is negative if it is empty.
    """
    differences = (negatives[:, None] - vertices) @ np.array([1, 1j])
    reference = differences[:, 0]
    angles = np.angle(differences * reference.conj()[:, None])
    ends = np.angle(reference) + angles.min(axis=1) + np.pi / 2 - _MARGIN_RADIANS
    return ends % (2 * np.pi), np.pi - np.ptp(angles, axis=1) - 2 * _MARGIN_RADIANS


def _pierce_arcs(ends: Floats, widths: Floats, max_count: int) -> list[int]:
    """The fewest arcs whose ends include a point of every arc.

    Given one angle of an optimal set, the greedy rule for intervals on a line finds the others.
    Some optimal set contains an arc's end, so the rule runs from all ends at once.
    """
    arc_count, order = len(ends), np.argsort(ends)
    # Two turns, and a sentinel, so that no run wraps around.
    unrolled_ends = np.concatenate([ends[order], ends[order] + 2 * np.pi, [np.inf]])
    starts = unrolled_ends - np.concatenate([widths[order], widths[order], [0]])
    # The successor of an arc is the first to end among those that start after its end.
    successors = np.searchsorted(np.maximum.accumulate(starts), unrolled_ends, side="right")
    successors = np.minimum(successors, 2 * arc_count)
    positions = first_positions = np.arange(arc_count)
    for count in range(1, min(max_count, arc_count) + 1):
        positions = successors[positions]
        if (is_complete := positions >= first_positions + arc_count).any():
            path = [int(is_complete.argmax())]
            while len(path) < count:
                path.append(successors[path[-1]])
            return [order[position % arc_count] for position in path]
    raise InconsistentSampleError(
        f"a convex polygon that is consistent with the labels needs more than {max_count} edges"
    )
