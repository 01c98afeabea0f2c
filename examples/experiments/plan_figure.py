"""The ELOT paper's Figure 1: one batch's plan, exact and entropic, ordered by true class."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from matplotlib.image import AxesImage

from adaptation_tasks import Array, Task
from laboratory import Laboratory, Setting


def bands(labels: Array) -> tuple[Array, Array, Array]:
    """The classes, with the middle and the end of each once the labels are sorted."""
    classes, counts = np.unique(labels, return_counts=True)
    ends = np.cumsum(counts) - 0.5
    return classes, ends - counts / 2, ends


def draw_plan(axes: Axes, plan: Array, of_rows: Array, of_columns: Array) -> AxesImage:
    ordered = plan[
        np.ix_(np.argsort(of_rows, kind="stable"), np.argsort(of_columns, kind="stable"))
    ]
    image = axes.imshow(ordered * len(plan), cmap="Blues", norm=PowerNorm(0.5, vmin=0))
    for axis, rule, labels in (
        (axes.yaxis, axes.axhline, of_rows),
        (axes.xaxis, axes.axvline, of_columns),
    ):
        classes, middles, ends = bands(labels)
        axis.set_ticks(middles, [str(label) for label in classes])
        for end in ends[:-1]:
            rule(end, color="0.7", linewidth=0.5)
    axes.tick_params(length=0)
    axes.set(xlabel="targets, by true class", ylabel="sources, by class")
    return image


def draw(lab: Laboratory) -> Path:
    figure = Figure(figsize=(10, 8.2), layout="constrained")
    figure.suptitle("ELOT's plan for one batch after training, MNIST to USPS")
    grid = figure.subplots(2, 2)
    for row, classes in zip(grid, (10, 5), strict=True):
        problem = Task("MNIST", "USPS", target_classes=classes).problem(lab.data, seed=0)
        for axes, (name, options) in zip(
            row, (("Exact", "elot --epsilon 0"), ("Entropic", "elot")), strict=True
        ):
            arrays = lab.run(problem, Setting(options), outputs=["plan", "batch-rows"]).arrays
            sources, targets = arrays["batch-rows"].astype(int).T
            plan = arrays["plan"]
            image = draw_plan(
                axes, plan, problem.source.labels[sources], problem.target.labels[targets]
            )
            axes.set_title(f"{name}, target classes 0-{classes - 1}: mass {plan.sum():.2f}")
            figure.colorbar(image, ax=axes, shrink=0.7, label="share of a point's weight")
    path = lab.out / "elot_plan.png"
    figure.savefig(path)
    return path
