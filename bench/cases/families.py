"""How the time of an exact solve grows with n, on each kind of large input."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import cells
from cases.large import Draw, large_case, under_kl, under_partial
from contest import KANTOR, POT, ROOT, Case, Records, Table
from inputs import families, large
from problems.large import Metric

LIMIT = 30
CLOUDS = (2_000, 6_000, 20_000, 60_000)
IMAGES = tuple(side**2 for side in (32, 64, 128, 256))
MANY = (6_000, 20_000, 60_000, 200_000)


@dataclass(frozen=True)
class Family:
    """The table shows the last size but one. The last is beyond the peers."""

    name: str
    title: str
    draw: Draw
    sizes: Sequence[int] = CLOUDS

    def case_name(self, n: int) -> str:
        return f"families/{self.name}/{n}"

    def cases(self) -> Iterator[Case]:
        for n in self.sizes:
            case = large_case(self.case_name(n), (), self.draw, n)
            peers: list[str] | None = [] if n == self.sizes[-1] else None
            yield replace(case, limit=LIMIT, series=self.name, peers=peers)


def _clouds(metric: Metric) -> Draw:
    return partial(families.normal_to_uniform, metric)


def _images(metric: Metric) -> Draw:
    return partial(large.images, metric=metric)


FAMILIES = [
    Family("squared", "Clouds, squared", _clouds(Metric.SQUARED_EUCLIDEAN)),
    Family("euclidean", "Clouds, Euclidean", _clouds(Metric.EUCLIDEAN)),
    Family("manhattan", "Clouds, Manhattan", _clouds(Metric.MANHATTAN)),
    Family("translation", "Translation, Euclidean", families.translation),
    Family("images-squared", "Images, squared", _images(Metric.SQUARED_EUCLIDEAN), IMAGES),
    Family("images-euclidean", "Images, Euclidean", _images(Metric.EUCLIDEAN), IMAGES),
    Family("images-manhattan", "Images, Manhattan", _images(Metric.MANHATTAN), IMAGES),
    Family("helix", "Helix", families.helix),
    Family("far-clusters", "Far clusters", families.far_clusters),
    Family("line-partial", "Line, Partial", under_partial(families.line)),
    Family("line-kl", "Line, KL", under_kl(families.line)),
    Family("few-partial", "Ten to many, Partial", under_partial(families.few_to_many), MANY),
    Family("translation-kl", "Translation, KL", families.translated_kl),
    Family("empty-l2", "Mostly empty, L2", families.mostly_empty_l2),
    Family("sparse-random", "Sparse, random", large.sparse, MANY),
    Family("sparse-neighbours", "Sparse, neighbours", families.neighbours, MANY),
]


def _rows(records: Records) -> Iterator[list[str]]:
    for family in FAMILIES:
        if any(family.case_name(n) not in records for n in family.sizes):
            continue
        small, shown, last = family.sizes[-3:]
        first_time, last_time = (
            records[family.case_name(n)][KANTOR]["seconds"] for n in (small, last)
        )
        growth = (last_time / first_time) ** (1 / math.log10(last / small))
        record = records[family.case_name(shown)]
        yield [family.title, f"{shown:,}", *cells.beside(record, POT), f"{growth:.0f}x"]


def _draw(records: Records) -> None:
    import figure  # It needs Matplotlib.

    panels = {f.title: {n: records[f.case_name(n)] for n in f.sizes} for f in FAMILIES}
    figure.draw_small(panels, ROOT / "docs/images/families.svg")


CASES = [case for family in FAMILIES for case in family.cases()]
HEADING = ("Input", "n", "kantor", "POT", "Speed", "Time for 10 n")
TABLES = [Table("families", CASES, HEADING, "lrrrrr", _rows, "large.md", _draw)]
