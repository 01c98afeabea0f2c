"""A linear transport problem, and what a plan or potentials are worth in it.

Everything here follows from the definitions of the problems. None of it calls a solver.
"""

import math
from dataclasses import dataclass, replace
from enum import Enum, IntEnum, auto
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import kl_div, xlogy

Array = NDArray[np.float64]
Indices = NDArray[np.int64]

TOLERANCE = 1e-6  # Of Sinkhorn's L1 marginal error.
ROUNDING = 1e-9  # Of an exact solve's marginals and objective, relatively.
SINKHORN_ITERATION_CAP = 10_000  # Of the peers.
NO_CAP = 2**62  # POT's default stops its simplex early.


class Rule(IntEnum):
    """The mass rules, numbered as release 1.0's bridge needs. KL, L2 and TV are unbalanced."""

    BALANCED = 0
    PARTIAL = 1
    KL = 2
    L2 = 3
    TV = 4
    ELASTIC = 5


class Kind(Enum):
    EQUAL = auto()
    AT_MOST = auto()
    KL = auto()
    L2 = auto()
    TV = auto()


@dataclass(frozen=True)
class Side:
    """What a rule asks of one marginal p of the plan: a constraint, or a penalty F(p)."""

    kind: Kind
    weights: Array
    tau: float = 0.0

    def penalty(self, marginal: Array) -> float:
        if self.kind is Kind.KL:
            return self.tau * float(kl_div(marginal, self.weights).sum())
        if self.kind is Kind.L2:
            return self.tau * float(np.square(marginal - self.weights).sum()) / 2
        if self.kind is Kind.TV:
            return self.tau * float(np.abs(marginal - self.weights).sum())
        return 0.0

    def violation(self, marginal: Array) -> float:
        """The L1 distance from the marginals that the constraint allows."""
        if self.kind is Kind.EQUAL:
            return float(np.abs(marginal - self.weights).sum())
        if self.kind is Kind.AT_MOST:
            return float(np.maximum(marginal - self.weights, 0).sum())
        return 0.0

    def dual_value(self, potential: Array) -> float:
        """The least of F(p) + <potential, p> over allowed p >= 0, if `dual_violation` is zero."""
        weights, tau = self.weights, self.tau
        if self.kind is Kind.L2:
            best = np.maximum(weights - potential / tau, 0)
            return self.penalty(best) + float(potential[best > 0] @ best[best > 0])
        weights, potential = weights[weights > 0], potential[weights > 0]
        if self.kind is Kind.KL:
            return -tau * float(weights @ np.expm1(-potential / tau))
        cap = {Kind.EQUAL: math.inf, Kind.AT_MOST: 0.0, Kind.TV: tau}[self.kind]
        return float(weights @ np.minimum(potential, cap))

    def dual_violation(self, potential: Array) -> float:
        """How far a potential lies outside the range that the rule gives it."""
        if self.kind is Kind.AT_MOST:
            return float(potential.max(initial=0))
        if self.kind is Kind.TV:
            return float((-self.tau - potential).max(initial=0))
        return 0.0


class Potentials(NamedTuple):
    f: Array
    g: Array
    mass_potential: float = 0.0

    def sums(self) -> Array:
        return self.f[:, None] + self.g[None, :] + self.mass_potential


class Solution(NamedTuple):
    plan: Array
    potentials: Potentials | None = None  # A peer gives them where the marginal error needs them.


class Clouds(NamedTuple):
    """Two sets of points, one in each row, and SciPy's name for the cost between them."""

    x: Array
    y: Array
    metric: str = "sqeuclidean"


