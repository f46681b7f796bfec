"""Oriented half-lines and segments of the real line."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ...core.statistics.intervals import Floats
from .learning import Labels, parse_points


class Segment(NamedTuple):
    """The closed interval from `lower` to `upper`, which is empty if lower > upper."""

    lower: float
    upper: float

    def label_points(self, points: ArrayLike) -> Labels:
        x = parse_points(points, 1)[:, 0]
        return (self.lower <= x) & (x <= self.upper)


@dataclass(frozen=True)
class Segments:
    """The hypothesis is the shortest segment that contains the positive points."""

    dimension = 1
    detail = 2

    def fit_hypothesis(self, points: Floats, labels: Labels) -> tuple[Segment, list[int]]:
        if not labels.any():
            return Segment(np.inf, -np.inf), []
        x = points[:, 0]
        first = int(np.where(labels, x, np.inf).argmin())
        last = int(np.where(labels, x, -np.inf).argmax())
        return Segment(float(x[first]), float(x[last])), [first, last]


@dataclass(frozen=True)
class HalfLines:
    """The sets x ≤ t. The hypothesis ends at the largest positive point."""

    dimension = 1
    detail = 1

    def fit_hypothesis(self, points: Floats, labels: Labels) -> tuple[Segment, list[int]]:
        segment, sentries = Segments().fit_hypothesis(points, labels)
        return Segment(-np.inf, segment.upper), sentries[1:]
