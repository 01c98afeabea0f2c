# mypy: disable-error-code="import-not-found, import-untyped, no-untyped-call, unused-ignore"
"""The other libraries' Sinkhorn solvers that do not store the cost, all in single precision.

Each makes a given number of iterations, and returns its seconds and the potentials of the plan
a b' exp((f + g - C) / epsilon). Libraries are imported late, since they do not survive a fork.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import ot

from problems.large import (
    FLOAT_TOLERANCE,
    LargeProblem,
    LargeSolution,
    accepted_error,
    marginal_error,
)
from problems.linear import Potentials
from timing import Solve, seconds_allowed, timed

Iterate = Callable[[LargeProblem, int], tuple[float, Potentials]]

# The search aims at this share of the time limit, so that a slow call is not cut off by chance.
AIM = 0.8
FIRST_COUNT = 2  # Of iterations.
FIRST_MULTISCALE_COUNT = 32  # With fewer it leaves the clusters too early, and truncates nothing.
LEAP = 8  # The most that a count grows on the evidence of two runs.
PRECISION = 0.05  # Of the fewest iterations that suffice, relatively.

# The first iterations are timed on a few points, then on twice as many, and so on.
FIRST_PROBE = 1000
TELLING_SECONDS = 0.5  # A shorter probe predicts nothing.
PROBE_MARGIN = 1.5  # A peer is cut off if the prediction is this many times its limit.

# At its defaults, GeomLoss's multiscale mode stalls at an error near 1e-3: it iterates only on
# the clusters if they are smaller than the blur, and drops kernel entries below exp(-5).
LEAST_CLUSTER = 1.02  # In blurs.
TRUNCATE = 12
CLUSTERS = 2000  # About as many as it makes by default.


def _floats(problem: LargeProblem) -> list[Any]:
    arrays = (*problem.points(), problem.source, problem.target)
    return [array.astype(np.float32) for array in arrays]


def _relative(problem: LargeProblem, f: Any, g: Any) -> Potentials:
    """From the potentials of the plan exp((f + g - C) / epsilon)."""
    return Potentials(
        np.asarray(f, dtype=np.float64) - problem.epsilon * np.log(problem.source),
        np.asarray(g, dtype=np.float64) - problem.epsilon * np.log(problem.target),
    )


def _first_points(problem: LargeProblem, count: int) -> LargeProblem:
    x, y, a, b = (array[:count] for array in (*problem.points(), problem.source, problem.target))
    return replace(problem, source=a / a.sum(), target=b / b.sum(), x=x, y=y)


def _on_keops(
    solve: Callable[..., Any], problem: LargeProblem, iterations: int
) -> tuple[float, Potentials]:
    """Times `solve(iterations, x, y, a, b)`, after a small call in which KeOps compiles."""
    import torch

    solve(FIRST_COUNT, *map(torch.from_numpy, _floats(_first_points(problem, FIRST_PROBE))))
    seconds, (f, g) = timed(solve, iterations, *map(torch.from_numpy, _floats(problem)))
    return seconds, Potentials(f.double().numpy(), g.double().numpy())


def pot(problem: LargeProblem, iterations: int) -> tuple[float, Potentials]:
    x, y, a, b = _floats(problem)
    options = {"numIterMax": iterations, "stopThr": 0, "isLazy": True, "warn": False}
    seconds, (f, g) = timed(ot.bregman.empirical_sinkhorn, x, y, problem.epsilon, a, b, **options)
    return seconds, _relative(problem, problem.epsilon * f, problem.epsilon * g)


def ott_jax(problem: LargeProblem, iterations: int) -> tuple[float, Potentials]:
    import jax
    from ott.geometry.pointcloud import PointCloud
    from ott.solvers import linear

    def solve(x: Any, y: Any, a: Any, b: Any) -> Any:
        cost = PointCloud(x, y, epsilon=problem.epsilon, batch_size=128)
        counts = dict.fromkeys(("min_iterations", "max_iterations", "inner_iterations"), iterations)
        result: Any = linear.solve(cost, a, b, **counts)
        return result.f, result.g

    jax.config.update("jax_platforms", "cpu")
    arguments = jax.block_until_ready(jax.device_put(_floats(problem)))
    compiled = jax.jit(solve).lower(*arguments).compile()
    seconds, (f, g) = timed(lambda: jax.block_until_ready(compiled(*arguments)))
    return seconds, _relative(problem, f, g)


def geomloss(problem: LargeProblem, iterations: int) -> tuple[float, Potentials]:
    from geomloss import ot as geomloss_ot

    def solve(count: int, x: Any, y: Any, a: Any, b: Any) -> Any:
        options = {"reg": problem.epsilon, "max_iter": count}
        result = geomloss_ot.solve_sample(x, y, a, b, **options)
        return result.potential_a, result.potential_b

    return _on_keops(solve, problem, iterations)


def geomloss_multiscale(problem: LargeProblem, iterations: int) -> tuple[float, Potentials]:
    """Each iteration multiplies the blur by `scaling`, from the diameter down.

    Its cost is half of ours, and so are its potentials and its epsilon, which is the blur squared.
    """
    from geomloss import SamplesLoss

    extents = np.ptp(np.vstack(problem.points()), axis=0)
    diameter, dimension = float(np.linalg.norm(extents)), len(extents)
    blur = math.sqrt(problem.epsilon / 2)
    usual_cluster = diameter / (math.sqrt(dimension) * CLUSTERS ** (1 / dimension))

    def solve(count: int, x: Any, y: Any, a: Any, b: Any) -> Any:
        loss = SamplesLoss(
            "sinkhorn",
            backend="multiscale",
            debias=False,
            potentials=True,
            blur=blur,
            diameter=diameter,
            scaling=(blur / diameter) ** (1 / count),
            cluster_scale=max(usual_cluster, LEAST_CLUSTER * blur),
            truncate=TRUNCATE,
        )
        return [2 * potential.ravel() for potential in loss(a, x, b, y)]

    return _on_keops(solve, problem, iterations)


def _is_hopeless(iterate: Iterate, problem: LargeProblem, count: int) -> bool:
    """Whether the first iterations would far outlast the limit, by their growth on fewer points."""
    n, size, before = len(problem.source), FIRST_PROBE, math.inf
    while 2 * size <= n:
        seconds, _ = iterate(_first_points(problem, size), count)
        growth = min(seconds / before, 4)  # No peer is worse than quadratic.
        predicted = seconds * growth ** math.log2(n / size)
        if seconds >= TELLING_SECONDS and predicted > PROBE_MARGIN * seconds_allowed():
            return True
        size, before = 2 * size, seconds
    return False


def prepare(iterate: Iterate, problem: LargeProblem, first: int = FIRST_COUNT) -> Solve:
    """Finds the fewest iterations that reach the tolerance, or else some that use up the time.

    A hopeless peer gives its limit as its time, and no potentials.
    """
    if _is_hopeless(iterate, problem, first):
        return lambda: (seconds_allowed(), LargeSolution())
    runs = {0: (0.0, LargeSolution())}
    budget = AIM * seconds_allowed()

    def suffices(count: int) -> bool:
        seconds, potentials = iterate(problem, count)
        runs[count] = seconds, LargeSolution(potentials, iterations=count)
        return marginal_error(problem, potentials) <= accepted_error(problem, FLOAT_TOLERANCE)

    def filling(low: int, high: int) -> int:
        """A count that should just use up the budget. Part of a run's time may be fixed."""
        before, seconds = runs[low][0], runs[high][0]
        aim = 1.1 * budget
        slope = (seconds - before) / (high - low)
        by_slope = high + (aim - seconds) / slope if slope > 0 else math.inf
        return math.ceil(max(high * aim / seconds, min(by_slope, LEAP * high)))

    low, high = 0, first
    while not (reached := suffices(high)) and runs[high][0] < budget:
        low, high = high, filling(low, high)
    while reached and high - low > max(1, PRECISION * high):
        middle = (low + high) // 2
        low, high = (low, middle) if suffices(middle) else (middle, high)
    return lambda: runs[high]
