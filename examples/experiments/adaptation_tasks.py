"""The public data sets, and the adaptation tasks that are cut from them."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Array = NDArray[Any]


@dataclass(frozen=True)
class Domain:
    points: Array
    labels: Array

    def take(self, rows: Array) -> "Domain":
        return Domain(self.points[rows], self.labels[rows])


@dataclass(frozen=True)
class Problem:
    source: Domain
    target: Domain
    known_per_class: int = 0

    def known_labels(self) -> Array:
        """The labels of the first targets of each class, and -1 for the rest."""
        known = np.full(len(self.target.labels), -1)
        for label in np.unique(self.target.labels):
            known[np.flatnonzero(self.target.labels == label)[: self.known_per_class]] = label
        return known


def shrink_digit(image: Array) -> Array:
    """Crops an MNIST digit to the 20x20 box that it fills, as USPS digits fill their 16x16."""
    return np.asarray(
        Image.fromarray(image[4:24, 4:24]).resize((16, 16), Image.Resampling.BILINEAR)
    )


@cache
def load(data: Path, name: str) -> Domain:
    """`name` is "MNIST", "MNIST 28x28", "USPS", "all USPS", or features and a domain, as in
    "SURF Webcam".
    """
    if name == "all USPS":
        images, labels = (
            np.concatenate(
                [np.load(data / f"usps/{part}_{kind}.npy") for part in ("train", "test")]
            )
            for kind in ("images", "labels")
        )
        return Domain(images, labels)
    if name == "MNIST":
        whole = load(data, "MNIST 28x28")
        return Domain(np.stack([shrink_digit(image) for image in whole.points]), whole.labels)
    digits = {"MNIST 28x28": "mnist/t10k", "USPS": "usps/train"}
    stem = digits.get(name, "office_caltech10/" + name.lower().replace(" ", "_"))
    kind = "images" if name in digits else "features"
    return Domain(np.load(data / f"{stem}_{kind}.npy"), np.load(data / f"{stem}_labels.npy"))


@dataclass(frozen=True)
class Task:
    source: str
    target: str
    target_classes: int = 10
    known_per_class: int = 0
    most_points: int | None = None

    @property
    def title(self) -> str:
        return f"{self.source} to {self.target}"

    def problem(self, data: Path, seed: int) -> Problem:
        """Both sides, shuffled and then cut to size."""
        random = np.random.default_rng(seed)
        source, target = load(data, self.source), load(data, self.target)
        kept = np.flatnonzero(target.labels < self.target_classes)
        return Problem(
            source.take(random.permutation(len(source.labels))[: self.most_points]),
            target.take(random.permutation(kept)[: self.most_points]),
            self.known_per_class,
        )


@dataclass(frozen=True)
class FolderTask:
    """Between two domains of Office-31, each a folder with a subfolder for each class."""

    source: str
    target: str
    # The target has all the classes, unless this is given.
    target_classes: int | None = None

    @property
    def title(self) -> str:
        return f"{self.source[0].upper()} to {self.target[0].upper()}"

    def folders(self, data: Path, scratch: Path) -> dict[str, Path]:
        """The target is `scratch`, with links to the first classes in alphabetical order."""
        source, target = (domain_folder(data, name) for name in (self.source, self.target))
        classes = sorted(path for path in target.iterdir() if path.is_dir())
        for path in classes[: self.target_classes]:
            (scratch / path.name).symlink_to(path)
        return {"source": source, "target": scratch}


def domain_folder(data: Path, name: str) -> Path:
    """The original archive wraps each domain's classes in `images`."""
    folder = (data / "office31" / name).resolve()
    return folder / "images" if (folder / "images").is_dir() else folder
