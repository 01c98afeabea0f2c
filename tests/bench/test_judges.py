"""The runner notices a wrong answer, from kantor or from a peer, and cuts slow peers off."""

import time
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

import run
import timing
from contest import Setting, Solver, UnavailableError
from inputs.large import heavy_tailed
from peers import Peer, online, package, package_tools, release
from problems import large
from runner import Runner
from timing import timed


@pytest.fixture(autouse=True)
def few_rounds(monkeypatch):
    monkeypatch.setattr(timing, "TIMING_SECONDS", 0)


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
        ("clouds/plane/0.1/40000", package, "large", raised),
        ("clouds/kl-far/0.003/2200", package, "large", raised),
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


def test_a_sample_estimates_the_marginal_error_and_counts_an_outlier_once(monkeypatch):
    problem = replace(heavy_tailed(1200, np.random.default_rng(1)), epsilon=2.0)
    at = package.large(problem, 1)[1].potentials
    tilted = at._replace(f=at.f + 1e-4 * np.tanh(problem.x[:, 0]))
    error = large.marginal_error(problem, tilted)
    monkeypatch.setattr(large, "SUMMED_PAIRS", 0)
    monkeypatch.setattr(large, "SAMPLE", 600)
    assert large.marginal_error(problem, tilted) == pytest.approx(error, rel=0.1)

    sampled = np.random.default_rng(0).permutation(1200)[0]
    at.f[sampled] += problem.epsilon * np.log(2)  # Doubles its row, and adds as much to columns.
    assert large.marginal_error(problem, at) == pytest.approx(2 * problem.source[sampled], rel=0.2)


@pytest.mark.parametrize(("power", "is_cut_off"), [(1, False), (2, True)])
def test_a_peer_is_cut_off_early_only_if_its_growth_is_hopeless(monkeypatch, power, is_cut_off):
    problem = heavy_tailed(64_000, np.random.default_rng(1))
    sizes = []

    def iterate(part, _count):
        sizes.append(len(part.x))
        return 0.5 * (len(part.x) / 1000) ** power, "potentials"

    monkeypatch.setattr(online, "seconds_allowed", lambda: 60)
    monkeypatch.setattr(online, "marginal_error", lambda *_: 0)
    _, solution = online.prepare(iterate, problem)()
    assert (solution.potentials is None) == is_cut_off
    assert max(sizes) == (2000 if is_cut_off else 64_000)


def test_every_kind_of_large_sinkhorn_input_is_solved():
    runner = Runner(Setting(shrink=1000), [])
    table, cases = next(pair for pair in run.chosen(["clouds"], extra=False) if pair[1])
    *_, session = runner.measure(table, cases)
    assert runner.wrong == []
    assert [len(row) for row in table.rows(session.cases)] == [len(table.heading)] * len(cases)


def test_pot_reaches_the_error_that_is_asked_of_floats():
    solver = Solver("POT", object, partial(online.prepare, online.pot))
    _, record = measured("clouds/64-D/0.1/20000", solver, peers=None, limit=0.2)
    assert "status" not in record["POT"]


def test_the_release_is_unavailable_without_history(monkeypatch, tmp_path):
    monkeypatch.setattr(release, "ROOT", tmp_path)
    monkeypatch.setattr(release, "LIBRARY", tmp_path / "absent.so")
    with pytest.raises(UnavailableError, match="no git history"):
        release.build()


def test_a_name_that_selects_nothing_is_refused():
    with pytest.raises(ValueError, match="selects no case"):
        run.chosen(["large/exact/1000000"], extra=False)
