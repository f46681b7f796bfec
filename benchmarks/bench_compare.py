"""`compare` against a fixed-size McNemar test, its error for equal Bobs, and its speed.

McNemar's two-sided test at α = δ = 5% is sized by the normal approximation for a difference d. The
rows at 95% power have equal errors of both kinds. Both tests count only wins and losses, but
`compare` needs no sample size in advance: it ends sooner the larger the difference is, after at
least 8 contests. It is simulated 4,000 times at d and at 2d, with no margin and no limit on
contests, so each run ends with a winner. The target is half of McNemar's contests at 2d.

Equal Bobs who never tie are simulated 4,000 times, for up to 10,000 contests.

The speed is the CPU time of the whole `compare` call for `sahni:1` against himself on
`uncorrelated` instances, as the median of three runs of 500 contests.
"""

import math
import time
from bisect import bisect_left
from functools import cache
from statistics import median

import numpy as np
from harness import format_verdict
from scipy.stats import binom, norm

from monotone_games.analysis import compare
from monotone_games.core.statistics.paired_test import PairedCounts, find_winner

DELTA = 0.05
RUN_COUNT = 4000
PLANS = (0.1, 0.02), (0.3, 0.02), (0.3, 0.05), (0.3, 0.1), (1.0, 0.05), (1.0, 0.2)
"""The fraction of contests that are not ties, and the difference that McNemar's test is for."""


@cache
def get_required_wins(discordant_count):
    """The fewest wins among that many wins and losses at which A is the winner."""
    return bisect_left(
        range(discordant_count + 1),
        True,
        lo=discordant_count // 2,
        key=lambda wins: find_winner(PairedCounts(wins, discordant_count - wins), DELTA) == "a",
    )


def compute_mcnemar_size(discordant_rate, difference, power):
    """The normal approximation, which is smaller than the size that the exact test needs."""
    null = norm.ppf(1 - DELTA / 2) * math.sqrt(discordant_rate)
    alternative = norm.ppf(power) * math.sqrt(discordant_rate - difference**2)
    return math.ceil(((null + alternative) / difference) ** 2)


def compute_mcnemar_power(size, discordant_rate, difference):
    counts = np.arange(1, size + 1)
    critical = np.floor((counts + norm.ppf(1 - DELTA / 2) * np.sqrt(counts)) / 2)
    powers = binom.sf(critical, counts, (1 + difference / discordant_rate) / 2)
    return binom.pmf(counts, size, discordant_rate) @ powers


def simulate_runs(rng, discordant_rate, difference, max_discordant_count=math.inf):
    """The contests of each run that ended, and the numbers of runs that A and B won."""
    wins, stop_counts, a_count, count = np.zeros(RUN_COUNT, int), [], 0, 0
    while wins.size and count < max_discordant_count:
        count += 1
        wins += rng.random(wins.size) < (1 + difference / discordant_rate) / 2
        is_over = np.maximum(wins, count - wins) >= get_required_wins(count)
        a_count += np.count_nonzero(is_over & (2 * wins > count))
        stop_counts += [count] * np.count_nonzero(is_over)
        wins = wins[~is_over]
    contests = stop_counts + rng.negative_binomial(stop_counts, discordant_rate)  # adds the ties
    return contests, a_count, len(stop_counts) - a_count


def report_sample_sizes(rng):
    print(
        "| not ties | planned difference d | power | McNemar's contests | its exact power "
        "| mean contests at d | at 2d | at most half at 2d | wrong winners |"
    )
    print("| --- " * 9 + "|")
    for rate, difference in PLANS:
        equal, twice = (simulate_runs(rng, rate, factor * difference) for factor in (1, 2))
        for power in 0.95, 0.8:
            size = compute_mcnemar_size(rate, difference, power)
            cells = (
                *(f"{rate:.0%}", f"{difference:.0%}", f"{power:.0%}", f"{size:,}"),
                f"{compute_mcnemar_power(size, rate, difference):.1%}",
                *(f"{r[0].mean():,.0f} ({r[0].mean() / size:.2f}×)" for r in (equal, twice)),
                format_verdict(twice[0].mean() <= size / 2),
                f"{(equal[2] + twice[2]) / (2 * RUN_COUNT):.2%}",
            )
            print("|", " | ".join(cells), "|", flush=True)


def report_equal_bobs(rng):
    contests, _, _ = simulate_runs(rng, 1.0, 0.0, 10_000)
    rate = len(contests) / RUN_COUNT
    print(
        f"\nEqual Bobs who never tie get a winner within 10,000 contests in {rate:.2%} of "
        f"{RUN_COUNT:,} runs; at most {DELTA:.0%}: {format_verdict(rate <= DELTA)}\n"
    )


def report_speed():
    print("| items | Alice | CPU time per contest |\n| --- | --- | --- |")
    compare("sahni:1", "sahni:1", max_contests=1)
    for item_count in 100, 1000:
        for alice in "exact", "none":
            options = {"instances": f"uncorrelated:{item_count}", "alice": alice, "seed": 1}
            times = []
            for _ in range(3):
                start_time = time.process_time()
                result = compare("sahni:1", "sahni:1", max_contests=500, **options)
                times.append((time.process_time() - start_time) / result.contests)
            print(f"| {item_count:,} | {alice} | {median(times) * 1000:.2f} ms |")


if __name__ == "__main__":
    generator = np.random.default_rng(0)
    report_sample_sizes(generator)
    report_equal_bobs(generator)
    report_speed()
