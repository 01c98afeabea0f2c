"""Gromov problems. All solvers find local optima, so their plans are compared, or scored."""

import statistics
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from contest import KANTOR, Outcome, Solver, Trial, WrongAnswerError
from inputs.matchings import Planted
from peers import package
from problems.gromov import Batch, Pair, Plans
from problems.linear import ROUNDING, TOLERANCE, Array
from timing import Solve

LONG_SECONDS = 5  # A call of kantor that takes longer is timed once, and any other three times.
EXACT_ERROR = 1e-12  # Of the simplex's marginals.
AGREEMENT = 1e-8  # Of a reported objective with that of its plan, relatively.

Score = Callable[[Planted, Callable[[Pair], Array]], float]  # It is given a function to plans.


def check(batch: Batch, answer: Plans) -> None:
    for plan in answer.plans:
        package.check_uniform_marginals(plan, TOLERANCE if batch.epsilon > 0 else EXACT_ERROR)
    if not np.allclose(batch.objectives(answer.plans), answer.objectives, AGREEMENT, EXACT_ERROR):
        raise WrongAnswerError("its objective is not that of its plan")


class GromovTrial(Trial):
    """A time is the mean over the batches."""

    def __init__(self, batches: Sequence[Batch], threads: int) -> None:
        self.problem, self.batches, self.threads = batches[0], batches, threads

    def ours(self) -> dict[str, Outcome]:
        times: list[float] = []
        objectives: list[float] = []
        for batch in self.batches:
            seconds, answer = package.gromov(batch, self.threads)
            check(batch, answer)
            repeats = range(2 if seconds < LONG_SECONDS else 0)
            later = [package.gromov(batch, self.threads)[0] for _ in repeats]
            times.append(statistics.median([seconds, *later]))
            objectives += answer.objectives
        return {KANTOR: Outcome(statistics.fmean(times), answer=objectives)}

    def theirs(self, solver: Solver, ours: Outcome) -> Outcome:
        times, objectives = [], []
        for batch in self.batches:
            seconds, answer = solver.prepare(batch)()
            times.append(seconds)
            objectives += batch.objectives(answer.plans)
        excess, rounding = np.subtract(ours.answer, objectives), ROUNDING * np.mean(objectives)
        figures = {
            "excess": float(excess.sum() / np.sum(objectives)),
            "lower": int(np.sum(excess < -rounding)),
            "higher": int(np.sum(excess > rounding)),
            "cases": len(objectives),
        }
        return Outcome(statistics.fmean(times), figures)


class MatchingTrial(Trial):
    """The mean score of problems whose answer is known, and the mean time of a solve."""

    def __init__(
        self, problems: Sequence[Planted], of_peers: int, score: Score, threads: int
    ) -> None:
        self.problem = Batch([problems[0].pair])
        self.problems, self.of_peers, self.score, self.threads = problems, of_peers, score, threads

    def ours(self) -> dict[str, Outcome]:
        solver = partial(package.gromov, threads=self.threads)
        return {KANTOR: self._measure(lambda batch: partial(solver, batch), self.problems)}

    def theirs(self, solver: Solver, _ours: Outcome) -> Outcome:
        return self._measure(solver.prepare, self.problems[: self.of_peers])

    def _measure(self, prepare: Callable[[Batch], Solve], problems: Sequence[Planted]) -> Outcome:
        times = []

        def plan_of(pair: Pair) -> Array:
            seconds, answer = prepare(Batch([pair]))()
            times.append(seconds)
            return np.asarray(answer.plans[0])

        score = statistics.fmean(self.score(problem, plan_of) for problem in problems)
        return Outcome(statistics.fmean(times), {"score": score, "cases": len(problems)})
