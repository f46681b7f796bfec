"""The verdict, the evidence and assumptions behind it, and its sample size."""

import textwrap

from rich.style import Style
from rich.text import Text

from ...core.formatting import format_count, format_percent, format_upper_bound
from ...core.result_formatting import format_verdict, list_assumptions
from ...core.statistics.sample_size import fewest
from ..number_formatting import get_game_bound
from ..state.game_snapshot import GameSnapshot
from ..state.view_model import ViewModel
from .panel import Panel
from .playback_bar import format_playback_status
from .text_layout import Lines, build_line, draw_bar


class VerdictBanner(Panel):
    def __init__(self, model: ViewModel, *, above_chart: bool = False) -> None:
        super().__init__(model)
        self._is_above_chart = above_chart

    def get_cache_key(self) -> object:
        return self.model.snapshot, format_playback_status(self.model)

    def draw_game(self, snapshot: GameSnapshot, width: int, height: int) -> Lines:
        palette, game = self.model.palette, snapshot.game
        status = palette.format_verdict(game.verdict)
        if not game.verdict:
            status = format_playback_status(self.model) or status
        badge = Text.assemble((f" {status.plain} ", status.style))
        badge.stylize(Style(bold=True, reverse=True))
        text = Text.assemble(badge, " ")
        text.append(format_verdict(game), palette.bold if game.verdict else None)
        if game.tolerance and game.verdict not in ("certified", "unreachable"):  # those state it
            text.append(f" The tolerance is {format_percent(game.tolerance)}.")
        if game.verdict == "certified" and self._is_above_chart:
            note = " The paper's interval below is only for comparison."
            if get_game_bound(game) > game.terms.epsilon:
                note = " The bands below are looser estimates than this test."
            text.append(note, palette.muted)
        lines = self.wrap_lines([text], width)
        # Most sentences fit in two rows, and a constant height keeps the chart from resizing.
        return [*lines, *[Text()] * (width < 110 and len(lines) < 2)]


class EvidenceExplanation(Panel):
    def draw_game(self, snapshot: GameSnapshot, width: int, height: int) -> Lines:
        game, terms, state = snapshot.game, snapshot.game.terms, snapshot.game.state
        defeats = f"{state.d:,.10g} defeat{'s' * (state.d != 1)}"
        contests, epsilon = format_count(state.c, "contest"), format_percent(terms.epsilon)
        sentences = ["The evidence rises with each tie or win and falls with each defeat."]
        if game.verdict == "unreachable":
            sentences = ["This evidence rises with each defeat and falls with each tie or win."]
        if state.evidence == "replay":
            sentences.append(
                f"It counts {contests}, with {defeats} left after replays. Contests at lower "
                "strengths count because Bob never gets worse with strength."
            )
        else:
            sentences.append(f"It counts {defeats} in {contests} at this strength.")
        if game.doubt:
            sentences.append(f"Replays no longer count: {game.doubt.rstrip('.')}.")
        if terms.stop != "certificate":
            sentences.append(f"This game stops by the {terms.stop} rule, whatever the evidence.")
        elif game.verdict == "certified" and (bound := get_game_bound(game)) > terms.epsilon:
            sentences.append(
                f"The running bound, {format_upper_bound(bound)}, is looser because it must hold "
                f"at every strength at once; the verdict tests only the target of {epsilon}."
            )
        return [Text(" ".join(sentences), self.model.palette.muted)]


class SampleSizePanel(Panel):
    def draw_game(self, snapshot: GameSnapshot, width: int, height: int) -> Lines:
        palette, game, terms = self.model.palette, snapshot.game, snapshot.game.terms
        rows = [
            ("this game" if game.verdict else "this game so far", game.state.m, palette.bound),
            (
                "fewest that can certify",
                fewest(terms.epsilon, terms.delta),
                palette.muted,
            ),
            ("paper's fixed sample", terms.batch_size, palette.interval),
        ]
        max_count = max(count for _, count, _ in rows)
        count_width = len(f"{max_count:,}")
        return [
            build_line(
                f"{name:<24}",
                (f"{count:>{count_width},} ", palette.bold),
                draw_bar(count / max_count, width - 25 - count_width, style, palette),
            )
            for name, count, style in rows
        ]


class AssumptionList(Panel):
    def draw_game(self, snapshot: GameSnapshot, width: int, height: int) -> Lines:
        return [
            build_line(("  " if index else "• ", self.model.palette.muted), line)
            for assumption in list_assumptions(snapshot.game)
            for index, line in enumerate(textwrap.wrap(assumption, max(width - 2, 1)))
        ]
