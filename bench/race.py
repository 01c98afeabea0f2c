"""Runs kantor and its peers on the same problems, and judges every answer from its plan."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal

import numpy as np

from bridge import Kantor
from peers import POT, Solver
from problem import Problem
from timing import TOLERANCE, PeerError, Run, Solve, TimeLimitError, isolated, typical_seconds

ROUNDING = 1e-9  # Of an exact solve's marginals and objective, relatively.
# A marginal error moves the objective by up to that error times the spread of the potentials.
ENTROPIC_AGREEMENT = 100 * TOLERANCE
GRACE_SECONDS = 0.1  # No peer counts as far behind within this time.
EXPECTED_SPEED = 50  # Of kantor over the best other solver. It sets only their first allowance.


@dataclass(frozen=True)
class Outcome:
    """One solver's result on all draws. Unless it solved them, its time is a lower bound or NaN."""

    status: Literal["solved", "inaccurate", "cut off", "skipped", "failed", "wrong"]
    seconds: float = math.nan
    slowest: float = math.nan  # The seconds of the hardest draw.
    error: float = math.nan  # The largest L1 marginal error.
    objectives: tuple[float, ...] = ()
    note: str = ""


def _error_limit(problem: Problem) -> float:
    return ROUNDING + (TOLERANCE if problem.epsilon > 0 else 0)


def _agreement(problem: Problem) -> float:
    return ENTROPIC_AGREEMENT if problem.epsilon > 0 else ROUNDING


def _measure(problems: Sequence[Problem], solves: Sequence[Solve], least_rounds: int) -> Outcome:
    def first_run(problem: Problem, solve: Solve) -> tuple[float, float, float]:
        run = solve()
        error = problem.marginal_error(run.plan, run.potentials)
        return run.seconds, error, problem.objective(run.plan)

    times, errors, objectives = zip(*map(first_run, problems, solves), strict=True)
    seconds = typical_seconds(solves, times, least_rounds)
    return Outcome("solved", seconds, max(seconds, *times), float(np.max(errors)), objectives)


def _fault(kantor: Kantor, problem: Problem, threads: int) -> str:
    """What keeps kantor's answer from proving itself optimal, if anything."""
    result = kantor.solve(problem, TOLERANCE, threads)
    if result.status != "converged":
        return f"it ended with {result.status} {result.message}"
    if not problem.marginal_error(result.plan, result.potentials) <= _error_limit(problem):
        return "its marginal error is too large"
    objective = problem.objective(result.plan)
    unit = max(abs(objective), ROUNDING * np.abs(problem.cost).max())
    if not abs(objective - problem.dual_objective(result.potentials)) <= _agreement(problem) * unit:
        return "its duality gap is open"
    if problem.epsilon == 0 and (result.potentials.sums() - problem.cost).max() > ROUNDING * unit:
        return "its potentials exceed a cost"
    return ""


def _judged(theirs: Outcome, ours: Outcome, problem: Problem) -> Outcome:
    optimum = statistics.fmean(ours.objectives)
    excess = (statistics.fmean(theirs.objectives) - optimum) / abs(optimum or 1)
    if not math.isfinite(excess):
        return Outcome("failed", note="its plan is not finite")
    if theirs.error > _error_limit(problem):
        return replace(theirs, status="inaccurate", note=f"error {theirs.error:.0e}")
    if abs(excess) > _agreement(problem):
        return replace(theirs, status="inaccurate", note=f"objective {excess:+.0e}")
    return theirs


@dataclass
class Race:
    """One line of the table at growing sizes. A solver that falls behind sits out the next ones."""

    kantor: Kantor
    others: Sequence[Solver]  # Besides POT's standard solver.
    threads: int
    limit: float  # The seconds that a peer has for one solve.
    patience: float  # How many times the best of `others` another of them may take.
    _latest: dict[str, Outcome] = field(default_factory=dict)
    _behind: set[str] = field(default_factory=set)

    def run(self, problems: Sequence[Problem]) -> dict[str, Outcome]:
        ours = self._run_kantor(problems)
        if ours.status == "wrong":
            return {"kantor": ours, POT.name: Outcome("skipped")}
        pot = self._run_peer(POT, problems, ours, self.limit)
        others = self._run_others(problems, ours)
        bar = self._allowance(others, self.limit)
        self._behind |= {  # One that failed has a time of NaN.
            name
            for name, outcome in {POT.name: pot, **others}.items()
            if outcome.status == "cut off" or (name in others and not outcome.seconds <= bar)
        }
        self._latest = others
        return {"kantor": ours, POT.name: pot, **others}

    def _run_others(self, problems: Sequence[Problem], ours: Outcome) -> dict[str, Outcome]:
        """Their time grows until one solves it, so that those that stall cost little."""
        waiting = [solver for solver in self.others if solver.applies(problems[0])]
        waiting.sort(key=self._latest_seconds)
        outcomes: dict[str, Outcome] = {}
        ceiling = max(GRACE_SECONDS, self.patience * EXPECTED_SPEED * ours.seconds)
        if any(x.status == "solved" for x in self._latest.values()):  # The favourite goes first.
            ceiling = self.limit
        while True:
            for solver in waiting:
                allowance = self._allowance(outcomes, min(ceiling, self.limit))
                outcomes[solver.name] = self._run_peer(solver, problems, ours, allowance)
            if ceiling >= self.limit or any(x.status == "solved" for x in outcomes.values()):
                return outcomes
            waiting = [solver for solver in waiting if outcomes[solver.name].status == "cut off"]
            ceiling *= 4

    def _allowance(self, outcomes: dict[str, Outcome], ceiling: float) -> float:
        """The seconds for one solve, given how the other solvers have fared."""
        best = min((x.slowest for x in outcomes.values() if x.status == "solved"), default=math.inf)
        return min(ceiling, max(GRACE_SECONDS, self.patience * best))

    def _latest_seconds(self, solver: Solver) -> float:
        outcome = self._latest.get(solver.name)
        return outcome.seconds if outcome and outcome.status == "solved" else math.inf

    def _run_kantor(self, problems: Sequence[Problem]) -> Outcome:
        def solve(problem: Problem) -> Run:
            result = self.kantor.solve(problem, TOLERANCE, self.threads)
            return Run(result.seconds, result.plan, result.potentials)

        for draw, problem in enumerate(problems):
            if fault := _fault(self.kantor, problem, self.threads):
                return Outcome("wrong", note=f"{fault} (draw {draw})")
        return _measure(problems, [partial(solve, problem) for problem in problems], least_rounds=3)

    def _run_peer(
        self, solver: Solver, problems: Sequence[Problem], ours: Outcome, limit: float
    ) -> Outcome:
        def job() -> Outcome:
            solves = [solver.prepare(problem) for problem in problems]
            return _measure(problems, solves, least_rounds=1)

        if solver.name in self._behind:
            return Outcome("skipped")
        try:
            return _judged(isolated(job, self.threads, limit), ours, problems[0])
        except TimeLimitError:
            return Outcome("cut off", limit)
        except PeerError as error:
            return Outcome("failed", note=str(error))
