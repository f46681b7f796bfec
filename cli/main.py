"""The `monotone` command: finds a subcommand, and turns errors into one message and a status."""

import importlib
import io
import sys
from typing import Annotated, Any
lazy from importlib import metadata

import typer
from typer.core import TyperGroup

from ..core.errors import InputError, MonotoneError

# Each is the module of that name in `commands`, with a function `run_command` or a Typer `app`.
# Only the one that runs is imported, which keeps start-up short.
COMMANDS = {
    "demo": "Run a broker, a server, some Bobs and the client at once.",
    "serve": "Draw instances, play Alice and referee for any Bob who connects.",
    "play": "Play a Bob until his game has a verdict.",
    "compare": "Test which of two Bobs wins more often on the same instances.",
    "watch": "Follow games live, or play back stored ones.",
    "history": "List stored games.",
    "export": "Write a stored game as CSV or JSON Lines.",
    "report": "Write a stored game as one HTML page.",
    "bob": "Start a Bob of your own, or check one.",
    "tournament": "Set up, run and grade a tournament for a class.",
    "certify": "Find a cheap setting at which a program rarely fails.",
    "solve": "Solve the instances in a file.",
    "interval": "Compute the paper's confidence interval.",
    "plan": "Say how many contests a game will need.",
    "simulate": "Play many games and count how they end.",
    "reproduce": "Redraw the paper's figures from fresh experiments.",
}
_TYPER_SETTINGS: dict[str, Any] = {
    "add_completion": False,
    "rich_markup_mode": None,  # importing Rich would double the time of --help
    "pretty_exceptions_enable": False,
    "context_settings": {"help_option_names": ["-h", "--help"], "max_content_width": 100},
}


class _Commands(TyperGroup):
    def list_commands(self, ctx: Any) -> list[str]:
        return list(COMMANDS)

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name not in COMMANDS:
            return None
        module = importlib.import_module(f".commands.{cmd_name}", __package__)
        group = typer.Typer(**_TYPER_SETTINGS)
        if hasattr(module, "app"):
            group.add_typer(module.app, name=cmd_name, no_args_is_help=True)
            return typer.main.get_group(group).commands[cmd_name]
        group.command(cmd_name)(module.run_command)
        return typer.main.get_command(group)


app = typer.Typer(cls=_Commands, no_args_is_help=True, **_TYPER_SETTINGS)


def _show_version(is_requested: bool) -> None:
    if is_requested:
        print(f"monotone-games {metadata.version('monotone-games')}")
        raise typer.Exit


@app.callback()
def _handle_global_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Find the least effort that loses at most ε of contests, with confidence 1 − δ.

    New here? Run `monotone demo`.
    """


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # ε and k̃, whatever the locale
    try:
        app(prog_name="monotone")
    except (MonotoneError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
