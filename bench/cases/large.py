"""Exact problems that are too large for a cost matrix."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

import cells
from contest import KANTOR, RELEASE, Case, Record, Setting, Table, row_for_each
from inputs.large import clouds, images
from problems.large import LargeProblem
from problems.linear import Rule
from trials.large import ExactTrial, LargeTrial

LIMIT = 300
LEAST_POINTS = 16
Draw = Callable[[int, np.random.Generator], LargeProblem]


def under_partial(draw: Draw) -> Draw:
    return lambda n, random: replace(draw(n, random), rule=Rule.PARTIAL, mass=0.7)


def under_kl(draw: Draw) -> Draw:
    def posed(n: int, random: np.random.Generator) -> LargeProblem:
        problem = draw(n, random)
        return replace(problem, rule=Rule.KL, tau=problem.mean_cost())

    return posed


def large_case(
    name: str,
    labels: Sequence[str],
    draw: Draw,
    n: int,
    epsilon: float = 0,
    kind: type[LargeTrial] = ExactTrial,
) -> Case:
    """Epsilon is a fraction of the mean cost. An input that has its own keeps that."""

    def trial(setting: Setting) -> LargeTrial:
        problem = draw(setting.size(n, LEAST_POINTS), np.random.default_rng(setting.seed))
        if epsilon > 0 and problem.epsilon == 0:
            problem = replace(problem, epsilon=epsilon * problem.mean_cost())
        return kind(problem, setting.threads)

    return Case(name, labels, trial, LIMIT)


def size_label(draw: Draw, n: int) -> str:
    return f"{math.isqrt(n)} x {math.isqrt(n)}" if draw is images else f"{n:,}"


def _case(name: str, title: str, draw: Draw, n: int, alone: bool = False) -> Case:
    """A case that is `alone` is beyond other libraries."""
    case = large_case(f"large/{name}/{n}", (title, size_label(draw, n)), draw, n)
    return replace(case, peers=[RELEASE] if alone else None)


CASES = [
    _case("exact", "Exact, `plane`", clouds, 10_000),
    _case("exact", "Exact, `plane`", clouds, 100_000, alone=True),
    replace(_case("exact", "Exact, `plane`", clouds, 1_000_000, alone=True), extra=True),
    _case("partial", "Exact Partial, `plane`", under_partial(clouds), 100_000, alone=True),
    _case("kl", "Exact KL, `plane`", under_kl(clouds), 100_000, alone=True),
    _case("grid/0", "Exact, grid", images, 512**2, alone=True),
]


def _cells(record: Record) -> list[str]:
    ours = record[KANTOR]
    timed = [name for name in record if name not in (KANTOR, RELEASE) and "seconds" in record[name]]
    timed.sort(key=lambda name: record[name]["seconds"])
    by_time = defaultdict(list)
    for name in timed:
        by_time[cells.time(record[name])].append(name)
    peers = ", ".join(f"{cells.listed(names)} {time}" for time, names in by_time.items())
    speed = cells.speed(record[timed[0]]) if timed else ""
    return [cells.time(ours), f"{ours['megabytes']} MB", f"{ours['steps']:,}", peers, speed]


HEADING = ("Problem", "Points a side", "kantor", "Memory", "Steps", "Peers", "Speed")
TABLES = [Table("large", CASES, HEADING, "lrrrrlr", row_for_each(CASES, _cells))]
