"""Finds the cheapest setting that looks certifiable, by a noisy galloping and binary search.

It reads only a prefix of each group's cases, and proves nothing: its candidate is then tested on
the cases after that prefix. It gallops up from the cheapest setting, so settings far above the
answer are never called. It also samples the settings that it skipped, in case the risk is not
monotone.
"""

import heapq
import itertools
from bisect import bisect_left, insort
from collections.abc import Mapping
from dataclasses import dataclass, replace

from ..experiment import Experiment, Group
from .screening import Criterion, Screen

_ACCEPTANCE_SCORE = 0.45
_COARSE_LENGTH = 16  # beyond this offset in a chain, the criterion becomes stricter
_MAX_STRICTNESS = 1.9
_SCORE_EXPONENT = 0.8
_RESOLUTION = 7  # an interval of 1/7 of its offset is narrow
_MIN_NOISY_SLACK = -1
_MIN_MARGINAL_SLACK = 0.1
_SWEEP_CALLS = 2  # times 1/ε, for a cheaper setting that the binary search skipped
_RESCUE_CALLS = 100  # times 1/ε, when no setting has been accepted
_MAX_SWEEP_PROBES = 64
_RECONSIDERED_COUNT = 3


@dataclass(frozen=True)
class Profile:
    """How carefully a round screens."""

    strictness: float
    rejection_score: float
    confirmation_score: float
    """The cheapest accepted setting is screened further, up to this score."""


_LENIENT_PROFILE = Profile(strictness=0.3, rejection_score=-2.5, confirmation_score=1.0)


@dataclass(frozen=True)
class Probe:
    """What screening showed of one setting."""

    screens: dict[Group, Screen]
    failed_targets: frozenset[int]
    """Empty if the setting was accepted."""
    slack: float
    """In the worst group: 0 at the limit, and 1 at the criterion."""
    is_confirmed: bool
    is_lenient: bool = False


