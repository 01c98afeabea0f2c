"""Sinkhorn on clouds and grids that are too large for a cost matrix."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import cells
from cases.large import Draw, large_case, size_label
from contest import KANTOR, POT, RELEASE, Case, Record, Table, row_for_each
from inputs.large import bins, bins_as_cloud, clouds, heavy_tailed, images, square_under_kl
from problems.large import FLOAT_TOLERANCE
from trials.large import SinkhornTrial
from trials.variants import TWO_THREADS

LIMIT = 200  # Of release 1.0. The trial gives the other peers less.
OTHERS = ("OTT-JAX", "GeomLoss", POT)
ALL = (*OTHERS, RELEASE)
INPUTS: dict[str, tuple[str, Draw]] = {
    "plane": ("`plane`", clouds),
    "heavy-tails": ("Heavy tails", heavy_tailed),
    "3-D": ("3-D", partial(clouds, dimension=3)),
    "64-D": ("64-D", partial(clouds, dimension=64)),
    "64-D-rough": (
        "64-D to 1e-4",
        lambda n, random: replace(clouds(n, random, 64), tolerance=FLOAT_TOLERANCE),
    ),
    "grid": ("Grid", images),
    "kl": ("KL, square", square_under_kl),
    "kl-far": ("KL, square and a far pair", partial(square_under_kl, away=10)),
    "line-grid": ("Line, as a grid", bins),
    "line-cloud": ("Line, as a cloud", bins_as_cloud),
}


def _case(name: str, epsilon: float, n: int, peers: Sequence[str] = ()) -> Case:
    title, draw = INPUTS[name]
    labels = f"{title}, {epsilon}", size_label(draw, n)
    case = large_case(f"clouds/{name}/{epsilon}/{n}", labels, draw, n, epsilon, SinkhornTrial)
    return replace(case, limit=LIMIT, peers=peers, cores=2)


CASES = [
    *(_case("plane", epsilon, n, ALL) for epsilon in (0.1, 0.001) for n in (40_000, 100_000)),
    *(_case("plane", 0.01, n, OTHERS) for n in (100_000, 1_000_000)),
    _case("heavy-tails", 0.01, 100_000, OTHERS),
    *(_case("3-D", 0.1, n, ALL) for n in (40_000, 100_000)),
    _case("3-D", 0.01, 100_000, OTHERS),
    *(_case("64-D", epsilon, 20_000, OTHERS) for epsilon in (0.1, 0.01)),
    _case("64-D-rough", 0.1, 20_000, OTHERS),
    *(_case("grid", epsilon, 512**2) for epsilon in (0.01, 0.0001)),
    *(_case(name, 0.003, 2200) for name in ("kl", "kl-far")),
    *(_case(name, 0.01, 4000) for name in ("line-grid", "line-cloud")),
]


def _cells(record: Record) -> list[str]:
    ours, release = record[KANTOR], record.get(RELEASE, {})
    best = cells.fastest_other(record, besides=(KANTOR, TWO_THREADS, RELEASE))
    return [
        cells.time(ours),
        f"{ours['megabytes']} MB",
        f"{ours['steps']:,}",
        cells.speed(record.get(TWO_THREADS, {})),
        cells.time_and_speed(release),
        best and f"{best} {cells.time_and_speed(record[best])}",
    ]


HEADING = (
    *("Input, epsilon", "Points a side", "kantor", "Memory", "Sweeps", "Two threads"),
    *("Release 1.0", "The fastest other peer"),
)
TABLES = [Table("clouds", CASES, HEADING, "lrrrrrrl", row_for_each(CASES, _cells))]
