"""One call of a Python Bob's `solve`, converted to a solution or a forfeit, or of a strategy."""

from functools import partial
lazy import bdb

from ...core.clock import get_active_time
from ...core.formatting import escape_text
from ...core.game_state import Situation
from ...core.problems.base import InvalidSolutionError, Problem, ProblemError
from ...core.protocol.messages import Task, make_forfeit
from ...core.strategies import Strategy
from ...core.user_code import format_user_traceback
from ..bob import Bob
from .base import SolverResponse, make_strategy_timeout
from .watchdog import CallTimeout, Watchdog


def call_solver(bob: Bob, problem: Problem, task: Task) -> SolverResponse:
    instance, traceback = problem.decode_instance(task), ""
    start_time = get_active_time()
    try:
        answer = bob.solve(instance, bob.metadata.get_setting(task.strength))
        if not bob.metadata.solver:
            answer = problem.convert_answer(instance, answer)
    except InvalidSolutionError as error:
        answer = make_forfeit(str(error))
    except ProblemError as error:
        answer, traceback = make_forfeit(error.reason, "exception"), error.traceback
    except bdb.BdbQuit:
        raise KeyboardInterrupt from None
    except (Exception, SystemExit) as error:
        answer = make_forfeit(escape_text(f"{type(error).__name__}: {error}"), "exception")
        traceback = format_user_traceback(error)
    return SolverResponse(answer, get_active_time() - start_time, traceback)


def call_strategy(
    strategy: Strategy, situation: Situation, deadline: float | None, watchdog: Watchdog
) -> bool:
    if not deadline:
        return strategy(situation)
    try:
        return watchdog.call_with_timeout(partial(strategy, situation), deadline)
    except CallTimeout:
        raise make_strategy_timeout(deadline) from None
