"""The memory that a solve takes, in a process of its own."""

import ctypes
import os
import resource
from pathlib import Path
from typing import Any

from timing import Solve


def _forget_peak() -> int:
    """Returns the resident bytes, which become the peak."""
    ctypes.CDLL(None).malloc_trim(0)  # Or memory that NumPy has freed would be used unseen.
    Path("/proc/self/clear_refs").write_text("5")
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()


def with_megabytes(solve: Solve) -> tuple[float, Any, int]:
    """The seconds and the answer of a solve, and the process's peak growth during it."""
    before = _forget_peak()
    seconds, answer = solve()
    peak = 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return seconds, answer, round((peak - before) / 1e6)


def require(size: int) -> None:
    """Raises MemoryError if the machine has fewer bytes, before the kernel ends some process."""
    if size > os.sysconf("SC_PHYS_PAGES") * resource.getpagesize():
        raise MemoryError
