"""The other libraries' solvers, and the problems that each of them is given."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path

import numpy as np

from peers import assignment, pot
from peers.lemon import Lemon
from problem import Problem, Rule
from timing import Solve


@dataclass(frozen=True)
class Solver:
    name: str
    applies: Callable[[Problem], bool]
    prepare: Callable[[Problem], Solve]  # What it does before returning is not timed.


@dataclass(frozen=True)
class Peer:
    name: str
    version: str | None  # None if it is not installed.
    solvers: tuple[Solver, ...] = ()


POT = Solver("POT", lambda _problem: True, pot.standard)


def _posed(*rules: Rule, entropic: bool = False) -> Callable[[Problem], bool]:
    return lambda problem: problem.rule in rules and (problem.epsilon > 0) == entropic


_is_transport = _posed(Rule.BALANCED)
_is_network = _posed(Rule.BALANCED, Rule.PARTIAL, Rule.ELASTIC)


def _is_between_clouds(problem: Problem) -> bool:
    return _is_transport(problem) and problem.clouds is not None


def _is_assignment(problem: Problem) -> bool:
    weights = np.concatenate([problem.source, problem.target])
    return _is_transport(problem) and weights.min() == weights.max()


def _pot(_folder: Path) -> Peer:
    solvers = (
        Solver("POT warm", _is_transport, pot.warm),
        Solver("POT sparse", _is_network, pot.sparse),
        Solver("POT lazy", _is_between_clouds, pot.lazy),
    )
    return Peer("POT", version("POT"), solvers)


def _scipy(_folder: Path) -> Peer:
    return Peer("SciPy", version("scipy"), (Solver("SciPy", _is_assignment, assignment.prepare),))


def _lemon(folder: Path) -> Peer:
    library = folder / "libkantor_lemon.so"
    if not library.exists():
        return Peer("LEMON", None)
    lemon = Lemon(library)
    return Peer("LEMON", lemon.version, (Solver("LEMON", _is_network, lemon.prepare),))


def _ott(_folder: Path) -> Peer:
    try:
        from peers.ott_jax import prepare
    except ModuleNotFoundError:
        return Peer("OTT-JAX", None)
    applies = _posed(Rule.BALANCED, Rule.KL, entropic=True)
    solvers = (
        Solver("OTT-JAX Anderson", applies, partial(prepare, "anderson")),
        Solver("OTT-JAX momentum", applies, partial(prepare, "momentum")),
    )
    return Peer("OTT-JAX", f"{version('ott-jax')} (JAX {version('jax')})", solvers)


def _regot(_folder: Path) -> Peer:
    try:
        from peers.reg_ot import prepare
    except ModuleNotFoundError:
        return Peer("RegOT", None)
    applies = _posed(Rule.BALANCED, entropic=True)
    solvers = (
        Solver("RegOT L-BFGS", applies, partial(prepare, "lbfgs_dual")),
        Solver("RegOT SPLR", applies, partial(prepare, "splr")),
        Solver("RegOT SSNS", applies, partial(prepare, "ssns")),
    )
    return Peer("RegOT", version("regot"), solvers)


# The peers besides POT's standard solver. Each loader takes the folder of kantor's bridge.
LOADERS = {"scipy": _scipy, "lemon": _lemon, "pot": _pot, "ott": _ott, "regot": _regot}
