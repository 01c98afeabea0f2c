"""Large problems. Each is timed, with its memory, and judged from its potentials."""

from dataclasses import replace
from functools import partial

import numpy as np

from contest import KANTOR, RELEASE, Outcome, Solver, Trial, WrongAnswerError
from memory import with_megabytes
from peers import online, package
from problems.large import (
    FLOAT_TOLERANCE,
    LargeProblem,
    LargeSolution,
    accepted_error,
    dual_violation,
    marginal_error,
)
from problems.linear import ROUNDING, TOLERANCE, Array, Potentials, Rule
from timing import Solve, typical_seconds
from trials.variants import TWO_THREADS

SINKHORN_PATIENCE = 20  # Another library's Sinkhorn has this many times kantor's time,
LEAST_ALLOWANCE, MOST_ALLOWANCE = 0.01, 60  # but within these seconds.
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


def _potentials(solution: LargeSolution) -> Potentials:
    assert solution.potentials is not None
    return solution.potentials


def fault(problem: LargeProblem, solution: LargeSolution) -> str:
    """What is wrong with an exact answer that has potentials, or nothing."""
    at = _potentials(solution)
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

    def measured(self) -> Outcome:
        """kantor's time and figures, with its solution as the answer, which is not yet judged."""
        solve = partial(package.large, self.problem, self.threads)
        seconds, solution, megabytes = with_megabytes(solve)
        figures = {"megabytes": megabytes, "steps": solution.iterations}
        return Outcome(_settled(solve, seconds), figures, answer=solution)


class ExactTrial(LargeTrial):
    def ours(self) -> dict[str, Outcome]:
        ours = self.measured()
        if wrong := fault(self.problem, ours.answer):
            raise WrongAnswerError(wrong)
        return {KANTOR: replace(ours, answer=ours.answer.objective)}

    def theirs(self, solver: Solver, ours: Outcome) -> Outcome:
        solve = solver.prepare(self.problem)
        seconds, solution = solve()
        excess = solution.objective / ours.answer - 1
        note = "" if abs(excess) <= AGREEMENT else f"objective {excess:+.0e}"
        return Outcome(
            _settled(solve, seconds), status="inaccurate" if note else "solved", note=note
        )


class SinkhornTrial(LargeTrial):
    must_agree = False

    def ours(self) -> dict[str, Outcome]:
        ours = self.measured()
        at = _potentials(ours.answer)
        error = marginal_error(self.problem, at)
        if not error <= accepted_error(self.problem, self.problem.tolerance):
            raise WrongAnswerError(f"error {error:.1e}")
        outcomes = {KANTOR: Outcome(ours.seconds, {**ours.figures, "error": error})}
        if self.threads == 1:
            seconds = self._on_two_threads(at)
            outcomes[TWO_THREADS] = Outcome(seconds, {"speed": ours.seconds / seconds})
        return outcomes

    def _on_two_threads(self, expected: Potentials) -> float:
        solve = partial(package.large, self.problem, 2)
        seconds, solution = solve()
        at = _potentials(solution)
        if not (np.array_equal(at.f, expected.f) and np.array_equal(at.g, expected.g)):
            raise WrongAnswerError("the results on one and on two threads are not bit-identical")
        return _settled(solve, seconds)

    def theirs(self, solver: Solver, _ours: Outcome) -> Outcome:
        seconds, solution = solver.prepare(self.problem)()
        if solution.potentials is None:
            return Outcome(seconds, status="cut off", note="predicted from fewer points")
        error = marginal_error(self.problem, solution.potentials)
        tolerance = TOLERANCE if solver.name == RELEASE else FLOAT_TOLERANCE
        reached = error <= accepted_error(self.problem, tolerance)
        figures = {"steps": solution.iterations, "error": error}
        return Outcome(seconds, figures, "solved" if reached else "inaccurate", slowest=seconds)

    def allowance(self, ours: Outcome) -> float:
        seconds = SINKHORN_PATIENCE * ours.seconds / online.AIM
        return min(max(seconds, LEAST_ALLOWANCE), MOST_ALLOWANCE)
