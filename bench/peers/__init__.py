"""The other libraries' solvers, and the problems that each of them is given."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from importlib import import_module, metadata
from typing import Any

import numpy as np

from contest import BUILD, POT, RELEASE, Solver, UnavailableError
from peers import assignment, online, pot, pot_others, pot_structures, release
from peers.lemon import Lemon
from problems.adaptation import Adaptation
from problems.assignments import Assignments
from problems.gromov import Batch
from problems.large import LargeProblem
from problems.linear import Problem, Rule
from problems.structures import Structures
from problems.tools import DropIn, Task
from timing import Solve

POT_LOW_RANK, POT_QUANTIZED, OTT_LOW_RANK = "POT low-rank", "POT quantized", "OTT-JAX low-rank"


@dataclass(frozen=True)
class Peer:
    name: str
    load: Callable[
        [], str
    ]  # Returns its version or raises UnavailableError, before its first case.
    solvers: Sequence[Solver]

    def solvers_for(self, problem: object) -> list[Solver]:
        return [s for s in self.solvers if isinstance(problem, s.kind) and s.applies(problem)]


def _installed(distribution: str) -> Callable[[], str]:
    def version() -> str:
        try:
            return metadata.version(distribution)
        except metadata.PackageNotFoundError:
            raise UnavailableError(f"{distribution} is not installed") from None

    return version


def _late(module: str, option: object) -> Callable[[Any], Solve]:
    """The module's `prepare`. Its library may be missing, or may not survive a fork."""
    return lambda problem: import_module(f"peers.{module}").prepare(option, problem)


@cache
def _lemon() -> Lemon:
    library = BUILD / "bench/libkantor_lemon.so"
    if not library.exists():
        raise UnavailableError("the target kantor_lemon is not built")
    return Lemon(library)


def _posed(*rules: Rule, entropic: bool = False) -> Callable[[Any], bool]:
    return lambda problem: problem.rule in rules and (problem.epsilon > 0) == entropic


_is_transport = _posed(Rule.BALANCED)
_is_network = _posed(Rule.BALANCED, Rule.PARTIAL, Rule.ELASTIC)
_is_entropic = _posed(Rule.BALANCED, entropic=True)
_is_entropic_or_kl = _posed(Rule.BALANCED, Rule.KL, entropic=True)


def _is_between_clouds(problem: Problem) -> bool:
    return _is_transport(problem) and problem.clouds is not None


def _is_assignment(problem: Problem) -> bool:
    return _is_transport(problem) and np.ptp(np.append(problem.source, problem.target)) == 0


def _raced(name: str, prepare: Callable[[Any], Solve], applies: Callable[[Any], bool]) -> Solver:
    return Solver(name, Problem, prepare, applies, raced=True)


def _is_entropic_up_to_3d(problem: LargeProblem) -> bool:
    return _is_entropic(problem) and problem.points()[0].shape[1] <= 3


def _online(name: str, iterate: online.Iterate) -> Solver:
    return Solver(name, LargeProblem, partial(online.prepare, iterate), _is_entropic, raced=True)


def every_peer(threads: int) -> list[Peer]:
    of_pot = [
        Solver(POT, Problem, pot.standard),
        _raced("POT warm", pot.warm, _is_transport),
        _raced("POT sparse", pot.sparse, _is_network),
        _raced("POT lazy", pot.lazy, _is_between_clouds),
        Solver(POT, LargeProblem, pot_others.large_exact, _is_transport),
        _online(POT, online.pot),
        Solver(POT, Batch, pot_others.gromov, lambda batch: batch.loss == "squared"),
        Solver(POT_LOW_RANK, Structures, pot_structures.low_rank),
        Solver(POT_QUANTIZED, Structures, pot_structures.quantized),
        Solver(POT, Task, pot_others.tool),
        Solver(POT, DropIn, pot_others.drop_in),
    ]
    of_ott = [
        _raced("OTT-JAX Anderson", _late("ott_jax", "anderson"), _is_entropic_or_kl),
        _raced("OTT-JAX momentum", _late("ott_jax", "momentum"), _is_entropic_or_kl),
        _online("OTT-JAX", online.ott_jax),
        Solver(OTT_LOW_RANK, Structures, _late("ott_structures", pot_structures.RANK)),
    ]
    of_regot = [
        _raced("RegOT L-BFGS", _late("reg_ot", "lbfgs_dual"), _is_entropic),
        _raced("RegOT SPLR", _late("reg_ot", "splr"), _is_entropic),
        _raced("RegOT SSNS", _late("reg_ot", "ssns"), _is_entropic),
    ]
    multiscale = partial(
        online.prepare, online.geomloss_multiscale, first=online.FIRST_MULTISCALE_COUNT
    )
    of_geomloss = [
        _online("GeomLoss", online.geomloss),
        Solver("GeomLoss multiscale", LargeProblem, multiscale, _is_entropic_up_to_3d, raced=True),
    ]
    of_scipy = [
        _raced("SciPy", assignment.prepare, _is_assignment),
        Solver("SciPy", Assignments, assignment.with_scipy),
    ]
    lemon = _raced("LEMON", lambda problem: _lemon().prepare(problem), _is_network)
    torch = Solver("PyTorch and POT", Adaptation, _late("torch_elot", threads))
    return [
        Peer("SciPy", _installed("scipy"), of_scipy),
        Peer(
            "lapcpp", _installed("lapcpp"), [Solver("lapcpp", Assignments, assignment.with_lapcpp)]
        ),
        Peer("LEMON", lambda: _lemon().version, [lemon]),
        Peer(POT, _installed("POT"), of_pot),
        Peer("OTT-JAX", _installed("ott-jax"), of_ott),
        Peer("RegOT", _installed("regot"), of_regot),
        Peer("GeomLoss", _installed("geomloss"), of_geomloss),
        Peer("PyTorch", _installed("torch"), [torch]),
        Peer(RELEASE, release.build, release.solvers(threads)),
    ]
