"""Gromov problems whose right matching is known. The second side is always shuffled."""

from dataclasses import dataclass
from functools import cache
from itertools import combinations
from pathlib import Path

import numpy as np
from numpy.random import Generator
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import cdist

from problems.gromov import Pair
from problems.linear import Array, Indices

GRAPHS = ("sparse", "dense", "attached", "regular", "tree", "binary tree", "ring", "path", "grid")
CLOUDS = ("normal", "stretched", "cube", "clusters", "curve")
POSES = {"lion": ("reference", "01", "05"), "horse": ("reference", "01", "05", "08")}


@dataclass(frozen=True)
class Planted:
    pair: Pair
    partners: Indices  # The true target of each source, or -1.

    def plan(self) -> Array:
        plan = np.zeros((len(self.pair.c1), len(self.pair.c2)))
        sources = np.flatnonzero(self.partners >= 0)
        plan[sources, self.partners[sources]] = 1 / len(plan)
        return plan


def reordered(structure: Array, order: Indices) -> Array:
    return np.ascontiguousarray(structure[np.ix_(order, order)])


def planted(c1: Array, c2: Array, random: Generator, shared: int | None = None) -> Planted:
    """Point i is the same on both sides, or only the first `shared` points are."""
    order = random.permutation(len(c2))
    partners = np.argsort(order)
    if shared is None:
        return Planted(Pair(c1, reordered(c2, order)), partners)
    partners[shared:] = -1
    return Planted(Pair(c1, reordered(c2, order), mass=shared / len(c1)), partners)


def adjacency_of(edges: Indices, n: int) -> Array:
    adjacency = np.zeros((n, n))
    adjacency[edges[:, 0], edges[:, 1]] = adjacency[edges[:, 1], edges[:, 0]] = 1
    np.fill_diagonal(adjacency, 0)
    return adjacency


