"""The ELOT paper's Figure 2: accuracy, and the mass moved, as alpha, beta and epsilon vary."""

from pathlib import Path

from matplotlib.figure import Figure

from adaptation_tasks import Task
from laboratory import SEEDS, Laboratory, Setting

VALUES = {
    "alpha": (0.002, 0.005, 0.02, 0.05, 0.2),
    "beta": (0.5, 1.5, 4.5, 9, 18),
    "epsilon": (0, 0.1, 0.5, 1, 3),
}
TASKS = {
    "all ten classes": Task("GoogleNet Amazon", "GoogleNet Webcam"),
    "target classes 0-4": Task("GoogleNet Amazon", "GoogleNet Webcam", target_classes=5),
}


def draw(lab: Laboratory) -> Path:
    tasks = list(TASKS.values())
    baseline, _ = lab.sweep([Setting("source-only")], tasks)
    figure = Figure(figsize=(11, 6), layout="constrained")
    figure.suptitle(
        f"ELOT, {tasks[0].title}, with one setting changed from the defaults "
        f"(mean and deviation of {len(SEEDS)} seeds)"
    )
    grid = figure.subplots(2, len(VALUES), sharex="col", sharey="row", height_ratios=(3, 2))
    for (above, below), (name, values) in zip(grid.T, VALUES.items(), strict=True):
        percent, mass = lab.sweep([Setting(f"elot --{name} {value}") for value in values], tasks)
        ticks = [f"{value:g}" for value in values]
        for k, title in enumerate(TASKS):
            style = {"color": f"C{k}", "marker": "o", "capsize": 3}
            above.errorbar(
                ticks, percent[:, k].mean(1), percent[:, k].std(1), label=f"ELOT, {title}", **style
            )
            above.axhline(
                baseline[0, k].mean(), color=f"C{k}", linestyle="--", label=f"source-only, {title}"
            )
            below.errorbar(ticks, mass[:, k].mean(1), mass[:, k].std(1), **style)
        below.set(xlabel=name, ylim=(-0.05, 1.05))
    grid[0, 0].set_ylabel("accuracy (%)")
    grid[1, 0].set_ylabel("mass moved")
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    path = lab.out / "elot_sensitivity.png"
    figure.savefig(path)
    return path
