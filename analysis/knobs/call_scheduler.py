"""Makes calls in batches or in parallel, and feeds their results to a rule in serial order.

A rule sees neither the result nor the exception of a call until it reaches that call. So the
backend, the batch size and a journal change which calls are made, but no decision.
"""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Protocol

from ...core.errors import MonotoneError
from .backends import Backend, Function, Invocation
from .case_sources import CaseSource
from .constraints import Losses, Requirements, Value
from .duplicates import DuplicateCasesError
from .fingerprints import compute_digest
from .journal import Entry, Journal
from .result_formatting import format_label

_MIN_BATCH_SIZE = 32


class CallLimitError(MonotoneError):
    """`max_calls` was reached."""


class CallError(MonotoneError):
    """A call, or loading its case, raised the exception in `__cause__`."""

    def __init__(self, setting_index: int, positions: list[int]) -> None:
        self.setting_index, self.positions = setting_index, positions


class Rule(Protocol):
    def observe_losses(self, losses: Losses) -> bool:
        """Takes the next result, and returns whether to stop."""

    def get_lookahead(self) -> int:
        """How many more results are worth requesting now."""


@dataclass(slots=True, eq=False)
class _Job:
    positions: list[int]
    handle: Any = None
    is_journaled: bool = False


@dataclass(slots=True)
class _SettingCalls:
    """One setting's calls, by position."""

    index: int
    is_repeat: bool
    resumable: dict[int, Entry]
    values: dict[int, Value] = field(default_factory=dict)
    jobs: dict[int, _Job] = field(default_factory=dict)


