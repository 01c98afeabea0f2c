"""Times kantor beside POT on the same arrays, checks that they agree, and prints a Markdown table.

Both sides get the same threads and reach the same marginal error, which is measured from the plans.
kantor's time includes validation and building the plan. A time is the median of as many runs as
fill a second. The exit status is 1 if an answer is wrong.
"""

import argparse
import platform
import statistics
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import TypeVar

import numpy as np
from threadpoolctl import threadpool_limits

import peer
from bridge import Kantor, Result, add_library_option, positive_integer
from inputs import FROM_DATA, SYNTHETIC, InputError, Inputs
from problem import Array, Potentials, Problem, Rule

TOLERANCE = 1e-6  # Of Sinkhorn's L1 marginal error.
ROUNDING = 1e-9  # Of an exact solve's marginals and objective, relatively.
# A marginal error moves the objective by up to that error times the spread of the potentials.
ENTROPIC_AGREEMENT = 100 * TOLERANCE
TIMING_SECONDS = 1.0

Timed = TypeVar("Timed", Result, peer.Run)


def as_partial(problem: Problem) -> Problem:
    return replace(problem, rule=Rule.PARTIAL, mass=0.7)


def as_elastic(problem: Problem) -> Problem:
    return replace(problem, rule=Rule.ELASTIC, cost=problem.cost - np.quantile(problem.cost, 0.05))


def as_kl(problem: Problem) -> Problem:
    tau = float(problem.cost.mean())
    return replace(problem, rule=Rule.KL, tau_source=tau, tau_target=tau)


@dataclass(frozen=True)
class Row:
    """A workload: one problem, posed on several inputs."""

    title: str
    families: tuple[str, ...]
    sizes: tuple[int, ...]
    with_rule: Callable[[Problem], Problem] = lambda balanced: balanced
    epsilons: tuple[float, ...] = (0,)  # As fractions of the mean cost.


ROWS = {
    "exact": Row("Exact", SYNTHETIC + FROM_DATA, (64, 1024, 4096)),
    "partial": Row("Partial, mass 0.7", ("plane",), (4096,), as_partial),
    "elastic": Row("Elastic, 5% of costs negative", ("plane",), (4096,), as_elastic),
    "exact-kl": Row("Exact KL-unbalanced", ("plane",), (1024,), as_kl),
    "sinkhorn": Row("Sinkhorn", ("plane", *FROM_DATA), (4096,), epsilons=(0.1, 0.01)),
    "sinkhorn-kl": Row("KL-unbalanced Sinkhorn", ("plane",), (4096,), as_kl, (0.01,)),
    "small-epsilon": Row("Sinkhorn, small epsilon", ("plane",), (1024,), epsilons=(0.0001,)),
}
SLOW_ROWS = ("small-epsilon",)  # POT's log-domain solver takes minutes here.


@dataclass(frozen=True)
class Answer:
    seconds: float
    objective: float
    error: float


def median_run(solve: Callable[[], Timed]) -> Timed:
    """The last of repeated runs, with their median time."""
    run = solve()
    times = [run.seconds]
    while sum(times) < TIMING_SECONDS and len(times) < 1000:
        run = solve()
        times.append(run.seconds)
    return replace(run, seconds=statistics.median(times))


def marginal_error(problem: Problem, plan: Array, potentials: Potentials | None) -> float:
    """The L1 distance from the marginals that optimality requires; NaN if those are unknown."""
    if problem.rule is not Rule.KL:
        return problem.violation(plan)
    if potentials is None:
        return float("nan")
    rows = plan.sum(axis=1) - problem.source * np.exp(-potentials.f / problem.tau_source)
    cols = plan.sum(axis=0) - problem.target * np.exp(-potentials.g / problem.tau_target)
    return float(np.abs(rows).sum() + np.abs(cols).sum()) / problem.total


def measure(problem: Problem, run: Result | peer.Run) -> Answer:
    error = marginal_error(problem, run.plan, run.potentials)
    return Answer(run.seconds, problem.objective(run.plan), error)


def race(kantor: Kantor, problem: Problem, threads: int) -> tuple[Answer, Answer, str]:
    """kantor's answer, POT's, and what is wrong with them, if anything."""
    result = median_run(partial(kantor.solve, problem, TOLERANCE, threads))
    run = median_run(peer.prepare(problem, TOLERANCE))
    ours, theirs = measure(problem, result), measure(problem, run)

    error_limit = ROUNDING + (TOLERANCE if problem.epsilon > 0 else 0)
    slack = (ENTROPIC_AGREEMENT if problem.epsilon > 0 else ROUNDING) * abs(ours.objective)
    checks = {
        f"kantor ended with {result.status} {result.message}": result.status == "converged",
        "kantor's marginal error is too large": ours.error <= error_limit,
    }
    if not run.may_fall_short:
        checks["POT's marginal error is too large"] = theirs.error <= error_limit
        checks["the objectives differ"] = abs(ours.objective - theirs.objective) <= slack
    else:
        gap = ours.objective - problem.dual_objective(result.potentials)
        checks["kantor's duality gap is open"] = abs(gap) <= slack
        if problem.violation(run.plan) <= error_limit:
            checks["POT's objective is lower"] = ours.objective <= theirs.objective + slack
    return ours, theirs, "; ".join(fault for fault, passed in checks.items() if not passed)


