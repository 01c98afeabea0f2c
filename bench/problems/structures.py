"""Gromov problems between uniform weights, whose structures are given as points or as edges."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from problems.linear import Array, Indices

BLOCK_ENTRIES = 10**7  # Of a low-rank plan, that are formed at a time.

BestTargets = Callable[[Indices], Indices]  # An answer: where each of some sources sends most mass.


class NoFormError(Exception):
    """A solver cannot be given this kind of structure."""


@dataclass(frozen=True)
class Structures:
    """Either kind of problem."""


@dataclass(frozen=True)
class Clouds(Structures):
    """The Euclidean distances within each cloud, or their squares."""

    x: Array
    y: Array
    squared: bool = True


@dataclass(frozen=True)
class Graphs(Structures):
    """Two symmetric matrices of edges, or the path lengths along them.

    Features are rows of length 1, between which the cost is the cosine's. An alpha of 0 leaves
    plain transport on them.
    """

    first: csr_array
    second: csr_array
    geodesic: bool = False
    features: tuple[Array, Array] | None = None
    alpha: float = 1.0


def from_factors(q: Array, r: Array, g: Array) -> BestTargets:
    """Reads the plan q diag(1 / g) r' a block of rows at a time."""

    def best_targets(sources: Indices) -> Indices:
        if not all(np.isfinite(factor).all() for factor in (q, r, g)):
            raise FloatingPointError("its factors are not finite")
        blocks = np.array_split(q[sources] / g, 1 + len(sources) * len(r) // BLOCK_ENTRIES)
        return np.concatenate([(block @ r.T).argmax(axis=1) for block in blocks])

    return best_targets
