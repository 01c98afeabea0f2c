"""Large Gromov problems. Each solver runs once, and its time, memory and score are kept."""

from functools import partial

from contest import KANTOR, Outcome, Solver, Trial
from inputs.structures import Scored
from memory import with_megabytes
from peers import package
from problems.structures import NoFormError
from timing import Solve


class StructureTrial(Trial):
    must_agree = False

    def __init__(self, scored: Scored, threads: int) -> None:
        self.problem, self.scored, self.threads = scored.problem, scored, threads

    def ours(self) -> dict[str, Outcome]:
        solve = partial(package.structures, self.scored.problem, self.threads)
        return {KANTOR: self._measure(solve)}

    def theirs(self, solver: Solver, _ours: Outcome) -> Outcome:
        try:
            return self._measure(solver.prepare(self.problem))
        except NoFormError:
            return Outcome(status="no form")
        except MemoryError:
            return Outcome(status="out of memory")

    def _measure(self, solve: Solve) -> Outcome:
        seconds, best_targets, megabytes = with_megabytes(solve)
        return Outcome(seconds, {"megabytes": megabytes, "score": self.scored.score(best_targets)})
