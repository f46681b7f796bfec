"""Frontiers and detail of a finite concept class, by exhaustive search (section 2.2.3).

A sentinelizing function S gives each concept c a frontier S(c), such that:

1. its points are outside c, and each is inside some larger concept;
2. for each larger concept c′, one of them is inside c′, or outside both c′ and S(c′). Since S(c′)
   is outside c′, that is equivalent to S(c) ⊄ S(c′);
3. no proper subset satisfies 1 and 2.

A *witness* of a sentry point x is a larger concept that contains x and has all other points of
S(c) in its own frontier. Each point of Figure 6(a) has one; the three conditions do not require it.

Sets of points are bit masks in this module.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache, reduce
from itertools import product
from operator import or_
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ...core.errors import InputError
from .learning import (
    ConceptClass,
    InconsistentSampleError,
    Labels,
    fit_consistent_hypothesis,
    parse_binary,
    parse_points,
)

MAX_POINT_COUNT = 12
MAX_CONCEPT_COUNT = 512
MAX_SEARCH_STEPS = 1_000_000  # a few seconds; by default, segments on six points exceed it

type _Constraints = frozenset[tuple[int, int]]
"""For each larger concept: its frontier, and the points of which it can be a witness."""


class Detail(NamedTuple):
    """A detail, with a sentinelizing function that attains it. Points are column indices."""

    value: int
    frontiers: list[tuple[int, ...]]
    """For each row of the table."""
    points: tuple[int, ...]
    """The subset of the space on which the function is defined."""


def tabulate_concepts(concept_class: ConceptClass[Any], points: ArrayLike) -> Labels:
    """The class restricted to `points`: a row for each labelling that some concept gives them."""
    points = parse_points(points, concept_class.dimension)
    _validate_size("points", len(points), MAX_POINT_COUNT)
    rows = []
    for labels in np.array(list(product((False, True), repeat=len(points)))):
        try:
            fit_consistent_hypothesis(points, labels, concept_class)
        except InconsistentSampleError:
            continue
        rows.append(labels)
    return np.array(rows)


def compute_detail(
    table: ArrayLike,
    *,
    most_efficient: bool = False,
    include_subsets: bool = True,
    require_witnesses: bool = False,
) -> Detail:
    """The detail of a class whose `table` has a row for each concept and a column for each point.

    By default this is the paper's definition: the size of the largest frontier under the least
    efficient sentinelizing function, on any subset of the points. `most_efficient` takes the
    function whose largest frontier is smallest. `require_witnesses` admits only the functions in
    which every sentry point has a witness.
    """
    rows = _parse_table(table)
    point_count = rows.shape[1]
    concepts = (rows @ (1 << np.arange(point_count))).tolist()
    all_points = (1 << point_count) - 1
    search, best = _FrontierSearch(most_efficient, require_witnesses), None
    subsets = range(1, all_points + 1) if include_subsets else [all_points]
    for subset in sorted(subsets, key=int.bit_count):
        size_to_exceed = best.value if best else -1
        frontiers = search.find_function({c & subset for c in concepts}, size_to_exceed)
        if frontiers:
            points = [_list_points(frontiers[concept & subset]) for concept in concepts]
            best = Detail(max(map(len, points)), points, _list_points(subset))
    if not best:
        raise InputError("no sentinelizing function gives every sentry point a witness")
    return best


class _FrontierSearch:
    """Depth-first branch and bound, from the largest concept to the smallest."""

    def __init__(self, minimise: bool, require_witnesses: bool) -> None:
        self._minimise = minimise
        self._require_witnesses = require_witnesses
        self._step_count = 0

    def find_function(self, concept_set: set[int], size_to_exceed: int) -> dict[int, int] | None:
        """The optimal frontiers by concept, if the largest has more points than the given size."""
        concepts = sorted(concept_set, key=lambda concept: (-concept.bit_count(), concept))
        self._count_steps(len(concepts) ** 2)
        # Condition 1.
        candidates = [
            reduce(or_, (other for other in concepts if other & concept == concept)) & ~concept
            for concept in concepts
        ]
        max_size = max(mask.bit_count() for mask in candidates)
        best_size, best = (max_size + 1 if self._minimise else size_to_exceed), None
        initial: tuple[_Constraints, ...] = (frozenset(),) * len(concepts)
        stack: list[tuple[tuple[int, ...], int, tuple[_Constraints, ...]]] = [((), 0, initial)]
        visited = set()
        while stack and max_size > size_to_exceed:
            frontiers, size, constraints = stack.pop()
            index = len(frontiers)
            is_pruned = size >= best_size if self._minimise else best_size == max_size
            # Branches that leave the same constraints have the same completions.
            if is_pruned or (size, constraints) in visited:
                continue
            visited.add((size, constraints))
            if not constraints:
                if self._minimise or size > best_size:
                    best_size, best = size, frontiers
                continue
            options = _list_frontiers(candidates[index], constraints[0], self._require_witnesses)
            for frontier in sorted(options, key=int.bit_count, reverse=self._minimise):
                remaining = self._add_constraints(
                    concepts[index],
                    frontier,
                    zip(concepts[index + 1 :], constraints[1:], strict=True),
                )
                stack.append(((*frontiers, frontier), max(size, frontier.bit_count()), remaining))
        if best is None or best_size <= size_to_exceed:
            return None
        return dict(zip(concepts, best, strict=True))

    def _add_constraints(
        self, concept: int, frontier: int, remaining: Iterable[tuple[int, _Constraints]]
    ) -> tuple[_Constraints, ...]:
        constraint = frontier, concept if self._require_witnesses else 0
        updated = tuple(
            _add_constraint(constraints, constraint) if other & concept == other else constraints
            for other, constraints in remaining
        )
        self._count_steps(len(updated))
        return updated

    def _count_steps(self, count: int) -> None:
        self._step_count += count
        if self._step_count > MAX_SEARCH_STEPS:
            raise InputError(
                f"the search exceeded {MAX_SEARCH_STEPS:,} steps; use fewer concepts or points"
            )


@lru_cache(maxsize=1 << 16)
def _add_constraint(constraints: _Constraints, new: tuple[int, int]) -> _Constraints:
    """Drops dominated constraints, so that equivalent branches of the search compare equal."""

    def is_dominated(first: tuple[int, int], second: tuple[int, int]) -> bool:
        return not (first[0] & ~second[0] or first[1] & ~second[1])

    if any(is_dominated(new, old) for old in constraints):
        return constraints
    return frozenset([new, *(old for old in constraints if not is_dominated(old, new))])


@lru_cache(maxsize=1 << 16)
def _list_frontiers(
    candidates: int, constraints: _Constraints, require_witnesses: bool
) -> Sequence[int]:
    """Conditions 2 and 3: the minimal sets of candidates within no larger concept's frontier."""
    frontiers = {0}
    for other_frontier, _ in constraints:
        valid = {frontier for frontier in frontiers if frontier & ~other_frontier}
        extended = {
            frontier | 1 << point
            for frontier in frontiers - valid
            for point in _list_points(candidates & ~other_frontier)
        }
        frontiers = valid | {new for new in extended if all(old & ~new for old in valid)}

    def has_witness(frontier: int, point: int) -> bool:
        return any(
            frontier & ~other_frontier == 1 << point and other >> point & 1
            for other_frontier, other in constraints
        )

    return [
        frontier
        for frontier in sorted(frontiers)
        if not require_witnesses or all(has_witness(frontier, p) for p in _list_points(frontier))
    ]


def _list_points(mask: int) -> tuple[int, ...]:
    return tuple(point for point in range(mask.bit_length()) if mask >> point & 1)


def _parse_table(table: ArrayLike) -> Labels:
    rows = parse_binary("the entries of table", table)
    if rows.ndim != 2 or not rows.size:
        raise InputError(f"table must have shape (concepts, points); got {rows.shape}")
    _validate_size("concepts", rows.shape[0], MAX_CONCEPT_COUNT)
    _validate_size("points", rows.shape[1], MAX_POINT_COUNT)
    return rows


def _validate_size(name: str, count: int, limit: int) -> None:
    if count > limit:
        raise InputError(f"the search takes at most {limit} {name}; got {count}")
