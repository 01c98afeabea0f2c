"""Assignments in a loop, batches on one thread and two, and solvers that resume."""

import copy
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import kantor
import numpy as np

from contest import KANTOR, Outcome, Solver, Trial, WrongAnswerError
from peers.package import converged
from problems.assignments import Assignments
from problems.linear import ROUNDING, Array
from timing import Run, Solve, timed, typical


def _ratio(first: Solve, second: Solve) -> float:
    """The median ratio of their times. They take turns, since a shared machine's speed drifts."""

    def turn() -> Run:
        ratios.append((one := first()[0]) / (other := second()[0]))
        return one + other, None

    ratios: list[float] = []
    typical(turn)
    return float(np.median(ratios))


class AssignTrial(Trial):
    """Each side's time includes its Python call, and making the arrays of its pairs."""

    problem: Assignments

    def __init__(self, problem: Assignments) -> None:
        self.problem = problem

    def ours(self) -> dict[str, Outcome]:
        seconds, results = typical(self._solve)
        targets = [converged(result).target_of for result in results]
        pairs = [(np.flatnonzero(each >= 0), each[each >= 0]) for each in targets]
        return {KANTOR: Outcome(seconds / len(results), answer=self._objectives(pairs))}

    def theirs(self, solver: Solver, ours: Outcome) -> Outcome:
        solve = solver.prepare(self.problem)
        seconds, pairs = typical(solve)
        seconds /= len(pairs)
        if np.allclose(self._objectives(pairs), ours.answer, rtol=ROUNDING, atol=0):
            return Outcome(seconds, {"speed": _ratio(solve, self._solve)})
        return Outcome(seconds, status="wrong", note="another objective than kantor's")

    def _solve(self) -> Run:
        costs, gate = self.problem.costs, self.problem.max_cost
        return timed(lambda: [kantor.assign(cost, gate) for cost in costs])

    def _objectives(self, pairs: Sequence[Any]) -> list[float]:
        shift = self.problem.max_cost if math.isfinite(self.problem.max_cost) else 0
        chosen = zip(self.problem.costs, pairs, strict=True)
        return [float((cost[each[-2], each[-1]] - shift).sum()) for cost, each in chosen]


class BatchTrial(Trial):
    """`solve` takes the number of threads. Both answers must have the same bits."""

    def __init__(self, solve: Callable[[int], kantor.BatchResult[Any]]) -> None:
        self.solve = solve

    def ours(self) -> dict[str, Outcome]:
        (one, first), (two, second) = (typical(partial(timed, self.solve, k)) for k in (1, 2))
        costs = [[converged(result).cost for result in batch.results] for batch in (first, second)]
        if costs[0] != costs[1]:
            raise WrongAnswerError("two threads change the answers")
        speed = _ratio(partial(timed, self.solve, 1), partial(timed, self.solve, 2))
        return {KANTOR: Outcome(one), "two threads": Outcome(two, {"speed": speed})}


class ResumeTrial(Trial):
    """`cost(change)` draws a cost that differs by so much from a fixed one."""

    def __init__(
        self,
        cost: Callable[[float], kantor.Cost],
        weights: tuple[Array, Array],
        rule: kantor.MassRule,
        changes: Sequence[float],
    ) -> None:
        self.cost, self.weights, self.rule, self.changes = cost, weights, rule, changes

    def ours(self) -> dict[str, Outcome]:
        outcomes = {str(change): self._resumed(change) for change in self.changes}
        cold = float(np.median([outcome.answer for outcome in outcomes.values()]))
        return {KANTOR: Outcome(cold)} | {
            name: replace(outcome, answer=None) for name, outcome in outcomes.items()
        }

    def _resumed(self, change: float) -> Outcome:
        """A loop's steps after its first two, each beside a cold solve of the same problem."""
        steps, skipped = 7, 2
        solver = kantor.Solver()
        times = []
        for _ in range(steps):
            cost = self.cost(change)
            # A cloud keeps its index, so each solve gets its own.
            twin = copy.copy(cost) if isinstance(cost, kantor.PointCloud) else cost
            warm, resumed = timed(solver.solve, cost, *self.weights, self.rule)
            cold, fresh = timed(kantor.solve, twin, *self.weights, self.rule)
            if not math.isclose(converged(resumed).objective, fresh.objective, rel_tol=ROUNDING):
                raise WrongAnswerError("resuming changes the optimum")
            times.append((warm, cold, warm / cold))
        warm, cold, ratio = map(float, np.median(times[skipped:], axis=0))
        return Outcome(warm, {"speed": ratio}, answer=cold)
