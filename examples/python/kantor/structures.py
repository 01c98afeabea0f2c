"""Structures from points and from graphs: as matrices, or computed when they are needed."""

import copy
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _core
from ._arrays import DOUBLE, Reals, Sparse
from ._records import Stored, chosen
from ._sparse import Compressed, compressed
from .costs import Metric, native_matrix
from .plans import csr_array
from .status import Callback, Progress, listener


def pairwise_distances(
    points: ArrayLike, metric: Metric | str = Metric.euclidean, threads: int = 0
) -> Reals:
    """The distances between the rows of `points`: exactly symmetric, with 0 on the diagonal."""
    options = {"metric": chosen("metric", metric, Metric), "threads": threads}
    return _core.pairwise_distances(_arrays.points("points", points), options)


def neighbour_graph(
    points: ArrayLike, neighbours: int, metric: Metric | str = Metric.euclidean, threads: int = 0
) -> Sparse:
    """Joins two rows of `points` if either is among the other's nearest `neighbours`.

    The result is a `csr_array` of the edges' lengths, which may be a stored 0.
    """
    options = {
        "neighbours": neighbours,
        "metric": chosen("metric", metric, Metric),
        "threads": threads,
    }
    return csr_array(_core.neighbour_graph(_arrays.points("points", points), options))


def neighbour_graph_of_distances(distances: ArrayLike, neighbours: int, threads: int = 0) -> Sparse:
    """As `neighbour_graph`, where row i of a square matrix holds the distances from point i."""
    table = _arrays.matrix("distances", distances)
    options = {"neighbours": neighbours, "threads": threads}
    return csr_array(_core.neighbour_graph_of_distances(table, options))


def shortest_paths(
    graph: ArrayLike | Sparse,
    sources: ArrayLike | None = None,
    *,
    hops: bool = False,
    unreachable: float | None = None,
    threads: int = 0,
    on_progress: Callback[Progress] | None = None,
    time_limit: float | None = None,
) -> Reals:
    """The length of the shortest path from each node to each other; 0 x 0 if the call is stopped.

    Args:
        graph: Entry (i, j) is the length of an edge from i to j. +inf is no edge, nor is an absent
            entry of a sparse matrix or a 0 of a dense one.
        sources: The nodes to measure from, a row for each. Left out, they all are.
        hops: Counts edges instead of adding their lengths.
        unreachable: The distance between nodes that no path joins. Left out, it is twice the
            longest of the others.
        threads, on_progress, time_limit: As in a back end.
    """
    options = {
        "sources": None if sources is None else _arrays.integers("sources", sources).tolist(),
        "hops": hops,
        "unreachable": unreachable,
        "threads": threads,
        "on_progress": listener(on_progress, Progress),
        "time_limit": time_limit,
    }
    return _core.shortest_paths(native_matrix("graph", graph), options)


Computed = TypeVar("Computed", bound="ComputedStructure")


class ComputedStructure(Stored):
    """What `Distances` and `Geodesics` share."""

    _native: _core.Distances | _core.Geodesics
    #: Those of the constructor, from which a pickle is rebuilt.
    _arguments: dict[str, Any]
    _normalised = False

    @property
    def shape(self) -> tuple[int, int]:
        """That of the square matrix for which it stands."""
        return self._native.shape

    @property
    def dtype(self) -> np.dtype[Any]:
        """A plan holds `float32` if this is that for both structures."""
        return DOUBLE

    def normalised(self: Computed) -> Computed:
        """The same divided by its largest entry, unless that is 0."""
        scaled = copy.copy(self)
        scaled._normalise()
        return scaled

    def __copy__(self: Computed) -> Computed:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    def _normalise(self) -> None:
        if not self._normalised:
            self._native = self._native.normalised()
            self._normalised = True

    def _described(self, *details: str) -> str:
        ending = ", normalised" if self._normalised else ""
        return f"<{type(self).__name__} of {', '.join(details)}{ending}>"

    def _fields(self) -> dict[str, Any]:
        return {**self._arguments, "normalised": self._normalised}

    def _restore(self, fields: dict[str, Any]) -> None:
        normalised = fields.pop("normalised")
        vars(self).update(vars(type(self)(**fields)))
        if normalised:
            self._normalise()


class Distances(ComputedStructure):
    """A structure for Gromov problems that has the entries of `pairwise_distances`, but stores only
    a copy of the points.

    Args:
        points: A row for each point. A vector is points on a line.
        metric: A `Metric` or its name.
    """

    def __init__(self, points: ArrayLike, metric: Metric | str = Metric.euclidean) -> None:
        points = _arrays.frozen_copy(_arrays.points("points", points))
        self._arguments = {"points": points, "metric": chosen("metric", metric, Metric)}
        self._native = _core.distances(points, self._arguments)

    @property
    def dtype(self) -> np.dtype[Any]:
        """That of the points. A plan holds `float32` if this is that for both structures."""
        points: Reals = self._arguments["points"]
        return points.dtype

    def __repr__(self) -> str:
        count, dimension = self._arguments["points"].shape
        size = f"{count} points in {dimension} dimensions"
        return self._described(size, str(self._arguments["metric"]), str(self.dtype))


class Geodesics(ComputedStructure):
    """A structure for Gromov problems that has the entries of `shortest_paths`, but stores only a
    copy of the graph.

    Args:
        graph: The lengths of the edges of a mesh or a neighbour graph. Unless it is symmetric, a
            problem that uses it must be dense.
        hops, unreachable: As for `shortest_paths`.
    """

    def __init__(
        self, graph: ArrayLike | Sparse, *, hops: bool = False, unreachable: float | None = None
    ) -> None:
        edges = native_matrix("graph", graph)
        options = {"hops": hops, "unreachable": unreachable}
        self._native = _core.geodesics(edges, options)
        given = edges.to_scipy() if isinstance(edges, Compressed) else edges
        self._arguments = {"graph": given.copy(), **options}

    def __repr__(self) -> str:
        options = (f"{name}={self._arguments[name]}" for name in ("hops", "unreachable"))
        return self._described(f"{self.shape[0]} nodes", *options)


#: A dense or sparse matrix, `Distances` or `Geodesics`. An absent entry of a sparse one is 0.
GromovStructure: TypeAlias = ArrayLike | Sparse | Distances | Geodesics
NativeStructure: TypeAlias = Reals | Compressed | _core.Distances | _core.Geodesics


def sparse_structure(name: str, matrix: Sparse) -> Compressed:
    """As `compressed`, for every format: in a structure, a stored 0 is as good as none."""
    return compressed(name, matrix.tocoo() if matrix.format in ("bsr", "dia") else matrix)


def native_structure(name: str, structure: object) -> tuple[NativeStructure, np.dtype[Any]]:
    """Any `GromovStructure` in the form that the extension module reads, and its precision."""
    if isinstance(structure, ComputedStructure):
        return structure._native, structure.dtype
    if _arrays.is_sparse(structure):
        entries = sparse_structure(name, structure)
        return entries, entries.data.dtype
    matrix = _arrays.matrix(name, structure)
    return matrix, matrix.dtype
