"""Distances and barycenters at equal accuracy, and the calls that stand in for POT's."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import kantor.ot
import numpy as np

from contest import KANTOR, POT, Outcome, Solver, Trial, WrongAnswerError
from peers import package_tools
from problems.linear import ROUNDING
from problems.tools import Answer, Call, DropIn, Task
from timing import Solve, timed, typical, typical_seconds

REFERENCE_TOLERANCE = 1e-9
LONG_SECONDS = 1  # A peer's call that takes longer is timed once.


class ToolTrial(Trial):
    """The reference is a closed form, or else kantor's answer at a far tighter tolerance."""

    problem: Task

    def __init__(self, task: Task, threads: int) -> None:
        self.problem, self.threads = task, threads

    def ours(self) -> dict[str, Outcome]:
        task = self.problem
        seconds, answer = typical(self._solve(task.call))
        if task.truth is not None:
            reference = Answer(task.truth)
        elif task.call.epsilon > 0:
            _, reference = self._solve(replace(task.call, tolerance=REFERENCE_TOLERANCE))()
        else:  # There is no tolerance to tighten, so the peers alone can contradict it.
            return {KANTOR: Outcome(seconds, answer=answer)}
        error = replace(task, reference=reference).error_of(answer)
        if not error <= task.accepted:
            raise WrongAnswerError(f"its error is {error:.0e}")
        return {KANTOR: Outcome(seconds, {"error": error}, answer=reference)}

    def theirs(self, solver: Solver, ours: Outcome) -> Outcome:
        task = replace(self.problem, reference=ours.answer)
        seconds, answer = typical(solver.prepare(task), LONG_SECONDS)
        figures = {"error": (error := task.error_of(answer))}
        if not abs(error) <= task.accepted:
            return Outcome(seconds, figures, "inaccurate", f"error {error:.0e}")
        if task.call.tool == "graphs" and solver.name == POT and error > 0:
            level = self._seconds_to_reach(ours.answer.objective * (1 + error))
            figures |= {"level_seconds": level, "level_speed": seconds / level}
        return Outcome(seconds, figures)

    def _solve(self, call: Call) -> Solve:
        return partial(package_tools.run, call, self.threads)

    def _seconds_to_reach(self, objective: float) -> float:
        """kantor's time for the fewest rounds that do as well."""
        call = replace(self.problem.call, rounds=1)
        while self._solve(call)()[1].objective > objective:
            call = replace(call, rounds=call.rounds + 1)
        return typical(self._solve(call))[0]


class DropInTrial(Trial):
    """Both sides' times are those of their whole Python calls."""

    def __init__(self, calls: Sequence[DropIn]) -> None:
        self.problem, self.calls = calls[0], calls

    def ours(self) -> dict[str, Outcome]:
        solves = [partial(timed, getattr(kantor.ot, c.function), *c.arguments) for c in self.calls]
        return {KANTOR: self._measure(solves)}

    def theirs(self, solver: Solver, ours: Outcome) -> Outcome:
        theirs = self._measure(list(map(solver.prepare, self.calls)))
        if np.allclose(theirs.answer, ours.answer, rtol=ROUNDING, atol=0):
            return theirs
        return replace(theirs, status="inaccurate", note="another value")

    def _measure(self, solves: Sequence[Solve]) -> Outcome:
        times, values = zip(*(solve() for solve in solves), strict=True)
        return Outcome(typical_seconds(solves, times, least_rounds=3), answer=values)
