"""The tables of geometric means: those of small problems, and the summaries of the larger ones."""

from collections.abc import Callable, Iterator, Sequence
from decimal import ROUND_DOWN, ROUND_HALF_EVEN, Context

from scipy.stats import gmean

import cells
from cases.linear import EPSILONS, EXACT, EXACT_SIZES, SINKHORN, SINKHORN_SIZES, case
from contest import POT, Case, Figures, Record, Records, Table
from inputs.linear import FURTHER, MAIN

SMALL_SIZES = (8, 16, 32, 128)
DIGITS = 2
COLUMNS = [("Exact", EXACT, n) for n in EXACT_SIZES] + [
    ("Sinkhorn", SINKHORN, n) for n in SINKHORN_SIZES
]
# The README's last column, which has no figure and is not computed.
USUAL_PEERS = ("LEMON", "LEMON", "POT or LEMON", "POT; RegOT on the hardest inputs")


def _small(group: str, title: str, families: Sequence[str], *epsilons: float) -> list[Case]:
    return [
        case(f"small/{group}/{family}/{e}", [title], family, n, e, 16 if e else 64)
        for family in families
        for e in epsilons or [0]
        for n in SMALL_SIZES
    ]


SMALL = [
    _small("exact-main", "Exact, main inputs", MAIN),
    _small("exact-further", "Exact, further inputs", FURTHER),
    _small("sinkhorn", "Sinkhorn, main inputs", ("plane", "digits"), *EPSILONS),
]


def _mean(
    cases: Sequence[Case], n: int, records: Records, pick: Callable[[Record], Figures]
) -> Figures:
    """The geometric mean of a speed at one size, in which the DOTmark classes are one input."""
    names = {f"{each.series}/{n}" for each in cases} & set(records)
    picked = {name: pick(records[name]) for name in sorted(names)}
    if not picked or not all("speed" in figures for figures in picked.values()):
        return {}
    classes = len({name.split("/")[2] for name in picked if "/dotmark/" in name})
    weights = [1 / classes if "/dotmark/" in name else 1 for name in picked]
    mean = gmean([figures["speed"] for figures in picked.values()], weights=weights)
    is_bound = any(map(cells.is_bound, picked.values()))
    short = Context(DIGITS, ROUND_DOWN if is_bound else ROUND_HALF_EVEN).create_decimal(mean)
    return {"speed": f"{short:f}"} | ({"status": "bound"} if is_bound else {})


def _pot(record: Record) -> Figures:
    return record.get(POT, {})


def _other(record: Record) -> Figures:
    return record.get(cells.fastest_other(record), {})


def _fastest(record: Record) -> Figures:
    both = [figures for figures in (_pot(record), _other(record)) if "speed" in figures]
    return min(both, key=lambda figures: figures["speed"], default={})


def _speeds(cases: Sequence[Case], n: int, records: Records) -> list[str]:
    pot, fastest = (cells.speed(_mean(cases, n, records, pick)) for pick in (_pot, _fastest))
    raced = any(_other(records.get(f"{each.series}/{n}", {})) for each in cases)
    return [pot, fastest if raced else "Only POT ran"]


def _summary(records: Records) -> list[tuple[str, ...]]:
    columns = [_speeds(cases, n, records) for _, cases, n in COLUMNS]
    return list(zip(("POT", "The fastest peer"), *columns, strict=True))


def _headline(records: Records) -> Iterator[list[str]]:
    for (title, cases, n), peers in zip(COLUMNS, USUAL_PEERS, strict=False):
        speeds = [speed.replace(">", "over") for speed in _speeds(cases, n, records)]
        yield [f"{title}, n = {n}", *speeds, peers]


def _small_means(records: Records) -> Iterator[list[str]]:
    def cell(cases: Sequence[Case], n: int) -> str:
        means = [_mean(cases, n, records, pick) for pick in (_pot, _other)]
        return ", ".join(map(cells.speed, filter(None, means)))

    for cases in SMALL:
        yield [cases[0].labels[0], *(cell(cases, n) for n in SMALL_SIZES)]


SUMMARY_HEADING = ("Speed against", *(f"{title}, n = {n}" for title, _, n in COLUMNS))
HEADLINE_HEADING = (
    "Problem",
    "Against POT",
    "Against the fastest peer on each input",
    "That peer is most often",
)
SMALL_HEADING = (
    "Speed against POT, and the fastest other peer",
    *(f"n = {n}" for n in SMALL_SIZES),
)
SMALL_CASES = [each for cases in SMALL for each in cases]
TABLES = [
    Table("small", SMALL_CASES, SMALL_HEADING, "lrrrr", _small_means),
    Table("summary", (), SUMMARY_HEADING, "lrrrrr", _summary),
    Table("headline", (), HEADLINE_HEADING, "lrrl", _headline, "../README.md"),
]
