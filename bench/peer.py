"""POT's solver for each benchmark problem, set up to reach the accuracy that kantor is held to.

Preparation favours POT: augmenting a matrix, removing the zero weights that its Sinkhorn divides by
and finding its iteration count are all left out of its time.
"""

import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import ot

from problem import Array, Potentials, Problem, Rule

SINKHORN_ITERATION_CAP = 10_000
_NO_CAP = 2**62


@dataclass(frozen=True)
class Run:
    seconds: float
    plan: Array
    potentials: Potentials | None = None  # Given where the marginal error depends on them.
    may_fall_short: bool = False  # Whether the run was not held to the tolerance.


def prepare(problem: Problem, tolerance: float) -> Callable[[], Run]:
    """Returns a function that solves the problem once."""
    if problem.epsilon == 0:
        return partial(_exact, problem)
    positive = problem.without_zero_weights()
    rehearsal = _rehearse(positive, tolerance)
    if rehearsal is None:
        return partial(_sinkhorn_log, problem, positive, tolerance)
    return partial(_sinkhorn, problem, positive, *rehearsal)


def _timed(solver: Callable[..., Any], *args: object, **options: object) -> tuple[float, Array]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Accuracy is judged from the plan.
        start = time.perf_counter()
        plan = solver(*args, **options)
        return time.perf_counter() - start, plan


def _exact(problem: Problem) -> Run:
    a, b, cost = problem.source, problem.target, problem.cost
    if problem.rule is Rule.BALANCED:
        return Run(*_timed(ot.emd, a, b, cost, numItermax=_NO_CAP))
    if problem.rule is Rule.PARTIAL:
        solver = ot.partial.partial_wasserstein
        return Run(*_timed(solver, a, b, cost, problem.mass, numItermax=_NO_CAP))
    if problem.rule is Rule.ELASTIC:
        run = _exact(problem.augmented())
        return Run(run.seconds, run.plan[:-1, :-1])
    taus = (problem.tau_source, problem.tau_target)
    div = problem.rule.name.lower()
    return Run(*_timed(ot.unbalanced.mm_unbalanced, a, b, cost, taus, div=div), may_fall_short=True)


def _rehearse(problem: Problem, tolerance: float) -> tuple[int, Potentials | None] | None:
    """Counts the iterations that POT needs for an L1 error of `tolerance`; None if it underflows.

    POT's own tests are the L2 error at every tenth iteration, or a change in the scalings. So this
    runs the textbook iteration, from POT's start and in its order, and watches the L1 error.
    """
    epsilon, a, b = problem.epsilon, problem.source, problem.target
    kernel = np.exp(problem.cost / -epsilon)
    if problem.rule is Rule.KL:
        kernel *= problem.reference_measure()
        softness = (epsilon / problem.tau_source, epsilon / problem.tau_target)
    else:
        kernel, a, b, softness = kernel.T, b, a, (0, 0)

    iterations, error = 0, np.inf
    with np.errstate(all="ignore"):
        row_sums = kernel.sum(axis=1)
        while error > tolerance and iterations < SINKHORN_ITERATION_CAP:
            u = (a / row_sums) ** (1 / (1 + softness[0]))
            v = (b / (u @ kernel)) ** (1 / (1 + softness[1]))
            row_sums = kernel @ v
            error = np.abs(u * row_sums - a * u ** -softness[0]).sum() / problem.total
            if not np.isfinite(error):
                return None
            iterations += 1
    if problem.rule is Rule.KL:
        return iterations, Potentials(epsilon * np.log(u), epsilon * np.log(v))
    return iterations, None


def _sinkhorn(
    problem: Problem, positive: Problem, iterations: int, potentials: Potentials | None
) -> Run:
    arguments = (positive.source, positive.target, positive.cost, positive.epsilon)
    solver = ot.sinkhorn
    if problem.rule is Rule.KL:
        solver = partial(ot.sinkhorn_unbalanced, reg_m=(problem.tau_source, problem.tau_target))
    seconds, plan = _timed(solver, *arguments, numItermax=iterations, stopThr=0)
    capped = iterations == SINKHORN_ITERATION_CAP
    return Run(seconds, problem.with_zero_weights(plan), potentials, may_fall_short=capped)


def _sinkhorn_log(problem: Problem, positive: Problem, tolerance: float) -> Run:
    """Too slow to rehearse, so POT's own test stops it, no later than the L1 error would."""
    if problem.rule is not Rule.BALANCED:
        raise ValueError("POT has a log-domain Sinkhorn for balanced problems only")
    arguments = (positive.source, positive.target, positive.cost, positive.epsilon)
    options = {"method": "sinkhorn_log", "numItermax": SINKHORN_ITERATION_CAP, "stopThr": tolerance}
    seconds, plan = _timed(ot.sinkhorn, *arguments, **options)
    return Run(seconds, problem.with_zero_weights(plan), may_fall_short=True)
