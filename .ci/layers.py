"""Checks that the library's includes run one way, and that its engines need no other library."""

import re
import sys
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

LIBRARY = Path(__file__).resolve().parents[1] / "include/kantor"
# From the bottom up. A part is a public header or a folder, whose public and internal halves count
# as one. It may include from itself and from earlier layers.
ENGINE_LAYERS = (
    "version error status rules metric",
    "backends assign_types base",
    "simd memory",
    "cost",
    "problem",
    "pricing gibbs line dense",
    "simplex",
    "sinkhorn assignment",
    "gromov_types",
    "gromov/",
    "engines",
)
EIGEN_LAYERS = (
    "eigen costs plans result weights",
    "solve assign grid graph",
    "structures",
    "gromov",
    "distance_types barycenter_types batch_types",
    "distance batch",
    "distances gaussian barycenter adapt/",
    "pairwise barycenters",
    "kantor adapt",
    "interop",
)
LAYERS = [layer.split() for layer in ENGINE_LAYERS + EIGEN_LAYERS]
LEVELS = {part: level for level, parts in enumerate(LAYERS) for part in parts}
# The types that a caller passes and receives are made of these, and converted by them.
MUTUAL = set(EIGEN_LAYERS[0].split())
PLATFORM_HEADERS = {
    "immintrin.h",
    "omp.h",
    "pthread.h",
    "sanitizer/asan_interface.h",
    "sys/mman.h",
    "sys/resource.h",
    "unistd.h",
}


def part_of(name: str) -> str:
    first, slash, _ = name.removeprefix("detail/").partition("/")
    return first + slash if first + slash in LEVELS else first.removesuffix(".hpp")


def faults() -> Iterator[str]:
    graph: dict[str, list[str]] = {}
    for path in sorted(file for file in LIBRARY.rglob("*") if file.is_file()):
        name = path.relative_to(LIBRARY).as_posix()
        part = part_of(name)
        if part not in LEVELS:
            yield f"{name} is in no layer"
            continue
        headers = re.findall(r'^#include ["<](.*)[">]', path.read_text(), re.MULTILINE)
        graph[name] = [h.removeprefix("kantor/") for h in headers if h.startswith("kantor/")]
        for header in graph[name]:
            other = part_of(header)
            below = LEVELS.get(other, len(LAYERS)) < LEVELS[part]
            if not (below or other == part or {other, part} <= MUTUAL):
                yield f"{name} includes {header}, which is not below it"
        is_engine = LEVELS[part] < len(ENGINE_LAYERS) and name != "detail/engines/spectrum.hpp"
        for header in set(headers) - PLATFORM_HEADERS:
            if "." in header and not header.startswith("kantor/") and part != "interop":
                yield f"{name} includes {header}, as only interop/ may"
            if header.startswith("Eigen/") and is_engine:
                yield f"{name} includes {header}, as no engine may"
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        yield "a cycle: " + " < ".join(error.args[1])


if __name__ == "__main__":
    sys.exit("\n".join(faults()) or None)
