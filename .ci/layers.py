"""Checks that the library's includes run one way, and that its core needs only Eigen."""

import re
import sys
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

LIBRARY = Path(__file__).resolve().parents[1] / "include/kantor"
# From the bottom up. A folder or file may include from its own kind and from earlier layers.
LAYERS = (
    ("version.hpp",),
    ("core",),
    ("kernels",),
    ("cost",),
    ("simplex", "sinkhorn"),
    ("front",),
    ("solve.hpp", "grid.hpp"),
    ("gromov",),
    ("distance",),
    ("barycenter", "adapt"),
    ("kantor.hpp", "adapt.hpp"),
    ("interop",),
)
LEVELS = {part: level for level, parts in enumerate(LAYERS) for part in parts}
PLATFORM_HEADERS = {
    "immintrin.h",
    "omp.h",
    "pthread.h",
    "sanitizer/asan_interface.h",
    "sys/mman.h",
    "sys/resource.h",
    "unistd.h",
}


def faults() -> Iterator[str]:
    graph: dict[str, list[str]] = {}
    for path in sorted(file for file in LIBRARY.rglob("*") if file.is_file()):
        name = path.relative_to(LIBRARY).as_posix()
        part = name.split("/")[0]
        if part not in LEVELS:
            yield f"{name} is in no layer"
            continue
        headers = re.findall(r'^#include ["<](.*)[">]', path.read_text(), re.MULTILINE)
        graph[name] = [h.removeprefix("kantor/") for h in headers if h.startswith("kantor/")]
        for header in graph[name]:
            other = header.split("/")[0]
            if other != part and LEVELS.get(other, len(LAYERS)) >= LEVELS[part]:
                yield f"{name} includes {header}, which is not below it"
        for header in set(headers) - PLATFORM_HEADERS:
            if "." in header and not header.startswith("kantor/") and part != "interop":
                yield f"{name} includes {header}, as only interop/ may"
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        yield "a cycle: " + " < ".join(error.args[1])


if __name__ == "__main__":
    sys.exit("\n".join(faults()) or None)
