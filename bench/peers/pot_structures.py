"""POT's two Gromov solvers for large problems: the low-rank one and the quantized one.

The quantized solver is called by its documented steps. The functions that join them always build
the dense plan, and that for graphs replaces the partition that it is asked for by a random one.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
import ot
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, shortest_path

import memory
from problems.linear import Array, Indices
from problems.structures import BestTargets, Clouds, Graphs, NoFormError, Structures, from_factors
from timing import Run, Solve, timed

RANK = 20  # OTT-JAX is given the same.
PARTS = 500


def low_rank(problem: Structures) -> Solve:
    if not (isinstance(problem, Clouds) and problem.squared):
        raise NoFormError
    x, y = problem.x - problem.x.mean(axis=0), problem.y - problem.y.mean(axis=0)

    def run() -> Run:
        seconds, factors = timed(ot.lowrank_gromov_wasserstein_samples, x, y, rank=RANK)
        return seconds, from_factors(*factors)

    return run


class _Partition(NamedTuple):
    part: Indices  # Of each point.
    representatives: Indices
    between: Array  # The structure between the representatives.
    within: list[Array]  # That from each representative to the points of its part.

    def members(self) -> list[Indices]:
        return [np.flatnonzero(self.part == label) for label in np.unique(self.part)]


def _clusters(points: Array) -> tuple[Indices, Indices]:
    part, chosen = ot.gromov.get_partition_and_representants_samples(points, PARTS, "kmeans")
    return part, np.array(chosen)


def _of_cloud(points: Array, squared: bool) -> _Partition:
    part, chosen = _clusters(points)
    weights = ot.unif(len(points))
    between, within, _ = ot.gromov.format_partitioned_samples(points, weights, part, chosen)
    if not squared:
        between, within = np.sqrt(between), [np.sqrt(squares) for squares in within]
    return _Partition(part, chosen, between, within)


def _communities(graph: csr_array) -> tuple[Indices, Indices]:
    memory.require(graph.shape[0] ** 2)
    joined = graph.astype(bool).toarray()
    # Fluid communities are POT's default, but exist only in a connected graph.
    method = "fluid" if connected_components(graph)[0] == 1 else "louvain"
    part = ot.gromov.get_graph_partition(joined, PARTS, method, nx=ot.backend.NumpyBackend())
    return part, np.array(ot.gromov.get_graph_representants(joined, part, "pagerank"))


def _of_graph(graph: csr_array, geodesic: bool, features: Array | None, alpha: float) -> _Partition:
    """Paths are searched from the representatives alone."""
    part, chosen = _communities(graph) if features is None else _clusters(features)
    rows = shortest_path(graph, indices=chosen) if geodesic else graph[chosen].toarray()
    mixed = alpha * rows
    if features is not None:
        mixed += (1 - alpha) * ot.dist(features[chosen], features, "cosine")
    within = [row[part == label] for row, label in zip(mixed, np.unique(part), strict=True)]
    return _Partition(part, chosen, rows[:, chosen], within)


def _best_targets(sides: list[_Partition], coarse: Array, local: dict[Any, Array]) -> BestTargets:
    def best_targets(wanted: Indices) -> Indices:
        sources, targets = (side.members() for side in sides)
        best, most = np.full(len(sides[0].part), -1), np.zeros(len(sides[0].part))
        for (i, j), plan in local.items():
            masses = coarse[i, j] * plan.max(axis=1)
            more = masses > most[sources[i]]
            best[sources[i][more]] = targets[j][plan.argmax(axis=1)[more]]
            most[sources[i][more]] = masses[more]
        return best[wanted]

    return best_targets


def _quantized(problem: Structures) -> BestTargets:
    cost, alpha = None, 1.0
    if isinstance(problem, Clouds):
        sides = [_of_cloud(points, problem.squared) for points in (problem.x, problem.y)]
    else:
        assert isinstance(problem, Graphs)
        (x, y), alpha = problem.features or (None, None), problem.alpha
        graphs = (problem.first, x), (problem.second, y)
        sides = [_of_graph(graph, problem.geodesic, features, alpha) for graph, features in graphs]
        if x is not None and y is not None:
            cost = ot.dist(x[sides[0].representatives], y[sides[1].representatives], "cosine")
    coarse, local, _ = ot.gromov.quantized_fused_gromov_wasserstein_partitioned(
        *(side.between for side in sides),
        *(side.within for side in sides),
        *([np.full(len(row), 1 / len(side.part)) for row in side.within] for side in sides),
        MR=cost,
        alpha=alpha,
    )
    return _best_targets(sides, coarse, local)


def quantized(problem: Structures) -> Solve:
    return partial(timed, _quantized, problem)
