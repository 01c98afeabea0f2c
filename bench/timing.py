"""The clock that every solver runs under, and the child process in which a peer can be cut off."""

import math
import multiprocessing
import os
import signal
import statistics
import time
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from problem import Array, Potentials

TOLERANCE = 1e-6  # Of Sinkhorn's L1 marginal error.
SINKHORN_ITERATION_CAP = 10_000  # Of the peers.
TIMING_SECONDS = 0.2

T = TypeVar("T")

_limit = 0.0  # The seconds that `timed` allows. Zero, outside `isolated`, is no limit.


class TimeLimitError(Exception):
    pass


class PeerError(RuntimeError):
    pass


@dataclass(frozen=True)
class Run:
    seconds: float
    plan: Array
    potentials: Potentials | None = None  # Given where the marginal error depends on them.


Solve = Callable[[], Run]


def timed(function: Callable[..., T], *args: Any, **options: Any) -> tuple[float, T]:
    """The seconds that a call takes, and its value."""
    signal.setitimer(signal.ITIMER_REAL, _limit)  # Unhandled, so it ends even compiled code.
    start = time.perf_counter()
    value = function(*args, **options)
    seconds = time.perf_counter() - start
    signal.setitimer(signal.ITIMER_REAL, 0)
    return seconds, value


def typical_seconds(solves: Sequence[Solve], first: Sequence[float], least_rounds: int) -> float:
    """The median over rounds of the mean time of `solves`, whose first round took `first`."""
    rounds = [statistics.fmean(first)]
    deadline = time.perf_counter() + TIMING_SECONDS - sum(first)
    while len(rounds) < least_rounds or time.perf_counter() < deadline:
        rounds.append(statistics.fmean(solve().seconds for solve in solves))
    return statistics.median(rounds)


def isolated(job: Callable[[], T], threads: int, limit: float) -> T:
    """Runs `job` in a fork that is confined to `threads` processors.

    Raises TimeLimitError if a call of `timed` takes `limit` seconds, and PeerError if the job
    raises or crashes.
    """
    receiver, sender = multiprocessing.Pipe(duplex=False)

    def child() -> None:
        global _limit
        _limit = limit if math.isfinite(limit) else 0
        # JAX sizes its thread pools by the affinity, and obeys no other setting.
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-threads:])
        warnings.simplefilter("ignore")  # Accuracy is judged from the plan.
        try:
            with threadpool_limits(threads):
                sender.send(job())
        except Exception as error:
            sender.send(PeerError(f"{type(error).__name__}: {error}"))

    process = multiprocessing.get_context("fork").Process(target=child, daemon=True)
    process.start()
    sender.close()
    try:
        reply: T | PeerError = receiver.recv()
    except EOFError:
        process.join()
        if process.exitcode == -signal.SIGALRM:
            raise TimeLimitError from None
        raise PeerError(f"exit code {process.exitcode}") from None
    process.join()
    if isinstance(reply, PeerError):
        raise reply
    return reply
