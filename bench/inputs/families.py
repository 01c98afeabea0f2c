"""Large exact problems with the structures on which a plain simplex takes n² steps."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from inputs.large import random_flow_on
from inputs.linear import random_weights
from problems.large import LargeProblem, Metric
from problems.linear import Array, Rule

FEW = 10
NEIGHBOURS = 16


def _between(x: Array, y: Array, random: Generator) -> LargeProblem:
    return LargeProblem(random_weights(len(x), random), random_weights(len(y), random), x, y)


def normal_to_uniform(metric: Metric, n: int, random: Generator) -> LargeProblem:
    x, y = random.normal(size=(n, 2)), random.uniform(-2, 2, (n, 2))
    return replace(_between(x, y, random), metric=metric)


def translation(n: int, random: Generator) -> LargeProblem:
    x, weights = random.random((n, 2)), np.full(n, 1 / n)
    return LargeProblem(weights, weights, x, x + np.array([3, 4]), metric=Metric.EUCLIDEAN)


def helix(n: int, random: Generator) -> LargeProblem:
    angles = random.uniform(0, 6 * np.pi, (2, n))
    x, y = np.stack([np.cos(angles), np.sin(angles), angles / 5], axis=-1)
    return _between(x, y, random)


def far_clusters(n: int, random: Generator) -> LargeProblem:
    """Two unit squares 100 apart. The far one has half the sources and a quarter of the targets."""
    x, y = random.random((2, n, 2))
    x[: n // 2, 0] += 100
    y[: n // 4, 0] += 100
    return _between(x, y, random)


def line(n: int, random: Generator) -> LargeProblem:
    return _between(random.random((n, 1)), random.random((n, 1)), random)


def few_to_many(n: int, random: Generator) -> LargeProblem:
    return _between(random.random((FEW, 2)), random.random((n, 2)), random)


def translated_kl(n: int, random: Generator) -> LargeProblem:
    x, y = random.random((2, n, 2))
    return replace(_between(x, y + np.array([3, 4]), random), rule=Rule.KL, tau=10.0)


def mostly_empty_l2(n: int, random: Generator) -> LargeProblem:
    """A tenth of the points have a weight of 1, and the others 0."""
    a, b = (np.arange(n) % 10 == np.array([[0], [1]])).astype(float)
    x, y = random.random((2, n, 2))
    return LargeProblem(a, b, x, y, rule=Rule.L2, tau=1.0)


def neighbours(n: int, random: Generator) -> LargeProblem:
    """Squared distances from each source to its nearest targets in the unit square."""
    x, y = random.random((2, n, 2))
    distances, columns = KDTree(y).query(x, NEIGHBOURS)
    starts = NEIGHBOURS * np.arange(n + 1)
    cost = csr_array((distances.ravel() ** 2, columns.ravel(), starts), shape=(n, n))
    return random_flow_on(cost.sorted_indices(), random)
