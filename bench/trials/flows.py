"""The steps of a gradient flow, which must end at the same divergence."""

import math
import time
from functools import partial

import kantor

from contest import KANTOR, Outcome, Solver, Trial
from peers.package import converged
from problems.flows import Flow
from timing import Run, Solve, timed

LEAST_ROUNDS = 3
LEAST_SECONDS = 0.8  # The first few flows in a new process are slow.
AGREEMENT = 1e-4  # The errors of the gradients add up along a flow.


def _descend(flow: Flow, threads: int) -> Run:
    method = kantor.Sinkhorn(flow.epsilon, threads=threads)
    divergence = kantor.SinkhornDivergence(method, kantor.Unbalanced(flow.tau))
    x = flow.x.copy()

    def steps(count: int) -> float:
        for _ in range(count):
            distance = divergence(x, flow.y)
            converged(distance)
            x[:] -= flow.rate * distance.gradients().x
        return distance.value

    steps(1)
    seconds, value = timed(steps, flow.steps)
    return seconds / flow.steps, value


def _median(solve: Solve) -> Run:
    runs: list[Run] = []
    deadline = time.perf_counter() + LEAST_SECONDS
    while len(runs) < LEAST_ROUNDS or time.perf_counter() < deadline:
        runs.append(solve())
    return sorted(runs)[len(runs) // 2]


class FlowTrial(Trial):
    problem: Flow

    def __init__(self, flow: Flow, threads: int) -> None:
        self.problem, self.threads = flow, threads

    def ours(self) -> dict[str, Outcome]:
        seconds, value = _median(partial(_descend, self.problem, self.threads))
        return {KANTOR: Outcome(seconds, answer=value)}

    def theirs(self, solver: Solver, ours: Outcome) -> Outcome:
        seconds, value = _median(solver.prepare(self.problem))
        if math.isclose(value, ours.answer, rel_tol=AGREEMENT):
            return Outcome(seconds)
        return Outcome(seconds, status="inaccurate", note="another divergence")
