"""A result as text that fits on one screen."""

import math
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from ...core.formatting import escape_text, format_count, format_percent, format_table
from .constraints import Mean

if TYPE_CHECKING:
    from .result import Result, Trial

_MAX_TRIAL_ROWS = 12
_MAX_LISTED_GROUPS = 4


def format_label(value: Any, limit: int = 60) -> str:
    """A setting, a case or a group, on one line."""
    text = value.to_dict() if hasattr(value, "iloc") else getattr(value, "__name__", value)
    return escape_text(str(text), limit)


def format_setting(setting: Any) -> str:
    """Long enough for the last knob of a dict or a dataclass."""
    return format_label(setting, 300)


def format_list(items: list[str], limit: int = _MAX_LISTED_GROUPS) -> str:
    rest = [f"{len(items) - limit:,} more"] if len(items) > limit else []
    *first, last = items[:limit] + rest
    return f"{', '.join(first)} and {last}" if first else last


def _format_constraint(name: str, constraint: Mean) -> str:
    sides = ("≥", constraint.at_least), ("≤", constraint.at_most)
    limits = [f"{sign} {limit:.12g}" for sign, limit in sides if limit is not None]
    return f"{format_label(name)} {' and '.join(limits)}"


def format_risk_claim(epsilon: float, scored: bool, holds: bool) -> str:
    if scored:
        return f"has a mean score {'of at least' if holds else 'below'} {1 - epsilon:.12g}"
    return f"fails {'at most' if holds else 'more than'} {format_percent(epsilon)} of cases"


def format_sentence(result: Result) -> str:
    calls = format_count(result.calls, "call")
    if result.trusts_journal:
        calls += f", {result.resumed:,} of them from an unchecked journal"
    confidence = f"with {format_percent(1 - result.delta)} confidence ({calls})"
    if result.verdict == "undecided":
        return f"Undecided after {calls}: {result.reason}."
    if result.verdict == "unreachable":
        others = " The other settings are not ruled out." if len(result.settings) > 1 else ""
        return f"Unreachable: {result.reason}, {confidence}.{others}"
    claim = format_risk_claim(result.epsilon, result.scored, holds=True)
    if result.constraints:
        claims = [_format_constraint(*item) for item in result.constraints.items()]
        claim = f"has {format_list(claims, len(claims))}"
    if result.groups:
        claim += f" in each of {format_count(len(result.groups), 'group')}"
    return f"Certified: setting {format_setting(result.setting)} {claim}, {confidence}."


def _format_risk_cells(result: Result, trial: Trial) -> list[str]:
    digits = 2 - Decimal(repr(result.epsilon)).adjusted()  # three significant digits of ε
    risk = trial.metrics["risk"]
    if risk is None or trial.bound is None:
        return ["-", "-"]
    bound = math.ceil(Decimal(repr(trial.bound)).scaleb(digits)) / 10**digits  # up, to stay true
    if result.scored:
        return [f"{1 - risk:.{digits}f}", f"{1 - bound:.{digits}f}" if bound < 1 else "-"]
    percent = f".{max(digits - 2, 0)}%"
    observed = f"{risk:{percent}}" if result.groups else f"{trial.loss:,.0f}"
    return [observed, f"{bound:{percent}}" if bound < 1 else "-"]


def format_trials(result: Result) -> str:
    trials = result.trials
    start = max(
        0, min(result.deciding_index - _MAX_TRIAL_ROWS * 2 // 3, len(trials) - _MAX_TRIAL_ROWS)
    )
    shown = trials[start : start + _MAX_TRIAL_ROWS]
    headings = ["mean score", "at least"] if result.scored else ["failed", "risk at most"]
    cost_heading = ["cost"] if trials and trials[0].cost is not None else []
    rows = [["setting", *cost_heading, "cases", *(result.constraints or headings), "outcome"]]
    labels = [format_label(trial.setting) for trial in shown]
    if len(set(labels)) < len(labels):
        labels = [format_setting(trial.setting) for trial in shown]
    for label, trial in zip(labels, shown, strict=True):
        cost = [f"{trial.cost:,.6g}"] if cost_heading else []
        if result.constraints:
            cells = ["-" if mean is None else f"{mean:.4g}" for mean in trial.metrics.values()]
        else:
            cells = _format_risk_cells(result, trial)
        rows.append([label, *cost, f"{trial.cases:,}", *cells, trial.outcome])
    lines = [format_table(rows, left={0, len(rows[0]) - 1})]
    if result.groups:
        lines.append("Each observed value is that of the worst group tried.")
    if len(shown) < len(trials):
        lines.append(f"Showing {len(shown)} of the {len(trials):,} settings tried.")
    return "\n".join(lines)


def format_result(result: Result) -> str:
    paragraphs = [result.sentence]
    if result.trials:
        paragraphs.append(result.table)
    if result.resumed and not result.trusts_journal:
        calls = format_count(result.calls, "call")
        paragraphs.append(f"The journal gave {result.resumed:,} of the {calls}.")
    return "\n\n".join(paragraphs)
