"""Problems that are too large for a cost matrix, and checks of their answers a block at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

from problems.linear import TOLERANCE, Array, Indices, Potentials, Rule

FLOAT_TOLERANCE = 1e-4  # Of the L1 marginal error of the peers that run in single precision.
CHECKED_PAIRS = 10**10  # Of an exact answer.
SUMMED_PAIRS = 10**9  # With more, a marginal error is estimated from a sample.
SAMPLE = 1000  # Of the rows, and of the columns.
OUTLIERS = 10  # The largest errors in a sample, which stand only for themselves.
SAMPLE_SLACK = 1.2  # An estimate may be this many times the tolerance, by chance.


class Metric(IntEnum):
    """Named as in kantor, and numbered as release 1.0's bridge needs."""

    SQUARED_EUCLIDEAN = 0
    EUCLIDEAN = 1
    MANHATTAN = 2

    def in_scipy(self) -> str:
        return ("sqeuclidean", "euclidean", "cityblock")[self]


@dataclass(frozen=True)
class LargeProblem:
    """Distances between x and y, which may be the points of a grid, or else a sparse matrix."""

    source: Array
    target: Array
    x: Array | None = None
    y: Array | None = None
    grid: tuple[int, ...] = ()  # Its shape.
    sparse: csr_array | None = None
    rule: Rule = Rule.BALANCED
    mass: float = 0.0
    tau: float = 0.0
    epsilon: float = 0.0
    tolerance: float = TOLERANCE  # Of kantor's Sinkhorn.
    metric: Metric = Metric.SQUARED_EUCLIDEAN

    @property
    def side(self) -> int:
        """Of a square grid, and otherwise 0. Release 1.0's bridge reads it."""
        return self.grid[0] if len(self.grid) == 2 else 0

    def pairs(self) -> int:
        return len(self.source) * len(self.target)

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


def _gains(
    problem: LargeProblem, at: Potentials, chosen: Indices
) -> Iterator[tuple[Indices, Array]]:
    """f + g + the mass potential - C, for the chosen rows, a block at a time."""
    x, y = problem.points()
    left = np.column_stack([2 * x, at.f + at.mass_potential - (x * x).sum(axis=1), np.ones(len(x))])
    right = np.vstack([y.T, np.ones(len(y)), at.g - (y * y).sum(axis=1)])
    height = max(x.shape[1], 8)
    for first in range(0, len(chosen), height):
        rows = chosen[first : first + height]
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
    rows = np.arange(0, len(problem.source), max(problem.pairs() // CHECKED_PAIRS, 1))
    return max(float(gains.max()) for _, gains in _gains(problem, at, rows)) / problem.mean_cost()


def _kernel_products(problem: LargeProblem, at: Potentials, chosen: Indices) -> tuple[Array, Array]:
    """K b and K' a, for K = exp((f + g - C) / epsilon) on the chosen rows and 0 on the others."""
    by_row, by_column = np.zeros(len(problem.source)), np.zeros(len(problem.target))
    for rows, gains in _gains(problem, at, chosen):
        gains /= problem.epsilon
        kernel = np.exp(np.clip(gains, -100, 100, out=gains), out=gains)
        by_row[rows] = kernel @ problem.target
        by_column += problem.source[rows] @ kernel
    return by_row, by_column


def _errors(problem: LargeProblem, weights: Array, u: Array, products: Array) -> Array:
    """How far each point's marginal is from its weight, or under KL from what u calls for."""
    required = np.exp(-u / problem.tau) if problem.rule is Rule.KL else 1
    return weights * np.abs(products - required)


def _estimated_row_error(problem: LargeProblem, at: Potentials) -> float:
    n = len(problem.source)
    rows = np.random.default_rng(0).permutation(n)[:SAMPLE]
    products, _ = _kernel_products(problem, at, rows)
    errors = np.sort(_errors(problem, problem.source, at.f, products)[rows])
    return float(errors[-OUTLIERS:].sum() + (n - OUTLIERS) * errors[:-OUTLIERS].mean())


def marginal_error(problem: LargeProblem, at: Potentials) -> float:
    """The L1 error of both marginals of the plan a b' exp((f + g - C) / epsilon)."""
    a, b = problem.source, problem.target
    if problem.pairs() > SUMMED_PAIRS:
        transposed = replace(problem, source=b, target=a, x=problem.y, y=problem.x)
        swapped = at._replace(f=at.g, g=at.f)
        return _estimated_row_error(problem, at) + _estimated_row_error(transposed, swapped)
    rows, columns = _kernel_products(problem, at, np.arange(len(a)))
    return float(_errors(problem, a, at.f, rows).sum() + _errors(problem, b, at.g, columns).sum())


def accepted_error(problem: LargeProblem, tolerance: float) -> float:
    """The greatest `marginal_error` of an answer that counts as within the tolerance."""
    return tolerance * (SAMPLE_SLACK if problem.pairs() > SUMMED_PAIRS else 1)
