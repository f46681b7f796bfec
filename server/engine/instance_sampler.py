"""Nature: which instance each contest gets. The seed determines it, alike in every release."""

import hashlib
from collections.abc import Sequence
from functools import cached_property

from ...core.errors import InputError
from ...core.problems.base import Instance, InstanceGenerator, Problem
from ...core.records import Summary
from ...core.seeding import derive_seed

GENERATED_POOL_SIZE = 100
_MAX_DUPLICATE_FRACTION = 0.1


class Collection:
    """The instances of a file."""

    def __init__(
        self, problem: Problem, name: str, instances: Sequence[Instance], allow_duplicates: bool
    ) -> None:
        if not instances:
            raise InputError(f"{name} holds no instances")
        self.problem, self.name, self.instances = problem, name, instances
        self._allow_duplicates = allow_duplicates

    def __str__(self) -> str:
        return self.name

    def pack_instances(self) -> bytes:
        return self.problem.pack_instances(self.instances)

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.pack_instances()).hexdigest()

    @cached_property
    def max_strength(self) -> int:
        return self.problem.get_max_strength(self.instances)

    @cached_property
    def max_instance_size(self) -> int:
        return max(map(self.problem.get_size, self.instances))

    @cached_property
    def _duplicate_count(self) -> int:
        return len(self.instances) - len(set(map(self.problem.get_instance_key, self.instances)))

    def validate_sample(self) -> None:
        """Copies of one instance would count as independent evidence about the population."""
        size = len(self.instances)
        if not self._allow_duplicates and self._duplicate_count > _MAX_DUPLICATE_FRACTION * size:
            raise InputError(
                f"{self._duplicate_count:,} of the {size:,} instances in {self.name} are repeats, "
                "so they are not independent draws. Remove the repeats; or add --pool to certify "
                "on these instances alone; or, if each was really drawn independently, add "
                "--allow-duplicates (allow_duplicates=True)"
            )


type Source = InstanceGenerator | Collection


class InstanceSampler:
    """Draws from a class without end, from a pool with replacement, or from a sample once each."""

    def __init__(self, source: Source, game: Summary) -> None:
        assert game.seed is not None
        self.source, self.pool, self._seed = source, game.pool, game.seed
        self.size: int | None = None
        """The number of instances in the pool or sample."""
        if isinstance(source, Collection):
            self.size = len(source.instances)
        elif game.pool:
            self.size = GENERATED_POOL_SIZE
        self.has_streams = game.has_instance_streams
        self._stream_seeds = {game.terms.start: game.seed}
        self._shuffled_count = 0
        self._swaps: dict[int, int] = {}

    def has_instance(self, contest: int) -> bool:
        return self.pool or self.size is None or contest <= self.size

    def get_instance_index(self, contest: int, strength: int) -> int | None:
        """The index in the pool or sample, for a contest that is first played at `strength`."""
        if self.size is None:
            return None
        if self.pool:
            return derive_seed("pool", self._get_stream_seed(strength), contest) % self.size
        swaps = self._swaps
        for index in range(self._shuffled_count, contest):  # Fisher-Yates, only as far as needed
            other = index + derive_seed("sample", self._seed, index) % (self.size - index)
            swaps[index], swaps[other] = swaps.get(other, other), swaps.get(index, index)
        self._shuffled_count = max(self._shuffled_count, contest)
        return swaps[contest - 1]

    def get_member(self, index: int) -> Instance:
        """An instance of the pool or sample."""
        if isinstance(self.source, Collection):
            return self.source.instances[index]
        return self.source.draw(self._seed, index)

    def get_instance(self, contest: int, strength: int) -> Instance:
        """The instance of a contest that is first played at `strength`."""
        if (index := self.get_instance_index(contest, strength)) is not None:
            return self.get_member(index)
        assert not isinstance(self.source, Collection)
        return self.source.draw(self._get_stream_seed(strength), contest - 1)

    def _get_stream_seed(self, strength: int) -> int:
        if not self.has_streams:
            return self._seed
        if strength not in self._stream_seeds:
            self._stream_seeds[strength] = derive_seed("strength", self._seed, strength)
        return self._stream_seeds[strength]
