from itertools import product
from math import comb

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from monotone_games.analysis import paper
from monotone_games.core.errors import InputError
from monotone_games.core.knapsack import exact, sahni


def compute_binomial_tail(count, trials, p):
    return sum(comb(trials, i) * p**i * (1 - p) ** (trials - i) for i in range(count, trials + 1))


def test_lemmas_2_and_3_match_the_reference(read_reference_table):
    for row in read_reference_table("lemmas_2_3"):
        m, k, n, delta = int(row["m"]), int(row["k"]), int(row["dimensions"]), float(row["delta"])
        interval = paper.lemma_3(m, k, n, delta) if n else paper.lemma_2(m, k, delta)
        assert interval == pytest.approx((float(row["lower"]), float(row["upper"])), rel=1e-8)


def test_intervals_broadcast_and_reach_their_limits():
    lower, upper = paper.lemma_3(30, np.arange(31), 4)
    assert (lower[9], upper[9]) == paper.lemma_3(30, 9, 4)
    assert upper[26] < 1
    assert list(upper[27:]) == [1] * 4
    assert paper.lemma_2(0, 0) == (0, 1)


@pytest.mark.parametrize("epsilon", [0, 0.07, 0.6, 1])
def test_distribution_bounds_are_binomial_tails(epsilon):
    for k, other in product(range(7), range(7)):
        assert paper.equation_16(epsilon, 6, k, other + 1) == pytest.approx(
            (
                compute_binomial_tail(k + other + 1, 6, epsilon),
                compute_binomial_tail(k + 1, 6, epsilon),
            )
        )
        assert paper.theorem_19(epsilon, 6, k, other) == pytest.approx(
            (compute_binomial_tail(other + 1, k, epsilon), compute_binomial_tail(other, 6, epsilon))
        )


def test_corollary_20_inverts_theorem_19():
    lower, upper = paper.corollary_20(40, 9, 3, 0.1)
    assert paper.theorem_19(lower, 40, 9, 3)[1] == pytest.approx(0.05)
    assert paper.theorem_19(upper, 40, 9, 3)[0] == pytest.approx(0.95)


@pytest.mark.parametrize("delta", [0.3, 0.05, 1e-4])
def test_lemma_9_is_enough_for_equation_16(delta):
    for detail, mistakes, epsilon in product([1, 2, 4, 30], [0, 1, 10], [0.01, 0.2]):
        m = paper.lemma_9(detail, mistakes, epsilon, delta)
        assert paper.equation_16(epsilon, m, mistakes, detail)[0] >= 1 - delta
    assert paper.lemma_9(2, 3, 0.1, 0.05) == 220


@pytest.mark.parametrize(
    "call",
    [
        lambda: paper.lemma_2(5, 6),
        lambda: paper.lemma_2(5, 2, delta=5),
        lambda: paper.lemma_3(5, 2, 0),
        lambda: paper.lemma_9(1, -1, 0.1, 0.1),
        lambda: paper.theorem_19(2, 5, 2, 1),
        lambda: paper.manufactured(12),
        lambda: paper.maximal_rectangle([[1, 1], [2, 2]], [False, True]),
        lambda: paper.maximal_rectangle([[1, 1], [2, 2]], [True]),
        lambda: paper.maximal_rectangle([[1, np.nan]], [True]),
    ],
)
def test_impossible_input_is_refused(call):
    with pytest.raises(InputError):
        call()


@given(st.integers(1, 4), st.integers(1, 12), st.integers(0, 2**32))
def test_the_rectangle_is_consistent_and_its_sentries_block_each_edge(n, m, seed):
    rng = np.random.default_rng(seed)
    points = rng.integers(-3, 4, (m, n))  # few values, so that coordinates tie
    labels = (points < rng.integers(-3, 5, n)).all(axis=1)
    rectangle = paper.maximal_rectangle(points, labels)
    assert (rectangle.label_points(points) == labels).all()
    for axis, sentry in enumerate(rectangle.sentries):
        assert (sentry < 0) == (rectangle.edges[axis] == np.inf)
        if sentry >= 0:
            wider = rectangle._replace(edges=rectangle.edges + 0.5 * np.eye(n)[axis])
            assert not labels[sentry]
            assert wider.label_points(points)[sentry]


def test_labellings_broadcast_over_leading_axes():
    rng = np.random.default_rng(0)
    points = rng.random((30, 3))
    labellings = (points < rng.random((8, 1, 3))).all(axis=-1)
    stack = paper.maximal_rectangle(points, labellings)
    assert (stack.label_points(points) == labellings).all()
    for edges, labels in zip(stack.edges, labellings, strict=True):
        assert (edges == paper.maximal_rectangle(points, labels).edges).all()


@pytest.mark.parametrize("strength", range(12))
def test_sahni_solves_a_manufactured_instance_from_exactly_its_strength(strength):
    instance = paper.manufactured(strength)
    optimum = instance.value(exact(instance))
    solved = [instance.value(sahni(instance, gamma)) == optimum for gamma in range(13)]
    assert solved == [gamma >= strength for gamma in range(13)]
    assert len(instance.weights) == 12
    assert max(instance.weights) <= instance.capacity < sum(instance.weights)  # Definition 11