def print_line(*cells: object) -> None:
    print("| " + " | ".join(str(cell).replace("|", r"\|") for cell in cells) + " |", flush=True)


def format_time(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds >= 1 else f"{1e3 * seconds:.3g} ms"


def format_error(error: float) -> str:
    return "-" if np.isnan(error) else f"{error:.1e}"


def processor() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    names = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    return f"{names[0]} ({len(names)} logical cores)" if names else platform.machine()


def print_setting(kantor: Kantor, threads: int, seed: int) -> None:
    print(
        f"{kantor.describe()} against POT {version('POT')}",
        f"(NumPy {version('numpy')}, Python {platform.python_version()})",
        f"on {processor()}; threads: {threads}; seed: {seed}.\n",
    )


def print_heading() -> None:
    print_line(
        *("Workload", "n", "Input", "kantor", "POT", "Speed"),
        *(
            "kantor's marginal error",
            "POT's marginal error",
            "POT's objective over kantor's, less 1",
        ),
    )
    print_line("---", "--:", "---", *["--:"] * 6)


def compare(kantor: Kantor, inputs: Inputs, row: Row, n: int, threads: int) -> list[str]:
    """Prints the lines of one workload at one size, and returns its faults."""
    faults = []
    # The DOTmark classes together weigh as much as any other input in the mean.
    speeds: dict[tuple[str, float], list[float]] = {}
    for family in row.families:
        for name in inputs.instances(family):
            exact = row.with_rule(inputs.make(name, n))
            for epsilon in row.epsilons:
                problem = replace(exact, epsilon=epsilon * float(exact.cost.mean()))
                ours, theirs, fault = race(kantor, problem, threads)
                label = f"{name}, epsilon {epsilon:g}" if epsilon else name
                speed = theirs.seconds / ours.seconds if ours.seconds > 0 else float("nan")
                print_line(
                    *(row.title, n, label, format_time(ours.seconds), format_time(theirs.seconds)),
                    "**wrong**" if fault else f"{speed:.1f}x",
                    *(format_error(ours.error), format_error(theirs.error)),
                    f"{(theirs.objective - ours.objective) / abs(ours.objective or 1):+.1e}",
                )
                if fault:
                    faults.append(f"{row.title}, n = {n}, {label}: {fault}")
                else:
                    speeds.setdefault((family, epsilon), []).append(speed)
    if len(speeds) > 1 and not faults:
        mean = statistics.geometric_mean(map(statistics.geometric_mean, speeds.values()))
        print_line(row.title, n, "geometric mean", "", "", f"**{mean:.1f}x**", "", "", "")
    return faults


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "data",
        nargs="?",
        type=Path,
        help="holds mnist/ and dotmark/ (default: synthetic inputs only)",
    )
    add_library_option(parser)
    parser.add_argument(
        "--rows",
        nargs="+",
        choices=[*ROWS, "all"],
        default=[name for name in ROWS if name not in SLOW_ROWS],
        help=f"workloads (default: all but {', '.join(SLOW_ROWS)})",
    )
    parser.add_argument("--inputs", nargs="+", choices=SYNTHETIC + FROM_DATA, help="only these")
    parser.add_argument(
        "--sizes", nargs="+", type=positive_integer, metavar="N", help="replace each workload's own"
    )
    parser.add_argument(
        "--dotmark-classes",
        type=positive_integer,
        default=2,
        metavar="K",
        help="the first K of the ten classes, by name (default: 2)",
    )
    parser.add_argument("--threads", type=positive_integer, default=1, help="on both sides")
    parser.add_argument("--seed", type=positive_integer, default=1, help="also picks the images")
    args = parser.parse_args()
    for needed in ("mnist/t10k_images.npy", "dotmark"):
        if args.data is not None and not (args.data / needed).exists():
            parser.error(f"{args.data} has no {needed}")
    if args.data is None and set(args.inputs or ()) & set(FROM_DATA):
        parser.error(f"the inputs {' and '.join(FROM_DATA)} need a data folder")
    return args


def main() -> int:
    args = parse_arguments()
    inputs = Inputs(args.data, args.dotmark_classes, args.seed)
    print_setting(args.kantor, args.threads, args.seed)
    print_heading()
    faults = []
    with threadpool_limits(args.threads, user_api="blas"):
        for name in ROWS if "all" in args.rows else args.rows:
            families = tuple(f for f in ROWS[name].families if f in (args.inputs or [f]))
            row = replace(ROWS[name], families=families)
            for n in args.sizes or row.sizes:
                faults += compare(args.kantor, inputs, row, n, args.threads)
    for fault in faults:
        print(f"wrong: {fault}", file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except InputError as error:
        print(f"compare.py: {error}", file=sys.stderr)
        sys.exit(2)
