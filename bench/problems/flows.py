"""A gradient flow of one cloud towards another."""

from dataclasses import dataclass

from problems.linear import Array


@dataclass(frozen=True)
class Flow:
    """Descends the Sinkhorn divergence from x to y, with equal weights.

    An answer is the mean seconds of a step after the first, and the divergence at the last.
    """

    x: Array
    y: Array
    epsilon: float
    tau: float  # Infinite under Balanced.
    share: float  # Of its way to y that a point goes in a step.
    steps: int

    @property
    def rate(self) -> float:
        """A point's gradient is its weight times twice its way."""
        return self.share * len(self.x) / 2
