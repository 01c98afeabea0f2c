"""Large problems. Each is timed, with its memory, and judged from its potentials."""

import math
from functools import partial

import numpy as np

from contest import KANTOR, Outcome, Solver, Trial, WrongAnswerError
from memory import with_megabytes
from peers import online, package
from problems.large import (
    LARGE_TOLERANCE,
    LargeProblem,
    LargeSolution,
    dual_violation,
    marginal_error,
)
from problems.linear import ROUNDING, Array, Rule
from timing import Solve, typical_seconds

SINKHORN_PATIENCE = 6  # A peer's Sinkhorn has this many times kantor's time.
LEAST_ALLOWANCE = 0.01
AGREEMENT = 1e-8  # Of two exact objectives, relatively.
BRIEF = 1  # The first solve in a new process can take 0.1 s longer, so one this brief is repeated.


def _settled(solve: Solve, seconds: float) -> float:
    return typical_seconds([solve], [seconds], least_rounds=3) if seconds < BRIEF else seconds


def _worth(problem: LargeProblem, weights: Array, u: Array) -> float:
    """One side's term of the dual: the least of u . m + penalty(m, weights) over marginals m."""
    if problem.rule is Rule.KL:
        return float(weights @ (-problem.tau * np.expm1(-u / problem.tau)))
    if problem.rule is Rule.L2:
        marginal = np.maximum(weights - u / problem.tau, 0)
        return float(u @ marginal + problem.tau / 2 * np.square(marginal - weights).sum())
    return float(weights @ u)


def fault(problem: LargeProblem, solution: LargeSolution) -> str:
    """What is wrong with an answer that has potentials, or nothing."""
    at = solution.potentials
    assert at is not None
    if problem.epsilon > 0:
        error = marginal_error(problem, at)
        return "" if error <= LARGE_TOLERANCE else f"error {error:.1e}"
    violation = dual_violation(problem, at)
    if problem.rule is Rule.PARTIAL:
        violation = max(violation, float(at.f.max()), float(at.g.max()))
    dual = _worth(problem, problem.source, at.f) + _worth(problem, problem.target, at.g)
    dual += problem.mass * at.mass_potential
    gap = abs(dual / solution.objective - 1)
    is_proof = violation <= ROUNDING and gap <= ROUNDING
    return "" if is_proof else f"violation {violation:.1e}, gap {gap:.1e}"


class LargeTrial(Trial):
    problem: LargeProblem

    def __init__(self, problem: LargeProblem, threads: int) -> None:
        self.problem, self.threads = problem, threads
        self.must_agree = problem.epsilon == 0

    def ours(self) -> dict[str, Outcome]:
        solve = partial(package.large, self.problem, self.threads)
        seconds, solution, megabytes = with_megabytes(solve)
        if wrong := fault(self.problem, solution):
            raise WrongAnswerError(wrong)
        figures = {"megabytes": megabytes, "steps": solution.iterations}
        return {KANTOR: Outcome(_settled(solve, seconds), figures, answer=solution.objective)}

    def theirs(self, solver: Solver, ours: Outcome) -> Outcome:
        solve = solver.prepare(self.problem)
        seconds, solution = solve()
        if self.problem.epsilon > 0:
            note = fault(self.problem, solution)
        else:
            seconds = _settled(solve, seconds)
            excess = solution.objective / ours.answer - 1
            note = "" if abs(excess) <= AGREEMENT else f"objective {excess:+.0e}"
        return Outcome(seconds, status="inaccurate" if note else "solved", note=note)

    def allowance(self, ours: Outcome) -> float:
        if self.problem.epsilon == 0:
            return math.inf
        return max(SINKHORN_PATIENCE * ours.seconds, LEAST_ALLOWANCE) / online.AIM
