"""A student's feedback page. It shows instances only once the tournament is closed."""

from collections import Counter
from collections.abc import Iterator, Sequence
from html import escape

import msgspec

from ...core.formatting import escape_text, format_count
from ...core.problems.loader import get_problem_codec
from ...core.records import Step, Summary
from ...core.result_formatting import format_verdict
from ..storage.reader import GameReader
from .gradebook import Grade, compute_grades, format_gap, format_interval, format_milliseconds
from .pages import (
    describe_ranking,
    describe_terms,
    render_page,
    render_table,
    render_text,
    render_verdict,
)

# These limits keep a page within one message of the protocol.
_MAX_GAMES = 5
_MAX_STRENGTHS = 100
_MAX_FORFEIT_REASONS = 10
_MAX_LOST_CONTESTS = 200
_MAX_INSTANCE_BYTES = 400_000
_MAX_SOLUTION_CHARACTERS = 1000


def render_student_feedback(reader: GameReader, user: str) -> str:
    """For a server, whose record has the games of one tournament."""
    games = [game for game in reader.read_summaries() if game.tournament]
    students = {name: name for name in (user, *(game.bob for game in games))}
    [grade] = [grade for grade in compute_grades(students, games, {}) if grade.user == user]
    return render_feedback(reader, grade, games)


def render_feedback(
    reader: GameReader | None, grade: Grade, games: Sequence[Summary], log: str = ""
) -> str:
    """`games` are those of all students. `log` has his tracebacks and his output."""
    own_games = [
        game for game in games if game.bob == grade.user and "superseded" not in game.flags
    ]
    own_games.sort(key=lambda game: (game.game != grade.game, -game.game))
    sections = [f"<p>{render_verdict(grade.verdict)} · {escape(grade.note or 'No game.')}</p>"]
    if grade.rank:
        result = f"Rank {grade.rank}. Mean gap over all contests: {format_gap(grade.mean_gap)}."
        if grade.verdict == "certified" and (interval := format_interval(grade)):
            result += f" {format_milliseconds(grade.ms_per_contest)} ms per contest ({interval})."
        sections += [render_text("p", result), render_text("p", describe_ranking(games), "note")]
    if grade.flags:
        sections.append(render_text("p", f"Flagged: {grade.flags}.", "flag"))
    for game in own_games[:_MAX_GAMES]:
        assert reader
        byte_limit = _MAX_INSTANCE_BYTES // len(own_games[:_MAX_GAMES])
        sections += _render_game(reader, game, byte_limit)
    if len(own_games) > _MAX_GAMES:
        omitted = format_count(len(own_games) - _MAX_GAMES, "earlier attempt")
        sections.append(render_text("p", f"Not shown: {omitted}.", "note"))
    return add_log(render_page(f"Feedback: {grade.name}", sections), log)


def add_log(page: str, log: str) -> str:
    if not log.strip():
        return page
    text = "\n".join(escape_text(line.expandtabs(), 2000) for line in log.splitlines())
    return page.replace(
        "</main>", f"<h2>Tracebacks and output</h2>\n{render_text('pre', text)}\n</main>"
    )


def _render_game(reader: GameReader, game: Summary, byte_limit: int) -> Iterator[str]:
    yield render_text("h2", f"Attempt {game.attempt} of {game.terms.attempts}")
    if game.terms.attempts > 1:  # otherwise the page begins with this verdict
        yield render_text("p", format_verdict(game))
    yield render_text("p", f"{describe_terms(game)} Strategy: {game.terms.strategy}.", "note")
    rows = [
        (
            *(game.format_strength(stats.strength), f"{stats.contests:,}", f"{stats.defeats:,}"),
            format_gap(stats.mean_gap),
            format_milliseconds(stats.seconds_per_contest and stats.seconds_per_contest * 1000),
        )
        for stats in game.strength_stats[-_MAX_STRENGTHS:]
    ]
    headings = "Strength", "Contests", "Defeats", "Mean gap", "Mean elapsed ms"
    yield render_table(headings, rows, "strengths")
    defeats = [step for step in reader.read_steps(game.game) if step.outcome == "defeat"]
    if reasons := Counter(step.forfeit for step in defeats if step.forfeit):
        yield "<h3>Forfeits</h3><ul>"
        for reason, count in reasons.most_common(_MAX_FORFEIT_REASONS):
            yield render_text("li", f"{count:,} × {reason}")
        yield "</ul>"
    if lost_contests := [step for step in defeats if step.kind == "contest"]:
        yield "<h3>Lost contests</h3>"
        if reader.has_secret_instances(game.game):
            yield render_text("p", "The instances stay secret until the tournament is closed.")
        else:
            yield from _render_lost_contests(reader, game, lost_contests, byte_limit)


def _render_lost_contests(
    reader: GameReader, game: Summary, steps: list[Step], byte_limit: int
) -> Iterator[str]:
    """The latest come first, since they were played at the highest strength."""
    codec, shown_count = get_problem_codec(game.problem), 0
    for step in steps[::-1][:_MAX_LOST_CONTESTS]:
        fields = codec.encode_instance(reader.read_instance(game, step))
        result = "forfeit" if step.value is None else f"Bob {step.value:,}"
        heading = (
            f"Contest {step.contest} at strength {game.format_strength(step.strength)}: "
            f"{result}, Alice {step.alice_value:,}"
        )
        answer = step.forfeit or _format_json(step.solution)
        solutions = (
            f"Bob:   {escape_text(answer, _MAX_SOLUTION_CHARACTERS)}\n"
            f"Alice: {escape_text(_format_json(step.alice_solution), _MAX_SOLUTION_CHARACTERS)}"
        )
        instance = render_text("pre", _format_json(fields.get("instance", fields)), "instance")
        markup = render_text("summary", heading) + instance + render_text("pre", solutions)
        if (byte_limit := byte_limit - len(markup.encode())) < 0:
            break
        shown_count += 1
        yield f"<details>{markup}</details>"
    if omitted_count := len(steps) - shown_count:
        omitted = format_count(omitted_count, "lost contest")
        yield render_text("p", f"Not shown for size: {omitted}. `monotone watch` has all.", "note")


def _format_json(value: object) -> str:
    return msgspec.json.encode(value).decode()
