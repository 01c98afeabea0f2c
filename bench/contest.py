"""What the runner works with: tables of cases, and the solvers that are tried on them."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from timing import Solve

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build"
KANTOR, POT, RELEASE = "kantor", "POT", "1.0"
SHRUNK_DRAWS = 3

Status = Literal[
    "solved", "inaccurate", "cut off", "skipped", "no form", "out of memory", "failed", "wrong"
]
Figures = Mapping[str, Any]  # What is stored of one solver on one case.
Record = Mapping[str, Figures]  # By solver.
Records = Mapping[str, Record]  # By case.


class UnavailableError(Exception):
    """A case or a peer needs something that this machine lacks, and is skipped."""


class WrongAnswerError(Exception):
    pass


@dataclass(frozen=True)
class Setting:
    """What a run asks of every case."""

    data: Path | None = None
    seed: int = 1
    threads: int = 1
    shrink: int = 1
    builds: Sequence[Path] = ()  # Folders that hold other builds of the package.

    def folder(self) -> Path:
        if self.data is None:
            raise UnavailableError("it needs --data")
        return self.data

    def size(self, n: int, least: int = 4) -> int:
        return max(n // self.shrink, min(n, least))

    def draws(self, count: int) -> range:
        return range(count if self.shrink == 1 else min(count, SHRUNK_DRAWS))


@dataclass(frozen=True)
class Outcome:
    """One solver's result on one case. Unless it is solved, its time is a lower bound or NaN."""

    seconds: float = math.nan
    figures: Mapping[str, float] = field(default_factory=dict)  # Are stored beside the time.
    status: Status = "solved"
    note: str = ""
    slowest: float = math.nan  # The seconds of the hardest draw.
    answer: Any = None  # Of kantor: what the peers' answers are held against.


@dataclass(frozen=True)
class Solver:
    name: str
    kind: type  # Of the problems that it takes.
    prepare: Callable[[Any], Solve]  # What it does before returning is not timed.
    applies: Callable[[Any], bool] = lambda _problem: True
    raced: bool = False  # It is cut off once it falls behind the other raced solvers.


class Trial(ABC):
    """The inputs of one case. Each of its measurements runs in a new process."""

    problem: object = None  # The first of them, which decides the solvers that take part.
    versions: Mapping[str, str] = {}  # Of any programs that it runs.
    must_agree: bool = True  # The run fails if POT fails, or if its answer is not kantor's.

    @abstractmethod
    def ours(self) -> dict[str, Outcome]:
        """Times kantor, which comes first, and any variants of it. Raises WrongAnswerError."""

    def theirs(self, solver: Solver, ours: Outcome) -> Outcome:
        """Times a peer's solver, and judges its answer."""
        raise NotImplementedError

    def allowance(self, _ours: Outcome) -> float:
        """The seconds that a raced solver has for one solve, if the case's limit is not lower."""
        return math.inf


@dataclass(frozen=True)
class Case:
    name: str  # Starts with that of its table and a slash.
    labels: Sequence[str]  # The first cells of its row.
    trial: Callable[[Setting], Trial]
    limit: float = 30  # The seconds after which a peer's solve is cut off.
    patience: float = 1.25  # How many times the best raced solver's time another may take.
    series: str = ""  # Shared by growing sizes of one input. A solver that falls behind sits out.
    peers: Sequence[str] | None = None  # If given, only these run.
    cores: int = 1  # The least that it needs.
    extra: bool = False  # It runs only under --extra.


Rows = Callable[[Records], Iterable[Sequence[object]]]


@dataclass(frozen=True)
class Table:
    name: str
    cases: Sequence[Case]
    heading: Sequence[str]
    alignment: str  # An l or an r for each column.
    rows: Rows
    page: str | None = "performance.md"  # In docs/.
    draw: Callable[[Records], None] | None = None  # Writes a picture for the manual.
    timed_from: str = "Python"  # The language that calls kantor, if any does.


def row_for_each(cases: Sequence[Case], cells: Callable[[Record], Iterable[object]]) -> Rows:
    """A row for each case that has results."""
    return lambda records: [
        (*case.labels, *cells(records[case.name])) for case in cases if case.name in records
    ]
