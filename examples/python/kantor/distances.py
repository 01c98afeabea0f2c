"""Distances between two weighted clouds of points, with their gradients."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import ArrayLike

from . import _arrays, _core
from ._arguments import RuleOrBackend, WeightsOrChoice, arranged, choices, required
from ._arrays import Reals, two_clouds
from ._records import Record, Stored, chosen
from .backends import NetworkSimplex, Sinkhorn
from .costs import Metric
from .rules import Balanced, MassRule
from .status import Callback, Progress, Status, listener


@dataclass(eq=False, repr=False)
class Gradients(Record):
    """The derivatives of a distance in each of its arguments.

    Attributes:
        x, y: In the points, in their shapes.
        a, b: In the weights. Where the totals must agree, they hold for changes that keep them so.
    """

    x: Reals
    y: Reals
    a: Reals
    b: Reals


class Distance(Stored):
    """A distance between two weighted clouds. It keeps what its gradients need.

    Attributes:
        status: That of the solves behind it.
        value: The distance.
    """

    def __init__(self, native: _core.Distance, x: Reals, y: Reals) -> None:
        self.status: Status = native.status
        self.value: float = native.value
        self._shapes = x.shape, y.shape
        #: A pickle holds the gradients themselves.
        self._slopes: _core.Distance | dict[str, Reals] = native

    def gradients(self) -> Gradients:
        """Computed at each call. Where the distance has a kink, it is one of its subgradients."""
        if isinstance(self._slopes, dict):
            return Gradients(**{name: slope.copy() for name, slope in self._slopes.items()})
        found = Gradients(**self._slopes.gradients())
        if len(self._shapes[0]) == 1:
            found.x = found.x.reshape(-1)
        if len(self._shapes[1]) == 1:
            found.y = found.y.reshape(-1)
        return found

    def __repr__(self) -> str:
        return f"Distance(status={self.status!r}, value={self.value:.6g})"

    def _fields(self) -> dict[str, Any]:
        return {"status": self.status, "value": self.value, "_slopes": vars(self.gradients())}


def sliced_options(
    p: float,
    directions: int,
    seed: int,
    threads: int,
    on_progress: Callback[Progress] | None,
    time_limit: float | None,
) -> dict[str, Any]:
    """In the form that the extension module reads."""
    return {
        "p": p,
        "directions": directions,
        "seed": seed,
        "threads": threads,
        "on_progress": listener(on_progress, Progress),
        "time_limit": time_limit,
    }


def exact_method(method: NetworkSimplex | None) -> NetworkSimplex | None:
    return None if method is None else required("method", method, NetworkSimplex)


class Wasserstein(Stored):
    """`wasserstein` for a loop: each call resumes from the basis of the last.

    Points, weights and options may all change. A call raises `RuntimeError` while another is
    running, be it on another thread or around a callback. A pickle or a copy keeps only the
    options.

    Attributes:
        p, method, metric: As for `wasserstein`. They may be replaced between calls.
    """

    def __init__(
        self,
        p: float = 2.0,
        method: NetworkSimplex | None = None,
        *,
        metric: Metric | str = Metric.euclidean,
    ) -> None:
        self.p = p
        self.method = exact_method(method) or NetworkSimplex()
        self.metric: Metric | str = chosen("metric", metric, Metric)
        self._native = _core.Wasserstein()

    def __call__(
        self, x: ArrayLike, y: ArrayLike, a: ArrayLike | None = None, b: ArrayLike | None = None
    ) -> Distance:
        """As `wasserstein`. The result stays valid after later calls."""
        x, y = _arrays.reals("x", x), _arrays.reals("y", y)
        weights = _arrays.weights("a", a), _arrays.weights("b", b)
        options = {"p": self.p, "metric": chosen("metric", self.metric, Metric)}
        method = exact_method(self.method)
        return Distance(self._native.measure(*two_clouds(x, y), *weights, method, options), x, y)

    def reset(self) -> None:
        """Makes the next call start from nothing."""
        self._native.reset()

    def __repr__(self) -> str:
        return f"Wasserstein({self.p!r}, {self.method!r}, metric={self.metric!r})"

    def _fields(self) -> dict[str, Any]:
        return {"p": self.p, "method": self.method, "metric": self.metric}

    def _restore(self, fields: dict[str, Any]) -> None:
        Wasserstein.__init__(self, **fields)


class SinkhornDivergence(Stored):
    """`sinkhorn_divergence` for a loop. The method and the rule may come in either order.

    Each call keeps the own term of a cloud that has not changed, and starts the other solves from
    the potentials of the last few calls. Points, weights, sizes and options may all change. A call
    raises `RuntimeError` while another is running, be it on another thread or around a callback.
    A pickle or a copy keeps only the options.

    Attributes:
        method, rule: As for `sinkhorn_divergence`. They may be replaced between calls.
    """

    def __init__(self, method: Sinkhorn | MassRule, rule: RuleOrBackend = None) -> None:
        given_rule, backend = choices(method, rule)
        self.method = required("method", backend, Sinkhorn)
        self.rule: MassRule = given_rule or Balanced()
        self._native = _core.SinkhornDivergence()

    def __call__(
        self, x: ArrayLike, y: ArrayLike, a: ArrayLike | None = None, b: ArrayLike | None = None
    ) -> Distance:
        """As `sinkhorn_divergence`. The result stays valid after later calls."""
        x, y = _arrays.reals("x", x), _arrays.reals("y", y)
        weights = _arrays.weights("a", a), _arrays.weights("b", b)
        rule, method = choices(self.rule, required("method", self.method, Sinkhorn))
        return Distance(self._native.measure(*two_clouds(x, y), *weights, rule, method), x, y)

    def reset(self) -> None:
        """Makes the next call start from nothing."""
        self._native.reset()

    def __repr__(self) -> str:
        return f"SinkhornDivergence({self.method!r}, {self.rule!r})"

    def _fields(self) -> dict[str, Any]:
        return {"method": self.method, "rule": self.rule}

    def _restore(self, fields: dict[str, Any]) -> None:
        SinkhornDivergence.__init__(self, **fields)


def wasserstein(
    x: ArrayLike,
    y: ArrayLike,
    a: ArrayLike | None = None,
    b: ArrayLike | None = None,
    p: float = 2.0,
    method: NetworkSimplex | None = None,
    *,
    metric: Metric | str = Metric.euclidean,
) -> Distance:
    """W_p: the p-th root of the least sum of P[i, j] |x[i] - y[j]|^p over the plans from a to b.

    Args:
        x, y: The two clouds, a row for each point. A vector is points on a line, which are sorted
            and need no solve.
        a, b: Their weights, whose totals must agree. Left out, they are `uniform`.
        p: The exponent, at least 1.
        method: The options of the exact solve.
        metric: The distance |x[i] - y[j]|: "euclidean" or "manhattan", or that `Metric`.
    """
    return Wasserstein(p, method, metric=metric)(x, y, a, b)


def sliced_wasserstein(
    x: ArrayLike,
    y: ArrayLike,
    a: ArrayLike | None = None,
    b: ArrayLike | None = None,
    *,
    p: float = 2.0,
    directions: int = 120,
    seed: int = 0,
    threads: int = 0,
    on_progress: Callback[Progress] | None = None,
    time_limit: float | None = None,
) -> Distance:
    """The p-th root of the mean of W_p^p between the clouds' projections on random directions.

    Args:
        x, y, a, b, p: As for `wasserstein`.
        directions: How many to draw. The error falls as one over the root of this.
        seed: Fixes the directions.
        threads, on_progress, time_limit: As in a back end. An iteration is a direction.
    """
    x, y = _arrays.reals("x", x), _arrays.reals("y", y)
    weights = _arrays.weights("a", a), _arrays.weights("b", b)
    options = sliced_options(p, directions, seed, threads, on_progress, time_limit)
    return Distance(_core.sliced_wasserstein(*two_clouds(x, y), *weights, options), x, y)


def sinkhorn_divergence(
    x: ArrayLike,
    y: ArrayLike,
    a: WeightsOrChoice = None,
    b: WeightsOrChoice = None,
    rule: RuleOrBackend = None,
    method: Sinkhorn | None = None,
) -> Distance:
    """OT(a, b) - OT(a, a) / 2 - OT(b, b) / 2 + epsilon (sum a - sum b)^2 / 2.

    OT is the whole objective of `solve` with Sinkhorn on squared distances. The divergence is 0
    for equal clouds and is never negative.

    Args:
        x, y, a, b: As for `wasserstein`, except that `Unbalanced` allows unequal totals.
        rule: `Balanced`, or `Unbalanced` with KL and equal taus.
        method: Epsilon, and the other options of the three solves. It must be given.
    """
    a, b, rule, backend = arranged(a, b, rule, method, names=("a", "b"))
    return SinkhornDivergence(required("method", backend, Sinkhorn), rule)(x, y, a, b)
