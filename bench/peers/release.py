"""Release 1.0: taken from git history, built in build/, and called through its own bridges.

They time it from C++, so its time has none of Python's overhead.
"""

import ctypes
import math
import shutil
import subprocess
import sys
from functools import cache, partial
from importlib import import_module
from typing import Any

import numpy as np

from contest import BUILD, RELEASE, ROOT, Solver, UnavailableError
from problems.flows import Flow
from problems.gromov import Batch, Plans
from problems.large import LargeProblem, LargeSolution
from problems.linear import TOLERANCE, Potentials, Problem, Solution
from problems.tools import Answer, Task
from timing import Run, timed

COMMIT = "e26e7c3"
FOLDER = BUILD / "release-1.0"
SOURCE, BINARIES = FOLDER / "source", FOLDER / "build"
# Its CMake adds -O2, so the flags are those of the package.
OPTIONS = ("-DKANTOR_BUILD_BENCHMARKS=ON", "-DCMAKE_CXX_FLAGS=-DNDEBUG")
PATCH = ROOT / "bench/peers/release.patch"
LIBRARY = BINARIES / "bench/libkantor_bridge.so"
FLOW_TARGET = ROOT / "bench/peers/release.cmake"
FLOW_LIBRARY = BINARIES / "libkantor_flow.so"


def _command(*words: object) -> None:
    subprocess.run(list(map(str, words)), stdout=sys.stderr, check=True)


def build() -> str:
    """Returns the version, once the library is there."""
    if not LIBRARY.exists():
        git = ("git", "-C", str(ROOT))
        probe = (*git, "cat-file", "-e", COMMIT)
        if not shutil.which("git") or subprocess.run(probe, capture_output=True).returncode:
            raise UnavailableError(f"there is no git history with the commit {COMMIT}")
        FOLDER.mkdir(parents=True, exist_ok=True)
        _command(*git, "archive", "--output", FOLDER / "source.tar", COMMIT)
        shutil.unpack_archive(FOLDER / "source.tar", SOURCE)
        _command(*git, "apply", "--unidiff-zero", "--directory", SOURCE.relative_to(ROOT), PATCH)
        _command("cmake", "-S", SOURCE, "-B", BINARIES, *OPTIONS)
        _command("cmake", "--build", BINARIES, "--target", "kantor_bridge")
    if not FLOW_LIBRARY.exists():
        _command("cmake", "-S", SOURCE, "-B", BINARIES, f"-DCMAKE_PROJECT_INCLUDE={FLOW_TARGET}")
        _command("cmake", "--build", BINARIES, "--target", "kantor_flow")
    sys.path.append(str(SOURCE / "bench"))
    return COMMIT


@cache
def _library() -> Any:
    return import_module("bridge").Kantor(LIBRARY)


def _potentials(result: Any) -> Potentials:
    if result.status != "converged":
        raise RuntimeError(f"it ended as {result.status}")
    return Potentials(*result.potentials)


def _linear(threads: int, problem: Problem) -> Run:
    _, result = timed(_library().solve, problem, TOLERANCE, threads)
    return result.seconds, Solution(result.plan, _potentials(result))


def _large(threads: int, problem: LargeProblem) -> Run:
    solve = import_module("large_bridge").solve
    _, result = timed(solve, _library(), problem, TOLERANCE, threads)
    return result.seconds, LargeSolution(_potentials(result), result.objective, result.iterations)


def _gromov(threads: int, batch: Batch) -> Run:
    solve = import_module("gromov_bridge").solve_pairs
    _, result = timed(solve, _library(), batch.pairs, batch.loss, batch.epsilon, threads)
    return result.seconds, Plans(result.plans)


def _tool(threads: int, task: Task) -> Run:
    call = import_module("tools_bridge").Call(**vars(task.call))
    _, result = timed(call.run, _library(), threads)
    return result.seconds, Answer(result.values, result.objective)


def _flow(threads: int, flow: Flow) -> Run:
    descend = ctypes.CDLL(str(FLOW_LIBRARY)).kantor_flow
    descend.restype = ctypes.c_double
    clouds = (np.ascontiguousarray(cloud).ctypes for cloud in (flow.x, flow.y))
    reals = map(ctypes.c_double, (flow.epsilon, flow.tau, flow.rate))
    value = ctypes.c_double()
    arguments = *clouds, *flow.x.shape, *reals, flow.steps, threads, ctypes.byref(value)
    _, seconds = timed(descend, *arguments)
    if math.isnan(seconds):
        raise RuntimeError("a step did not converge")
    return seconds, value.value


def solvers(threads: int) -> list[Solver]:
    return [
        Solver(RELEASE, Problem, lambda problem: partial(_linear, threads, problem)),
        Solver(RELEASE, LargeProblem, lambda problem: partial(_large, threads, problem)),
        Solver(RELEASE, Task, lambda task: partial(_tool, threads, task)),
        Solver(RELEASE, Flow, lambda flow: partial(_flow, threads, flow)),
        Solver(
            RELEASE,
            Batch,
            lambda batch: partial(_gromov, threads, batch),
            lambda batch: batch.pairs[0].mass is None,  # Its bridge has no other rule.
        ),
    ]
