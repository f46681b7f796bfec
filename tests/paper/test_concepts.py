from itertools import combinations
from math import comb

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from monotone_games.analysis.figures.concepts import CASES, DELTA, SAMPLE_SIZE, measure_errors
from monotone_games.analysis.figures.experiment import Run
from monotone_games.analysis.paper import (
    Circles,
    ConvexPolygons,
    HalfLines,
    InconsistentSampleError,
    MonotoneClauses,
    Rectangles,
    Segments,
    equation_16,
    learn_concept,
    lemma_3,
    tabulate_concepts,
)
from monotone_games.core.errors import InputError

SEEDS = st.integers(0, 2**32)


def sample_points(rng, dimension):
    """Half of the samples are on a grid, so they have repeated, collinear and cocircular points."""
    points = rng.uniform(-4, 4, (rng.integers(1, 40), dimension))
    return np.round(points) if rng.random() < 0.5 else points


def label_by_segment(rng, points):
    return abs(points[:, 0] - rng.integers(-3, 4)) <= rng.integers(3)


def label_by_circle(rng, points):
    return ((points - rng.integers(-5, 6, 2)) ** 2).sum(axis=1) <= rng.integers(40)


@pytest.mark.parametrize(
    ("concept_class", "label_points"),
    [
        (HalfLines(), lambda rng, points: points[:, 0] <= rng.integers(-5, 5)),
        (Segments(), label_by_segment),
        (Circles(), label_by_circle),
        (Rectangles(3), lambda rng, points: (points < rng.integers(-2, 6, 3)).all(axis=1)),
        (MonotoneClauses(8), lambda rng, points: points[:, : rng.integers(4)].any(axis=1)),
    ],
    ids=lambda value: None if callable(value) else repr(value),
)
@given(seed=SEEDS)
def test_the_sentry_points_alone_give_the_same_hypothesis(concept_class, label_points, seed):
    rng = np.random.default_rng(seed)
    points = sample_points(rng, concept_class.dimension)
    probes = rng.uniform(-5, 5, (200, concept_class.dimension))
    if isinstance(concept_class, MonotoneClauses):
        points, probes = points > 2, probes > 3
    labels = label_points(rng, points)
    hypothesis, sentries, _ = learn_concept(points, labels, concept_class)
    assert (hypothesis.label_points(points) == labels).all()
    assert len(sentries) <= concept_class.detail
    subset = sentries if len(sentries) else [0]
    from_sentries = learn_concept(points[subset], labels[subset], concept_class).hypothesis
    assert (from_sentries.label_points(probes) == hypothesis.label_points(probes)).all()


@given(SEEDS, st.integers(1, 5))
def test_a_polygon_is_consistent_and_its_sentry_points_lie_on_its_edge_lines(seed, edge_count):
    rng = np.random.default_rng(seed)
    points = sample_points(rng, 2)
    labels = (points @ rng.integers(-3, 4, (2, edge_count)) <= rng.integers(8)).all(axis=1)
    polygon, sentries, _ = learn_concept(points, labels, ConvexPolygons(edge_count))
    assert (polygon.label_points(points) == labels).all()
    assert len(polygon.offsets) <= edge_count
    assert len(sentries) <= 2 * edge_count
    if 0 < labels.sum() < len(labels):
        is_on_line = abs(points[sentries] @ polygon.normals.T - polygon.offsets) < 1e-5
        assert is_on_line.any(axis=1).all()
        assert is_on_line[labels[sentries]].any(axis=0).all()
        assert is_on_line[~labels[sentries]].any(axis=0).all()


@pytest.mark.parametrize("seed", range(4))
def test_points_in_general_position_have_the_known_number_of_labellings(seed):
    """Cover's counts for half-planes, and for circles or their complements."""
    points = np.random.default_rng(seed).random((7, 2))
    half_planes = tabulate_concepts(ConvexPolygons(1), points)
    assert len(half_planes) == 7 * 6 + 2
    assert len(tabulate_concepts(Circles(), points)) == sum(comb(7, size) for size in range(4))
    intersections = {tuple(a & b) for a, b in combinations(half_planes, 2)}
    assert set(map(tuple, tabulate_concepts(ConvexPolygons(2), points))) == intersections | {
        (True,) * 7
    }


