"""Creates the game that a Bob's request gets under the server's configuration and limits."""

import re
import secrets
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from msgspec.structs import asdict, replace

from ...core.clock import get_active_time
from ...core.errors import InputError
from ...core.formatting import escape_text
from ...core.game_options import FileOptions, Options
from ...core.problems.base import Problem
from ...core.protocol.messages import Join
from ...core.records import RULES_VERSION, MemberStats, Summary
from ...core.seeding import derive_seed
from ...core.terms import Terms
from ...core.time_limits import time_limit
from ..config import ExternalAlice, InstancesSpec, ServerConfig, Tournament, load_collection
from .alice import parse_built_in_alice
from .instance_sampler import Collection, InstanceSampler, Source
from .referee import BatchLimits, Referee

MAX_STRENGTH = 10_000
MAX_CONTESTS = 10_000_000
MAX_NAME_LENGTH = 64
SEED_COUNT = 1 << 63  # a tournament's seed must withstand a term of guessing
SHORT_SEED_COUNT = 1 << 53  # enough for one game, and exact as a JSON number in every language

_PROBLEM_SPECIFIC_OPTIONS = "alice", "instances", "pool", "start_strength", "max_strength"


def create_game(config: ServerConfig, join: Join, attempt: int = 1) -> tuple[Summary, Source]:
    """Fixes a game's terms before its first deal. Runs none of the problem's functions."""
    _validate_join(join)
    problem, tournament = config.get_problem(join.problem), config.tournament
    if tournament:
        _validate_entry(join, attempt, tournament)
    options = join.options.merge_defaults(_get_defaults(config, problem))
    source = select_source(config, problem, join.options.instances)
    if isinstance(source, Collection) and not options.pool:
        source.validate_sample()
    if not 0 <= (options.tolerance or 0) < 1:
        raise InputError(
            f"tolerance must be at least 0 and below 1, as 0.01 is for 1%; got {options.tolerance}"
        )
    alice = _get_external_alice(config, problem, options.alice)
    solver = join.solver if problem.info.is_built_in and not (tournament or join.members) else None
    if solver is not None and solver not in problem.info.solvers:
        raise InputError(f"{problem.name} has no built-in solver '{escape_text(solver, 60)}'")
    terms = _create_terms(join, options, _get_max_strength(problem, source), tournament)
    summary = Summary(
        game=0,
        bob=join.name,
        terms=terms,
        state=terms.get_initial_state(),
        problem=problem.name,
        problem_description=problem.info.description,
        direction=problem.info.direction,
        instances=str(source),
        from_file=isinstance(source, Collection),
        pool=bool(options.pool),
        alice=alice.name if alice else parse_built_in_alice(problem, options.alice)[0],
        fingerprint=_get_fingerprint(problem, alice),
        tolerance=options.tolerance or 0.0,
        settings=join.strengths,
        rules_version=RULES_VERSION,
        seed=_choose_seed(options.seed, attempt, tournament),
        seed_chosen=options.seed is not None,
        solver=solver,
        solver_description=problem.info.solvers.get(solver or "", ""),
        members=tuple(map(MemberStats, join.members)),
        started=time.time(),
        tournament=tournament.name if tournament else None,
        attempt=attempt,
    )
    return summary, source


def build_server_config(
    problems: Sequence[Problem],
    defaults: Options,
    file_options: FileOptions,
    instances: InstancesSpec = None,
    **settings: Any,
) -> ServerConfig:
    """Reads the instances if they are a file's, and refuses defaults that would fail every Bob.

    The arguments come from a local user, never from a client.
    """
    instances = defaults.instances if instances is None else instances
    collection = load_collection(problems[0], instances, file_options)
    class_name = None if collection or instances is None else str(instances)
    config = ServerConfig(problems, replace(defaults, instances=class_name), collection, **settings)
    # A Bob may declare a higher top of his own, so a high start is not yet an error.
    top = defaults.start_strength if defaults.max_strength is None else None
    name = config.tournament.players[0] if config.tournament else "anyone"
    create_game(config, Join(name=name, problem=problems[0].name, max_strength=top))
    return config


def create_referee(
    config: ServerConfig, game: Summary, source: Source, batch_limits: BatchLimits
) -> Referee:
    """Raises InputError if a stored game's problem or Alice is no longer this server's."""
    problem = config.get_problem(game.problem)
    alice = _get_external_alice(config, problem, game.alice)
    if game.fingerprint != _get_fingerprint(problem, alice):
        raise InputError(
            f"the code of the problem or of Alice has changed since game {game.game} began; "
            "restart the server with the earlier code to resume it"
        )
    solve = alice.solve if alice else parse_built_in_alice(problem, game.alice)[1]
    is_blocking = problem.is_isolated or alice is not None
    clock = make_solver_clock(is_blocking)
    limit_time = partial(time_limit, config.alice_seconds, clock)
    sampler = InstanceSampler(source, game)
    return Referee(game, problem, sampler, solve, batch_limits, limit_time, is_blocking)


def make_solver_clock(is_blocking: bool) -> Callable[[], float]:
    """CPU time where possible, so that a busy machine does not make Alice late."""
    return get_active_time if is_blocking else time.thread_time


