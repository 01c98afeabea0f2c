"""kantor itself, through its Python package. A call that does not converge is a wrong answer."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import kantor
import numpy as np

from contest import WrongAnswerError
from problems.gromov import Batch, Pair, Plans
from problems.large import LargeProblem, LargeSolution
from problems.linear import ROUNDING, TOLERANCE, Potentials, Problem, Rule, Solution
from problems.structures import BestTargets, Clouds, Graphs, Structures
from timing import timed


def converged(result: Any) -> Any:
    if result.status != kantor.Status.converged:
        raise WrongAnswerError(f"it ended as {result.status}")
    return result


def check_uniform_marginals(plan: Any, tolerance: float) -> None:
    error = sum(np.abs(sums - 1 / sums.size).sum() for sums in (plan.sum(0), plan.sum(1)))
    if not error <= tolerance:
        raise WrongAnswerError(f"its marginals are off by {error}")


def potentials(result: kantor.Result) -> Potentials:
    return Potentials(result.f.astype(float), result.g.astype(float), result.mass_potential)


def back_end(epsilon: float, threads: int, **sinkhorn: Any) -> kantor.Backend:
    if epsilon == 0:
        return kantor.NetworkSimplex(threads=threads)
    return kantor.Sinkhorn(epsilon, threads=threads, **sinkhorn)


def _rule(
    rule: Rule, mass: float, taus: tuple[float, float], slack: bool = True
) -> kantor.MassRule:
    match rule:
        case Rule.BALANCED:
            return kantor.Balanced()
        case Rule.PARTIAL:
            return kantor.Partial(mass)
        case Rule.ELASTIC:
            return kantor.Elastic(regularise_slack=slack)
        case _:
            return kantor.Unbalanced(*taus, rule.name.lower())


def solve(
    problem: Problem, cost: Any, threads: int = 1, tolerance: float = TOLERANCE
) -> tuple[float, kantor.Result]:
    """`cost` is the problem's, in any form. The result may have any status."""
    taus = problem.tau_source, problem.tau_target
    rule = _rule(problem.rule, problem.mass, taus, problem.regularise_slack)
    entropy = "plain" if problem.plain_entropy else "relative"
    method = back_end(problem.epsilon, threads, tolerance=tolerance, entropy=entropy)
    return timed(kantor.solve, cost, problem.source, problem.target, rule, method)


def linear(problem: Problem, threads: int) -> tuple[float, Solution]:
    seconds, result = solve(problem, problem.cost, threads)
    return seconds, Solution(converged(result).dense_plan(), potentials(result))


def large(problem: LargeProblem, threads: int) -> tuple[float, LargeSolution]:
    rule = _rule(problem.rule, problem.mass, (problem.tau, problem.tau))
    method = back_end(problem.epsilon, threads, tolerance=problem.tolerance)
    cost = problem.sparse
    if cost is None:
        metric = problem.metric.name.lower()
        if problem.grid:
            cost = kantor.Grid(problem.grid, metric=metric)
        else:
            cost = kantor.PointCloud(*problem.points(), metric)
    seconds, result = timed(kantor.solve, cost, problem.source, problem.target, rule, method)
    return seconds, LargeSolution(
        potentials(converged(result)), result.objective, result.iterations
    )


def gromov(batch: Batch, threads: int) -> tuple[float, Plans]:
    """The threads take whole pairs, if there are several."""
    shared = threads > 1 and len(batch.pairs) > 1
    method = back_end(batch.epsilon, 1 if shared else threads)
    options: dict[str, Any] = {"method": method, "loss": batch.loss, "search": batch.search}

    def one(pair: Pair) -> kantor.GromovResult:
        rule = None if pair.mass is None else kantor.Partial(pair.mass)
        if pair.cost is None:
            return kantor.gromov_wasserstein(pair.c1, pair.c2, rule=rule, **options)
        return kantor.fused_gromov_wasserstein(
            pair.cost, pair.c1, pair.c2, alpha=pair.alpha, rule=rule, **options
        )

    with ThreadPoolExecutor(threads) as pool:
        each: Any = pool.map if shared else map
        seconds, results = timed(lambda: list(each(one, batch.pairs)))
    plans = [np.asarray(converged(result).dense_plan()) for result in results]
    return seconds, Plans(plans, [result.objective for result in results])


def _match(problem: Structures, method: kantor.Backend) -> Any:
    if isinstance(problem, Clouds):
        metric = "squared_euclidean" if problem.squared else "euclidean"
        x, y = (kantor.Distances(points, metric) for points in (problem.x, problem.y))
        return kantor.gromov_wasserstein(x, y, method=method)
    assert isinstance(problem, Graphs)
    c1, c2 = problem.first, problem.second
    if problem.geodesic:
        c1, c2 = kantor.Geodesics(c1), kantor.Geodesics(c2)
    if problem.features is None:
        return kantor.gromov_wasserstein(c1, c2, method=method)
    cost = kantor.PointCloud(*problem.features, "cosine")
    if problem.alpha == 0:
        return kantor.solve(cost, method=method)
    return kantor.fused_gromov_wasserstein(cost, c1, c2, alpha=problem.alpha, method=method)


def structures(problem: Structures, threads: int) -> tuple[float, BestTargets]:
    seconds, result = timed(_match, problem, back_end(0, threads))
    plan = converged(result).plan
    check_uniform_marginals(plan, ROUNDING)
    targets = kantor.best_targets(plan).astype(np.int64)
    return seconds, lambda sources: targets[sources]
