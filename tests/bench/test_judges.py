"""The runner notices a wrong answer, from kantor or from a peer, and cuts slow peers off."""

import time
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

import run
from contest import Setting, Solver, UnavailableError
from peers import Peer, package, package_tools, release
from runner import Runner
from timing import timed


def measured(name, *solvers, **options):
    """The runner, and the record of a shrunk case unless an answer was wrong."""
    table, [case] = next(pair for pair in run.chosen([name], extra=False) if pair[1])
    runner = Runner(Setting(shrink=100), [Peer("a peer", lambda: "1", solvers)])
    sessions = list(runner.measure(table, [replace(case, **options)]))
    return runner, sessions[0].cases[name] if sessions else None


def spoilt(function, change):
    def call(*arguments):
        seconds, answer = function(*arguments)
        return seconds, change(answer)

    return call


def blurred(solution):
    """Feasible, but not optimal."""
    plan = solution.plan
    return solution._replace(plan=0.999 * plan + 0.001 * np.outer(plan.sum(1), plan.sum(0)))


def raised(solution):
    at = solution.potentials
    return solution._replace(potentials=at._replace(f=at.f + 0.01))


@pytest.mark.parametrize(
    ("name", "module", "function", "change"),
    [
        ("exact/plane/1024", package, "linear", blurred),
        ("sinkhorn/plane/0.1/1024", package, "linear", lambda s: s._replace(plan=1.01 * s.plan)),
        ("large/exact/10000", package, "large", raised),
        ("families/manhattan/6000", package, "large", raised),
        ("families/empty-l2/6000", package, "large", raised),
        ("large/growth/10000", package, "large", raised),
        ("gromov/quick/120", package, "gromov", lambda s: s._replace(objectives=[0.0])),
        ("tools/debiased/lines", package_tools, "run", lambda s: s._replace(values=1.1 * s.values)),
    ],
)
def test_a_wrong_answer_of_kantor_is_not_recorded(monkeypatch, name, module, function, change):
    assert measured(name)[0].wrong == []
    monkeypatch.setattr(module, function, spoilt(getattr(module, function), change))
    runner, record = measured(name)
    assert (runner.wrong, record) == ([name], None)


def test_a_value_that_is_not_that_of_pot_is_wrong():
    runner, _ = measured("emd2/8", Solver("POT", object, lambda _: lambda: (1.0, 0.0)))
    assert runner.wrong == ["emd2/8"]


def test_peers_that_are_slow_inaccurate_or_broken_are_told_apart():
    _, record = measured(
        "exact/plane/1024",
        Solver("right", object, lambda p: partial(package.linear, p, 1)),
        Solver("rough", object, lambda p: partial(spoilt(package.linear, blurred), p, 1)),
        Solver("slow", object, lambda _: partial(timed, time.sleep, 60), raced=True),
        Solver("broken", object, lambda _: 1 / 0),
        limit=1,
    )
    statuses = {name: figures.get("status") for name, figures in record.items()}
    expected = {"rough": "inaccurate", "slow": "cut off", "broken": "failed"}
    assert statuses == {"kantor": None, "right": None, **expected}
    assert record["slow"]["seconds"] == 1


def test_the_release_is_unavailable_without_history(monkeypatch, tmp_path):
    monkeypatch.setattr(release, "ROOT", tmp_path)
    monkeypatch.setattr(release, "LIBRARY", tmp_path / "absent.so")
    with pytest.raises(UnavailableError, match="no git history"):
        release.build()


def test_a_name_that_selects_nothing_is_refused():
    with pytest.raises(ValueError, match="selects no case"):
        run.chosen(["large/exact/1000000"], extra=False)
