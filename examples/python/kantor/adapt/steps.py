"""The transport term of one mini-batch, for any framework to train on."""

from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from .. import _arrays, _core
from .._arguments import required
from .._arrays import Reals, Sparse
from .._records import Record, Stored
from ..plans import csr_array
from ..status import Status
from .transport import GromovTransport, JointTransport

Options = TypeVar("Options", JointTransport, GromovTransport)


class Outputs(NamedTuple):
    """What a network makes of a batch, a row for each point; or the gradient of a loss in it.

    Attributes:
        embeddings: g(x).
        probabilities: f(g(x)), with a column for each class, and not logits. A source may leave
            them out, unless the label cost is "agreement".
    """

    embeddings: Any
    probabilities: Any = None


@dataclass(eq=False, repr=False)
class StepResult(Record):
    """What a step returns for one pair of batches.

    Attributes:
        status: The solver's. If `infeasible`, the plan, the loss and the gradients are all 0.
        plan: Between weights of total 1 on each side. It is dense, but for a `csr_array` from a
            `GromovStep` under the squared loss whose batches have more than 2^24 pairs.
        mass: The sum of the plan.
        loss: The cost of the plan, without the rule's penalties or the entropy term.
        source, target: The gradients of `loss`, with the plan held constant.
    """

    status: Status
    plan: Reals | Sparse
    mass: float
    loss: float
    source: Outputs
    target: Outputs


def _outputs(name: str, outputs: Outputs) -> dict[str, Reals | None]:
    if not isinstance(outputs, tuple):
        raise TypeError(f"{name} must be Outputs(embeddings, probabilities)")
    return {
        field: None if array is None else _arrays.matrix(f"{name}.{field}", array)
        for field, array in Outputs(*outputs)._asdict().items()
    }


def _batches(
    source: Outputs, classes: ArrayLike, target: Outputs, known: ArrayLike | None = None
) -> dict[str, Any]:
    return {
        "source": _outputs("source", source),
        "source_classes": _arrays.integers("source_classes", classes, np.int32),
        "target": _outputs("target", target),
        "known": None if known is None else _arrays.integers("known", known, np.int32),
    }


def _result(fields: dict[str, Any]) -> StepResult:
    sides = {side: Outputs(*fields[side]) for side in ("source", "target")}
    if isinstance(fields["plan"], _core.SparsePlan):
        fields["plan"] = csr_array(fields["plan"])
    return StepResult(**{**fields, **sides})


class _Step(Stored, Generic[Options]):
    options: Options
    _native: _core.JointStep | _core.GromovStep

    def with_last_plan(
        self, source: Outputs, source_classes: ArrayLike, target: Outputs
    ) -> StepResult:
        """The loss and gradients of the last call's plan, at other outputs for the same points.

        So a plan between clean points can teach a network to label distorted ones.
        """
        batches = _batches(source, source_classes, target)
        return _result(self._native.with_last_plan(self.options, batches))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.options!r})"

    def _fields(self) -> dict[str, Any]:
        return {"options": self.options}


class JointStep(_Step[JointTransport]):
    """One step of ELOT, DeepJDOT, JUMBOT or m-POT. It serves one thread at a time.

    Attributes:
        options: The transport term, which may be replaced between steps. Left out, it is ELOT's.
    """

    def __init__(self, options: JointTransport | None = None) -> None:
        self.options = required("options", options or JointTransport(), JointTransport)
        self._native = _core.JointStep()

    def __call__(
        self,
        source: Outputs,
        source_classes: ArrayLike,
        target: Outputs,
        known: ArrayLike | None = None,
        source_weights: ArrayLike | None = None,
    ) -> StepResult:
        """Solves for the plan, and gives its loss and gradients.

        Args:
            source, target: The network's outputs for the two batches.
            source_classes: The class of each source, as a column of the probabilities.
            known: The class of each target, or -1. It forbids the sources of other classes.
            source_weights: With a total of 1. Left out, they are equal.
        """
        batches = _batches(source, source_classes, target, known)
        batches["source_weights"] = _arrays.weights("source_weights", source_weights)
        return _result(self._native.solve(self.options, batches))

    def _restore(self, fields: dict[str, Any]) -> None:
        JointStep.__init__(self, **fields)


class GromovStep(_Step[GromovTransport]):
    """As `JointStep`, where the two sides' embeddings need not share a space."""

    def __init__(self, options: GromovTransport | None = None) -> None:
        self.options = required("options", options or GromovTransport(), GromovTransport)
        self._native = _core.GromovStep()

    def __call__(
        self,
        source: Outputs,
        source_classes: ArrayLike,
        target: Outputs,
        known: ArrayLike | None = None,
    ) -> StepResult:
        """As for `JointStep`. The status is usually `iteration_limit`, since `steps` ends the
        descent; the plan obeys the rule all the same."""
        batches = _batches(source, source_classes, target, known)
        return _result(self._native.solve(self.options, batches))

    def _restore(self, fields: dict[str, Any]) -> None:
        GromovStep.__init__(self, **fields)
