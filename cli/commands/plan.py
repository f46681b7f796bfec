"""`monotone plan`."""

from typing import Annotated, get_args

from typer import Option

from ...core.formatting import format_percent, format_table
from ...core.game_state import Evidence
from ...core.statistics import sample_size
from ...core.terms import Terms
from ..options import Delta, Epsilon
from ..output import Json, print_json


def run_command(
    epsilon: Epsilon = 0.05,
    delta: Delta = 0.05,
    max_strength: Annotated[
        int, Option(min=0, max=10**6, metavar="N", help="The top strength: the paper's n.")
    ] = 12,
    json: Json = False,
) -> None:
    """Print the paper's sample sizes, and the fewest contests that give a certificate."""

    def count_contests_to_certify(strategy: str, evidence: Evidence) -> int:
        terms = Terms(
            top=max_strength, epsilon=epsilon, delta=delta, strategy=strategy, evidence=evidence
        )
        return terms.contests_to_go(terms.get_initial_state())

    certificates = {
        strategy: {
            evidence: count_contests_to_certify(strategy, evidence)
            for evidence in get_args(Evidence)
        }
        for strategy in ("leap", "step", "frugal")
    }
    sizes = {
        "theorem_14": sample_size.theorem_14(max_strength, epsilon, delta),
        "equation_21": sample_size.equation_21(max_strength, epsilon, delta),
        "fewest": sample_size.fewest(epsilon, delta),
    }
    if json:
        parameters = {"epsilon": epsilon, "delta": delta, "max_strength": max_strength}
        print_json(parameters | sizes | {"first_certificate": certificates})
        return
    print(
        f"Contests to show a risk of at most {format_percent(epsilon)} "
        f"with {format_percent(1 - delta)} "
        f"confidence, for strengths 0 to {max_strength}:\n"
    )
    labels = "Theorem 14 asks for", "Its equation 21, solved exactly", "No valid rule takes under"
    print(
        format_table(
            [(label, f"{size:,}") for label, size in zip(labels, sizes.values(), strict=True)],
            left=[0],
        )
    )
    print("\nThe first certificate, if no defeat counts against it:\n")
    rows = [
        (name, *(f"{size:,}" for size in by_evidence.values()))
        for name, by_evidence in certificates.items()
    ]
    print(format_table([("strategy", "monotone Bob", "any Bob"), *rows], left=[0]))
