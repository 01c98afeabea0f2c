"""The costs that a tracker meets."""

import numpy as np
from numpy.random import Generator

from problems.linear import Array

SEEN = 0.9


def frame(boxes: int, random: Generator) -> Array:
    """One less the intersection over the union, between tracks and their noisy detections."""
    corners = random.uniform((0, 0), (900, 400), (boxes, 2))
    sizes = random.uniform((30, 70), (70, 160), (boxes, 2))
    tracks = np.hstack([corners, corners + sizes])
    found = random.permutation(tracks + random.normal(0, 6, tracks.shape))
    a = tracks[random.random(boxes) < SEEN, np.newaxis]
    b = found[np.newaxis, random.random(boxes) < SEEN]

    def area(low: Array, high: Array) -> Array:
        return np.asarray(np.maximum(high - low, 0).prod(axis=2))

    shared = area(np.maximum(a[..., :2], b[..., :2]), np.minimum(a[..., 2:], b[..., 2:]))
    return 1 - shared / (area(a[..., :2], a[..., 2:]) + area(b[..., :2], b[..., 2:]) - shared)
