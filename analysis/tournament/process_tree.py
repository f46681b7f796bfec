"""The resource usage of a process and its descendants, as Linux accounts it."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

IS_SUPPORTED = Path("/proc/thread-self/children").exists()
_TICK_SECONDS = 1 / os.sysconf("SC_CLK_TCK")
_PAGE_BYTES = os.sysconf("SC_PAGE_SIZE")


class ProcessUsage(NamedTuple):
    pid: int
    cpu_seconds: float
    """Of all its threads, and of the children that it has reaped."""
    child_fault_count: int
    thread_count: int
    resident_bytes: int


def read_tree_usage(root_pid: int) -> Iterator[ProcessUsage]:
    pids = [root_pid]
    for pid in pids:
        with suppress(OSError):  # the process has been reaped
            # The name in parentheses is the process's own choice, and may contain anything.
            fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
            for task in Path(f"/proc/{pid}/task").iterdir():
                with suppress(OSError):
                    pids += map(int, (task / "children").read_bytes().split())
            own_seconds = time.clock_gettime((~pid << 3) | 2)  # clock_getcpuclockid(pid)
            child_seconds = (int(fields[13]) + int(fields[14])) * _TICK_SECONDS
            counts = int(fields[8]), int(fields[17]), int(fields[21]) * _PAGE_BYTES
            yield ProcessUsage(pid, own_seconds + child_seconds, *counts)


def read_proportional_bytes(usage: ProcessUsage) -> int:
    """Resident memory with each shared page divided among its users. It is slow to read."""
    try:
        match = re.search(
            r"^Pss: +(\d+)", Path(f"/proc/{usage.pid}/smaps_rollup").read_text(), re.M
        )
    except PermissionError:
        return usage.resident_bytes
    except OSError:
        return 0
    return int(match[1]) << 10 if match else 0


class CpuMeter:
    """The CPU time that a process tree has used since this object was created."""

    def __init__(self, root_pid: int) -> None:
        self._root_pid = root_pid
        tree = list(read_tree_usage(root_pid))
        self._start_seconds = sum(usage.cpu_seconds for usage in tree)
        self._start_fault_counts = {usage.pid: usage.child_fault_count for usage in tree}

    def read_seconds(self) -> float:
        """The kernel rounds the user and system time of reaped children down to ticks. They are
        rounded up here, so that short-lived children are no way to hide work.

        Reaping is detected by the children's page fault count. It misses a child that causes no
        fault, as after vfork without exec, which can hide up to two ticks for each parent.
        """
        seconds = -self._start_seconds
        for usage in read_tree_usage(self._root_pid):
            has_reaped = usage.child_fault_count != self._start_fault_counts.get(usage.pid, 0)
            seconds += usage.cpu_seconds + 2 * _TICK_SECONDS * has_reaped
        return seconds
