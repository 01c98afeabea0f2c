"""Times kantor's Gromov solvers beside POT's on the same arrays, and prints a Markdown table.

Both find local optima, so the table compares their objectives, computed here from the plans. The
exit status is 1 if kantor reports an objective that its plan does not have, or breaks a marginal.
"""

import argparse
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import ot
from threadpoolctl import threadpool_limits

from bridge import Kantor, add_library_option, positive_integer
from compare import TOLERANCE, format_time, print_line, print_setting
from gromov_bridge import Batch, solve_pairs
from gromov_inputs import Pair, mutag, shapes, snare_seq
from problem import Array


@dataclass(frozen=True)
class Row:
    title: str
    # From the data folder and a seed. Each list is timed as one call, and the times are added.
    draw: Callable[[Path, int], list[list[Pair]]]
    loss: str = "squared"
    epsilon: float = 0
    needs_data: bool = False


def draw_shapes(n: int, count: int) -> Callable[[Path, int], list[list[Pair]]]:
    return lambda _data, seed: [[shapes(n, 1000 * seed + k)] for k in range(count)]


ROWS = {
    "small": Row("GW, `shapes`, n = 120", draw_shapes(120, 100)),
    "squared": Row("GW, `shapes`, n = 1024", draw_shapes(1024, 5)),
    "absolute": Row("GW, absolute loss, `shapes`, n = 1024", draw_shapes(1024, 5), "absolute"),
    "mutag": Row("FGW, all pairs of MUTAG", lambda data, _seed: [mutag(data)], needs_data=True),
    "snare-seq": Row(
        "Entropic GW, SNARE-seq",
        lambda data, seed: [[snare_seq(data, seed)]],
        epsilon=1e-3,
        needs_data=True,
    ),
}


def solve_with_pot(pair: Pair, epsilon: float) -> Array:
    a, b = ot.unif(len(pair.c1)), ot.unif(len(pair.c2))
    if epsilon > 0:
        plan = ot.gromov.entropic_gromov_wasserstein(pair.c1, pair.c2, a, b, epsilon=epsilon)
    elif pair.cost is None:
        plan = ot.gromov.gromov_wasserstein(pair.c1, pair.c2, a, b)
    else:
        plan = ot.gromov.fused_gromov_wasserstein(
            pair.cost, pair.c1, pair.c2, a, b, alpha=pair.alpha
        )
    return np.asarray(plan)


def objective_of(row: Row, pair: Pair, plan: Array) -> float:
    used = plan[plan > 0]
    entropy = float(used @ np.log(used * plan.size)) - float(used.sum()) + 1
    return pair.objective(plan, row.loss) + row.epsilon * entropy


def check(row: Row, pairs: Sequence[Pair], batch: Batch) -> None:
    for pair, plan, reported in zip(pairs, batch.plans, batch.objectives, strict=True):
        error = sum(np.abs(sums - 1 / len(sums)).sum() for sums in (plan.sum(0), plan.sum(1)))
        if error > (TOLERANCE if row.epsilon > 0 else 1e-12):
            raise RuntimeError(f"{row.title}: kantor's marginals are off by {error}")
        if not np.isclose(objective_of(row, pair, plan), reported, rtol=1e-8, atol=1e-12):
            raise RuntimeError(f"{row.title}: kantor's objective is not that of its plan")


def compare(kantor: Kantor, row: Row, calls: list[list[Pair]], threads: int) -> None:
    our_seconds = their_seconds = 0.0
    ours: list[float] = []
    theirs: list[float] = []
    for pairs in calls:
        batches = [solve_pairs(kantor, pairs, row.loss, row.epsilon, threads) for _ in range(3)]
        check(row, pairs, batches[0])
        our_seconds += statistics.median(batch.seconds for batch in batches) / len(calls)
        ours += batches[0].objectives
        if row.loss != "squared":
            continue
        start = time.perf_counter()
        plans = [solve_with_pot(pair, row.epsilon) for pair in pairs]
        their_seconds += (time.perf_counter() - start) / len(calls)
        theirs += [objective_of(row, pair, plan) for pair, plan in zip(pairs, plans, strict=True)]
    if not theirs:
        print_line(row.title, format_time(our_seconds), *[""] * 5)
        return
    excess = np.subtract(ours, theirs)
    rounding = 1e-9 * np.mean(theirs)
    print_line(
        *(row.title, format_time(our_seconds), format_time(their_seconds)),
        f"{their_seconds / our_seconds:.1f}x",
        f"{excess.sum() / np.sum(theirs):+.2%}",
        f"{np.sum(excess < -rounding)} of {len(ours)}",
        f"{np.sum(excess > rounding)} of {len(ours)}",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, help="holds mutag/ and snareseq/")
    add_library_option(parser)
    parser.add_argument("--rows", nargs="+", choices=ROWS, help="workloads (default: all)")
    parser.add_argument("--threads", type=positive_integer, default=1, help="on both sides")
    parser.add_argument("--seed", type=positive_integer, default=1)
    args = parser.parse_args()
    possible = [name for name, row in ROWS.items() if args.data or not row.needs_data]
    if not set(args.rows or ()) <= set(possible):
        parser.error("the rows mutag and snare-seq need a data folder")

    print_setting(args.kantor, args.threads, args.seed)
    print_line(
        "Workload", "kantor", "POT", "Speed", "Mean objective against POT's", "Lower", "Higher"
    )
    print_line("---", *["--:"] * 6)
    with threadpool_limits(args.threads, user_api="blas"):
        for name in args.rows or possible:
            compare(args.kantor, ROWS[name], ROWS[name].draw(args.data, args.seed), args.threads)


if __name__ == "__main__":
    try:
        main()
    except (OSError, RuntimeError) as error:
        sys.exit(f"compare_gromov.py: {error}")
