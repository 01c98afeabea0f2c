"""Gromov-Wasserstein and its fused form: transport between spaces that share no cost."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _core
from ._arguments import RuleOrBackend, WeightsOrChoice, arranged
from ._arrays import Reals
from ._records import Choice, Stored, chosen
from ._sparse import Compressed
from .backends import Backend
from .costs import Cost, NativeCost, native_cost, native_matrix
from .errors import InvalidInput
from .plans import GradientPlan, LazyPlan, Plan, WithPlan
from .status import Callback, Status, listener
from .structures import GromovStructure, native_structure


class Loss(Choice):
    """What it costs to pair an entry x of the first structure with an entry y of the second."""

    #: (x - y)^2
    squared = "squared"
    #: |x - y|
    absolute = "absolute"
    #: x log(x / y) - x + y, which needs x >= 0 and y > 0.
    kl = "kl"


class Search(Choice):
    """How hard a Gromov solve looks for the best of its many local optima."""

    #: Races many starts and finishes the best, whatever the order of the points.
    thorough = "thorough"
    #: One descent, for inner loops and large batches.
    quick = "quick"


@dataclass(frozen=True)
class GromovProgress(Stored):
    """What a Gromov solve tells its progress callback.

    Attributes:
        iterations: Linearisations so far, over all starts.
        objective: At the current plan. It is infinite until there is one.
        gap: The Frank-Wolfe gap at the current plan.
        start: Counts the descents from 0.
    """

    iterations: int
    objective: float
    gap: float
    start: int


@dataclass(eq=False, repr=False)
class GromovResult(WithPlan):
    """A plan, with its objective and how near it is to an optimum.

    Attributes:
        status: `converged` means that the plan is stationary, and usually a local minimum.
        objective: (1 - alpha) feature_cost + alpha structure_cost, plus penalties and entropy.
        structure_cost: sum L(c1[i, k], c2[j, l]) P[i, j] P[k, l].
        feature_cost: <P, cost>; 0 for plain Gromov-Wasserstein.
        mass: The sum of the plan.
        gap: How far the objective would fall if its quadratic term were linear from here on.
        marginal_error: L1 distance by which the plan breaks the rule, over the larger total.
        iterations: Linearisations, over all starts.
        lower_bound: No plan has a lower objective. It is -inf if no bound is known.
        start_objectives: What each start had reached when it ended or was given up.
        structure_cost_error: 0 unless `structure_cost` had to be estimated from a sample, and then
            three standard errors of it. It is infinite if a stop left no time for the sample.
    """

    status: Status
    objective: float
    structure_cost: float
    feature_cost: float
    mass: float
    gap: float
    marginal_error: float
    iterations: int
    lower_bound: float
    start_objectives: list[float]
    _plan: Any
    structure_cost_error: float = 0.0


def _starts(start: Plan | None) -> tuple[Reals | None, Compressed | None]:
    """The start as a dense matrix, or else as a sparse one."""
    if start is None:
        return None, None
    plan = start.to_dense() if isinstance(start, LazyPlan) else native_matrix("start", start)
    return (None, plan) if isinstance(plan, Compressed) else (plan, None)


def _search(
    cost: NativeCost | None,
    c1: GromovStructure,
    c2: GromovStructure,
    others: tuple[Any, ...],
    **options: Any,
) -> GromovResult:
    first, first_type = native_structure("c1", c1)
    second, second_type = native_structure("c2", c2)
    n, m = first.shape[0], second.shape[0]
    single = first_type == second_type == _arrays.SINGLE
    start, sparse_start = _starts(options["start"])
    # To C++ an empty start is none, which would hide the mistake.
    if start is not None and start.size == 0 < n * m:
        raise InvalidInput(f"start is empty, but must be {n} x {m}")
    options.update(
        loss=chosen("loss", options["loss"], Loss),
        search=chosen("search", options["search"], Search),
        start=start,
        on_progress=listener(options["on_progress"], GromovProgress),
        sparse_start=sparse_start,
        single=single,
    )
    if isinstance(first, np.ndarray) and isinstance(second, np.ndarray):
        first, second = _arrays.in_one_precision(first, second)
        return GromovResult(**_core.dense_gromov(cost, first, second, *arranged(*others), options))
    result = GromovResult(**_core.gromov(cost, first, second, *arranged(*others), options))
    if isinstance(result._plan, _core.LazyPlan):
        result._plan = GradientPlan(result._plan, cost if callable(cost) else None, single)
    return result


def gromov_wasserstein(
    c1: GromovStructure,
    c2: GromovStructure,
    source: WeightsOrChoice = None,
    target: WeightsOrChoice = None,
    rule: RuleOrBackend = None,
    method: Backend | None = None,
    *,
    loss: Loss | str = Loss.squared,
    restarts: int = 0,
    seed: int = 0,
    tolerance: float = 1e-6,
    max_iterations: int = 10000,
    start: Plan | None = None,
    on_progress: Callback[GromovProgress] | None = None,
    custom_loss: Callable[[float, float], float] | None = None,
    time_limit: float | None = None,
    search: Search | str = Search.thorough,
) -> GromovResult:
    """Searches for the plan P with the least sum of L(c1[i, k], c2[j, l]) P[i, j] P[k, l].

    The plan is a global optimum if it meets the result's `lower_bound`.

    Args:
        c1, c2: An n x n matrix that relates the sources to each other, such as their distances,
            and an m x m one for the targets. They need not be symmetric. Each may be dense, sparse,
            `Distances` or `Geodesics`; the last three serve problems too large for matrices.
        source, target, rule, method: As for `solve`. The back end solves each linear step.
        loss: L, which is "squared", "absolute" or "kl".
        restarts: Descents from random starts, after the search. The best plan is kept.
        seed: Fixes the starts of the restarts.
        tolerance: Accepted Frank-Wolfe gap, as a fraction of the size of the objective's terms.
        max_iterations: The most steps to take from each start.
        start: An n x m plan of any kind to descend from, in place of the search.
        on_progress: Hears a `GromovProgress` at least every 0.2 s, and returns False to stop.
        custom_loss: A function L(x, y) >= 0 in place of `loss`. A dense plan then costs (n m)^2
            calls at each step.
        time_limit: Seconds after which the call ends as `Status.stopped`, with its best plan.
        search: "thorough" or "quick".

    Raises:
        InvalidInput: For an entry that is not finite or is outside the loss's domain, and for all
            that `solve` refuses.
        OutOfMemory: If the problem must be dense, and that would not fit in memory.
    """
    return _search(
        None,
        c1,
        c2,
        (source, target, rule, method),
        loss=loss,
        restarts=restarts,
        seed=seed,
        tolerance=tolerance,
        max_iterations=max_iterations,
        start=start,
        on_progress=on_progress,
        custom_loss=custom_loss,
        time_limit=time_limit,
        search=search,
    )


def fused_gromov_wasserstein(
    cost: Cost,
    c1: GromovStructure,
    c2: GromovStructure,
    source: ArrayLike | None = None,
    target: ArrayLike | None = None,
    alpha: float = 0.5,
    rule: RuleOrBackend = None,
    method: Backend | None = None,
    *,
    loss: Loss | str = Loss.squared,
    restarts: int = 0,
    seed: int = 0,
    tolerance: float = 1e-6,
    max_iterations: int = 10000,
    start: Plan | None = None,
    on_progress: Callback[GromovProgress] | None = None,
    custom_loss: Callable[[float, float], float] | None = None,
    time_limit: float | None = None,
    search: Search | str = Search.thorough,
) -> GromovResult:
    """As `gromov_wasserstein`, for (1 - alpha) <P, cost> + alpha times its sum.

    Args:
        cost: The n x m costs between the points' features, of any kind that `solve` takes.
        alpha: The weight of the structures, from 0 to 1.
    """
    return _search(
        native_cost(cost),
        c1,
        c2,
        (source, target, rule, method),
        alpha=alpha,
        loss=loss,
        restarts=restarts,
        seed=seed,
        tolerance=tolerance,
        max_iterations=max_iterations,
        start=start,
        on_progress=on_progress,
        custom_loss=custom_loss,
        time_limit=time_limit,
        search=search,
    )
