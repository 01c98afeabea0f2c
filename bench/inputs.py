"""The benchmark inputs, as balanced exact problems. inputs.cpp draws the same distributions."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import ot

from problem import Array, Problem

SYNTHETIC = ("plane-uniform", "plane", "high-dim", "random")
FROM_DATA = ("digits", "dotmark")


class InputError(Exception):
    pass


def _squared_distances(x: Array, y: Array) -> Array:
    return np.ascontiguousarray(ot.dist(x, y), dtype=np.float64)


def _uniform_weights(cost: Array) -> Problem:
    weights = np.full(len(cost), 1 / len(cost))
    return Problem(cost, weights, weights)


def _random_weights(cost: Array, random: np.random.Generator) -> Problem:
    source, target = random.uniform(0.1, 1, (2, len(cost)))
    return Problem(cost, source / source.sum(), target / target.sum())


@dataclass(frozen=True)
class Inputs:
    data: Path | None
    dotmark_classes: int
    seed: int

    def instances(self, family: str) -> list[str]:
        """The names that `make` takes: one for each DOTmark class, and none without its data."""
        if family in SYNTHETIC:
            return [family]
        if self.data is None:
            return []
        if family == "digits":
            return [family]
        classes = sorted(path.name for path in (self.data / "dotmark").iterdir() if path.is_dir())
        return [f"dotmark/{name}" for name in classes[: self.dotmark_classes]]

    def make(self, name: str, n: int) -> Problem:
        random = np.random.default_rng(self.seed)
        if name in ("plane-uniform", "plane"):
            x, y = random.normal(size=(n, 2)), random.normal(2, (1.5, 0.5), (n, 2))
            cost = _squared_distances(x, y)
            return _random_weights(cost, random) if name == "plane" else _uniform_weights(cost)
        if name == "high-dim":
            x, y = random.normal(size=(n, 64)), random.normal(0.2, 1, (n, 64))
            return _random_weights(_squared_distances(x, y), random)
        if name == "random":
            return _random_weights(random.random((n, n)), random)
        if self.data is None:
            raise InputError(f"{name} needs a data folder")
        if name == "digits":
            return _digits(self.data / "mnist" / "t10k_images.npy", n, random)
        return _dotmark(self.data / name, n, self.seed)


def _digits(file: Path, n: int, random: np.random.Generator) -> Problem:
    images = np.load(file)
    if 2 * n > len(images):
        raise InputError(f"{file} has too few images for two sets of {n}")
    x, y = random.permutation(images)[: 2 * n].reshape(2, n, -1) / 255
    return _uniform_weights(_squared_distances(x, y))


def _dotmark(folder: Path, n: int, seed: int) -> Problem:
    """Two images of one class. Below 32 x 32, blocks of pixels are merged."""
    side = math.isqrt(n)
    if side * side != n or 64 % side != 0:
        raise InputError(f"DOTmark needs n to be the square of a divisor of 64, and it is {n}")
    stored = max(side, 32)
    files = sorted(folder.glob(f"data{stored}_*.csv"))
    if len(files) < 2:
        raise InputError(f"{folder} has fewer than two files data{stored}_*.csv")

    def weights(file: Path) -> Array:
        blocks = np.loadtxt(file, delimiter=",").reshape(side, stored // side, side, stored // side)
        return np.asarray(blocks.sum(axis=(1, 3)).ravel() / blocks.sum())

    grid = np.indices((side, side), dtype=np.float64).reshape(2, n).T
    source, target = (weights(files[k % len(files)]) for k in (seed - 1, seed))
    return Problem(_squared_distances(grid, grid), source, target)