class CallScheduler:
    def __init__(
        self,
        function: Function,
        requirements: Requirements,
        settings: list[Any],
        source: CaseSource,
        backend: Backend,
        batch_size: int | None,
        max_calls: int,
        on_submit: Callable[[], None],
    ) -> None:
        self.settings, self.max_calls = settings, max_calls
        self.journal: Journal | None = None
        self.call_count = 0
        """Calls made or resumed, except repeats."""
        self.repeat_count = self.resumed_count = 0
        self.has_reached_limit = False
        self.has_scores = False
        """Whether any result that a rule read was not a bool."""
        self.current_call = (0, 0)
        """The setting index and position being waited for."""
        self._function, self._requirements, self._source = function, requirements, source
        self._backend, self._batch_size, self._on_submit = backend, batch_size, on_submit
        self._is_direct = type(backend) is Backend and batch_size is None
        self._calls: dict[int, _SettingCalls] = {}
        self._digests: dict[int, str] = {}
        self._journal_lock = threading.Lock()

    def get_values(self, setting_index: int) -> dict[int, Value]:
        return self._calls[setting_index].values if setting_index in self._calls else {}

    def describe_call(self, setting_index: int, position: int) -> str:
        setting = format_label(self.settings[setting_index])
        return f"setting {setting} on {self._source.describe_position(position)}"

    async def run_calls(
        self, setting_index: int, positions: Sequence[int], rule: Rule, *, repeat: bool = False
    ) -> None:
        """Feeds `rule` until it stops. With `repeat`, calls bypass the cache and the journal."""
        calls = _SettingCalls(setting_index, repeat, {})
        if not repeat:
            calls = self._calls.setdefault(setting_index, calls)
            calls.resumable = self.journal.entries.get(setting_index, {}) if self.journal else {}
        values, to_losses, cursor = calls.values, self._requirements.to_losses, 0
        try:
            for offset, position in enumerate(positions):
                if position in values:
                    pass
                elif position in calls.resumable:
                    self._resume_call(calls, position)
                elif self._is_direct:
                    self._call_directly(calls, position)
                else:
                    # Finished results are read first, and then the window is refilled at once.
                    job = calls.jobs.get(position)
                    if not (job and self._backend.is_done(job.handle)):
                        cursor = self._submit_jobs(calls, positions, offset, cursor, rule)
                    await self._wait_for_job(calls, position)
                value = values[position]
                if type(value) is not bool:
                    self.has_scores = True
                if rule.observe_losses(to_losses(value)):
                    return
        finally:
            self._cancel_jobs(calls)

    def check_digest(self, entry: Entry) -> None:
        """Rejects the journal if it recorded another case at the entry's position."""
        assert self.journal
        if entry.case_digest == self._get_digest(entry.setting_index, entry.position):
            return
        if self._source.size is not None:
            raise self.journal.create_mismatch_error("differs in its cases")
        if not self.journal.trusted:
            raise self.journal.create_mismatch_error(
                "drew other cases", "these are new draws from the same unchanged source"
            )

    def _get_case(self, setting_index: int, position: int) -> Any:
        try:
            return self._source.get_case(position)
        except DuplicateCasesError:
            raise
        except Exception as error:
            raise CallError(setting_index, [position]) from error

    def _get_digest(self, setting_index: int, position: int) -> str:
        if position not in self._digests:
            self._digests[position] = compute_digest(self._get_case(setting_index, position))
        return self._digests[position]

    def _load_case(self, calls: _SettingCalls, position: int) -> Any:
        """Also counts the call, and takes the case's digest before the call can change it."""
        if self.call_count >= self.max_calls and not calls.is_repeat:
            raise CallLimitError
        case = self._get_case(calls.index, position)
        if self.journal:
            self._get_digest(calls.index, position)
        self._count_calls(calls, 1)
        return case

    def _count_calls(self, calls: _SettingCalls, count: int) -> None:
        if calls.is_repeat:
            self.repeat_count += count
        else:
            self.call_count += count

    def _resume_call(self, calls: _SettingCalls, position: int) -> None:
        self.check_digest(calls.resumable[position])
        self._load_case(calls, position)
        self.resumed_count += 1
        calls.values[position] = calls.resumable[position].value

    def _create_invocation(self, calls: _SettingCalls, cases: list[Any]) -> Invocation:
        setting, is_batch = self.settings[calls.index], self._batch_size is not None
        return Invocation(self._function, self._requirements, setting, cases, is_batch)

    def _call_directly(self, calls: _SettingCalls, position: int) -> None:
        invocation = self._create_invocation(calls, [self._load_case(calls, position)])
        self.current_call = calls.index, position
        self._on_submit()
        try:
            [calls.values[position]] = values = invocation.run()
        except Exception as error:
            raise CallError(calls.index, [position]) from error
        if self.journal:
            self._journal_job(calls, _Job([position]), values)

    def _submit_jobs(
        self, calls: _SettingCalls, positions: Sequence[int], offset: int, cursor: int, rule: Rule
    ) -> int:
        """Submits the call at `offset` and later ones. Returns the first offset not submitted."""
        window, size = self._backend.window, 1
        if self._batch_size is None:
            window = min(self._backend.get_window(offset), rule.get_lookahead())
        else:  # batches grow with the calls so far, since most settings are left after a few
            size = min(offset, 2 * rule.get_lookahead())
            size = min(self._batch_size, max(size, _MIN_BATCH_SIZE, self._batch_size // 8))
        cursor, is_blocked = max(cursor, offset), False
        while cursor <= offset + (window - 1) * size and cursor < len(positions) and not is_blocked:
            job, cases = _Job([]), []
            for position in positions[cursor : cursor + size]:
                if not (
                    position in calls.values
                    or position in calls.jobs
                    or position in calls.resumable
                ):
                    try:
                        cases.append(self._load_case(calls, position))
                    except MonotoneError:
                        if cursor == offset:
                            raise
                        is_blocked = True  # it is raised again if the rule reaches this call
                        break
                    job.positions.append(position)
                    calls.jobs[position] = job
                cursor += 1
            if cases:
                self._submit_job(calls, job, cases)
        return cursor

    def _submit_job(self, calls: _SettingCalls, job: _Job, cases: list[Any]) -> None:
        on_success = partial(self._journal_job, calls, job) if self.journal else None
        try:
            job.handle = self._backend.submit_invocation(
                self._create_invocation(calls, cases), on_success
            )
        except Exception as error:
            for position in job.positions:
                del calls.jobs[position]
            raise CallError(calls.index, job.positions) from error

    async def _wait_for_job(self, calls: _SettingCalls, position: int) -> None:
        job = calls.jobs[position]
        self.current_call = calls.index, position
        self._on_submit()
        try:
            values = await self._backend.wait_for_results(job.handle)
        except Exception as error:
            raise CallError(calls.index, job.positions) from error
        for index, finished in enumerate(job.positions):
            calls.values[finished] = values[index]
            del calls.jobs[finished]
        if self.journal:
            self._journal_job(calls, job, values)

    def _journal_job(self, calls: _SettingCalls, job: _Job, values: list[Value]) -> None:
        """Runs twice for a parallel job: when it finishes, and when it is read."""
        with self._journal_lock:
            if self.journal and not job.is_journaled and not calls.is_repeat:
                job.is_journaled = True
                self.journal.append_lines(
                    [
                        Entry(calls.index, position, self._digests[position], value)
                        for position, value in zip(job.positions, values, strict=True)
                    ]
                )

    def _cancel_jobs(self, calls: _SettingCalls) -> None:
        """Jobs that have started are kept, in case the search returns to this setting."""
        for job in reversed(dict.fromkeys(calls.jobs.values())):
            if self._backend.cancel_if_pending(job.handle):
                self._count_calls(calls, -len(job.positions))
                for position in job.positions:
                    del calls.jobs[position]
        if calls.jobs and self._backend.kill_running([job.handle for job in calls.jobs.values()]):
            calls.jobs.clear()  # the finished ones too: keeping them would favour fast results
