"""The clock that every solver runs under, and the child process in which a peer can be cut off."""

import math
import multiprocessing
import os
import signal
import statistics
import time
import warnings
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

TIMING_SECONDS = 0.2

T = TypeVar("T")

_limit = 0.0  # The seconds that `timed` allows. Zero, outside `isolated`, is no limit.


class TimeLimitError(Exception):
    pass


class ChildError(RuntimeError):
    pass


Run = tuple[float, Any]  # The seconds, and an answer in the form that the kind of problem has.
Solve = Callable[[], Run]


def seconds_allowed() -> float:
    return _limit or math.inf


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
        rounds.append(statistics.fmean(solve()[0] for solve in solves))
    return statistics.median(rounds)


def typical(solve: Solve, once_above: float = math.inf) -> Run:
    """The typical seconds of one solve, and its answer. One that takes `once_above` runs once."""
    seconds, answer = solve()
    return typical_seconds([solve], [seconds], 3 if seconds < once_above else 1), answer


def isolated(job: Callable[[], T], threads: int, limit: float) -> T:
    """Runs `job` in a fork that is confined to `threads` processors.

    Raises TimeLimitError if a call of `timed` takes `limit` seconds, and ChildError if the job
    raises or crashes.
    """
    receiver, sender = multiprocessing.Pipe(duplex=False)

    def child() -> None:
        global _limit
        _limit = limit if math.isfinite(limit) else 0
        # JAX sizes its thread pools by the affinity, and obeys no other setting.
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-threads:])
        warnings.simplefilter("ignore")  # Accuracy is judged from the answer.
        try:
            with threadpool_limits(threads):
                sender.send(job())
        except Exception as error:
            sender.send(ChildError(f"{type(error).__name__}: {error}"))

    process = multiprocessing.get_context("fork").Process(target=child)
    process.start()
    sender.close()
    try:
        reply: T | ChildError = receiver.recv()
    except EOFError:
        process.join()
        if process.exitcode == -signal.SIGALRM:
            raise TimeLimitError from None
        raise ChildError(f"exit code {process.exitcode}") from None
    process.join()
    if isinstance(reply, ChildError):
        raise reply
    return reply
