"""Problems that are too large for a cost matrix, and checks of their answers a block at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

from problems.linear import Array, Potentials, Rule

LARGE_TOLERANCE = 1e-4  # Of Sinkhorn's L1 marginal error. Peers in single precision can reach it.
CHECKED_PAIRS = 10**10


class Metric(IntEnum):
    """Named as in kantor, and numbered as release 1.0's bridge needs."""

    SQUARED_EUCLIDEAN = 0
    EUCLIDEAN = 1
    MANHATTAN = 2

    def in_scipy(self) -> str:
        return ("sqeuclidean", "euclidean", "cityblock")[self]


@dataclass(frozen=True)
class LargeProblem:
    """Distances between x and y, which may be a square grid, or else a sparse matrix."""

    source: Array
    target: Array
    x: Array | None = None
    y: Array | None = None
    side: int = 0
    sparse: csr_array | None = None
    rule: Rule = Rule.BALANCED
    mass: float = 0.0
    tau: float = 0.0
    epsilon: float = 0.0
    metric: Metric = Metric.SQUARED_EUCLIDEAN

    def points(self) -> tuple[Array, Array]:
        assert self.x is not None
        assert self.y is not None
        return self.x, self.y

    def mean_cost(self) -> float:
        """Exact for squared distances, and otherwise from a sample."""
        x, y = self.points()
        if self.metric is not Metric.SQUARED_EUCLIDEAN:
            return float(cdist(x[:: 1 + len(x) // 100], y, self.metric.in_scipy()).mean())
        return float((x.var(axis=0) + y.var(axis=0) + (x.mean(axis=0) - y.mean(axis=0)) ** 2).sum())


class LargeSolution(NamedTuple):
    """The exact peers give only the objective, and the entropic ones only the potentials."""

    potentials: Potentials | None = None
    objective: float = np.nan
    iterations: int = 0


def _gains(problem: LargeProblem, at: Potentials, step: int = 1) -> Iterator[tuple[slice, Array]]:
    """f + g + the mass potential - C, for one in `step` of the blocks of rows."""
    x, y = problem.points()
    left = np.column_stack([2 * x, at.f + at.mass_potential - (x * x).sum(axis=1), np.ones(len(x))])
    right = np.vstack([y.T, np.ones(len(y)), at.g - (y * y).sum(axis=1)])
    height = max(x.shape[1], 8)
    for first in range(0, len(x), height * step):
        rows = slice(first, first + height)
        if problem.metric is Metric.SQUARED_EUCLIDEAN:
            yield rows, left[rows] @ right
        else:
            costs = cdist(x[rows], y, problem.metric.in_scipy())
            yield rows, (at.f[rows, None] + at.mass_potential) + (at.g - costs)


def dual_violation(problem: LargeProblem, at: Potentials) -> float:
    """The greatest f + g - C over the mean cost, among all pairs or about CHECKED_PAIRS of them."""
    if problem.sparse is not None:
        pairs = problem.sparse.tocoo()
        return float((at.f[pairs.row] + at.g[pairs.col] - pairs.data).max() / pairs.data.mean())
    step = max(len(problem.source) * len(problem.target) // CHECKED_PAIRS, 1)
    return max(float(gains.max()) for _, gains in _gains(problem, at, step)) / problem.mean_cost()


def _kernel_products(problem: LargeProblem, at: Potentials) -> tuple[Array, Array]:
    """K b and K' a, for K = exp((f + g - C) / epsilon)."""
    by_row, by_column = np.zeros(len(problem.source)), np.zeros(len(problem.target))
    for rows, gains in _gains(problem, at):
        gains /= problem.epsilon
        kernel = np.exp(np.clip(gains, -100, 100, out=gains), out=gains)
        by_row[rows] = kernel @ problem.target
        by_column += problem.source[rows] @ kernel
    return by_row, by_column


def _grid_product(problem: LargeProblem, own: Array, other: Array, weights: Array) -> Array:
    """One of those products on a grid, as a log-sum-exp along each axis."""
    places = np.arange(problem.side)
    steps = np.square(places[:, None] - places) / problem.epsilon
    logs = (other / problem.epsilon + np.log(weights)).reshape(problem.side, -1)
    for _ in range(2):
        logs = np.array([np.logaddexp.reduce(line - steps, axis=1) for line in logs]).T
    return np.asarray(np.exp(logs.ravel() + own / problem.epsilon))


def marginal_error(problem: LargeProblem, at: Potentials) -> float:
    """The L1 error of both marginals of the balanced plan a b' exp((f + g - C) / epsilon)."""
    a, b = problem.source, problem.target
    if problem.side:
        rows, columns = _grid_product(problem, at.f, at.g, b), _grid_product(problem, at.g, at.f, a)
    else:
        rows, columns = _kernel_products(problem, at)
    return float(a @ np.abs(rows - 1) + b @ np.abs(columns - 1))
