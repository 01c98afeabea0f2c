"""Clouds, grids and sparse costs that are too large for a matrix."""

import math
from dataclasses import replace

import numpy as np
from numpy.random import Generator
from scipy.ndimage import gaussian_filter
from scipy.sparse import csr_array

from inputs.linear import normal_clouds, random_weights
from problems.large import LargeProblem, Metric
from problems.linear import Array, Rule


def clouds(n: int, random: Generator, dimension: int = 2) -> LargeProblem:
    x, y, _ = normal_clouds(n, n, dimension, random)
    return LargeProblem(random_weights(n, random), random_weights(n, random), x, y)


def heavy_tailed(n: int, random: Generator) -> LargeProblem:
    """`plane`, with Student's t of three degrees of freedom in place of each normal."""
    x, y = random.standard_t(3, (2, n, 2))
    return LargeProblem(random_weights(n, random), random_weights(n, random), x, 2 + (1.5, 0.5) * y)


def square_under_kl(n: int, random: Generator, away: float = 0) -> LargeProblem:
    """Points in the unit square, but for a source and a target that are moved `away` together.

    Its epsilon is 0.003 of the square's mean cost, so that the far pair does not change it.
    """
    x, y = random.random((2, n, 2))
    x[0, 0] += away
    y[0, 0] += away
    weights = random_weights(n, random), random_weights(n, random)
    return LargeProblem(*weights, x, y, rule=Rule.KL, tau=1.0, epsilon=0.001)


def bins_as_cloud(n: int, random: Generator) -> LargeProblem:
    points = np.arange(n, dtype=np.float64)[:, None]
    return LargeProblem(random_weights(n, random), random_weights(n, random), points, points)


def bins(n: int, random: Generator) -> LargeProblem:
    return replace(bins_as_cloud(n, random), grid=(n,))


def images(n: int, random: Generator, metric: Metric = Metric.SQUARED_EUCLIDEAN) -> LargeProblem:
    """Two log-normal fields of about n pixels, with features from 1/512 to 1/8 of the side."""
    side = math.isqrt(n)

    def image() -> Array:
        layers = [
            gaussian_filter(random.normal(size=(side, side)), side / parts)
            for parts in (8, 32, 128, 512)
        ]
        weights = np.exp(sum(layer / layer.std() / 2**k for k, layer in enumerate(layers)))
        return np.asarray(weights.ravel() / weights.sum())

    points = np.ascontiguousarray(np.indices((side, side), dtype=np.float64).reshape(2, -1).T)
    return LargeProblem(image(), image(), points, points, (side, side), metric=metric)


def random_flow_on(cost: csr_array, random: Generator) -> LargeProblem:
    """The weights are the marginals of a random flow on the cost's pairs, so there is a plan."""
    flow = csr_array((random_weights(cost.nnz, random), cost.indices, cost.indptr), cost.shape)
    return LargeProblem(flow.sum(axis=1), flow.sum(axis=0), sparse=cost)


def sparse(n: int, random: Generator, per_row: int = 20) -> LargeProblem:
    """Random pairs with costs uniform on [0, 1]."""
    rows = np.repeat(np.arange(n, dtype=np.int32), per_row)
    columns = random.integers(n, size=len(rows), dtype=np.int32)
    cost = csr_array((np.ones(len(rows)), (rows, columns)), shape=(n, n))
    cost.data = random.random(cost.nnz)
    return random_flow_on(cost, random)
