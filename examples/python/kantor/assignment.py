"""The assignment problem: pairs of a source and a target, with no point in two of them."""

from typing import Any

from . import _core
from ._arrays import Integers, Reals
from ._records import Stored, brief
from .costs import Cost, native_cost
from .status import Callback, Progress, Status, listener


class Assignment(Stored):
    """Pairs with their proof.

    Write C for the cost, less `max_cost` if that is given. Then f[i] + g[j] <= C[i, j], with
    equality on the pairs. On a side whose points may stay unmatched, the potentials are at most 0,
    and are 0 at the points that do.

    Attributes:
        status: Unless it is `converged`, no point is matched.
        cost: The sum of the pairs' own costs. It is infinite if the problem is `infeasible`.
        target_of, source_of: The partner of each source, and of each target; -1 for none.
    """

    # The extension module fills these in. Each further array would slow a small problem.
    __slots__ = ("_potentials", "cost", "source_of", "status", "target_of")

    status: Status
    cost: float
    target_of: Integers
    source_of: Integers
    _potentials: Reals

    @property
    def f(self) -> Reals:
        """The potentials of the sources."""
        return self._potentials[: len(self.target_of)]

    @property
    def g(self) -> Reals:
        """The potentials of the targets."""
        return self._potentials[len(self.target_of) :]

    def __repr__(self) -> str:
        names = ("status", "cost", "target_of", "source_of", "f", "g")
        return f"Assignment({', '.join(f'{name}={brief(getattr(self, name))}' for name in names)})"

    def _fields(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in Assignment.__slots__}

    def _restore(self, fields: dict[str, Any]) -> None:
        for name, value in fields.items():
            setattr(self, name, value)


def assign_options(
    max_cost: float | None,
    threads: int,
    on_progress: Callback[Progress] | None,
    time_limit: float | None,
) -> dict[str, Any]:
    """In the form that the extension module reads."""
    return {
        "max_cost": max_cost,
        "threads": threads,
        "on_progress": listener(on_progress, Progress),
        "time_limit": time_limit,
    }


def assign(
    cost: Cost,
    max_cost: float | None = None,
    *,
    threads: int = 0,
    on_progress: Callback[Progress] | None = None,
    time_limit: float | None = None,
) -> Assignment:
    """Matches min(n, m) pairs at the least cost, or with `max_cost` only those that are worth it.

    Args:
        cost: The n x m costs: a dense or sparse matrix, or a `PointCloud`. They may have any sign.
            +inf forbids a pair, as does an absent sparse entry. Either side may be empty.
        max_cost: If given, the sum of `cost - max_cost` over the pairs is minimised, so that no
            pair costs more and any point may stay unmatched. +inf is as None.
        threads: For a large problem; 0 is OpenMP's maximum. Results do not depend on it.
        on_progress: Hears a `Progress` at least every 0.2 s, and returns False to stop.
        time_limit: Seconds after which the call ends as `Status.stopped`.

    Raises:
        InvalidInput: For NaN, -inf, an option out of range, or a total that overflows.
    """
    if threads == 0 and on_progress is None and time_limit is None:
        pairs = _core.assign_small(cost, max_cost)
        if pairs is not None:
            return pairs
    options = assign_options(max_cost, threads, on_progress, time_limit)
    return _core.assign(native_cost(cost), options)
