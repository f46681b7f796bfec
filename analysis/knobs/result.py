"""What a run found."""

import json
import os
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from ...core.errors import MonotoneError
from .constraints import Mean
from .result_formatting import format_label, format_result, format_sentence, format_trials
lazy from .plot import plot_result

if TYPE_CHECKING:
    from matplotlib.figure import Figure

type Verdict = Literal["certified", "unreachable", "undecided"]
type Outcome = Literal[
    "certified", "given up", "not tested", "skipped", "ran out", "exceeds ε", "stopped"
]


def _to_json_value(value: Any) -> Any:
    """A value as JSON has it, or else as text."""

    def convert_part(part: Any) -> Any:
        if hasattr(part, "iloc"):
            return part.to_dict()
        return part.tolist() if hasattr(part, "tolist") else format_label(part, 300)

    try:
        return json.loads(json.dumps(value, default=convert_part, allow_nan=False))
    except TypeError, ValueError:
        return format_label(value, 300)


@dataclass(frozen=True)
class Trial:
    """What was observed at one setting."""

    setting: Any
    cases: int
    loss: float | None
    """The cases failed or, with scores, the sum of 1 − score. None with constraints."""
    bound: float | None
    """On the risk in the worst group. With confidence 1 − δ, all trials' bounds hold at once.

    It is 1 for a setting that was only screened, and None with constraints.
    """
    outcome: Outcome
    metrics: dict[str, float | None]
    """Each metric's observed mean in its worst group. Without constraints, the key is "risk"."""
    cost: float | None = field(compare=False)


@dataclass(frozen=True)
class GroupTrial:
    """What was observed in one group, at the setting that decided the verdict."""

    group: Any
    cases: int
    metrics: dict[str, float | None]
    passed: bool


@dataclass(frozen=True, repr=False)
class Result:
    """True only if certified. `print` shows the sentence and the table."""

    verdict: Verdict
    setting: Any
    """The certified setting, or None."""
    bound: float | None
    """On the certified setting's risk, so at most ε. None with constraints."""
    cost: float | None = field(compare=False)
    """Of the certified setting, if `cost` was given."""
    calls: int = field(compare=False)
    """Every evaluation of one setting on one case, including those read from the journal."""
    more_cases: int | None
    """When undecided, about how many more it takes."""
    reason: str
    """When not certified, why."""
    trials: tuple[Trial, ...]
    """The settings that were tried, cheapest first."""
    groups: tuple[GroupTrial, ...]
    settings: tuple[Any, ...]
    """Cheapest first."""
    cases: int | None
    """How many there were, or None for an endless source."""
    scored: bool
    constraints: dict[str, Mean]
    epsilon: float
    delta: float
    strategy: str
    seed: int
    resumed: int = field(compare=False)
    """The calls that were read from the journal."""
    trusts_journal: bool = field(compare=False)
    """Whether the verdict may rest on resumed calls that were not repeated (`trust_journal`)."""

    def __bool__(self) -> bool:
        return self.verdict == "certified"

    def __str__(self) -> str:
        return format_result(self)

    def __repr__(self) -> str:
        return f"<{self.sentence}>"

    @property
    def sentence(self) -> str:
        return format_sentence(self)

    @property
    def table(self) -> str:
        """The trials nearest to the one that decided the verdict."""
        return format_trials(self)

    @property
    def deciding_index(self) -> int:
        """The index in `trials` of the certified setting, of a failed call, or else the last."""
        outcomes = [trial.outcome for trial in self.trials]
        outcome: Outcome = "certified" if self else "stopped"
        return outcomes.index(outcome) if outcome in outcomes else len(outcomes) - 1

    @property
    def assumptions(self) -> list[str]:
        """What the verdict rests on and no run can check."""
        assumptions = [
            "The cases are independent draws from the population that the claim is about.",
            "A call's result does not depend on which calls came before it or ran beside it.",
            "The settings, ε, δ and seed were fixed, and the thing tested was built, without "
            "regard to these cases; this run was not picked from several for its result.",
        ]
        if self.groups:
            assumptions.append("The claim covers only the groups that occur in the cases.")
        if self.trusts_journal:
            assumptions.append("The thing tested has not changed since the journal was begun.")
        elif self.resumed:
            assumptions.append(
                "The journal's calls were repeated for the tests that decided the verdict. The "
                "other trials assume that the thing tested has not changed since it was begun."
            )
        return assumptions

    def certificate(self) -> dict[str, Any]:
        """Everything, in values that `json.dump` takes."""
        return vars(self) | {
            "setting": _to_json_value(self.setting),
            "settings": [_to_json_value(setting) for setting in self.settings],
            "trials": [vars(t) | {"setting": _to_json_value(t.setting)} for t in self.trials],
            "groups": [vars(g) | {"group": _to_json_value(g.group)} for g in self.groups],
            "constraints": {name: c.to_dict() for name, c in self.constraints.items()},
            "epsilon": None if self.constraints else self.epsilon,
            "evidence": "fresh",
            "sentence": self.sentence,
            "assumptions": self.assumptions,
        }

    def to_json(self) -> str:
        return json.dumps(self.certificate(), indent=2)

    def plot(self, path: str | os.PathLike[str] | None = None) -> Figure:
        """Each metric against cost, saved if a path is given."""
        return plot_result(self, path)


class CallFailed(MonotoneError):
    """A call gave no usable result. `result` holds what was found before it."""

    def __init__(self, message: str, setting: Any, case: Any, result: Result) -> None:
        super().__init__(message, setting, case, result)
        self.setting, self.case, self.result = setting, case, result

    def __str__(self) -> str:
        return str(self.args[0])
