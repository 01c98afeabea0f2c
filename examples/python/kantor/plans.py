"""Plans that are not matrices, and what to do with any plan."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _core
from ._arrays import Integers, Reals, Sparse
from ._records import Record, Stored
from ._sparse import Compressed
from .costs import Cost, PointCloud, native_cost, native_matrix


class LazyPlan(Stored):
    """Sinkhorn's plan for a point cloud or a function. It computes its rows when they are needed.

    `plan @ values`, `plan.T @ values` and `values @ plan` work as for a matrix.
    """

    #: Makes NumPy leave `array @ plan` to this class.
    __array_ufunc__ = None

    def __init__(self, native: _core.LazyPlan, cost: Cost) -> None:
        self._native = native
        # The extension module only borrows a function, so that the collector can see any cycle.
        self._cost = cost

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of sources and of targets."""
        return self._native.shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._cost.dtype if isinstance(self._cost, PointCloud) else _arrays.DOUBLE

    def source_marginal(self) -> Reals:
        """P 1, the mass that each source sends."""
        return self._native.source_marginal()

    def target_marginal(self) -> Reals:
        """P' 1, the mass that each target receives."""
        return self._native.target_marginal()

    def apply(self, values: ArrayLike) -> Reals:
        """P @ values, for a vector or a matrix with a row for each target."""
        return self._times(values, transposed=False)

    def apply_transpose(self, values: ArrayLike) -> Reals:
        """P.T @ values, for a vector or a matrix with a row for each source."""
        return self._times(values, transposed=True)

    def row(self, i: int) -> Reals:
        """What source i sends to each target."""
        return self._native.row({"i": i})

    def to_dense(self) -> Reals:
        """The whole n x m matrix."""
        return self._native.to_dense()

    def transpose(self) -> "Transpose":
        """Lets `plan.transpose() @ values` stand for `apply_transpose`."""
        return Transpose(self)

    T = property(transpose)

    def __matmul__(self, values: ArrayLike) -> Reals:
        return self.apply(values)

    def __rmatmul__(self, values: ArrayLike) -> Reals:
        return self.apply_transpose(_arrays.reals("values", values).T).T

    def __repr__(self) -> str:
        return f"<LazyPlan of {self.shape[0]} sources and {self.shape[1]} targets, {self.dtype}>"

    def _times(self, values: ArrayLike, transposed: bool) -> Reals:
        array = _arrays.reals("values", values)
        product = self._native.times(_arrays.points("values", array), transposed)
        return product[:, 0] if array.ndim == 1 else product

    def _fields(self) -> dict[str, Any]:
        return {"cost": self._cost, "factors": self._native.factors()}

    def _restore(self, fields: dict[str, Any]) -> None:
        self._cost = fields["cost"]
        self._native = _core.LazyPlan(native_cost(self._cost), fields["factors"])


class GradientPlan(LazyPlan):
    """Sinkhorn's plan between structures that are not both dense. Its cost is a gradient that the
    solver made, which may go on reading the feature cost."""

    def __init__(self, native: _core.LazyPlan, function: object, single: bool) -> None:
        self._native = native
        # The extension module only borrows a feature cost that is a function.
        self._function = function
        self._single = single

    @property
    def dtype(self) -> np.dtype[Any]:
        return _arrays.SINGLE if self._single else _arrays.DOUBLE

    def _fields(self) -> dict[str, Any]:
        native = self._native
        return {"gradient": native.gradient(), "factors": native.factors(), "single": self._single}

    def _restore(self, fields: dict[str, Any]) -> None:
        self._function = None
        self._single = fields["single"]
        self._native = _core.gradient_plan(fields["gradient"], fields["factors"], self._single)


class Transpose:
    """The transpose of a `LazyPlan`, for products."""

    def __init__(self, plan: LazyPlan) -> None:
        self._plan = plan

    def __matmul__(self, values: ArrayLike) -> Reals:
        return self._plan.apply_transpose(values)


#: A `scipy.sparse.csr_array`, a NumPy array or a `LazyPlan`.
Plan: TypeAlias = Sparse | Reals | LazyPlan


def csr_array(native: _core.SparsePlan) -> Sparse:
    return Compressed(True, native.shape, *native.by_rows()).to_scipy()


class WithPlan(Record):
    """A result with a plan. A `csr_array` takes longer to build than a small problem takes to
    solve, so it is left until it is asked for."""

    _plan: Any

    @property
    def plan(self) -> Any:
        """Entry (i, j) is the mass that goes from source i to target j.

        It is a `scipy.sparse.csr_array` from the simplex. From Sinkhorn it is a NumPy array for a
        dense cost, a `csr_array` for a sparse one, and otherwise a `LazyPlan`. In a Gromov problem
        it is an array if both structures are, and otherwise a `LazyPlan`.
        """
        plan = self._plan
        if isinstance(plan, _core.SparsePlan):
            plan = self._plan = csr_array(plan)
        return plan

    def dense_plan(self) -> Reals:
        """The plan as a NumPy array, whatever its kind. That is `plan` itself if it is dense."""
        plan = self._plan
        if isinstance(plan, (_core.SparsePlan, LazyPlan)):
            return plan.to_dense()
        dense: Reals = plan if isinstance(plan, np.ndarray) else plan.toarray()
        return dense

    def _fields(self) -> dict[str, Any]:
        return {**vars(self), "_plan": self.plan}


def best_targets(plan: Plan) -> Integers:
    """For each source, the target that gets most of its mass, or -1 if it sends nothing.

    A tie goes to the lowest index, and several sources may get the same target.
    """
    if isinstance(plan, LazyPlan):
        return plan._native.best_targets()
    return _core.best_targets(native_matrix("plan", plan))