def draw_graph(kind: str, n: int, random: Generator) -> Array:
    """The adjacency matrix of a graph of about n nodes."""
    later = np.arange(1, n)
    if kind in ("sparse", "dense"):
        chance = random.uniform(1, 6) / n if kind == "sparse" else random.uniform(0.15, 0.6)
        edges = np.argwhere(np.triu(random.random((n, n)) < chance))
    elif kind == "attached":  # Each node joins the ends of two earlier edges.
        ends = [0, 1]
        for node in range(2, n):
            ends += [node, random.choice(ends), node, random.choice(ends)]
        edges = np.reshape(ends, (-1, 2))
    elif kind == "regular":  # Four edges at each node, from two rings that share none.
        rings = random.permutation(n), random.permutation(n)
        adjacency = adjacency_of(np.vstack([np.c_[ring, np.roll(ring, 1)] for ring in rings]), n)
        return adjacency if adjacency.sum() == 4 * n else draw_graph(kind, n, random)
    elif kind == "grid":
        width = int(random.integers(2, np.sqrt(n) + 1))
        places = np.c_[np.divmod(np.arange(n // width * width), width)]
        edges = np.argwhere(cdist(places, places, "cityblock") == 1)
        return adjacency_of(edges, len(places))
    elif kind == "ring":
        edges = np.c_[np.arange(n), np.roll(np.arange(n), 1)]
    else:
        parents = {"tree": random.integers(later), "binary tree": (later - 1) // 2}
        edges = np.c_[later, parents.get(kind, later - 1)]
    return adjacency_of(edges, n)


def path_lengths(adjacency: Array) -> Array:
    hops: Array = shortest_path(adjacency, unweighted=True)
    hops[np.isinf(hops)] = 2 * hops[np.isfinite(hops)].max()
    return hops


def draw_cloud(kind: str, n: int, random: Generator) -> Array:
    """Points in two to five dimensions, whose coordinates have a mean variance of 1."""
    dimension = int(random.choice([2, 3, 3, 5]))
    points = random.normal(size=(n, dimension))
    if kind == "stretched":
        points *= random.uniform(0.3, 1, dimension)
    elif kind == "cube":
        points = random.random((n, dimension))
    elif kind == "clusters":
        points += 3 * random.normal(size=(5, dimension))[random.integers(5, size=n)]
    elif kind == "curve":
        waves = np.sin(np.outer(random.random(n), random.uniform(2, 9, dimension)) + points[0])
        points = waves + 0.1 * points
    scaled: Array = points / np.sqrt(points.var(axis=0).mean())
    return scaled


def shuffled_copy(seed: int) -> Planted:
    """A graph's adjacency or path lengths, or a cloud's distances, with 8 to 100 points."""
    random = np.random.default_rng(seed)
    n = int(random.integers(8, 101))
    kind = (*GRAPHS, *GRAPHS, *CLOUDS)[seed % (2 * len(GRAPHS) + len(CLOUDS))]
    if kind in CLOUDS:
        points = draw_cloud(kind, n, random)
        structure = cdist(points, points)
    else:
        structure = draw_graph(kind, n, random)
        structure = path_lengths(structure) if random.random() < 0.5 else structure
    return planted(structure, structure, random)


def unrelated(seed: int) -> Pair:
    """Two graphs or clouds of one kind, with 10 to 80 points each."""
    random = np.random.default_rng(seed)
    kind = (*GRAPHS, *CLOUDS)[seed % (len(GRAPHS) + len(CLOUDS))]
    sizes = [int(n) for n in random.integers(10, 81, 2)]
    if kind in CLOUDS:
        x, y = (draw_cloud(kind, n, random) for n in sizes)
        return Pair(cdist(x, x), cdist(y, y))
    c1, c2 = (draw_graph(kind, n, random) for n in sizes)
    return Pair(c1, c2) if random.random() < 0.5 else Pair(path_lengths(c1), path_lengths(c2))


def noisy_copy(seed: int, sizes: tuple[int, int]) -> Planted:
    """The noise has a deviation of 0.02 to 0.2."""
    random = np.random.default_rng(seed)
    x = draw_cloud(CLOUDS[seed % len(CLOUDS)], int(random.integers(*sizes)), random)
    y = x + random.uniform(0.02, 0.2) * random.normal(size=x.shape)
    return planted(cdist(x, x), cdist(y, y), random)


def partial_overlap(seed: int, sizes: tuple[int, int]) -> Planted:
    """Two parts of a cloud that share 60 to 90% of their points, with noise of 0.01 to 0.1.

    The parts are cut by parallel planes, or else are random.
    """
    random = np.random.default_rng(seed)
    n = int(random.integers(*sizes))
    shared = round(n * random.uniform(0.6, 0.9))
    points = draw_cloud(CLOUDS[seed % len(CLOUDS)], 2 * n - shared, random)
    if random.random() < 0.5:
        points = points[np.argsort(points @ random.normal(size=points.shape[1]))]
    x, y = np.roll(points[:n], shared, axis=0), points[-n:]
    y = y + random.uniform(0.01, 0.1) * random.normal(size=y.shape)
    return planted(cdist(x, x), cdist(y, y), random, shared)


def mesh_of(data: Path, animal: str, pose: str) -> csr_array:
    """The lengths of the edges, as a symmetric matrix."""
    vertices = np.load(data / "shapes" / f"{animal}_{pose}.npy").astype(float)
    faces = np.load(data / "shapes" / f"{animal}_faces.npy")
    tails, heads = np.unique(np.c_[faces.ravel(), np.roll(faces, 1, axis=1).ravel()], axis=0).T
    lengths = np.linalg.norm(vertices[tails] - vertices[heads], axis=1)
    mesh = csr_array(coo_array((lengths, (tails, heads)), shape=(len(vertices),) * 2))
    return csr_array(mesh.maximum(mesh.T))


def geodesics(data: Path, animal: str, pose: str, samples: Indices) -> Array:
    """Path lengths along the mesh's edges, between the sampled vertices."""
    mesh = mesh_of(data, animal, pose)
    paths: Array = shortest_path(mesh, directed=False, indices=samples)[:, samples]
    return np.ascontiguousarray(np.minimum(paths, paths.T))


@cache
def two_poses(data: Path, seed: int, n: int) -> Planted:
    """Geodesics among the same n random vertices of two poses of an animal."""
    random = np.random.default_rng(seed)
    choices = [(animal, poses) for animal in POSES for poses in combinations(POSES[animal], 2)]
    animal, poses = choices[seed % len(choices)]
    vertices = len(np.load(data / "shapes" / f"{animal}_reference.npy"))
    samples = random.choice(vertices, n, replace=False)
    c1, c2 = (geodesics(data, animal, pose, samples) for pose in poses)
    return planted(c1, c2, random)


def networks(data: Path, first: str, second: str, seed: int) -> Planted:
    edges = [np.load(data / "graphs" / f"{name}.npy") for name in (first, second)]
    n = 1 + max(int(ends.max()) for ends in edges)
    c1, c2 = (adjacency_of(ends, n) for ends in edges)
    return planted(c1, c2, np.random.default_rng(seed))
