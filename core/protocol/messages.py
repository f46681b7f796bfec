"""The protocol's messages and topics. docs/protocol.md is their manual.

The protocol relies on no will, retained message or keepalive.
"""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct, field

from ..game_options import DEFAULT_PROBLEM, Options
from ..game_state import Situation
from ..records import ForfeitCode, PlayKind, Query, QueryResult
from ..results import Result
from ..scoring import Outcome, Value
from ..terms import Terms

VERSION = "v1"
MAX_BATCH_SIZE = 512
MAX_MESSAGE_BYTES = 1 << 20
"""The limit for a client's message. A sack of all 10,000 items takes 50 kB."""
MAX_TEAM_SIZE = 32


def build_topic(
    recipient: Literal["server", "client"], user: str, token: str, version: str = VERSION
) -> str:
    """Every version keeps this form and `Refused`, so that a version mismatch can be answered."""
    return f"monotone/{version}/to-{recipient}/{user}/{token}"


# Unknown fields are refused, since a misspelt option would otherwise change the game.
class Join(
    Struct, frozen=True, kw_only=True, tag="join", omit_defaults=True, forbid_unknown_fields=True
):
    """Starts the game of this line, or asks for its pending request."""

    name: str
    problem: str = DEFAULT_PROBLEM
    monotone: bool = False
    max_strength: int | None = None
    strengths: tuple[Value, ...] | None = None
    members: Annotated[tuple[str, ...], Meta(max_length=MAX_TEAM_SIZE)] = ()
    solver: str | None = None
    batch_size: Annotated[int, Meta(ge=1, le=MAX_BATCH_SIZE)] = field(default=1, name="hand")
    options: Options = field(default_factory=Options)
    game: int | None = None


def make_forfeit(reason: str, code: ForfeitCode = "invalid") -> dict[str, str]:
    """The answer of a Bob who has no solution."""
    return {"forfeit": reason, "code": code}


def make_timeout_forfeit(deadline: float) -> dict[str, str]:
    return make_forfeit(f"no answer within the deadline of {deadline:g} s", "timeout")


def is_forfeit(answer: object) -> bool:
    return type(answer) is dict and isinstance(answer.get("forfeit"), str)


_MEMBER_ANSWER_SCHEMAS = [
    {"type": "array", "items": {"type": "integer", "minimum": 0}, "uniqueItems": True},
    {"type": "object", "properties": {"forfeit": {"type": "string"}}, "required": ["forfeit"]},
]
_TEAM_ANSWER_SCHEMA = {"type": "array", "items": {"anyOf": _MEMBER_ANSWER_SCHEMAS}}
_SACK_SCHEMA = {"anyOf": [*_MEMBER_ANSWER_SCHEMAS, _TEAM_ANSWER_SCHEMA]}
_Seconds = Annotated[float, Meta(ge=0, le=1e9)]


class Answers(Struct, frozen=True, omit_defaults=True, tag="answers"):
    """For the first tasks of a deal, at least one: `sacks` for knapsack, else `solutions`."""

    turn: int
    # Any, so that a malformed answer reaches the referee and forfeits only its own task.
    sacks: list[Annotated[Any, Meta(extra_json_schema=_SACK_SCHEMA)]] | None = None
    solutions: list[Any] | None = None
    seconds: list[_Seconds | list[_Seconds]] | None = None
    """The solver time of each answer; for a team, that of each member."""
    pause: bool = False

    def __post_init__(self) -> None:
        if self.sacks is None and self.solutions is None:
            raise ValueError("Object missing required field `sacks` or `solutions`")


class Decision(Struct, frozen=True, tag="decision"):
    """Whether Bob raises his strength by one."""

    turn: int
    raises: bool


class Leave(Struct, frozen=True, tag="leave"):
    """Abandons the game."""


class QueryRequest(Struct, frozen=True, tag="ask"):
    """A watcher's query."""

    id: int
    question: Query


class Welcome(Struct, frozen=True, omit_defaults=True, tag="welcome"):
    """Answers every `join`."""

    game: int
    terms: Terms
    instances: str
    alice: str
    tolerance: float | None = None


class Task(Struct, frozen=True, omit_defaults=True, gc=False):
    """An instance to solve at a strength.

    A knapsack has `weights`, `profits` and `capacity`; any other problem has `instance`.
    """

    kind: PlayKind
    contest: int
    strength: int
    weights: tuple[int, ...] | None = None
    profits: tuple[int, ...] | None = None
    capacity: int | None = None
    instance: Any = None


class TaskOutcome(Struct, frozen=True, gc=False, omit_defaults=True):
    """The referee's evaluation of an answer."""

    kind: PlayKind
    contest: int
    strength: int
    outcome: Outcome
    forfeit: str | None = None


class TaskBatch(Struct, frozen=True, tag="deal"):
    """Requests `answers` within `deadline` seconds."""

    game: int
    turn: int
    tasks: list[Task]
    deadline: float | None
    outcomes: list[TaskOutcome] = field(name="rulings")


class DecisionRequest(Struct, frozen=True, tag="decide"):
    """Requests a `decision`."""

    game: int
    turn: int
    strategy: str
    situation: Situation
    outcomes: list[TaskOutcome] = field(name="rulings")


class GameOver(Struct, frozen=True, tag="over"):
    """The game has its verdict."""

    result: Result
    outcomes: list[TaskOutcome] = field(name="rulings")


class Notice(Struct, frozen=True, tag="notice"):
    """A message was not used, but the game continues."""

    reason: str


class Refused(Struct, frozen=True, tag="refused"):
    """This line has no game, and repeating the message now will not start one."""

    reason: str
    try_later: bool = False


class QueryResponse(Struct, frozen=True, tag="tell"):
    """Answers the `ask` with this id."""

    id: int
    finding: QueryResult


Request = TaskBatch | DecisionRequest
Reply = Answers | Decision
ToServer = Join | Answers | Decision | Leave | QueryRequest
ToClient = Welcome | TaskBatch | DecisionRequest | GameOver | Notice | Refused | QueryResponse

encode = msgspec.json.Encoder().encode
decode_to_server = msgspec.json.Decoder[ToServer](ToServer).decode
decode_to_client = msgspec.json.Decoder[ToClient](ToClient).decode


def build_schema() -> dict[str, Any]:
    """The JSON Schema of any message."""
    (to_server, to_client), components = msgspec.json.schema_components((ToServer, ToClient))
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": f"monotone-games protocol {VERSION}",
        "anyOf": [{"$ref": "#/$defs/ToServer"}, {"$ref": "#/$defs/ToClient"}],
        "$defs": {"ToServer": to_server, "ToClient": to_client, **components},
    }
