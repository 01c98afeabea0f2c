"""Gromov problems whose structures are too large to store."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.random import Generator

import cells
from contest import KANTOR, POT, Case, Figures, Record, Setting, Table, row_for_each
from inputs import structures
from inputs.structures import Scored
from peers import OTT_LOW_RANK, POT_LOW_RANK, POT_QUANTIZED
from trials.structures import StructureTrial

LIMIT = 60
COAUTHOR_ALPHA = 0.99  # The weight of the edges beside the features.
LEAST_POINTS = 200
RIGHT, ERROR = "Right", "Error"
SOLVERS = (KANTOR, POT_LOW_RANK, POT_QUANTIZED, OTT_LOW_RANK)

Draw = Callable[[Setting, Generator], Scored]


def _case(name: str, labels: tuple[str, str, str], draw: Draw) -> Case:
    """A peer that is cut off sits out the later cases whose names start with the same word."""

    def trial(setting: Setting) -> StructureTrial:
        return StructureTrial(draw(setting, np.random.default_rng(setting.seed)), setting.threads)

    return Case(f"structures/{name}", labels, trial, LIMIT, series=name.partition("/")[0])


def _drawn(
    name: str, title: str, measure: str, draw: Callable[[int, Generator], Scored], n: int
) -> Case:
    def sized(setting: Setting, random: Generator) -> Scored:
        return draw(setting.size(n, LEAST_POINTS), random)

    return _case(f"{name}/{n}", (title, f"{n:,}", measure), sized)


def _coauthors(name: str, title: str, alpha: float) -> Case:
    def draw(setting: Setting, random: Generator) -> Scored:
        return structures.coauthors(setting.folder(), alpha, random)

    return _case(f"coauthors/{name}", (f"ACM and DBLP, {title}", "9,872 and 9,916", RIGHT), draw)


def _horse(pose: str) -> Case:
    def draw(setting: Setting, random: Generator) -> Scored:
        return structures.horse(setting.folder(), pose, random)

    return _case(f"horse/{pose}", (f"Horse, pose {pose}", "8,431", ERROR), draw)


_euclidean_copy = partial(structures.lumpy_copy, squared=False)
CASES = [
    *(_drawn("clouds/copy", "3-D copy", RIGHT, structures.lumpy_copy, n) for n in (10**4, 10**5)),
    _drawn("clouds/samples", "3-D, two samples", ERROR, structures.lumpy_samples, 10**5),
    _drawn("clouds/euclidean", "3-D copy, Euclidean", RIGHT, _euclidean_copy, 10**5),
    _drawn("clouds/cells", "30-D copy", RIGHT, structures.cells_copy, 50_000),
    *(
        _drawn("graphs", "Scale-free graph", RIGHT, structures.scale_free_copy, n)
        for n in (2000, 20_000)
    ),
    _coauthors("fused", "fused", COAUTHOR_ALPHA),
    replace(_coauthors("features", "features alone", 0), peers=()),
    _horse("01"),
    # OTT-JAX needs all the paths, which is slow, so it has only one pose.
    *(replace(_horse(pose), peers=[POT]) for pose in ("05", "08")),
]


def _cell(figures: Figures) -> str:
    if "score" not in figures:
        return cells.time(figures)
    return f"{figures['score']:.1%}, {cells.time(figures)}, {figures['megabytes']} MB"


def _cells(record: Record) -> list[str]:
    return [_cell(record.get(name, {})) for name in SOLVERS]


HEADING = ("Problem", "Points a side", "Score", *SOLVERS)
TABLES = [Table("structures", CASES, HEADING, "lrlrrrr", row_for_each(CASES, _cells), "gromov.md")]
