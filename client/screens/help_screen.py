"""The list of keys, and the glossary."""

from typing import ClassVar

from rich.table import Table
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import Static

from ...core.strategies import STRATEGIES
from ..theme import Palette

INTRODUCTION = (
    "Bob is the solver under test, and Alice is the reference solver. Both solve the same random "
    "instances of a problem. More strength makes Bob better but slower. He raises it until the "
    "evidence shows that he rarely loses to her; then the game stops with a certificate."
)
_KEYS = {
    "1 to 9": "Change the view. Esc returns to the list of games.",
    "↑ ↓": "Select a game; also PgUp, PgDn, Home and End. Enter opens it.",
    "p r e": "Pause or resume; play back from the start; go to the end.",
    "[ ]  { }": "Previous or next contest; previous or next defeat.",
    "← →  - +": "Seek by a twentieth of the game; change the playback speed.",
    "/ s S": "Filter the games; sort by the next column; reverse the order.",
    "Space": "Mark a game (◇) for the Compare view.",
    "l t n": "Log scale; light or dark; new game (in the demo).",
    "Ctrl+P q": "All commands; quit (also Ctrl+C).",
    "Mouse": "Click a view, a game, a column's title, or a contest in a chart.",
}
_GLOSSARY = {
    "contest": "One instance, solved by both. Bob wins, ties or is defeated.",
    "gap": "How much worse Bob's value is than Alice's, as a fraction of hers. A forfeit is 100%.",
    "tolerance": "The largest gap that still counts as a tie. It is 0 unless the game sets it.",
    "forfeit": "A defeat by an invalid answer, a crash or a missed deadline.",
    "strength": "Bob's effort level, such as a number of iterations. It never decreases.",
    "risk": "His chance of defeat at a strength. It is known only for a built-in Bob on a pool.",
    "ε, δ": "The target risk, and the probability that a certificate is wrong.",
    "m": "Contests played.",
    "k": "Contests lost when first played.",
    "k̃": "Those of the k that he still loses.",
    "k₀": "In a virtual game, the contests lost at the start strength.",
    "replay": "After a raise, Bob solves a lost instance again.",
    "evidence": "A score that rises with each tie or win and falls with each defeat. If the risk "
    "is above ε, it reaches its threshold with probability at most δ. Replay evidence counts all "
    "contests and needs a Bob who never gets worse with strength; fresh evidence restarts at each "
    "raise.",
    "bound": "An upper limit on the risk, with confidence 1 − δ after every contest and at every "
    "strength at once. That makes it looser than the test that gives the verdict, so a certified "
    "game's bound can be above ε.",
    "interval": "The paper's range for the risk (Corollary 20), shown for comparison. It assumes "
    "that m was fixed in advance, and it never certifies.",
    "strategy": "When Bob raises. "
    + " ".join(f"{strategy.name}: {strategy.description}." for strategy in STRATEGIES.values()),
    "pool": "A fixed set of instances, drawn with replacement.",
    "certified": "The risk at this strength is at most ε, with confidence 1 − δ.",
    "stopped": "One of the paper's stop rules ended the game, without a certificate.",
    "unreachable": "The top strength was shown to lose more than ε of contests.",
    "undecided": "The game ended before the evidence decided it.",
    "abandoned": "Bob disconnected and did not reconnect in time.",
}


class HelpScreen(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,q,question_mark", "dismiss", "Close")]

    def __init__(self, palette: Palette) -> None:
        super().__init__()
        self._palette = palette

    def compose(self) -> ComposeResult:
        with VerticalScroll(classes="dialog") as dialog:
            dialog.border_title = "Help"
            dialog.border_subtitle = "↓ for the glossary · Esc closes"
            yield Static(Text(INTRODUCTION))
            for title, entries in ("Keys", _KEYS), ("Glossary", _GLOSSARY):
                grid = Table.grid(padding=(0, 1))
                grid.add_column(style=self._palette.bound + self._palette.bold, width=11)
                for name, definition in entries.items():
                    grid.add_row(Text(name), Text(definition))
                yield Static(title, classes="title")
                yield Static(grid)