@dataclass(frozen=True)
class Problem:
    cost: Array
    source: Array
    target: Array
    rule: Rule = Rule.BALANCED
    mass: float = 0.0
    tau_source: float = 0.0
    tau_target: float = 0.0
    epsilon: float = 0.0  # Zero asks for an exact solve.
    plain_entropy: bool = False
    regularise_slack: bool = True
    clouds: Clouds | None = None  # What the cost was computed from, if anything.

    @property
    def total(self) -> float:
        """The larger total weight, which is the unit of marginal errors."""
        return float(max(self.source.sum(), self.target.sum()))

    @property
    def has_entropic_slack(self) -> bool:
        """Whether the objective is that of the augmented problem."""
        return self.rule is Rule.ELASTIC and self.epsilon > 0 and self.regularise_slack

    def sides(self) -> tuple[Side, Side]:
        return self._side(self.source, self.tau_source), self._side(self.target, self.tau_target)

    def _side(self, weights: Array, tau: float) -> Side:
        if self.rule in (Rule.PARTIAL, Rule.ELASTIC):
            return Side(Kind.AT_MOST, weights)
        if self.rule is Rule.BALANCED or math.isinf(tau):
            return Side(Kind.EQUAL, weights)
        # All divergences are alike at tau = 0, and TV is the one that never divides by it.
        return Side(Kind[self.rule.name] if tau > 0 else Kind.TV, weights, tau)

    def reference_measure(self) -> Array:
        return np.ones_like(self.cost) if self.plain_entropy else np.outer(self.source, self.target)

    def scaled(self, factor: float) -> "Problem":
        """The same problem in another unit of cost, which has the same plans."""
        return replace(
            self,
            cost=factor * self.cost,
            tau_source=factor * self.tau_source,
            tau_target=factor * self.tau_target,
            epsilon=factor * self.epsilon,
            clouds=None,
        )

    def without_zero_weights(self) -> "Problem":
        rows, cols = self.source > 0, self.target > 0
        if rows.all() and cols.all():
            return self
        cost, source, target = self.cost[np.ix_(rows, cols)], self.source[rows], self.target[cols]
        return replace(self, cost=cost, source=source, target=target, clouds=None)

    def with_zero_weights(self, plan: Array) -> Array:
        """Turns a plan of `without_zero_weights()` into a plan of this problem."""
        full = np.zeros_like(self.cost)
        full[np.ix_(self.source > 0, self.target > 0)] = plan
        return full

    def augmented(self) -> "Problem":
        """Elastic as Balanced: a free extra row and column, each with the other side's total."""
        return replace(
            self,
            rule=Rule.BALANCED,
            cost=np.pad(self.cost, (0, 1)),
            source=np.append(self.source, self.target.sum()),
            target=np.append(self.target, self.source.sum()),
            clouds=None,
        )

    def _with_slack(self, plan: Array) -> Array:
        full = np.pad(plan, (0, 1))
        full[:-1, -1] = np.maximum(self.source - plan.sum(axis=1), 0)
        full[-1, :-1] = np.maximum(self.target - plan.sum(axis=0), 0)
        full[-1, -1] = plan.sum()
        return full

    def linear_cost(self, plan: Array) -> float:
        used = plan != 0
        return float(plan[used] @ self.cost[used])

    def objective(self, plan: Array) -> float:
        if self.has_entropic_slack:
            return self.augmented().objective(self._with_slack(plan))
        rows, cols = self.sides()
        value = self.linear_cost(plan)
        value += rows.penalty(plan.sum(axis=1)) + cols.penalty(plan.sum(axis=0))
        if self.epsilon == 0:
            return value
        if self.plain_entropy:
            return value + self.epsilon * float((xlogy(plan, plan) - plan).sum())
        return value + self.epsilon * float(kl_div(plan, self.reference_measure()).sum())

    def violation(self, plan: Array) -> float:
        """The L1 error in the rule's constraints, as a fraction of `total`."""
        rows, cols = self.sides()
        error = rows.violation(plan.sum(axis=1)) + cols.violation(plan.sum(axis=0))
        if self.rule is Rule.PARTIAL:
            error += abs(float(plan.sum()) - self.mass)
        return error / self.total

    def marginal_error(self, plan: Array, potentials: Potentials | None) -> float:
        """As `violation`, but under KL from the marginals that the potentials call for, or NaN."""
        if self.rule is not Rule.KL:
            return self.violation(plan)
        if potentials is None:
            return math.nan
        rows = plan.sum(axis=1) - self.source * np.exp(-potentials.f / self.tau_source)
        cols = plan.sum(axis=0) - self.target * np.exp(-potentials.g / self.tau_target)
        return float(np.abs(rows).sum() + np.abs(cols).sum()) / self.total

    def gibbs_plan(self, potentials: Potentials) -> Array:
        """The entropic plan that potentials stand for."""
        plan = self.reference_measure()
        plan[np.isinf(self.cost)] = 0
        used = plan > 0
        plan[used] *= np.exp((potentials.sums()[used] - self.cost[used]) / self.epsilon)
        return plan

    def dual_objective(self, potentials: Potentials) -> float:
        """A lower bound on every plan's objective, if the potentials are feasible."""
        if self.has_entropic_slack:
            raise ValueError("the bound would need the potentials of the extra row and column")
        rows, cols = self.sides()
        value = rows.dual_value(potentials.f) + cols.dual_value(potentials.g)
        if self.rule is Rule.PARTIAL and self.mass > 0:
            value += self.mass * potentials.mass_potential
        if self.epsilon == 0:
            return value
        constant = 0.0 if self.plain_entropy else float(self.source.sum() * self.target.sum())
        return value + self.epsilon * (constant - float(self.gibbs_plan(potentials).sum()))
