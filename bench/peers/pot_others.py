"""POT on the problems that are not dense and linear."""

from functools import partial
from typing import Any

import numpy as np
import ot

from problems.gromov import Batch, Pair, Plans
from problems.large import LargeProblem, LargeSolution
from problems.linear import NO_CAP, Array
from problems.tools import DropIn, Task
from timing import Run, Solve, timed

LEAST_THRESHOLD = 1e-16


def large_exact(problem: LargeProblem) -> Solve:
    a, b = problem.source, problem.target
    if problem.sparse is None:
        metric = problem.metric.in_scipy()
        solve = partial(ot.lp.emd2_lazy, *problem.points(), a, b, metric, return_matrix=False)
    else:
        solve = partial(ot.emd2, a, b, problem.sparse.tocoo())

    def run() -> Run:
        seconds, cost = timed(solve, numItermax=NO_CAP)
        return seconds, LargeSolution(objective=cost)

    return run


def _plan(pair: Pair, epsilon: float) -> Array:
    spaces = pair.c1, pair.c2, ot.unif(len(pair.c1)), ot.unif(len(pair.c2))
    if epsilon > 0:
        plan = ot.gromov.entropic_gromov_wasserstein(*spaces, epsilon=epsilon)
    elif pair.mass is not None:
        try:
            plan = ot.gromov.partial_gromov_wasserstein(*spaces, m=pair.mass)
        except ValueError:  # It sometimes refuses a feasible problem, which counts as a miss.
            plan = np.full((len(pair.c1), len(pair.c2)), np.nan)
    elif pair.cost is None:
        plan = ot.gromov.gromov_wasserstein(*spaces)
    else:
        plan = ot.gromov.fused_gromov_wasserstein(pair.cost, *spaces, alpha=pair.alpha)
    return np.asarray(plan)


def gromov(batch: Batch) -> Solve:
    return partial(timed, lambda: Plans([_plan(pair, batch.epsilon) for pair in batch.pairs]))


def tool(task: Task) -> Solve:
    """Stops at about the loosest threshold that is accurate enough."""
    threshold: Any = 1.0
    while np.isfinite(task.accepted) and threshold > LEAST_THRESHOLD:
        error = abs(task.error_of(timed(task.pot, threshold)[1]))
        if error <= task.accepted:
            break
        threshold *= np.clip(0.7 * task.accepted / error, 0.03, 0.5)
    return partial(timed, task.pot, threshold)


def drop_in(call: DropIn) -> Solve:
    return partial(timed, getattr(ot, call.function), *call.arguments, **call.pot_options)
