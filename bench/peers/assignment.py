"""The assignment solvers of SciPy and of lapcpp."""

import math
from functools import partial
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from problems.assignments import Assignments
from problems.linear import Array, Problem, Solution
from timing import Run, Solve, timed


def prepare(problem: Problem) -> Solve:
    def run() -> Run:
        seconds, pairs = timed(linear_sum_assignment, problem.cost)
        plan = np.zeros_like(problem.cost)
        plan[pairs] = problem.source
        return seconds, Solution(plan)

    return run


def with_scipy(problem: Assignments) -> Solve:
    """It has no gate. Costs that are capped there have the same optimum."""
    gate = problem.max_cost

    def gated(cost: Array) -> tuple[Any, Any]:
        rows, columns = linear_sum_assignment(np.minimum(cost, gate))
        kept = cost[rows, columns] < gate
        return rows[kept], columns[kept]

    solve = gated if math.isfinite(gate) else linear_sum_assignment
    return partial(timed, lambda: [solve(cost) for cost in problem.costs])


def with_lapcpp(problem: Assignments) -> Solve:
    from lapcpp import lapjv  # It is optional.

    gate = problem.max_cost
    return partial(timed, lambda: [lapjv(cost, True, gate) for cost in problem.costs])
