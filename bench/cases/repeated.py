"""Assignments, batches and resumed solves."""

import math
from collections.abc import Iterator
from typing import Any

import kantor
import numpy as np
from scipy import sparse
from scipy.stats import gmean

import cells
from cases.linear import POINTS
from contest import KANTOR, Case, Record, Records, Setting, Table, row_for_each
from inputs.frames import frame
from inputs.linear import make, normal_clouds, random_weights
from problems.assignments import Assignments
from trials.repeated import AssignTrial, BatchTrial, ResumeTrial

PAGE = "small.md"
PEERS = ("SciPy", "lapcpp")
FRAMES, GATE = 500, 0.7
CHANGES = (1e-5, 1e-3, 1e-2, 0.1, 1)
SPARSE_PAIRS = 20


def _square(family: str, n: int) -> Case:
    def trial(setting: Setting) -> AssignTrial:
        draws = setting.draws(math.ceil(POINTS / n / 2))
        return AssignTrial(Assignments([make(setting, family, n, k).cost for k in draws]))

    return Case(f"assign/{family}/{n}", (f"`{family}`", str(n)), trial)


def _frames(boxes: int) -> Case:
    def trial(setting: Setting) -> AssignTrial:
        random = np.random.default_rng(setting.seed)
        return AssignTrial(Assignments([frame(boxes, random) for _ in setting.draws(FRAMES)], GATE))

    return Case(f"assign/frames/{boxes}", ("Gated frames", str(boxes)), trial)


def _assign_rows(records: Records) -> Iterator[list[str]]:
    speeds = []
    for case in (case for case in ASSIGN if case.name in records):
        record = records[case.name]
        peers = [record.get(peer, {}) for peer in PEERS]
        yield [
            *case.labels,
            f"{1e6 * float(record[KANTOR]['seconds']):g}",
            *map(cells.speed, peers),
        ]
        speeds += sorted(float(peer["speed"]) for peer in peers if "speed" in peer)[:1]
    if speeds:
        yield ["Geometric mean against the faster peer", "", "", "", f"{gmean(speeds):.1f}x"]


def _batch(name: str, title: str, count: int, low: int, high: int) -> Case:
    def trial(setting: Setting) -> BatchTrial:
        random = np.random.default_rng(setting.seed)
        shapes = random.integers(low, high, (setting.size(count), 2), endpoint=True)
        clouds = [normal_clouds(n, m, 2, random) for n, m in shapes]
        costs = [kantor.PointCloud(x, y).to_dense() for x, y, _ in clouds]
        if name == "assign":
            return BatchTrial(lambda threads: kantor.assign_batch(costs, threads=threads))
        a, b = ([random_weights(n, random) for n in side] for side in shapes.T)
        return BatchTrial(
            lambda threads: kantor.solve_batch(costs, a, b, kantor.NetworkSimplex(threads=threads))
        )

    return Case(
        f"batches/{name}/{high}", (f"{title}, {count} of {low} to {high} points",), trial, cores=2
    )


def _batch_cells(record: Record) -> list[str]:
    return [cells.time(record[KANTOR]), cells.time_and_speed(record["two threads"])]


def _resume(name: str, title: str, size: int, dimension: int, rule: kantor.MassRule) -> Case:
    def trial(setting: Setting) -> ResumeTrial:
        random, n = np.random.default_rng(setting.seed), setting.size(size)
        clouds = normal_clouds(n, n, max(dimension, 2), random)
        weights = random_weights(n, random), random_weights(n, random)

        def moved(values: Any, change: float) -> Any:
            return math.sqrt(1 - change**2) * values + change * random.normal(size=values.shape)

        def cloud(change: float) -> kantor.PointCloud:
            return kantor.PointCloud(moved(clouds.x, change), clouds.y)

        def dense(change: float) -> kantor.Cost:
            return cloud(change).to_dense()

        if name != "sparse":
            return ResumeTrial(dense if name.startswith("dense") else cloud, weights, rule, CHANGES)
        flow = sparse.random_array((n, n), density=min(SPARSE_PAIRS / n, 1), rng=random).tocsr()
        base = random.normal(size=flow.nnz)

        def pairs(change: float) -> kantor.Cost:
            return sparse.csr_array((moved(base, change), flow.indices, flow.indptr), (n, n))

        return ResumeTrial(pairs, (flow.sum(axis=1), flow.sum(axis=0)), rule, CHANGES)

    return Case(f"resume/{name}", (title,), trial)


def _resume_cells(record: Record) -> list[str]:
    return [cells.time(record[KANTOR]), *(str(record[str(c)]["speed"]) for c in CHANGES)]


ASSIGN = [
    *(
        _square(family, n)
        for family in ("plane-uniform", "random")
        for n in (8, 16, 32, 64, 256, 1024)
    ),
    *map(_frames, (5, 10, 20, 40)),
]
BATCHES = [
    _batch("solve", "`solve_batch`", 5000, 8, 32),
    _batch("solve", "`solve_batch`", 1000, 32, 128),
    _batch("assign", "`assign_batch`", 1000, 32, 128),
]
RESUME = [
    _resume("dense-small", "Dense, 128", 128, 2, kantor.Balanced()),
    _resume("dense", "Dense, 2000", 2000, 2, kantor.Balanced()),
    _resume("dense-kl", "Dense, 1000, KL", 1000, 2, kantor.Unbalanced(10.0)),
    _resume("sparse", "Sparse, 10,000", 10_000, 2, kantor.Balanced()),
    _resume("plane", "2-D cloud, 20,000", 20_000, 2, kantor.Balanced()),
    _resume("partial", "3-D cloud, 10,000, Partial", 10_000, 3, kantor.Partial(0.7)),
]
TABLES = [
    Table("assign", ASSIGN, ("Input", "n", "Microseconds", *PEERS), "lrrrr", _assign_rows, PAGE),
    Table(
        "batches",
        BATCHES,
        ("Batch", "One thread", "Two threads"),
        "lrr",
        row_for_each(BATCHES, _batch_cells),
        PAGE,
    ),
    Table(
        "resume",
        RESUME,
        ("Problem", "Cold", *(f"Change {c:g}" for c in CHANGES)),
        "l" + "r" * (1 + len(CHANGES)),
        row_for_each(RESUME, _resume_cells),
        PAGE,
    ),
]
