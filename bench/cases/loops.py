"""A step of a gradient flow on the Sinkhorn divergence, beside release 1.0's."""

import math

import numpy as np

import cells
from contest import RELEASE, Case, Setting, Table, row_for_each
from problems.flows import Flow
from trials.flows import FlowTrial

CLUSTERS, CLUSTER_WIDTH = 4, 0.15
STEPS = {200: 20, 1000: 10, 4000: 3}


def _case(n: int, dimension: int, epsilon: float, share: float, rule: str) -> Case:
    """From the unit cube to normal clusters. Epsilon and tau are in units of the mean cost."""

    def trial(setting: Setting) -> FlowTrial:
        random, size = np.random.default_rng(setting.seed), setting.size(n)
        x = random.uniform(size=(size, dimension))
        centres = random.uniform(0.3, 1.3, size=(CLUSTERS, dimension))
        y = random.normal(centres[np.arange(size) % CLUSTERS], CLUSTER_WIDTH)
        mean = float(np.sum(x.var(axis=0) + y.var(axis=0) + (x - y).mean(axis=0) ** 2))
        tau = mean if rule == "KL" else math.inf
        return FlowTrial(Flow(x, y, epsilon * mean, tau, share, STEPS[n]), setting.threads)

    labels = [str(part) for part in (n, dimension, epsilon, share, rule)]
    return Case("/".join(["loops", *labels]).lower(), labels, trial, limit=60, peers=[RELEASE])


KINDS = (
    (2, 0.1, 0.02, "Balanced"),
    (2, 0.01, 0.02, "KL"),
    (3, 0.01, 0.3, "Balanced"),
    (16, 0.1, 0.3, "KL"),
)
CASES = [_case(n, *kind) for n in STEPS for kind in KINDS]
HEADING = ("Points", "Dimension", "Epsilon", "Step", "Rule", "kantor", "1.0", "Speed")
ROWS = row_for_each(CASES, lambda record: cells.beside(record, RELEASE))
TABLES = [Table("loops", CASES, HEADING, "rrrrlrrr", ROWS, page="distances.md")]
