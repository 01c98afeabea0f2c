"""The Gromov-Wasserstein paper's Figures 4 to 8: GW-OTDA and FGW-JDOT on points in a plane."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

from adaptation_tasks import Array, Domain, Problem
from laboratory import Laboratory, Result, Setting

COLOURS = np.array(["#0072b2", "#de690a", "#009e73"])
REACH = 5.5


def blobs(
    seed: int, centres: Sequence[complex], spreads: Sequence[float], turn: float = 0
) -> Domain:
    """A Gaussian class at each centre, all turned about the origin by `turn` radians."""
    random = np.random.default_rng(seed)
    labels = random.permutation(np.repeat(np.arange(len(centres)), 50))
    noise = random.normal(size=(len(labels), 2)) @ np.array([1, 1j])
    points = (np.array(centres)[labels] + np.array(spreads)[labels] * noise) * np.exp(1j * turn)
    return Domain(np.column_stack([points.real, points.imag]), labels)


def draw_points(axes: Axes, title: str, domain: Domain, known: Array | None = None) -> None:
    x, y = domain.points.T
    axes.scatter(x, y, c=COLOURS[domain.labels], s=12, linewidths=0)
    if known is not None:
        axes.scatter(
            x[known >= 0],
            y[known >= 0],
            s=70,
            facecolors="none",
            edgecolors="black",
            linewidths=1.5,
        )
    axes.set(xlim=(-REACH, REACH), ylim=(-REACH, REACH), xticks=[], yticks=[], aspect="equal")
    axes.set_title(title, fontsize=10)


def train_and_shade(
    lab: Laboratory, axes: Axes, problem: Problem, method: str, outputs: Sequence[str] = ()
) -> Result:
    """Shades the plane by the class that the trained model predicts."""
    x, y = np.meshgrid(*2 * [np.linspace(-REACH, REACH, 300)])
    grid = np.column_stack([x.ravel(), y.ravel()])
    result = lab.run(
        problem, Setting(method), outputs=["new-predictions", *outputs], new_points=grid
    )
    axes.imshow(
        result.arrays["new-predictions"].reshape(x.shape),
        extent=(-REACH, REACH, -REACH, REACH),
        origin="lower",
        cmap=ListedColormap(COLOURS),
        clim=(0, len(COLOURS) - 1),
        alpha=0.15,
        interpolation="nearest",
    )
    return result


def mapped_sources(problem: Problem, plan: Array) -> Domain:
    """Each source that moves, at the mean of the targets that it is sent to."""
    sent = plan.sum(axis=1)
    moves = sent > 0
    return Domain(
        plan[moves] @ problem.target.points / sent[moves, None], problem.source.labels[moves]
    )


def draw_gw_otda(lab: Laboratory) -> Path:
    uneven = (-3 - 1j, 0.2 - 1.5j, 2 + 2.5j), (0.4, 0.6, 0.8)
    # The wide class of the source is the narrow one of the target, so the shapes mislead.
    source = blobs(2, (-2.5, 2.5), (0.5, 0.8))
    target = blobs(3, (-2.5, 2.5), (0.8, 0.5), turn=1.1)
    problems = {
        "Shapes tell the classes apart": Problem(blobs(0, *uneven), blobs(1, *uneven, turn=2.2)),
        "Class inversion": Problem(source, target),
        "The cure: a known label a class": Problem(source, target, known_per_class=1),
    }
    figure = Figure(figsize=(8.4, 9), layout="constrained")
    figure.suptitle("GW-OTDA. Shading is the classifier, and rings are known labels")
    for row, (title, problem) in zip(figure.subplots(3, 3), problems.items(), strict=True):
        row[0].set_ylabel(title)
        draw_points(row[0], "source", problem.source)
        draw_points(row[1], "target, by true class", problem.target, problem.known_labels())
        result = train_and_shade(lab, row[2], problem, "gw-otda", outputs=["plan"])
        mapped = mapped_sources(problem, result.arrays["plan"])
        draw_points(row[2], f"mapped source; {result.percent:.0f}% of target right", mapped)
    path = lab.out / "gw_otda_toy.png"
    figure.savefig(path)
    return path


def draw_fgw_jdot(lab: Laboratory) -> Path:
    domains = {
        "A": blobs(4, (-2.6 - 1.2j, 2.6 - 1.2j, 2.4j), (0.9, 0.9, 0.9)),
        "B": blobs(5, (2.2 - 1j, -2.2 - 1j, 2j), (1.1, 0.7, 0.9), turn=0.9),
    }
    figure = Figure(figsize=(8.4, 6.2), layout="constrained")
    figure.suptitle("FGW-JDOT. Shading is the classifier, and rings are known labels")
    for row, (source, target) in zip(figure.subplots(2, 3), (("A", "B"), ("B", "A")), strict=True):
        problem = Problem(domains[source], domains[target], known_per_class=1)
        draw_points(row[0], f"source {source}", problem.source)
        for axes, method in zip(row[1:], ("target-only", "fgw-jdot"), strict=True):
            result = train_and_shade(lab, axes, problem, method)
            title = f"{target} by {method}: {result.percent:.0f}% right"
            draw_points(axes, title, problem.target, problem.known_labels())
    path = lab.out / "fgw_jdot_toy.png"
    figure.savefig(path)
    return path
