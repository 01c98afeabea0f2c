"""How the outcomes of races appear: as a Markdown table with means, and as JSON."""

import json
import math
import statistics
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import NamedTuple

from race import Outcome
from table import format_speed, format_time, print_line


@dataclass(frozen=True)
class Line:
    workload: str
    n: int
    input: str
    epsilon: float
    outcomes: dict[str, Outcome]

    @property
    def family(self) -> str:
        return self.input.partition("/")[0]

    @property
    def label(self) -> str:
        return f"{self.input}, epsilon {self.epsilon:g}" if self.epsilon else self.input

    def fastest_other(self) -> str | None:
        """The fastest to solve it besides kantor and POT, or else the one with the least bound."""
        ranks = [
            (outcome.status != "solved", outcome.seconds, name)
            for name, outcome in self.outcomes.items()
            if name not in ("kantor", "POT") and not math.isnan(outcome.seconds)
        ]
        return min(ranks)[-1] if ranks else None

    def speed_over(self, peer: str | None) -> "Speed":
        if peer is None:
            return Speed(math.nan, is_bound=False)
        theirs = self.outcomes[peer]
        return Speed(theirs.seconds / self.outcomes["kantor"].seconds, theirs.status != "solved")


class Speed(NamedTuple):
    ratio: float
    is_bound: bool

    def __str__(self) -> str:
        if math.isnan(self.ratio):
            return ""
        return f"> {format_speed(self.ratio)}" if self.is_bound else format_speed(self.ratio)


def _geometric_mean(speeds: Sequence[Speed]) -> Speed:
    ratio = math.exp(statistics.fmean(math.log(speed.ratio) for speed in speeds))
    return Speed(ratio, any(speed.is_bound for speed in speeds))


def _time(outcome: Outcome) -> str:
    match outcome.status:
        case "solved":
            return format_time(outcome.seconds)
        case "inaccurate":
            return f"{format_time(outcome.seconds)} ({outcome.note})"
        case "cut off":
            return f"> {format_time(outcome.seconds)}"
        case _:
            return outcome.status


def print_heading() -> None:
    print_line(
        *("Workload", "n", "Input", "kantor", "Error"),
        *("POT", "Speed", "Fastest other", "Its time", "Speed"),
    )
    print_line("---", "--:", "---", *["--:"] * 4, "---", "--:", "--:")


def print_outcomes(line: Line) -> None:
    ours, other = line.outcomes["kantor"], line.fastest_other()
    print_line(
        *(line.workload, line.n, line.label, _time(ours), f"{ours.error:.0e}"),
        *(_time(line.outcomes["POT"]), line.speed_over("POT")),
        *((other, _time(line.outcomes[other])) if other else ("", "")),
        line.speed_over(other),
    )


def print_mean(title: str, lines: Sequence[Line]) -> None:
    """The DOTmark classes together weigh as much as any other input."""
    groups: dict[tuple[str, float], list[Line]] = {}
    for line in lines:
        groups.setdefault((line.family, line.epsilon), []).append(line)
    if len(groups) < 2:
        return

    def cell(speeds_by_group: list[list[Speed]]) -> str:
        mean = str(_geometric_mean([_geometric_mean(speeds) for speeds in speeds_by_group]))
        return mean and f"**{mean}**"

    pot = cell([[line.speed_over("POT") for line in group] for group in groups.values()])
    other = cell([[x.speed_over(x.fastest_other()) for x in group] for group in groups.values()])
    print_line(lines[0].workload, lines[0].n, title, "", "", "", pot, "", "", other)


def print_mishaps(lines: Sequence[Line]) -> None:
    mishaps = [
        f"- {name} on {line.workload}, n = {line.n}, {line.label}: {outcome.note}"
        for line in lines
        for name, outcome in line.outcomes.items()
        if outcome.note
    ]
    if mishaps:
        print("\nThese failed, or missed the accuracy:\n", *mishaps, sep="\n")


def write_json(lines: Sequence[Line], file: Path) -> None:
    def with_nulls(fields: list[tuple[str, object]]) -> dict[str, object]:
        return {k: None if isinstance(v, float) and math.isnan(v) else v for k, v in fields}

    records = [asdict(line, dict_factory=with_nulls) for line in lines]
    file.write_text(json.dumps(records, indent=1) + "\n")
