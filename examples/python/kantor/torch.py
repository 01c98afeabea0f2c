"""Transport as losses that PyTorch's autograd can train on.

Each call solves on the CPU, with the gradients that the library gives, and returns its `value` as
a scalar tensor of the first input's device and type. There are no second derivatives.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from . import _arrays, _core, distances, linear
from ._arguments import RuleOrBackend, arranged
from ._arrays import Reals
from .adapt.steps import GromovStep, JointStep, Outputs
from .backends import Backend, NetworkSimplex, Sinkhorn
from .costs import Metric, uniform
from .errors import InvalidInput
from .rules import MassRule
from .status import Status

__all__ = [
    "DistanceLoss",
    "Outputs",
    "SinkhornDivergence",
    "StepLoss",
    "TransportLoss",
    "Wasserstein",
    "sinkhorn_divergence",
    "sliced_wasserstein",
    "step_loss",
    "transport_loss",
    "wasserstein",
]

#: The share of a gradient's L1 norm that may round to 0 in half precision.
MOST_UNDERFLOW = 0.1

Values: TypeAlias = Tensor | ArrayLike
ValuesOrChoice: TypeAlias = Values | MassRule | Backend | None


class _WithSlopes(torch.autograd.Function):  # type: ignore[misc, unused-ignore]
    """A value whose gradient in each input is known."""

    @staticmethod
    def forward(ctx: Any, value: Tensor, slopes: Sequence[Reals | None], *inputs: Any) -> Tensor:
        ctx.slopes = slopes
        ctx.places = [(x.device, x.dtype, x.shape) if _is_trained(x) else None for x in inputs]
        return value.clone()

    @staticmethod
    def backward(ctx: Any, outer: Tensor) -> tuple[Tensor | None, ...]:
        # The slopes are constants to autograd, which would take their derivatives to be 0.
        if torch.is_grad_enabled():
            raise RuntimeError("kantor's losses have no second derivatives: drop create_graph")
        gradients = (
            None if place is None else _narrowed(slope * outer.item(), *place)
            for slope, place in zip(ctx.slopes, ctx.places, strict=True)
        )
        return None, None, *gradients


def _narrowed(slope: Reals, device: torch.device, dtype: torch.dtype, shape: torch.Size) -> Tensor:
    """A gradient in the form of its input. It is narrowed last, so scaling a loss preserves it."""
    exact = torch.from_numpy(slope).reshape(shape)
    gradient = exact.to(dtype)
    if dtype == torch.float16:
        lost = exact[gradient == 0].abs().sum()
        if lost > MOST_UNDERFLOW * exact.abs().sum():
            raise RuntimeError("the gradient underflows in float16: scale the loss, or use float32")
    return gradient.to(device)


def _is_trained(value: object) -> bool:
    return isinstance(value, Tensor) and value.requires_grad


def _wants_gradient(*values: object) -> bool:
    return torch.is_grad_enabled() and any(map(_is_trained, values))


def _array(value: Any) -> Any:
    """A tensor as an array, in place if it can be. Anything else passes through."""
    if not isinstance(value, Tensor):
        return value
    if value.layout != torch.strided:
        raise InvalidInput("a tensor is sparse, but must be dense")
    if value.dtype in (torch.float16, torch.bfloat16):
        value = value.float()
    return value.detach().cpu().resolve_conj().resolve_neg().numpy()


def _like(model: object, value: Tensor) -> Tensor:
    if not isinstance(model, Tensor):
        return value
    return value.to(model.device, model.dtype if model.is_floating_point() else torch.float64)


def _loss(
    value: float, inputs: Sequence[object], slopes: Callable[[], Sequence[Reals | None]]
) -> Tensor:
    scalar = _like(inputs[0], torch.tensor(value, dtype=torch.float64))
    known = slopes() if _wants_gradient(*inputs) else ()
    # Even with no gradient to give, this refuses an input with a forward-mode tangent.
    loss: Tensor = _WithSlopes.apply(scalar, known, *inputs)  # type: ignore[no-untyped-call, unused-ignore]
    return loss


@dataclass(eq=False)
class TransportLoss:
    """What `transport_loss` returns.

    Attributes:
        status: If it is `infeasible`, the value is infinite and the gradients are 0.
        value: The whole objective.
        plan: Dense, and a constant to autograd.
        result: All the figures of the solve.
    """

    status: Status
    value: Tensor
    plan: Tensor
    result: linear.Result


def transport_loss(
    cost: Values,
    source: ValuesOrChoice = None,
    target: ValuesOrChoice = None,
    rule: RuleOrBackend = None,
    method: Backend | None = None,
) -> TransportLoss:
    """`kantor.solve` on a dense cost, with gradients in the cost (the plan) and in both weights.

    Under `Balanced`, those in the weights are fixed only up to a constant added to one and taken
    from the other. It cancels where the weights are divided by their sums.
    """
    costs = _arrays.matrix("cost", _array(cost))
    a, b, rule, method = arranged(_array(source), _array(target), rule, method)
    result = linear.solve(costs, a, b, rule, method)
    plan = result.dense_plan()

    def slopes() -> list[Reals | None]:
        in_cost = plan.copy() if _is_trained(cost) else None
        if not _wants_gradient(source, target):
            return [in_cost, None, None]
        if result.status == Status.infeasible:
            return [in_cost, np.zeros_like(result.f), np.zeros_like(result.g)]
        n, m = costs.shape
        weights = uniform(n) if a is None else a, uniform(m) if b is None else b
        return [in_cost, *_core.weight_slopes(costs, *weights, rule, method, result)]

    value = _loss(result.objective, (cost, source, target), slopes)
    return TransportLoss(result.status, value, _like(cost, torch.from_numpy(plan)), result)


@dataclass(eq=False)
class DistanceLoss:
    """A distance between two clouds, whose `value` has gradients in the points and the weights."""

    status: Status
    value: Tensor


def _distance_loss(
    measure: Callable[..., distances.Distance], inputs: Sequence[object], *more: Any, **options: Any
) -> DistanceLoss:
    distance = measure(*map(_array, inputs), *more, **options)
    value = _loss(distance.value, inputs, lambda: list(vars(distance.gradients()).values()))
    return DistanceLoss(distance.status, value)


def wasserstein(
    x: Values,
    y: Values,
    a: Values | None = None,
    b: Values | None = None,
    p: float = 2.0,
    method: NetworkSimplex | None = None,
    *,
    metric: Metric | str = Metric.euclidean,
) -> DistanceLoss:
    """`kantor.wasserstein` on tensors."""
    return _distance_loss(distances.wasserstein, (x, y, a, b), p, method, metric=metric)


def sliced_wasserstein(
    x: Values, y: Values, a: Values | None = None, b: Values | None = None, **options: Any
) -> DistanceLoss:
    """`kantor.sliced_wasserstein` on tensors. Pass a new `seed` at each step of a training."""
    return _distance_loss(distances.sliced_wasserstein, (x, y, a, b), **options)


def sinkhorn_divergence(
    x: Values,
    y: Values,
    a: ValuesOrChoice = None,
    b: ValuesOrChoice = None,
    rule: RuleOrBackend = None,
    method: Sinkhorn | None = None,
) -> DistanceLoss:
    """`kantor.sinkhorn_divergence` on tensors."""
    return _distance_loss(distances.sinkhorn_divergence, (x, y, a, b), rule, method)


class Wasserstein(distances.Wasserstein):
    """`kantor.Wasserstein` on tensors. Keep it from step to step."""

    def __call__(  # type: ignore[override]
        self, x: Values, y: Values, a: Values | None = None, b: Values | None = None
    ) -> DistanceLoss:
        """As `wasserstein`."""
        return _distance_loss(super().__call__, (x, y, a, b))


class SinkhornDivergence(distances.SinkhornDivergence):
    """`kantor.SinkhornDivergence` on tensors. Keep it from step to step."""

    def __call__(  # type: ignore[override]
        self, x: Values, y: Values, a: Values | None = None, b: Values | None = None
    ) -> DistanceLoss:
        """As `sinkhorn_divergence`."""
        return _distance_loss(super().__call__, (x, y, a, b))


@dataclass(eq=False)
class StepLoss:
    """As `adapt.StepResult`. `value` is the cost of the plan, which autograd holds constant."""

    status: Status
    mass: float
    value: Tensor
    plan: Tensor


def _plan_tensor(plan: Any) -> Tensor:
    if isinstance(plan, np.ndarray):
        return torch.from_numpy(plan)
    entries = plan.tocoo()
    where = torch.as_tensor(np.stack([entries.row, entries.col]))
    return torch.sparse_coo_tensor(where, entries.data, plan.shape).coalesce()


def step_loss(
    step: JointStep | GromovStep,
    source: Outputs,
    source_classes: Values,
    target: Outputs,
    known: Values | None = None,
) -> StepLoss:
    """The transport term of one mini-batch, with gradients in the outputs of both sides.

    The arguments are the step's. Keep the step from batch to batch, and it keeps its memory.
    """
    if not (isinstance(source, tuple) and isinstance(target, tuple)):
        raise TypeError("source and target must be Outputs(embeddings, probabilities)")
    source, target = Outputs(*source), Outputs(*target)
    sources, targets = Outputs(*map(_array, source)), Outputs(*map(_array, target))
    result = step(sources, _array(source_classes), targets, _array(known))
    value = _loss(result.loss, (*target, *source), lambda: (*result.target, *result.source))
    return StepLoss(result.status, result.mass, value, _like(target[0], _plan_tensor(result.plan)))