def select_source(config: ServerConfig, problem: Problem, requested: str | None = None) -> Source:
    if requested is None:
        if config.collection and config.collection.problem.name == problem.name:
            return config.collection
        default = _get_defaults(config, problem).instances
        return problem.parse_generator(default or problem.info.default_instances)
    if re.search(r"[/\\.]", requested):
        raise InputError(
            "the server opens no file that a Bob names. Give the file to `monotone serve "
            "--instances` and leave that option out here, or play with --local"
        )
    return problem.parse_generator(requested)


def _get_defaults(config: ServerConfig, problem: Problem) -> Options:
    if problem.name == config.problems[0].name:
        return config.defaults
    return replace(config.defaults, **dict.fromkeys(_PROBLEM_SPECIFIC_OPTIONS))


def _get_external_alice(
    config: ServerConfig, problem: Problem, spec: str | None
) -> ExternalAlice | None:
    alice = config.external_alice
    is_first = problem.name == config.problems[0].name
    return alice if alice and is_first and spec in (alice.name, config.defaults.alice) else None


def _get_fingerprint(problem: Problem, alice: ExternalAlice | None) -> str:
    return problem.info.fingerprint + (alice.fingerprint if alice else "")


def _get_max_strength(problem: Problem, source: Source) -> int:
    return (
        source.max_strength if isinstance(source, Collection) else problem.get_max_strength(source)
    )


def _validate_join(join: Join) -> None:
    labels = [("name", join.name), ("strategy", join.options.strategy or "step")]
    for subject, text in [*labels, *(("member's name", name) for name in join.members)]:
        if not text or escape_text(text, MAX_NAME_LENGTH) != text:
            raise InputError(
                f"a Bob's {subject} must be 1 to {MAX_NAME_LENGTH} printable characters"
            )
    if join.strengths is not None:
        if not 1 <= len(join.strengths) <= MAX_STRENGTH + 1:
            raise InputError(f"strengths must list 1 to {MAX_STRENGTH + 1:,} values")
        if not all(abs(value) < 2**63 for value in join.strengths):
            raise InputError("each value of strengths must be below 2^63 in magnitude")


def _validate_entry(join: Join, attempt: int, tournament: Tournament) -> None:
    locked = [
        name.replace("_", "-")
        for name, value in asdict(join.options).items()
        if value is not None and name != "strategy"
    ]
    if locked:
        raise InputError(f"the tournament fixes --{', --'.join(locked)}; choose only a strategy")
    if join.name not in tournament.players:
        raise InputError(f"{join.name} is not on this tournament's roster")
    if attempt > tournament.attempts:
        raise InputError(f"all {tournament.attempts} attempts in this tournament are used")


def _create_terms(
    join: Join, options: Options, default_top: int, tournament: Tournament | None
) -> Terms:
    start, requested_top = options.start_strength or 0, join.options.max_strength
    declared_top = join.max_strength
    if join.strengths:
        last_index = len(join.strengths) - 1
        declared_top = last_index if declared_top is None else min(declared_top, last_index)
    if declared_top is not None and max(start, requested_top or 0) > declared_top:
        hint = "; these options take an index into `strengths`" if join.strengths else ""
        option = "start" if start > declared_top else "max"
        raise InputError(
            f"--{option}-strength {max(start, requested_top or 0)} is above Bob's own "
            f"max_strength of {declared_top}{hint}"
        )
    candidates = requested_top, declared_top, options.max_strength, default_top
    top = next(candidate for candidate in candidates if candidate is not None)
    if tournament and options.max_strength is not None:
        top = min(top, options.max_strength)
    if max(start, top) > MAX_STRENGTH:
        raise InputError(f"a strength can be {MAX_STRENGTH:,} at most")
    if options.max_contests is not None and not 1 <= options.max_contests <= MAX_CONTESTS:
        raise InputError(f"--max-contests must lie between 1 and {MAX_CONTESTS:,}")
    may_use_replay = join.monotone and not tournament
    if join.options.evidence == "replay" and not may_use_replay:
        raise InputError("replay evidence is only for a Bob who declares `monotone = True`")
    keywords: dict[str, Any] = {
        name: getattr(options, name)
        for name in ("epsilon", "delta", "strategy", "stop", "max_contests")
        if getattr(options, name) is not None
    }
    terms = Terms(
        start=start,
        top=top,
        evidence=(options.evidence or "replay") if may_use_replay else "fresh",
        attempts=tournament.attempts if tournament else 1,
        **keywords,
    )
    return replace(terms, max_contests=min(terms.max_contests, MAX_CONTESTS))


def _choose_seed(requested: int | None, attempt: int, tournament: Tournament | None) -> int:
    if requested is not None and not 0 <= requested < SEED_COUNT:
        raise InputError(f"a seed must lie between 0 and {SEED_COUNT - 1}")
    if tournament:
        return derive_seed("attempt", tournament.secret, attempt) % SEED_COUNT
    return secrets.randbelow(SHORT_SEED_COUNT) if requested is None else requested
