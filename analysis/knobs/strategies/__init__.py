"""The orders in which settings are tested. docs/certify-proofs.md has the proof for each."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from ....core.statistics.sample_size import fewest
from ..experiment import Experiment
from .ascending import AscendingStrategy
from .fixed_sequence import run_fixed_sequence
from .search import run_search


def _count_min_cases(experiment: Experiment) -> int:
    return fewest(experiment.min_limit, experiment.delta)


@dataclass(frozen=True)
class Strategy:
    name: str
    run: Callable[[Experiment], Awaitable[None]]
    count_min_cases: Callable[[Experiment], int] = _count_min_cases
    """The fewest cases in each group that can give a certificate."""
    limits_calls: bool = True
    """Whether `max_calls` has a default."""
    takes_scores: bool = True
    """Whether a call may return a score instead of a bool."""


def _create_ascending(name: str, **options: bool) -> Strategy:
    ascending = AscendingStrategy(name, **options)
    return Strategy(
        name, ascending.run, ascending.count_min_cases, takes_scores=ascending.takes_scores
    )


DEFAULT_STRATEGY = Strategy("search", run_search)
STRATEGIES = {
    strategy.name: strategy
    for strategy in (
        DEFAULT_STRATEGY,
        Strategy("fixed-sequence", run_fixed_sequence, limits_calls=False),
        _create_ascending("frugal", takes_scores=True),
        _create_ascending("leap", replays_failures=True),
        _create_ascending("step"),
    )
}
