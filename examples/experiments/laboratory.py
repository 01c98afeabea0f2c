"""Runs an adaptation program on problems, through files, and reads back what it writes."""

import json
import os
import shlex
import subprocess
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from tqdm import tqdm

from adaptation_tasks import Array, FolderTask, Problem, Task
from notebook import Figures, Notebook

SEEDS = (0, 1, 2)


class RunError(Exception):
    """The program ended with an error."""


@dataclass(frozen=True)
class Setting:
    """A method and any options, as they are typed after --method."""

    options: str
    sees_known_labels: bool = True


@dataclass(frozen=True)
class Result:
    percent: float
    mass: float
    # By the name of the option that wrote each.
    arrays: dict[str, Array]


@dataclass(frozen=True)
class Laboratory:
    program: str
    data: Path
    out: Path
    jobs: int
    # The folder of a pretrained ResNet, for the tasks that need one.
    weights: Path | None = None

    @property
    def notebook(self) -> Notebook:
        return Notebook(self.out / "finished-runs")

    def _execute(
        self, setting: Setting, seed: int, files: dict[str, Path], alone: bool = False
    ) -> Figures:
        """A run that is `alone` has all the cores, and shows its progress."""
        command = [self.program, "--json", f"--seed={seed}", "--method"]
        command += shlex.split(setting.options)
        command += [f"--{name}={path}" for name, path in files.items()]
        done = subprocess.run(
            command,
            stdout=subprocess.PIPE,
            stderr=None if alone else subprocess.PIPE,
            text=True,
            env=os.environ | ({} if alone else {"OMP_NUM_THREADS": "1"}),
        )
        if done.returncode != 0:
            raise RunError(f"--method {setting.options} failed\n{done.stderr or ''}")
        report = json.loads(done.stdout)
        return 100 * report["accuracy"], report["mass"]

    def run_on_folders(
        self, task: FolderTask, setting: Setting, seed: int = 0, alone: bool = False
    ) -> Figures:
        with TemporaryDirectory() as scratch:
            return self._execute(setting, seed, task.folders(self.data, Path(scratch)), alone)

    def run(
        self,
        problem: Problem,
        setting: Setting,
        seed: int = 0,
        outputs: Sequence[str] = (),
        new_points: Array | None = None,
    ) -> Result:
        inputs = {
            "source": problem.source.points,
            "source-labels": problem.source.labels,
            "target": problem.target.points,
            "truth": problem.target.labels,
        }
        if problem.known_per_class > 0 and setting.sees_known_labels:
            inputs["target-labels"] = problem.known_labels()
        if new_points is not None:
            inputs["new-points"] = new_points
        with TemporaryDirectory() as folder:
            files = {name: Path(folder, f"{name}.npy") for name in [*inputs, *outputs]}
            for name, values in inputs.items():
                np.save(files[name], values)
            percent, mass = self._execute(setting, seed, files)
            arrays = {name: np.load(files[name]) for name in outputs}
        return Result(percent, mass, arrays)

    def sweep(
        self, settings: Sequence[Setting], tasks: Sequence[Task | FolderTask]
    ) -> tuple[Array, Array]:
        """The accuracies in percent and the masses moved, each by setting, task and seed."""

        def run_case(setting: Setting, task: Task | FolderTask, seed: int) -> Figures:
            if isinstance(task, FolderTask):
                return self.run_on_folders(task, setting, seed)
            result = self.run(task.problem(self.data, seed), setting, seed)
            return result.percent, result.mass

        # A program that is built anew may give other figures.
        context = (self.program, Path(self.program).stat().st_mtime_ns, self.data.resolve())

        def figures_of(case: tuple[Setting, Task | FolderTask, int]) -> Figures:
            return self.notebook.figures(repr((context, case)), lambda: run_case(*case))

        cases = list(product(settings, tasks, SEEDS))
        with ThreadPoolExecutor(self.jobs) as pool:
            results = list(tqdm(pool.map(figures_of, cases), total=len(cases), unit="run"))
        table = np.reshape(results, (len(settings), len(tasks), len(SEEDS), 2))
        return table[..., 0], table[..., 1]