class CandidateSearch:
    """One round of screening.

    `min_growths` has each group's `Criterion.min_growth_per_case`, and `tested` has the candidates
    of earlier rounds.
    """

    def __init__(
        self,
        experiment: Experiment,
        chains: list[list[int]],
        min_growths: dict[Group, float],
        profile: Profile,
        max_prefix_lengths: dict[Group, int],
        tested: Mapping[int, Probe],
    ) -> None:
        self.probes: dict[int, Probe] = {}
        self.prefix_lengths = dict.fromkeys(experiment.groups, 0)
        """How many of each group's cases have been read."""
        self._experiment, self._chains, self._tested = experiment, chains, tested
        self._min_growths, self._max_prefix_lengths = min_growths, max_prefix_lengths
        self._chain_offsets = {i: offset for chain in chains for offset, i in enumerate(chain)}
        self._profile = profile
        self._groups = list(experiment.groups)
        self._read_count = self._sweep_read_count = self._sweep_probe_count = 0

    async def find_candidate(self) -> int | None:
        """The index of the setting to test, or None if all look above the limit."""
        while True:
            best_index = await self._search_chains()
            if await self._sweep_gaps(best_index):
                continue
            if best_index == self._experiment.setting_count:
                break
            if self.probes[best_index].is_confirmed:
                return best_index
            await self._probe_setting(best_index, confirm=True)
        return await self._reconsider_settings()

    async def _reconsider_settings(self) -> int | None:
        """Nothing was accepted, so the most promising settings get a longer, lenient screen."""
        self._profile = _LENIENT_PROFILE
        indices = [index for index, probe in self.probes.items() if probe.screens]
        indices = heapq.nlargest(_RECONSIDERED_COUNT, indices, lambda i: self.probes[i].slack)
        for index in indices:
            if await self._probe_setting(index, confirm=True):
                return index
        for index, probe in self._tested.items():
            if not probe.is_lenient:  # its test gave up in favour of candidates that do not exist
                self.probes[index] = replace(probe, is_lenient=True)
                return index
        marginal = [index for index in indices if self.probes[index].slack > 0]
        return max(marginal, key=lambda index: self.probes[index].slack, default=None)

    def list_marginal_settings(self, index: int) -> list[int]:
        """Ever cheaper settings below `index` that narrowly failed screening, likeliest first."""
        indices = []
        for other in sorted(self.probes, key=lambda other: -self.probes[other].slack):
            if other < index and self.probes[other].slack > _MIN_MARGINAL_SLACK:
                indices.append(index := other)
        return indices

    def _get_best_index(self) -> int:
        accepted = (index for index, probe in self.probes.items() if not probe.failed_targets)
        return min(accepted, default=self._experiment.setting_count)

    async def _search_chains(self) -> int:
        """Probes the cheapest proposal of any chain, until none is below the best setting."""
        while True:
            best_index = self._get_best_index()
            proposals = [
                (index, chain)
                for chain in self._chains
                if (index := self._propose_probe(chain, best_index)) is not None
            ]
            heapq.heapify(proposals)
            while proposals:
                index, chain = heapq.heappop(proposals)
                if await self._probe_setting(index):
                    break
                if (index := self._propose_probe(chain, best_index)) is not None:
                    heapq.heappush(proposals, (index, chain))
            else:
                return best_index

    def _propose_probe(self, chain: list[int], best_index: int) -> int | None:
        """Bisects the chain's first interval that may hold an acceptable setting, or gallops."""
        if (last := bisect_left(chain, best_index) - 1) < 0:
            return None
        probed = sorted(
            offset
            for index in (chain if len(chain) < len(self.probes) else self.probes)
            if index in self.probes
            and (offset := bisect_left(chain, index)) < len(chain)
            and chain[offset] == index
        )
        if not probed or probed[0]:
            return chain[0]
        for low, high in itertools.pairwise(probed):
            if low >= last:
                return None
            if high - low > 1 and self._is_open(chain, low, high):
                return chain[min((low + high) // 2, last)]
        return chain[min(2 * probed[-1] + 1, last)] if probed[-1] < last else None

    def _is_open(self, chain: list[int], low: int, high: int) -> bool:
        lower, upper = self.probes[chain[low]], self.probes[chain[high]]
        if upper.failed_targets:  # as with precision and recall, both may hold in between
            return lower.failed_targets.isdisjoint(upper.failed_targets)
        is_within_noise = lower.slack > _MIN_NOISY_SLACK
        return not (is_within_noise and (high - low) * _RESOLUTION <= high)

    async def _sweep_gaps(self, best_index: int) -> bool:
        """Samples the skipped settings, widest gap first. Returns whether one was accepted."""
        has_candidate = best_index < self._experiment.setting_count
        budget = (_SWEEP_CALLS if has_candidate else _RESCUE_CALLS) * self._experiment.case_unit
        probed = sorted(index for index in self.probes if index < best_index)
        while self._sweep_read_count < budget and self._sweep_probe_count < _MAX_SWEEP_PROBES:
            gaps = ((high - low, -low) for low, high in itertools.pairwise(probed))
            width, negated_low = max(gaps, default=(0, 0))
            if width < 2:
                break
            index, read_count = width // 2 - negated_low, self._read_count
            if await self._probe_setting(index):
                return True
            insort(probed, index)
            self._sweep_read_count += self._read_count - read_count
            self._sweep_probe_count += 1
        return False

    async def _probe_setting(self, index: int, *, confirm: bool = False) -> bool:
        """Screens the groups until one fails, and returns whether none did."""
        experiment = self._experiment
        if index in self._tested:
            self.probes[index] = Probe({}, frozenset(range(len(experiment.targets))), 0, False)
            return False
        measurement = experiment.start_measurement(index)
        screens: dict[Group, Screen] = {}
        # Far along a chain, the next setting costs little more and saves many calls in the test.
        strictness = min(max(self._chain_offsets[index] / _COARSE_LENGTH, 1), _MAX_STRICTNESS)
        score = self._profile.confirmation_score if confirm else _ACCEPTANCE_SCORE
        scores = self._profile.rejection_score, score * strictness**_SCORE_EXPONENT
        for group in self._groups:
            criterion = Criterion(self._profile.strictness * strictness, self._min_growths[group])
            screen = screens[group] = Screen(experiment.targets, criterion, *scores)
            prefix = group.positions[: self._max_prefix_lengths[group]]
            await experiment.run_rule(index, group, prefix, screen)
            self.prefix_lengths[group] = max(self.prefix_lengths[group], screen.case_count)
            self._read_count += screen.case_count
            if failed_targets := screen.list_failed_targets():
                self._groups.remove(group)
                self._groups.insert(0, group)  # it is the likeliest to fail the next setting too
                break
        measurement.outcome = "given up" if failed_targets else "not tested"
        slack = min(screen.compute_slack() for screen in screens.values())
        self.probes[index] = Probe(
            screens, failed_targets, slack, confirm, self._profile is _LENIENT_PROFILE
        )
        return not failed_targets
