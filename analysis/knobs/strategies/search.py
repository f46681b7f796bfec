"""The default strategy: a search chooses a candidate, and cases that it has not read test it."""

import math

from ....core.statistics.e_process import Bets
from ....core.statistics.sample_size import fewest
from ..experiment import Experiment, Group
from ..setting_order import split_into_chains
from ..stopping_rules import Recorder, SequentialTest
from .candidate_search import CandidateSearch, Probe, Profile
from .fixed_sequence import run_fixed_sequence
from .screening import DEFAULT_BETS, Criterion, choose_bets, estimate_growth

ATTEMPT_SHARES = (0.72, 0.12, 0.05, 0.02, 0.01, 0.005, 0.003, 0.002)
LAST_SETTING_SHARE = 0.07
"""Shares of δ. Their sum must not exceed 1. The other constants affect only efficiency."""

_CHAIN_PROFILE = Profile(strictness=1.0, rejection_score=-1.5, confirmation_score=0.55)
# A grid has many marginal settings: few are missed, and some look good by chance.
_GRID_PROFILE = Profile(strictness=1.0, rejection_score=-1.0, confirmation_score=1.2)
_STRICTNESS_GROWTH = 1.5  # after each failed attempt
_FUTILITY_STRICTNESS = 0.6
_GRID_FUTILITY_STRICTNESS = 0.1
_FUTILITY_SCORE = -1.5
_MAX_PREFIX_LENGTH = 20  # times 1/ε
_EXACT_TEST_EFFICIENCY = 0.8  # the share of log(1/δ) that an exact test needs for 70% power
_SCARCITY_FACTOR = 2
_MAX_THINNED_SETTING_COUNT = 32


async def run_search(experiment: Experiment, single_setting_bets: Bets = DEFAULT_BETS) -> None:
    count, limit = experiment.setting_count, experiment.min_limit
    last_delta = experiment.delta * (LAST_SETTING_SHARE if count > 1 else 1)
    if min(len(group.positions) for group in experiment.groups) < 1.5 * fewest(limit, last_delta):
        step = math.ceil(count / _MAX_THINNED_SETTING_COUNT)  # no cases to spare for screening
        await run_fixed_sequence(experiment, range(count - 1, -1, -step))
    elif count == 1:
        await _test_last_setting(experiment, single_setting_bets, last_delta)
    elif not await _attempt_candidates(experiment):
        await _test_last_setting(experiment, DEFAULT_BETS, last_delta)


async def _attempt_candidates(experiment: Experiment) -> bool:
    """Of a failed attempt the search learns only that it failed. The proof depends on that."""
    chains = split_into_chains(experiment.scheduler.settings, experiment.has_costs)
    is_grid = len(chains) > 1
    profile = _GRID_PROFILE if is_grid else _CHAIN_PROFILE
    max_length = _MAX_PREFIX_LENGTH * experiment.case_unit
    max_length *= 4 if any(target.is_ratio for target in experiment.targets) else 1
    max_lengths = {
        group: int(min(len(group.positions) / 3, max_length)) for group in experiment.groups
    }
    prefix_lengths = dict.fromkeys(experiment.groups, 0)
    tested: dict[int, Probe] = {}
    for share in ATTEMPT_SHARES:
        delta = experiment.delta * share
        log_threshold = _EXACT_TEST_EFFICIENCY * -math.log(delta)
        min_growths = {
            group: log_threshold / min(len(group.positions) - length, experiment.max_test_length)
            for group, length in max_lengths.items()
        }
        search = CandidateSearch(experiment, chains, min_growths, profile, max_lengths, tested)
        if (index := await search.find_candidate()) is None:
            break
        for group, length in search.prefix_lengths.items():
            prefix_lengths[group] = max(prefix_lengths[group], length)
        # A sequence that stops at its first failure needs no more δ than its first test.
        for candidate in [index, *(search.list_marginal_settings(index) if is_grid else [])]:
            probe = search.probes[candidate]
            if not await _test_candidate(
                experiment, candidate, probe, prefix_lengths, delta, profile.strictness, is_grid
            ):
                break
        if experiment.certified_index is not None:
            return True
        tested[index] = search.probes[index]
        profile = Profile(
            profile.strictness * _STRICTNESS_GROWTH,
            profile.rejection_score,
            profile.confirmation_score * _STRICTNESS_GROWTH,
        )
    return False


async def _test_candidate(
    experiment: Experiment,
    index: int,
    probe: Probe,
    prefix_lengths: dict[Group, int],
    delta: float,
    strictness: float,
    is_grid: bool,
) -> bool:
    # With no better candidate to move on to, only a mean loss near the limit is futile.
    is_last_resort = probe.is_lenient and experiment.certified_index is None
    futility = Criterion(_FUTILITY_STRICTNESS * strictness * (0.1 if is_last_resort else 1))
    if is_grid:  # its candidates are alike, so one run of hard cases would end all their tests
        futility = Criterion(_GRID_FUTILITY_STRICTNESS)
    slacks = {group: screen.compute_slack() for group, screen in probe.screens.items()}
    experiment.start_measurement(index)
    for group in sorted(experiment.groups, key=lambda group: slacks.get(group, math.inf)):
        screen = probe.screens.get(group) or Recorder(experiment.targets)
        start = prefix_lengths[group]
        positions = group.positions[start : start + experiment.max_test_length]
        test = SequentialTest(
            experiment.targets,
            [choose_bets(sample) for sample in screen.samples],
            delta,
            should_give_up=lambda sample: futility.compute_score(sample, 0) < _FUTILITY_SCORE,
            horizons=_choose_horizons(screen, len(positions), delta),
            shares_delta=is_grid,
        )
        await experiment.run_rule(index, group, positions, test)
        if test.ends_measurement:
            break
    return experiment.conclude_test(index)


def _choose_horizons(screen: Recorder, case_count: int, delta: float) -> list[int] | None:
    """The exact test reads nearly all cases, so it is used only where they may not suffice."""
    horizons, is_scarce = [], False
    for sample in screen.samples:
        if not sample.count:
            return None
        rate = sample.count / screen.case_count
        error = math.sqrt(rate * (1 - rate) * (1 / screen.case_count + 1 / case_count))
        horizons.append(max(0, int((rate - 1.5 * error) * case_count)))  # of a ratio's denominator
        is_scarce |= horizons[-1] * estimate_growth(sample) < _SCARCITY_FACTOR * -math.log(delta)
    return horizons if is_scarce else None


async def _test_last_setting(experiment: Experiment, bets: Bets, delta: float) -> None:
    """Tests the most expensive setting on all cases, until it passes or is refuted."""
    index, targets = experiment.setting_count - 1, experiment.targets
    max_length = experiment.max_calls or experiment.max_test_length
    experiment.start_measurement(index)
    for group in experiment.groups:
        test = SequentialTest(
            targets, [bets] * len(targets), delta, refutation_delta=experiment.refutation_delta
        )
        await experiment.run_rule(index, group, group.positions[:max_length], test)
        if test.ends_measurement:
            break
    experiment.conclude_test(index)
