"""Self-contained HTML pages, and the leaderboard. Functions return markup, and escape all text."""

import math
from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path
from string import Template

from ...core.colors import LIGHT_COLORS
from ...core.formatting import format_count, format_percent
from ...core.ranking import MIN_TIME_RATIO, TIMING_ROUNDS
from ...core.records import Summary
from .gradebook import Grade, format_gap, format_interval, format_milliseconds

PAGE_PREFIX = '<!doctype html>\n<html lang="en" data-generator="monotone-games tournament">'


def render_page(title: str, sections: Iterable[str]) -> str:
    template = Template(Path(__file__).with_name("page.html").read_text(encoding="utf-8"))
    body = "\n".join(sections)
    return template.substitute(LIGHT_COLORS._asdict(), title=escape(title), body=body)


def render_text(tag: str, text: str, css_class: str = "") -> str:
    attribute = f' class="{css_class}"' if css_class else ""
    return f"<{tag}{attribute}>{escape(text)}</{tag}>" if text else ""


def render_table(headings: Sequence[str], rows: Iterable[Sequence[str]], css_class: str) -> str:
    """The cells of `rows` are markup. A row of one cell is a note on the row above it."""

    def render_row(row: Sequence[str]) -> str:
        if len(row) == 1:
            return (
                f'<tr class="detail"><td></td><td colspan="{len(headings) - 1}">{row[0]}</td></tr>'
            )
        return f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>"

    header = "".join(f'<th scope="col">{escape(heading)}</th>' for heading in headings)
    body = "\n".join(map(render_row, rows))
    return f'<table class="{css_class}"><thead><tr>{header}</tr></thead>\n{body}</table>'


def render_verdict(verdict: str) -> str:
    return render_text("span", verdict, f"verdict {verdict.split()[0]}")


def describe_terms(game: Summary) -> str:
    tolerance = f", tolerance {format_percent(game.tolerance)}" if game.tolerance else ""
    return (
        f"{game.problem} on {game.instances} against {game.alice}, "
        f"ε = {format_percent(game.terms.epsilon)}, "
        f"δ = {format_percent(game.terms.delta)}{tolerance}."
    )


def describe_ranking(games: Sequence[Summary]) -> str:
    timings = [game.timing for game in games if game.timing]
    if not timings:
        return "Certified Bobs rank by time per contest."
    measurement = "the median time that the referee waited for an answer"
    if any(timing.rounds for timing in timings):
        measurement = f"CPU time per contest, over {TIMING_ROUNDS} rounds on the same instances"
    return (
        f"Certified Bobs rank by {measurement}. The range is a 95% confidence interval. Bobs share "
        f"a rank unless one is significantly faster, by a factor of at least {MIN_TIME_RATIO}. "
        "The others follow by mean gap: the relative shortfall from Alice's value over all "
        "contests, at any strength. A forfeit counts as 100%."
    )


def render_leaderboard(name: str, grades: Sequence[Grade], games: Sequence[Summary]) -> str:
    certified_count = sum(grade.verdict == "certified" for grade in grades)
    introduction = f"{certified_count:,} of {format_count(len(grades), 'Bob')} certified"
    introduction += f": {describe_terms(games[-1])}" if games else "."
    games_by_number = {game.game: game for game in games}
    intervals = [_get_log_interval(grade) for grade in grades]
    axis_start = min((interval[0] for interval in intervals if interval), default=0.0)
    axis_end = max((interval[1] for interval in intervals if interval), default=0.0)
    scale = 100 / max(axis_end - axis_start, 1)
    rows: list[Sequence[str]] = []
    for grade, interval in zip(grades, intervals, strict=True):
        game, bar = games_by_number.get(grade.game or 0), ""
        if interval:
            left, width = (interval[0] - axis_start) * scale, (interval[1] - interval[0]) * scale
            bar = f'<div class="interval"><span style="left:{left:.1f}%;width:{width:.1f}%">'
            bar += "</span></div>"
        verdict = render_verdict(grade.verdict)
        time = format_milliseconds(grade.ms_per_contest)
        rows.append(
            (
                str(grade.rank or "–"),
                f'{escape(grade.name)}<small class="narrow">{verdict}</small>',
                verdict,
                time + render_text("small", format_interval(grade)),
                bar,
                format_gap(grade.mean_gap),
                escape(game.format_strength(game.state.strength)) if game else "",
                f"{game.state.m:,}" if game else "",
                f"{game.forfeits:,}" if game else "",
            )
        )
        has_note = grade.rank is None or grade.verdict == "abandoned"
        note = render_text("small", grade.note) if has_note else ""
        if details := render_text("small", grade.flags, "flag") + note:
            rows.append([details])
    headings = (
        *("Rank", "Bob", "Verdict", "ms per contest", "Interval (log scale)", "Mean gap"),
        *("Strength", "Contests", "Forfeits"),
    )
    sections = (
        render_text("p", introduction),
        render_table(headings, rows, "leaderboard"),
        render_text("p", describe_ranking(games), "note"),
    )
    return render_page(f"Leaderboard: {name}", sections)


def _get_log_interval(grade: Grade) -> tuple[float, float] | None:
    if grade.verdict != "certified" or not grade.ms_low or not grade.ms_high:
        return None
    return math.log(grade.ms_low), math.log(grade.ms_high)