def test_a_negative_point_moves_the_smallest_circle():
    points, labels = [(-1, 0), (1, 0), (0, 0.5), (9, 9)], [1, 1, 0, 0]
    circle, sentries, _ = learn_concept(points, labels, Circles())
    assert (*circle.centre, circle.radius) == pytest.approx((0, -0.75, 1.25), abs=1e-6)
    assert sentries.tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    "concept_class",
    [Circles(), ConvexPolygons(4)],
    ids=lambda value: None if callable(value) else repr(value),
)
@pytest.mark.parametrize(("scale", "offset"), [(1e-9, 0), (1e9, 0), (1, 1e6)])
def test_sentry_points_do_not_depend_on_units(concept_class, scale, offset):
    points = np.random.default_rng(0).uniform(-1, 1, (40, 2))
    labels = np.hypot(*points.T) < 0.5
    expected = learn_concept(points, labels, concept_class).sentries
    assert (
        learn_concept(points * scale + offset, labels, concept_class).sentries == expected
    ).all()


def test_the_interval_inverts_equation_16():
    points = np.random.default_rng(0).random(50)
    lower, upper = learn_concept(points, abs(points - 0.5) < 0.2, Segments(), 0.1).interval
    assert equation_16(lower, 50, 0, 2)[1] == pytest.approx(0.05)
    assert equation_16(upper, 50, 0, 2)[0] == pytest.approx(0.95)


def test_the_interval_includes_zero_where_the_hypothesis_can_be_exact():
    assert learn_concept([1, 2, 2, 3], [1, 1, 1, 0], HalfLines()).interval[0] == 0
    assert learn_concept([1, 2, 3], [0, 0, 0], HalfLines()).interval[0] == 0


@pytest.mark.parametrize("distribution", ["uniform", "clustered"])
@pytest.mark.parametrize("name", CASES)
def test_the_interval_covers_the_error(name, distribution):
    errors, lower, upper, _ = measure_errors(Run(), 200, (name, distribution, 0)).T
    limit = DELTA / 2 + 3 * (DELTA / 2 / len(errors)) ** 0.5  # three standard errors
    assert np.mean(errors > upper) <= limit
    assert np.mean(errors < lower) <= limit


def test_the_papers_detail_for_circles_is_too_small():
    errors = measure_errors(Run(), 400, ("circles", "uniform", 0))[:, 0]
    assert np.mean(errors > lemma_3(SAMPLE_SIZE, 0, 2, DELTA)[1]) > DELTA  # the limit is DELTA / 2


@pytest.mark.parametrize(
    ("concept_class", "points", "labels"),
    [
        (HalfLines(), [1, 2], [0, 1]),
        (Segments(), [1, 2, 3], [1, 0, 1]),
        (Circles(), [(0, 0), (1, 1), (0, 1), (1, 0)], [1, 1, 0, 0]),
        (Circles(), [(0, 0), (0, 0)], [1, 0]),
        (ConvexPolygons(9), [(0, 0), (1, 1), (2, 2)], [1, 0, 1]),
        (ConvexPolygons(9), [(0, 0), (0, 0)], [1, 0]),
        (ConvexPolygons(1), [(0, 0), (1, 1), (2, 2)], [0, 1, 0]),
        (Rectangles(2), [(1, 1), (2, 2)], [0, 1]),
        (MonotoneClauses(2), [(1, 0), (1, 1)], [1, 0]),
    ],
    ids=lambda value: None if callable(value) else repr(value),
)
def test_labels_that_no_concept_gives_are_refused(concept_class, points, labels):
    with pytest.raises(InconsistentSampleError):
        learn_concept(points, labels, concept_class)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: learn_concept([], [], Segments()), "m ≥ 1"),
        (lambda: learn_concept([1, 2], [0, 1], Circles()), r"shape \(m, 2\)"),
        (lambda: learn_concept([1, np.nan], [0, 1], Segments()), "finite; got nan"),
        (lambda: learn_concept(["a"], [0], Segments()), "table of numbers"),
        (lambda: learn_concept([1, 2], [-1, 1], Segments()), "0 or 1; got -1"),
        (lambda: learn_concept([1, 2], ["no", "yes"], Segments()), "0 or 1; got 'no'"),
        (lambda: learn_concept([1, 2], [1], Segments()), r"labels must have shape \(2,\)"),
        (lambda: learn_concept([1], [1], Segments(), delta=5), "delta"),
        (lambda: learn_concept([1], [1], Segments), r"such as Segments\(\)"),
        (lambda: learn_concept([(0, 2)], [1], MonotoneClauses(2)), "0 or 1; got 2"),
        (lambda: ConvexPolygons(0), "edge_count"),
    ],
)
def test_invalid_arguments_are_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
