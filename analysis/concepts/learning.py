"""The interface of a concept class, and learning from a labelled sample (section 2.2.4)."""

from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...core.errors import InputError
from ...core.statistics.intervals import Floats, lemma_3, validate_probability

type Labels = NDArray[np.bool_]
type Indices = NDArray[np.intp]


class InconsistentSampleError(InputError):
    """No concept of the class gives the sample's labels."""


class Concept(Protocol):
    def label_points(self, points: ArrayLike) -> Labels:
        """The label of each point. `points` has one point in each row."""


class ConceptClass[Hypothesis: Concept](Protocol):
    @property
    def dimension(self) -> int:
        """The number of coordinates of a point."""

    @property
    def detail(self) -> int:
        """The largest number of sentry points that `fit_hypothesis` returns."""

    def fit_hypothesis(self, points: Floats, labels: Labels) -> tuple[Hypothesis, ArrayLike]:
        """A hypothesis, and the indices of the points that determine it: its sentry points.

        The hypothesis must be consistent with the labels whenever any concept of the class is.
        """


class LearningResult[Hypothesis](NamedTuple):
    hypothesis: Hypothesis
    sentries: Indices
    """The indices of the sentry points, in ascending order."""
    interval: tuple[float, float]
    """Eq. 16's interval for the probability that the hypothesis mislabels a new point."""


def learn_concept[Hypothesis: Concept](
    points: ArrayLike,
    labels: ArrayLike,
    concept_class: ConceptClass[Hypothesis],
    delta: float = 0.05,
) -> LearningResult[Hypothesis]:
    """A consistent hypothesis, its sentry points and the 1 − δ interval for its error.

    The points must be independent draws, labelled by one concept of the class. The lower limit is
    0 if a coordinate value repeats or there is no sentry point.
    """
    validate_probability("delta", delta)
    if isinstance(concept_class, type):
        raise InputError(f"concept_class must be an instance, such as {concept_class.__name__}()")
    points = parse_points(points, concept_class.dimension)
    labels = _parse_labels(labels, len(points))
    hypothesis, sentries = fit_consistent_hypothesis(points, labels, concept_class)
    # Eq. 16 with no mislabelled point is eq. 13 with k = 0 and n = detail.
    lower, upper = lemma_3(len(points), 0, concept_class.detail, delta)
    # The lower limit assumes a continuous distribution with mass at the hypothesis's boundary.
    # Otherwise the error can be exactly 0.
    has_ties = (np.diff(np.sort(points, axis=0), axis=0) == 0).any()
    if has_ties or not len(sentries):
        return LearningResult(hypothesis, sentries, (0.0, float(upper)))
    return LearningResult(hypothesis, sentries, (float(lower), float(upper)))


def fit_consistent_hypothesis[Hypothesis: Concept](
    points: Floats, labels: Labels, concept_class: ConceptClass[Hypothesis]
) -> tuple[Hypothesis, Indices]:
    hypothesis, sentries = concept_class.fit_hypothesis(points, labels)
    if len(mislabelled := np.flatnonzero(hypothesis.label_points(points) != labels)):
        raise InconsistentSampleError(
            f"no concept in {concept_class} is consistent with the labels; "
            f"the learner's hypothesis mislabels the point at index {mislabelled[0]}"
        )
    return hypothesis, np.unique(np.asarray(sentries, dtype=np.intp))


def parse_points(points: ArrayLike, dimension: int) -> Floats:
    """One point in each row. In one dimension, a flat sequence is accepted too."""
    try:
        array = np.asarray(points, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"points must be a table of numbers: {error}") from None
    if array.ndim == 1 and dimension == 1:
        array = array[:, None]
    if array.ndim != 2 or array.shape[1] != dimension or not array.size:
        raise InputError(f"points must have shape (m, {dimension}) with m ≥ 1; got {array.shape}")
    if not np.isfinite(array).all():
        raise InputError(f"points must be finite; got {array[~np.isfinite(array)][0]}")
    return array


def parse_binary(name: str, values: ArrayLike) -> Labels:
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise InputError(f"{name} must form a rectangular array: {error}") from None
    is_one = array == 1
    if (is_invalid := ~is_one & (array != 0)).any():
        raise InputError(f"{name} must be 0 or 1; got {array[is_invalid].tolist()[0]!r}")
    return np.asarray(is_one)


def validate_positive_integer(name: str, value: int) -> None:
    if not isinstance(value, int | np.integer) or value < 1:
        raise InputError(f"{name} must be an integer of at least 1; got {value!r}")


def _parse_labels(labels: ArrayLike, point_count: int) -> Labels:
    array = parse_binary("labels", labels)
    if array.shape != (point_count,):
        raise InputError(f"labels must have shape ({point_count},); got {array.shape}")
    return array
