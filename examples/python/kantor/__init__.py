"""Optimal transport, exact or entropic.

A problem is a cost, a mass rule and a back end, and any three go together:

    result = kantor.solve(cost, a, b)
    result = kantor.solve(kantor.PointCloud(x, y), kantor.Partial(0.7), kantor.Sinkhorn(0.05))

`kantor.adapt` has domain adaptation, `kantor.ot` has POT's calls, and `kantor.torch` has losses
for PyTorch.
"""

import importlib
from types import ModuleType
from typing import TYPE_CHECKING

from ._core import __version__, memory_limit
from .assignment import Assignment, assign
from .backends import Backend, Entropy, NetworkSimplex, Sinkhorn
from .barycenters import (
    Barycenter,
    BarycenterSummary,
    FreeSupportBarycenter,
    Geodesic,
    barycenter,
    displacement_interpolation,
    free_support_barycenter,
)
from .batches import BatchResult, assign_batch, solve_batch
from .costs import Cost, Grid, Metric, PointCloud, uniform
from .distances import (
    Distance,
    Gradients,
    SinkhornDivergence,
    Wasserstein,
    sinkhorn_divergence,
    sliced_wasserstein,
    wasserstein,
)
from .errors import InvalidInput, OutOfMemory
from .gaussian import AffineMap, gaussian_map, gaussian_wasserstein
from .graph_barycenters import GraphBarycenter, fused_gromov_barycenter, gromov_barycenter
from .gromov import (
    GromovProgress,
    GromovResult,
    Loss,
    Search,
    fused_gromov_wasserstein,
    gromov_wasserstein,
)
from .linear import Result, Solver, solve
from .measures import Graph, Measure
from .pairwise import (
    Pairwise,
    PairwiseTransport,
    pairwise_sinkhorn_divergence,
    pairwise_sliced_wasserstein,
    pairwise_transport,
    pairwise_wasserstein,
)
from .plans import LazyPlan, Plan, best_targets
from .rules import Balanced, Divergence, Elastic, MassRule, Partial, Unbalanced
from .status import Progress, Status
from .structures import (
    Distances,
    Geodesics,
    GromovStructure,
    neighbour_graph,
    neighbour_graph_of_distances,
    pairwise_distances,
    shortest_paths,
)

__all__ = [
    "AffineMap",
    "Assignment",
    "Backend",
    "Balanced",
    "Barycenter",
    "BarycenterSummary",
    "BatchResult",
    "Cost",
    "Distance",
    "Distances",
    "Divergence",
    "Elastic",
    "Entropy",
    "FreeSupportBarycenter",
    "Geodesic",
    "Geodesics",
    "Gradients",
    "Graph",
    "GraphBarycenter",
    "Grid",
    "GromovProgress",
    "GromovResult",
    "GromovStructure",
    "InvalidInput",
    "LazyPlan",
    "Loss",
    "MassRule",
    "Measure",
    "Metric",
    "NetworkSimplex",
    "OutOfMemory",
    "Pairwise",
    "PairwiseTransport",
    "Partial",
    "Plan",
    "PointCloud",
    "Progress",
    "Result",
    "Search",
    "Sinkhorn",
    "SinkhornDivergence",
    "Solver",
    "Status",
    "Unbalanced",
    "Wasserstein",
    "__version__",
    "assign",
    "assign_batch",
    "barycenter",
    "best_targets",
    "displacement_interpolation",
    "free_support_barycenter",
    "fused_gromov_barycenter",
    "fused_gromov_wasserstein",
    "gaussian_map",
    "gaussian_wasserstein",
    "gromov_barycenter",
    "gromov_wasserstein",
    "memory_limit",
    "neighbour_graph",
    "neighbour_graph_of_distances",
    "pairwise_distances",
    "pairwise_sinkhorn_divergence",
    "pairwise_sliced_wasserstein",
    "pairwise_transport",
    "pairwise_wasserstein",
    "shortest_paths",
    "sinkhorn_divergence",
    "sliced_wasserstein",
    "solve",
    "solve_batch",
    "uniform",
    "wasserstein",
]

if TYPE_CHECKING:
    from . import adapt as adapt
    from . import ot as ot
    from . import torch as torch
else:

    def __getattr__(name: str) -> ModuleType:
        # These are imported when first used: PyTorch may be absent, and the others take time.
        if name in ("adapt", "ot", "torch"):
            return importlib.import_module(f".{name}", __name__)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
