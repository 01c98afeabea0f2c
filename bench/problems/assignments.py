"""Assignment problems, which are timed as a whole loop since each may take a microsecond."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from problems.linear import Array


@dataclass(frozen=True)
class Assignments:
    """A solver answers with the rows and the columns of each problem's pairs."""

    costs: Sequence[Array]
    max_cost: float = math.inf
