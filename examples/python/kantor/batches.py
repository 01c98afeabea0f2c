"""Many linear problems at once. Threads take whole problems, which may differ in shape."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Generic, TypeAlias, TypeVar

from numpy.typing import ArrayLike

from . import _core
from ._arguments import RuleOrBackend, choices
from ._arrays import weights
from ._records import Record
from .assignment import Assignment, assign_options
from .backends import Backend
from .costs import Cost, native_cost
from .errors import InvalidInput
from .linear import Result, result_of
from .rules import MassRule
from .status import Callback, Progress

Answer = TypeVar("Answer")
#: A vector for each problem or, where they are left out, the rule or back end that would follow.
ManyWeights: TypeAlias = Iterable[ArrayLike | None] | MassRule | Backend | None


@dataclass(eq=False, repr=False)
class BatchResult(Record, Generic[Answer]):
    """The answers to many problems.

    Attributes:
        results: In the order of the problems, each with its own status. One that was refused, or
            that a stop left unfinished, is None.
        errors: For the index of each problem that was refused, the message of the `InvalidInput`
            which a call on it alone would raise.
        stopped: Whether the time limit or the callback ended the batch.
    """

    results: list[Answer | None]
    errors: dict[int, str]
    stopped: bool


def _read_each(read: Callable[..., Any], *lists: list[Any]) -> tuple[list[Any], dict[int, str]]:
    """`read` of each problem's arguments, with None and a message for those that it refuses."""
    problems, errors = [], {}
    for index, arguments in enumerate(zip(*lists, strict=True)):
        try:
            problems.append(read(*arguments))
        except InvalidInput as error:
            problems.append(None)
            errors[index] = str(error)
    return problems, errors


def _listed(name: str, given: Any, count: int) -> list[Any]:
    vectors = [None] * count if given is None else list(given)
    if len(vectors) != count:
        raise InvalidInput(
            f"{name} has {len(vectors)} vectors of weights, but there are {count} costs"
        )
    return vectors


def _problem(cost: Cost, source: object, target: object) -> tuple[Any, ...]:
    return native_cost(cost), weights("source", source), weights("target", target)


def solve_batch(
    costs: Iterable[Cost],
    sources: ManyWeights = None,
    targets: ManyWeights = None,
    rule: RuleOrBackend = None,
    method: Backend | None = None,
) -> BatchResult[Result]:
    """`solve(costs[k], sources[k], targets[k], rule, method)` for every k, on `method.threads`.

    A problem that `solve` would refuse is listed in `errors`, and the others are still solved.

    Args:
        costs: Costs of any kinds and shapes. An array of three axes is a stack of matrices.
        sources, targets: A vector of weights for each cost. Left out or None, they are `uniform`.
        rule, method: As for `solve`. The time limit and the callback cover the whole batch.

    Raises:
        InvalidInput: For an option out of range, or for lists that differ in length.
    """
    later: tuple[object, ...] = (rule, method)
    if isinstance(sources, MassRule | Backend):
        sources, targets, later = None, None, (sources, targets, *later)
    elif isinstance(targets, MassRule | Backend):
        targets, later = None, (targets, *later)
    costs = list(costs)
    count = len(costs)
    problems, refused = _read_each(
        _problem, costs, _listed("sources", sources, count), _listed("targets", targets, count)
    )
    solved, errors, stopped = _core.solve_batch(problems, *choices(*later))
    results = [
        None if members is None else result_of(members, cost)
        for members, cost in zip(solved, costs, strict=True)
    ]
    return BatchResult(results, dict(sorted((refused | errors).items())), stopped)


def assign_batch(
    costs: Iterable[Cost],
    max_cost: float | None = None,
    *,
    threads: int = 0,
    on_progress: Callback[Progress] | None = None,
    time_limit: float | None = None,
) -> BatchResult[Assignment]:
    """`assign` on each cost, in the manner of `solve_batch`."""
    problems, refused = _read_each(native_cost, list(costs))
    options = assign_options(max_cost, threads, on_progress, time_limit)
    results, errors, stopped = _core.assign_batch(problems, options)
    return BatchResult(results, dict(sorted((refused | errors).items())), stopped)
