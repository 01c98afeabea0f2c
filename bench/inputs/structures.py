"""Large Gromov problems whose right matching is known, each with the score of an answer."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.random import Generator
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import shortest_path
from scipy.spatial import KDTree
from scipy.stats import special_ortho_group

from inputs.matchings import mesh_of
from problems.linear import Array, Indices
from problems.structures import BestTargets, Clouds, Graphs, Structures

LUMPS = 12  # The normals in a mixture.
LUMP_SPREAD = 3  # The deviation of their centres. Their own is 1.
CELL_DIMENSION = 30
POINT_NOISE, CELL_NOISE = 0.01, 0.05
ATTACHMENTS = 5  # The edges that each new node of a Barabasi-Albert graph brings.
LOST_EDGES = 0.02
SCORED_POINTS = 5000  # Each costs a pass over the targets of a low-rank plan.
SCORED_VERTICES = 500  # Each costs two searches of the mesh.


@dataclass(frozen=True)
class Scored:
    problem: Structures
    score: Callable[[BestTargets], float]


def _share_right(sources: Indices, partners: Indices) -> Callable[[BestTargets], float]:
    return lambda best_targets: float(np.mean(best_targets(sources) == partners))


def _mixture(n: int, dimension: int, random: Generator) -> Array:
    """Normals whose shares grow as 1, 2, 3 and so on, so that it has no symmetry."""
    centres = LUMP_SPREAD * random.normal(size=(LUMPS, dimension))
    shares = np.arange(1, LUMPS + 1)
    lumps = random.choice(LUMPS, n, p=shares / shares.sum())
    points: Array = centres[lumps] + random.normal(size=(n, dimension))
    return points


def _turn(dimension: int, random: Generator) -> Array:
    return np.asarray(special_ortho_group.rvs(dimension, random_state=random))


def _noisy_copy(x: Array, noise: float, random: Generator, squared: bool = True) -> Scored:
    y = x @ _turn(x.shape[1], random) + noise * random.normal(size=x.shape)
    order = random.permutation(len(x))
    sources = np.arange(min(len(x), SCORED_POINTS))
    return Scored(Clouds(x, y[order], squared), _share_right(sources, np.argsort(order)[sources]))


def lumpy_copy(n: int, random: Generator, squared: bool = True) -> Scored:
    return _noisy_copy(_mixture(n, 3, random), POINT_NOISE, random, squared)


def cells_copy(n: int, random: Generator) -> Scored:
    """The variance of axis k falls as 1 / k, like that of principal components."""
    x = _mixture(n, CELL_DIMENSION, random) / np.sqrt(np.arange(1, CELL_DIMENSION + 1))
    return _noisy_copy(x, CELL_NOISE, random)


def lumpy_samples(n: int, random: Generator) -> Scored:
    """The score is the mean distance from the true place, over the root mean square radius."""
    x, other = np.split(_mixture(2 * n, 3, random), 2)
    sources, radius = np.arange(min(n, SCORED_POINTS)), np.sqrt(x.var(axis=0).sum())

    def score(best_targets: BestTargets) -> float:
        errors = np.linalg.norm(other[best_targets(sources)] - x[sources], axis=1)
        return float(errors.mean() / radius)

    return Scored(Clouds(x, other @ _turn(3, random)), score)


def _adjacency(edges: Indices, n: int) -> csr_array:
    """Each edge is listed once."""
    one_way = coo_array((np.ones(len(edges)), tuple(edges.T)), shape=(n, n))
    return csr_array(one_way + one_way.T)


def _reordered(graph: csr_array, order: Indices) -> csr_array:
    return csr_array(graph[order][:, order].sorted_indices())


def scale_free_copy(n: int, random: Generator) -> Scored:
    """Barabasi and Albert's graph: a new node joins earlier ones in proportion to their degrees."""
    ends = [end for leaf in range(ATTACHMENTS) for end in (ATTACHMENTS, leaf)]
    for node in range(ATTACHMENTS + 1, n):
        chosen: set[int] = set()
        while len(chosen) < ATTACHMENTS:
            chosen.add(ends[random.integers(len(ends))])
        ends += [end for other in sorted(chosen) for end in (node, other)]
    edges = random.permutation(n)[np.reshape(ends, (-1, 2))]
    kept = random.permutation(edges)[round(LOST_EDGES * len(edges)) :]
    partners = random.permutation(n)
    graphs = Graphs(_adjacency(edges, n), _adjacency(partners[kept], n))
    return Scored(graphs, _share_right(np.arange(n), partners))


def coauthors(data: Path, alpha: float, random: Generator) -> Scored:
    """ACM's network against DBLP's. The true partners of only some authors are known."""

    def read(name: str) -> Array:
        return np.asarray(np.load(data / "graphs" / f"{name}.npy"))

    def shuffled(name: str) -> tuple[csr_array, Array, Indices]:
        counts = read(f"{name}_features").astype(float)
        order = random.permutation(len(counts))
        graph = _adjacency(read(f"{name}_edges").astype(np.int64), len(counts))
        features = counts / np.linalg.norm(counts, axis=1, keepdims=True)
        return _reordered(graph, order), features[order], np.argsort(order)

    (acm, x, in_acm), (dblp, y, in_dblp) = shuffled("acm"), shuffled("dblp")
    sources, partners = read("acm_dblp_truth").astype(np.int64).T
    graphs = Graphs(acm, dblp, features=(x, y), alpha=alpha)
    return Scored(graphs, _share_right(in_acm[sources], in_dblp[partners]))


def _diameter(mesh: csr_array, paths: Array) -> float:
    """The longest path from any vertex that ends the longest of one of the given rows."""
    return float(shortest_path(mesh, indices=np.unique(paths.argmax(axis=1))).max())


def horse(data: Path, pose: str, random: Generator) -> Scored:
    """The score is the mean geodesic error over the diameter, or that of the mirror image."""
    first, second = (mesh_of(data, "horse", name) for name in ("reference", pose))
    vertices = np.load(data / "shapes" / "horse_reference.npy").astype(float)
    scored = random.choice(len(vertices), SCORED_VERTICES, replace=False)
    mirrored = vertices[scored]
    mirrored[:, 0] = 2 * vertices[:, 0].mean() - mirrored[:, 0]
    truths = scored, KDTree(vertices).query(mirrored)[1]
    paths = [shortest_path(second, indices=truth) for truth in truths]
    diameter = _diameter(second, paths[0])
    orders = random.permutation(len(vertices)), random.permutation(len(vertices))

    def score(best_targets: BestTargets) -> float:
        found = orders[1][best_targets(np.argsort(orders[0])[scored])]
        return min(float(rows[np.arange(len(found)), found].mean()) for rows in paths) / diameter

    graphs = Graphs(_reordered(first, orders[0]), _reordered(second, orders[1]), geodesic=True)
    return Scored(graphs, score)
