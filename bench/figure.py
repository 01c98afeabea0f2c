"""Draws the manual's pictures of time against n."""

import math
from collections.abc import Mapping
from pathlib import Path

import matplotlib.pyplot as plt
from matplotlib.axes import Axes

from contest import KANTOR, Record

Panel = Mapping[int, Record]  # By n.

# Middle tones on a transparent ground, to be legible on light and dark pages alike.
INK = "#7d8590"
COLOURS = {
    "kantor": "#e5533d",
    "POT": "#3d8bdb",
    "LEMON": "#c29a0a",
    "OTT-JAX": "#2da567",
    "RegOT": "#a371d9",
}
STYLE = {
    **dict.fromkeys(("text.color", "axes.labelcolor", "axes.edgecolor"), INK),
    **dict.fromkeys(("xtick.color", "ytick.color", "grid.color"), INK),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "font.size": 11,
    "svg.fonttype": "none",
    "svg.hashsalt": "kantor",  # The same times give the same file.
}
TIME_TICKS = {1e-6: "1 µs", 1e-4: "0.1 ms", 1e-2: "10 ms", 1: "1 s", 100: "100 s"}
LONG_TIME_TICKS = {1e-3: "1 ms", 1e-2: "10 ms", 0.1: "0.1 s", 1: "1 s", 10: "10 s"}


def best_seconds(record: Record, library: str) -> float:
    """Of the library's solvers that solved the problem; NaN if none did."""
    times = [
        figures["seconds"]
        for solver, figures in record.items()
        if solver.split()[0] == library and "status" not in figures
    ]
    return float(min(times, default=math.nan))


def draw_lines(axes: Axes, title: str, panel: Panel, ticks: Mapping[float, str]) -> None:
    sizes = list(panel)
    for library, colour in COLOURS.items():
        times = [best_seconds(record, library) for record in panel.values()]
        if not all(map(math.isnan, times)):
            width = 2.6 if library == "kantor" else 1.4
            axes.loglog(sizes, times, ".-", color=colour, linewidth=width, label=library)
    axes.set_title(title)
    axes.set_yticks(list(ticks), ticks.values())
    axes.minorticks_off()
    axes.grid(axis="y", alpha=0.25)


def draw(panels: Mapping[str, Panel], file: Path) -> None:
    with plt.style.context(STYLE):
        figure, row = plt.subplots(1, 2, figsize=(9, 3.8), sharey=True, layout="constrained")
        for axes, (title, panel) in zip(row, panels.items(), strict=True):
            draw_lines(axes, title, panel, TIME_TICKS)
            axes.set_xlabel("n")
            axes.set_xticks(list(panel), map(str, panel), fontsize=9)
            axes.legend(frameon=False, loc="upper left")
        figure.savefig(file, transparent=True, metadata={"Date": None})


def draw_small(panels: Mapping[str, Panel], file: Path) -> None:
    """Many panels, each with a dotted line that shows the slope of a time proportional to n."""
    columns = 4
    with plt.style.context({**STYLE, "font.size": 9}):
        rows = math.ceil(len(panels) / columns)
        figure = plt.figure(figsize=(9, 2 * rows), layout="constrained")
        grid = figure.subplots(rows, columns, sharey=True, squeeze=False)
        for axes, (title, panel) in zip(grid.flat, panels.items(), strict=False):
            first, *_, last = panel
            start = best_seconds(panel[first], KANTOR)
            axes.loglog(
                [first, last], [start, start * last / first], ":", color=INK, label="linear"
            )
            draw_lines(axes, title, panel, LONG_TIME_TICKS)
            axes.set_xticks(list(panel), [f"{n / 1000:.0f}k" for n in panel])
        handles, labels = grid[0, 0].get_legend_handles_labels()
        figure.legend(handles, labels, frameon=False, loc="outside upper center", ncols=len(labels))
        figure.savefig(file, transparent=True, metadata={"Date": None})
