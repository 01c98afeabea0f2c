"""Runs kantor and then its peers on a case, each in a process of its own and under a time limit."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from contest import KANTOR, POT, Case, Outcome, Solver, Trial
from timing import ChildError, TimeLimitError, isolated

GRACE_SECONDS = 0.1  # No solver counts as far behind within this time.
EXPECTED_SPEED = 50  # Of kantor over the best raced solver. It sets only their first allowance.
ALLOWANCE_GROWTH = 4


@dataclass
class History:
    """How the solvers fared on the smaller cases of a series."""

    behind: set[str] = field(default_factory=set)
    seconds: dict[str, float] = field(default_factory=dict)  # Of those that solved the last one.


@dataclass
class Race:
    case: Case
    trial: Trial
    threads: int
    history: History

    def run(self, solvers: Sequence[Solver]) -> dict[str, Outcome]:
        """kantor's outcome comes first. If its answer is wrong, no peer runs."""
        try:
            outcomes = isolated(self.trial.ours, max(self.threads, self.case.cores), math.inf)
        except ChildError as error:
            return {KANTOR: Outcome(status="wrong", note=str(error))}
        ours = next(iter(outcomes.values()))
        outcomes |= {s.name: self._try(s, ours, self.case.limit) for s in solvers if not s.raced}
        limit = min(self.case.limit, self.trial.allowance(ours))
        raced = self._race([solver for solver in solvers if solver.raced], ours, limit)

        bar = self._allowance(raced, limit)
        self.history.behind |= {name for name, x in outcomes.items() if x.status == "cut off"}
        self.history.behind |= {  # One that failed has a time of NaN.
            name for name, x in raced.items() if x.status == "cut off" or not x.seconds <= bar
        }
        self.history.seconds = {
            name: x.seconds for name, x in raced.items() if x.status == "solved"
        }

        pot = outcomes.get(POT)
        if self.trial.must_agree and pot and pot.status in ("inaccurate", "failed"):
            outcomes[POT] = replace(pot, status="wrong")
        return outcomes | raced

    def _race(self, waiting: list[Solver], ours: Outcome, limit: float) -> dict[str, Outcome]:
        """Their time grows until one solves it, so that those that stall cost little."""
        latest = self.history.seconds
        waiting.sort(key=lambda solver: latest.get(solver.name, math.inf))
        expected = max(GRACE_SECONDS, self.case.patience * EXPECTED_SPEED * ours.seconds)
        ceiling = limit if latest else expected  # A favourite goes first, with all the time.
        outcomes: dict[str, Outcome] = {}
        while True:
            for solver in waiting:
                allowance = self._allowance(outcomes, min(ceiling, limit))
                outcomes[solver.name] = self._try(solver, ours, allowance)
            waiting = [solver for solver in waiting if outcomes[solver.name].status == "cut off"]
            solved = any(outcome.status == "solved" for outcome in outcomes.values())
            if solved or not waiting or ceiling >= limit:
                return outcomes
            ceiling *= ALLOWANCE_GROWTH

    def _allowance(self, outcomes: dict[str, Outcome], ceiling: float) -> float:
        """The seconds for one solve, given how the other raced solvers have fared."""
        best = min((x.slowest for x in outcomes.values() if x.status == "solved"), default=math.inf)
        return min(ceiling, max(GRACE_SECONDS, self.case.patience * best))

    def _try(self, solver: Solver, ours: Outcome, limit: float) -> Outcome:
        if solver.name in self.history.behind:
            return Outcome(status="skipped")
        try:
            return isolated(partial(self.trial.theirs, solver, ours), self.threads, limit)
        except TimeLimitError:
            return Outcome(limit, status="cut off")
        except ChildError as error:
            return Outcome(status="failed", note=str(error))
