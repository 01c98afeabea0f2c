"""One Gromov solve, in POT's terms."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

import kantor
from kantor._arrays import is_sparse
from kantor.structures import sparse_structure

from .._arguments import Array, Log, Reals, balanced, check_keywords, choice, reals, shaped, weights
from .._control import Control, is_set
from .._entropic import DEFAULT_TOLERANCE
from .._errors import MismatchError, unsupported
from .._exact import exact_log, solve_exact
from .._outputs import Differentiable, with_gradients

#: kantor's name for each `loss_fun`.
LOSSES = {"square_loss": "squared", "kl_loss": "kl"}
#: What POT adds to an entry before it takes the logarithm. kantor refuses a zero there.
KL_FLOOR = 1e-18
#: The gap is about the square of the error of an entropic plan, so six digits of it take this.
_ENTROPIC_GAP = 1e-14
#: The search makes many descents. A caller who allows fewer steps than this wants POT's one.
_FEWEST_STEPS_TO_SEARCH = 1000
#: The arguments that make up the objective, in the names of all the calls.
_COSTS = ("C1", "C2", "Ca", "Cb", "M", "alpha")
#: The bounds of POT's line search, as kantor has them.
_STEP_RANGE = {"alpha_min": 0, "alpha_max": 1}


def structure(name: str, value: Array, sparse: bool = False) -> Any:
    """A square matrix. If `sparse`, it may be one of SciPy's, and then becomes a sparse array."""
    if sparse and is_sparse(value):
        matrix = sparse_structure(name, value).to_scipy().astype(np.float64, copy=False)
    else:
        matrix = reals(name, value, 2)
    if matrix.shape[0] != matrix.shape[1]:
        raise MismatchError(f"{name} has the shape {matrix.shape}, but must be square")
    return matrix


def _dense(matrix: Any) -> Any:
    return matrix.toarray() if is_sparse(matrix) else matrix


def check_descent_keywords(keywords: Mapping[str, object], *others: str) -> None:
    """Refuses those of POT's `**kwargs` that would change its Frank-Wolfe descent."""
    check_keywords(keywords, (*_STEP_RANGE, *others))
    for name, bound in _STEP_RANGE.items():
        if keywords.get(name) not in (None, bound):
            raise unsupported(f"{name}={keywords[name]}", "its steps range from 0 to 1")


class Problem:
    """The data of a plain problem, in which M is None, or of a fused one."""

    def __init__(
        self, M: Array, C1: Array, C2: Array, p: Array, q: Array, loss_fun: str, alpha: float = 1.0
    ) -> None:
        self.loss = LOSSES[choice("loss_fun", loss_fun, LOSSES)]
        self.C1, self.C2 = structure("C1", C1, sparse=True), structure("C2", C2, sparse=True)
        if self.loss == "kl":
            self.C1, self.C2 = _dense(self.C1), _dense(self.C2) + KL_FLOOR
        self.shape = self.C1.shape[0], self.C2.shape[0]
        self.p, self.q = weights("p", p, self.shape[0]), weights("q", q, self.shape[1])
        self.M = None if M is None else shaped("M", M, self.shape)
        self.alpha = 1.0 if M is None else float(reals("alpha", alpha).item())

    def solve(
        self,
        control: Control,
        G0: Array,
        rule: kantor.MassRule | None = None,
        epsilon: float | None = None,
        inner: Control | None = None,
    ) -> "Solution":
        """Searches, or descends from G0. `inner` holds the options of each linear problem."""
        if rule is None:
            self.q = balanced(self.p, self.q, "p and q")
        inner = inner or Control()
        method: kantor.Backend
        if epsilon is None:
            method, options = kantor.NetworkSimplex(**inner.exact_options()), control.options()
        else:
            # An error in a partial plan's mass would keep the gap open.
            accuracy = None if rule is None else DEFAULT_TOLERANCE
            method = kantor.Sinkhorn(epsilon, entropy="plain", **inner.options(accuracy))
            options = control.options(_ENTROPIC_GAP)
        if G0 is not None:
            options["start"] = shaped("G0", G0, self.shape)
        elif is_set(control.limit) and options["max_iterations"] < _FEWEST_STEPS_TO_SEARCH:
            options["start"] = self._product_plan(rule)
        result = self._run(rule, method, options)
        stalled = result.status is kantor.Status.stalled
        if epsilon is not None and stalled and not is_set(control.tolerance):
            # The caller did not ask for so small a gap, so kantor's own tolerance judges the plan.
            again = {**control.options(), "start": result.dense_plan()}
            result = self._run(rule, method, again)
        control.report(result)
        return Solution(self, result, rule, exact=epsilon is None)

    def _run(
        self, rule: kantor.MassRule | None, method: kantor.Backend, options: Mapping[str, Any]
    ) -> kantor.GromovResult:
        data = self.C1, self.C2, self.p, self.q
        if self.M is None:
            return kantor.gromov_wasserstein(*data, rule, method, loss=self.loss, **options)
        return kantor.fused_gromov_wasserstein(
            self.M, *data, self.alpha, rule, method, loss=self.loss, **options
        )

    def _product_plan(self, rule: kantor.MassRule | None) -> Reals:
        """POT's start: the product of the weights, with the mass that must move."""
        plan = np.outer(self.p, self.q)
        mass = rule.mass if isinstance(rule, kantor.Partial) else self.p.sum()
        return plan * (mass / plan.sum()) if plan.any() else plan


