"""Child processes that cannot outlive this process."""

import os
import signal
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Self


class ProcessGroup:
    """A process group that is killed by `kill_members`, or when this process ends for any reason.

    Its leader is a shell that blocks on a pipe from this process, and kills the group at end of
    file. That needs no cooperation from the members, which may be inside a compiled call. The group
    is not the terminal's foreground group, so Ctrl-C reaches this process alone.
    """

    def __init__(self) -> None:
        self._leader = subprocess.Popen(
            ["/bin/sh", "-c", "trap '' HUP TERM; read _; kill -KILL 0"],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            process_group=0,
        )
        self.id = self._leader.pid
        """For `process_group=` or `os.setpgid`, where `start_process` does not apply."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill_members()

    def start_process(self, argv: Sequence[str], **options: Any) -> subprocess.Popen[bytes]:
        """Starts a member, with Popen's options. The caller waits for it."""
        options.setdefault("stdin", subprocess.DEVNULL)
        return subprocess.Popen(argv, process_group=self.id, **options)

    def suspend_members(self) -> None:
        """Stops the members. The leader keeps running, so that it can still kill them."""
        self._send_signal(signal.SIGSTOP)
        self._leader.send_signal(signal.SIGCONT)

    def resume_members(self) -> None:
        self._send_signal(signal.SIGCONT)

    def kill_members(self) -> None:
        """Kills the members and their descendants. The group accepts no member afterwards."""
        self._send_signal(signal.SIGKILL)
        assert self._leader.stdin
        self._leader.stdin.close()
        self._leader.wait()

    def _send_signal(self, number: int) -> None:
        if self._leader.returncode is None:  # once the leader is reaped, its id can be reused
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.id, number)


def describe_exit_status(status: int) -> str:
    """A predicate for a process with this `returncode`, such as "exited with status 1"."""
    if status < 0:
        return f"was killed by signal {-status} ({signal.strsignal(-status)})"
    return f"exited with status {status}"
