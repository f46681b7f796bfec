"""The b-rectangles of section 2.2.1: the points below a threshold on every axis."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ...core.errors import InputError
from ...core.statistics.intervals import Floats
from .learning import (
    InconsistentSampleError,
    Indices,
    Labels,
    parse_points,
    validate_positive_integer,
)


class Rectangle(NamedTuple):
    """The points that lie below every edge. Leading axes are those of the labels."""

    edges: Floats
    """For each axis; infinite where no point bounds the rectangle."""
    sentries: Indices
    """For each axis, the index of the negative point on that edge, or −1."""

    def label_points(self, points: ArrayLike) -> Labels:
        points = parse_points(points, self.edges.shape[-1])
        return np.asarray((points < self.edges[..., None, :]).all(axis=-1))


def maximal_rectangle(points: ArrayLike, labels: ArrayLike) -> Rectangle:
    """Lemma 3's hypothesis: a consistent b-rectangle that no other consistent one contains.

    There are many, and the paper specifies none. This one starts as the smallest that contains the
    positive points, and grows along each axis in turn until it reaches a negative point.
    `points` is m × n. `labels` has m entries, or is a stack of such labellings.
    """
    points, labels = np.asarray(points, dtype=float), np.asarray(labels, dtype=bool)
    if points.ndim != 2 or labels.shape[-1:] != points.shape[:1]:
        raise InputError(
            "points must have shape (m, n) and labels (..., m); "
            f"got {points.shape} and {labels.shape}"
        )
    points = parse_points(points, points.shape[1])
    positive_maxima = np.where(labels[..., None], points, -np.inf).max(axis=-2)
    is_below = points <= positive_maxima[..., None, :]
    if (is_below.all(axis=-1) & ~labels).any():
        raise InconsistentSampleError(
            "every rectangle that contains the positive points contains a negative one. These "
            "rectangles have upper thresholds only; for a box, use ConvexPolygons(4)"
        )

    edges = np.empty_like(positive_maxima)
    sentries = np.empty(edges.shape, dtype=np.intp)
    for axis, coordinates in enumerate(points.T):
        is_below[..., axis] = True
        upper_limits = np.where(is_below.all(axis=-1) & ~labels, coordinates, np.inf)
        edges[..., axis] = edge = upper_limits.min(axis=-1)
        sentries[..., axis] = np.where(edge < np.inf, upper_limits.argmin(axis=-1), -1)
        is_below[..., axis] = coordinates < edges[..., axis, None]
    return Rectangle(edges, sentries)


@dataclass(frozen=True)
class Rectangles:
    """The hypothesis is `maximal_rectangle`'s.

    A negative point on each edge determines it, together with the largest positive point on each
    axis but the first, from which it grew.
    """

    dimension: int

    def __post_init__(self) -> None:
        validate_positive_integer("dimension", self.dimension)

    @property
    def detail(self) -> int:
        return 2 * self.dimension - 1

    def fit_hypothesis(self, points: Floats, labels: Labels) -> tuple[Rectangle, list[int]]:
        rectangle = maximal_rectangle(points, labels)
        sentries = rectangle.sentries[rectangle.sentries >= 0].tolist()
        if labels.any():
            sentries += np.where(labels[:, None], points, -np.inf).argmax(axis=0)[1:].tolist()
        return rectangle, sentries