@dataclass
class Solution:
    """A plan, and the numbers that POT derives from it."""

    problem: Problem
    result: kantor.GromovResult
    rule: kantor.MassRule | None
    exact: bool

    @cached_property
    def plan(self) -> Differentiable:
        """The dense plan. As in POT, an exact one counts as a constant of a loss that uses it."""
        return Differentiable(self.result.dense_plan(), constant_in=_COSTS if self.exact else ())

    @property
    def terms(self) -> Log:
        """The two terms of the value, each with its weight."""
        alpha, result = self.problem.alpha, self.result
        linear = (1 - alpha) * result.feature_cost if alpha < 1 else 0.0
        return {"quad_loss": alpha * result.structure_cost, "lin_loss": linear}

    @property
    def value(self) -> Differentiable:
        """The objective without the entropy. Only a minimum has the envelope's gradients."""
        value = sum(self.terms.values())
        return with_gradients(value, self._gradients) if self.exact else Differentiable(value)

    @cached_property
    def linearised(self) -> Log:
        """The log of `emd` with the objective's gradient as its cost, as POT's last step leaves."""
        problem = self.problem
        cost = problem.alpha * (self._product(transposed=False) + self._product(transposed=True))
        if problem.M is not None and problem.alpha < 1:
            cost += (1 - problem.alpha) * problem.M
        result = solve_exact(cost, problem.p, problem.q, Control(), self.rule)
        return exact_log(result, problem.p, problem.q, centre=self.rule is None)

    def descent_log(self, key: str) -> Log:
        """The log of an exact solve, with the value under `key`."""
        return {**self.linearised, "loss": [self.value.value], key: self.value}

    def entropic_log(self, key: str) -> Log:
        """The same for an entropic solve."""
        return {"err": [self.result.gap], key: self.value}

    def _product(self, transposed: bool) -> Any:
        """sum over k, l of L(C1[i, k], C2[j, l]) P[k, l] (Peyre, Cuturi and Solomon, 2016)."""
        x, y, plan = self.problem.C1, self.problem.C2, self.plan.value
        if transposed:
            x, y = x.T, y.T
        if self.problem.loss == "kl":
            own_x, own_y, factor = x * np.log(x + KL_FLOOR) - x, y, np.log(y)
        else:
            own_x, own_y, factor = x**2, y**2, 2 * y
        return np.add.outer(own_x @ plan.sum(1), own_y @ plan.sum(0)) - x @ plan @ factor.T

    def _gradients(self) -> dict[str, Any]:
        problem, plan = self.problem, self.plan.value
        x, y, alpha = _dense(problem.C1), _dense(problem.C2), problem.alpha
        sources, targets = (np.outer(side, side) for side in (plan.sum(1), plan.sum(0)))
        if problem.loss == "kl":
            in_x = np.log(x + KL_FLOOR) * sources - plan @ np.log(y) @ plan.T
            in_y = targets - plan.T @ x @ plan / y
        else:
            in_x = 2 * (x * sources - plan @ y @ plan.T)
            in_y = 2 * (y * targets - plan.T @ x @ plan)
        gradients = {
            "C1": alpha * in_x,
            "C2": alpha * in_y,
            "M": (1 - alpha) * plan,
            "alpha": self.result.structure_cost - self.result.feature_cost,
        }
        if self.rule is None:
            u, v = self.linearised["u"], self.linearised["v"]
            gradients.update(p=u - u.mean(), q=v - v.mean())
        return gradients
