"""Linear problems: any cost, under any rule, with either back end."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import ArrayLike

from . import _arrays, _core
from ._arguments import RuleOrBackend, WeightsOrChoice, arranged, required
from ._arrays import Reals
from ._records import Stored
from .backends import Backend, NetworkSimplex
from .costs import Cost, native_cost
from .plans import LazyPlan, WithPlan
from .rules import MassRule
from .status import Status


@dataclass(eq=False, repr=False)
class Result(WithPlan):
    """A plan with its proof.

    Write h(i, j) = f[i] + g[j] + mass_potential. An exact solve has h <= C, with equality wherever
    the plan has mass. Sinkhorn's plan is a[i] b[j] exp((h - C) / epsilon).

    Attributes:
        status: Why the solve ended. Only `converged` promises that the numbers are optimal.
        cost: The linear term <P, C>.
        objective: All that is minimised: the cost, the rule's penalties and the entropy term.
        mass: The sum of the plan.
        mass_potential: The price of one more unit of mass under `Partial`; otherwise 0.
        marginal_error: L1 distance between the plan's marginals and those that optimality
            requires, as a fraction of the larger total.
        duality_gap: Distance between the objective and a lower bound on it.
        iterations: Pivots of the simplex, or sweeps of Sinkhorn.
        f, g: Potentials of the sources and of the targets.
    """

    status: Status
    cost: float
    objective: float
    mass: float
    mass_potential: float
    marginal_error: float
    duality_gap: float
    iterations: int
    f: Reals
    g: Reals
    _plan: Any


def result_of(members: tuple[Any, ...], cost: Cost) -> Result:
    """From what the extension module returns."""
    result = Result(*members)
    if type(result._plan) is _core.LazyPlan:
        result._plan = LazyPlan(result._plan, cost)
    return result


def solve(
    cost: Cost,
    source: WeightsOrChoice = None,
    target: WeightsOrChoice = None,
    rule: RuleOrBackend = None,
    method: Backend | None = None,
) -> Result:
    """Moves the weights `source` onto the weights `target` at the least cost that `rule` allows.

    All but the cost may be left out, so `solve(cost, Sinkhorn(0.05))` is a call too.

    Args:
        cost: The n x m costs: a dense or sparse matrix, a `PointCloud`, a `Grid` or a function
            (i, j). They may have any sign. +inf forbids a pair, as does an absent sparse entry.
        source, target: n and m weights, which are never normalised. Left out, they are `uniform`.
        rule: How much mass moves. Left out, all of it does.
        method: The back end with its options. Left out, the solve is exact.

    Raises:
        InvalidInput: For NaN, -inf, a negative weight, shapes that disagree, unequal totals under
            `Balanced`, an option out of range, or an optimum that is unbounded or overflows.
        OutOfMemory: If the solve cannot fit in memory.
    """
    return result_of(_core.solve(native_cost(cost), *arranged(source, target, rule, method)), cost)


class Solver(Stored):
    """Solves one problem after another, resuming from its last basis or potentials.

    Costs, weights and rule may all change. A call raises `RuntimeError` while another is running,
    be it on another thread or around a callback. A pickle or a copy keeps only `method`.

    Attributes:
        method: The back end, which may be replaced between solves.
    """

    def __init__(self, method: Backend | None = None) -> None:
        self.method = NetworkSimplex() if method is None else required("method", method, Backend)
        self._native = _core.Solver()

    def solve(
        self,
        cost: Cost,
        source: ArrayLike | MassRule | None = None,
        target: ArrayLike | MassRule | None = None,
        rule: MassRule | None = None,
    ) -> Result:
        """As `kantor.solve`. The result stays valid after later calls."""
        arguments = arranged(source, target, rule, self.method)
        return result_of(self._native.solve(native_cost(cost), *arguments), cost)

    def start_from(self, f: ArrayLike, g: ArrayLike, mass_potential: float = 0.0) -> None:
        """Makes the next solve start from these potentials. They change only its time."""
        self._native.start_from(
            _arrays.vector("f", f), _arrays.vector("g", g), {"mass_potential": mass_potential}
        )

    def reset(self) -> None:
        """Makes the next solve start from nothing."""
        self._native.reset()

    def __repr__(self) -> str:
        return f"Solver({self.method!r})"

    def _fields(self) -> dict[str, Any]:
        return {"method": self.method}

    def _restore(self, fields: dict[str, Any]) -> None:
        Solver.__init__(self, **fields)
