# mypy: disable-error-code="import-not-found, import-untyped, no-untyped-call, unused-ignore"
"""OTT-JAX's low-rank Gromov-Wasserstein solver, in single precision."""

from typing import Any

import jax
import numpy as np
from ott.geometry.costs import Euclidean
from ott.geometry.geometry import Geometry
from ott.geometry.pointcloud import PointCloud
from ott.problems.quadratic.quadratic_problem import QuadraticProblem
from ott.solvers.quadratic.gromov_wasserstein_lr import LRGromovWasserstein
from scipy.sparse import csr_array
from scipy.sparse.csgraph import shortest_path

import memory
from problems.structures import Clouds, Graphs, Structures, from_factors
from timing import Run, Solve, timed

jax.config.update("jax_platforms", "cpu")

# By default it makes 10,000 iterations before it first tests for convergence.
ITERATIONS: dict[str, Any] = {"min_iterations": 50, "inner_iterations": 10, "max_iterations": 1000}
GAMMA = 10.0  # Its default step, which suits a gradient of about 1.
COST_RANK = 20  # Of its own approximation of Euclidean distances.


def _between_clouds(problem: Clouds, x: Any, y: Any) -> Any:
    if problem.squared:
        return QuadraticProblem(PointCloud(x), PointCloud(y))
    return QuadraticProblem(*(PointCloud(z, cost_fn=Euclidean()) for z in (x, y)), ranks=COST_RANK)


def _between_graphs(problem: Graphs, c1: Any, c2: Any) -> Any:
    if problem.features is None:
        return QuadraticProblem(Geometry(c1), Geometry(c2))
    # Between rows of length 1, the cosine cost is half the squared distance.
    x, y = ((rows / np.sqrt(2)).astype(np.float32) for rows in problem.features)
    cost, penalty = PointCloud(x, y).to_LRCGeometry(), (1 - problem.alpha) / problem.alpha
    return QuadraticProblem(Geometry(c1), Geometry(c2), cost, fused_penalty=penalty)


def _dense(graph: csr_array, geodesic: bool) -> Any:
    if not geodesic:
        return graph.astype(np.float32).toarray()
    paths = shortest_path(graph).astype(np.float32)
    paths /= paths.max()
    return paths


def _sides(problem: Structures) -> list[Any]:
    """Clouds are centred and share a scale, at which they fit in a ball of diameter 1."""
    if isinstance(problem, Graphs):
        return [_dense(graph, problem.geodesic) for graph in (problem.first, problem.second)]
    assert isinstance(problem, Clouds)
    clouds = [points - points.mean(axis=0) for points in (problem.x, problem.y)]
    diameter = 2 * max(np.linalg.norm(points, axis=1).max() for points in clouds)
    return [(points / diameter).astype(np.float32) for points in clouds]


def prepare(rank: int, problem: Structures) -> Solve:
    pose: Any
    gamma = GAMMA
    if isinstance(problem, Clouds):
        pose, shapes = _between_clouds, (problem.x.shape, problem.y.shape)
    else:
        assert isinstance(problem, Graphs)
        pose, shapes = _between_graphs, (problem.first.shape, problem.second.shape)
        if problem.features is not None:  # They dominate the gradient, and have this weight.
            gamma *= 1 - problem.alpha

    def solve(*sides: Any) -> Any:
        result = LRGromovWasserstein(rank, gamma, **ITERATIONS)(pose(problem, *sides))
        return result.q, result.r, result.g

    arguments = [jax.ShapeDtypeStruct(shape, np.float32) for shape in shapes]
    compiled = jax.jit(solve).lower(*arguments).compile()
    needs: Any = compiled.memory_analysis()
    memory.require(needs.argument_size_in_bytes + needs.temp_size_in_bytes)

    def run() -> Run:
        seconds, factors = timed(lambda: jax.block_until_ready(compiled(*_sides(problem))))
        return seconds, from_factors(*map(np.asarray, factors))

    return run
