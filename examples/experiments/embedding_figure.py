"""The ELOT paper's Figure 3: both sides' embeddings before and after adaptation, by t-SNE."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from sklearn.manifold import TSNE  # type: ignore[import-untyped]
from threadpoolctl import threadpool_limits

from adaptation_tasks import Task
from laboratory import Laboratory, Setting

SHOWN = 1000  # From each side.


def draw(lab: Laboratory) -> Path:
    task = Task("USPS", "MNIST")
    problem = task.problem(lab.data, seed=0)
    labels = np.concatenate([problem.source.labels[:SHOWN], problem.target.labels[:SHOWN]])
    sides = ["source-embeddings", "target-embeddings"]
    figure = Figure(figsize=(10, 9), layout="constrained")
    figure.suptitle(f"{task.title}: t-SNE of the embeddings of {SHOWN} points a side")
    grid = figure.subplots(2, 2, subplot_kw={"xticks": [], "yticks": []})
    stages = {"Before: source-only": "source-only", "After: ELOT": "elot"}
    for (by_side, by_class), (title, method) in zip(grid.T, stages.items(), strict=True):
        result = lab.run(problem, Setting(method), outputs=sides)
        embeddings = np.concatenate([result.arrays[side][:SHOWN] for side in sides])
        with threadpool_limits(1):  # On a busy machine, its threads mostly wait for each other.
            places = TSNE(random_state=0).fit_transform(embeddings)
        by_side.set_title(f"{title}, {result.percent:.1f}% right")
        by_side.scatter(*places[:SHOWN].T, s=6, linewidths=0, label="source")
        by_side.scatter(*places[SHOWN:].T, s=6, linewidths=0, label="target")
        dots = by_class.scatter(
            *places.T, c=labels, cmap="tab10", vmin=-0.5, vmax=9.5, s=6, linewidths=0
        )
    beside = {"loc": "center left", "bbox_to_anchor": (1, 0.5), "frameon": False}
    grid[0, 1].legend(markerscale=3, **beside)
    grid[1, 1].legend(*dots.legend_elements(num=None), title="true class", **beside)
    path = lab.out / "elot_embeddings.png"
    figure.savefig(path)
    return path
