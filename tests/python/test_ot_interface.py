"""The signatures, warnings and errors of `kantor.ot`."""

import importlib
import inspect
import pickle
import subprocess
import sys

import kantor
import numpy as np
import pytest
import scipy.sparse
import sklearn.base
from kantor import ot

pytestmark = pytest.mark.filterwarnings("error")

RNG = np.random.default_rng(3)
X, Y = RNG.random((12, 2)), RNG.random((10, 2))
A, B = RNG.dirichlet(np.ones(12)), RNG.dirichlet(np.ones(10))
M, C1, C2 = ot.dist(X, Y), ot.dist(X), ot.dist(Y)
# The start alone solves the small problem, and this one takes pivots.
MANY_X, MANY_Y = RNG.random((80, 2)), RNG.random((71, 2))
PIVOTED = ot.unif(80), ot.unif(71), ot.dist(MANY_X, MANY_Y)
BINS = np.column_stack([A, A[::-1]])

MODULES = ["", "bregman", "da", "datasets", "gaussian", "gromov", "lp", "partial", "sliced"]
MODULES += ["solvers", "unbalanced", "utils"]


def module_of(package, name):
    return importlib.import_module(f"{package}.{name}".rstrip("."))


def parameters(call):
    return [
        (p.name, p.kind, getattr(p.default, "__name__", repr(p.default)))
        for p in inspect.signature(call).parameters.values()
    ]


@pytest.mark.parametrize("module", MODULES)
def test_every_call_has_the_signature_of_pots(module):
    ours, theirs = module_of("kantor.ot", module), module_of("ot", module)
    calls = {name: getattr(ours, name) for name in ours.__all__}
    calls = {
        name: call
        for name, call in calls.items()
        if callable(call) and not (isinstance(call, type) and issubclass(call, Exception))
    }
    assert calls
    for name, call in calls.items():
        assert parameters(call) == parameters(getattr(theirs, name)), name
        assert call.__doc__, name


@pytest.mark.parametrize("module", MODULES)
def test_an_unknown_name_says_that_kantor_lacks_it(module):
    with pytest.raises(AttributeError, match="'lowrank_sinkhorn': kantor lacks"):
        module_of("kantor.ot", module).lowrank_sinkhorn  # noqa: B018


def test_neither_pot_nor_pytorch_is_imported():
    script = (
        "import sys; from kantor.ot.gromov import gromov_wasserstein2 as gw; from kantor import ot;"
        "c = ot.dist([[0], [1]]); gw(c, c, log=True); ot.solve(c, reg=1);"
        "print({'ot', 'torch'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


LIMITED = {
    "emd": lambda n: ot.emd(*PIVOTED, n),
    "emd2": lambda n: ot.emd2(*PIVOTED, numItermax=n),
    "sinkhorn": lambda n: ot.sinkhorn(A, B, M, 0.01, numItermax=n),
    "sinkhorn2": lambda n: ot.sinkhorn2(A, B, M, 0.01, numItermax=n),
    "solve": lambda n: ot.solve(M, A, B, unbalanced=1.0, max_iter=n),
    "partial": lambda n: ot.partial.partial_wasserstein(A, B, M, 0.9, numItermax=n),
    "entropic_partial": lambda n: ot.partial.entropic_partial_wasserstein(
        A, B, M, 0.01, 0.9, numItermax=n
    ),
    "unbalanced": lambda n: ot.sinkhorn_unbalanced(A, B, M, 0.01, 1.0, numItermax=n),
    "mm": lambda n: ot.unbalanced.mm_unbalanced(A, B, M, 1.0, numItermax=n),
    "gromov": lambda n: ot.gromov_wasserstein(C1, C2, A, B, max_iter=n),
    "entropic_gromov": lambda n: ot.gromov.entropic_gromov_wasserstein(C1, C2, max_iter=n),
    "barycenter": lambda n: ot.barycenter(BINS, C1, 0.01, numItermax=n),
    "free_support": lambda n: ot.lp.free_support_barycenter([X, Y], [A, B], X + 1, numItermax=n),
    "graphs": lambda n: ot.gromov_barycenters(6, [C1, C2], max_iter=n),
    "estimator": lambda n: ot.da.EMDTransport(max_iter=n).fit(MANY_X, Xt=MANY_Y),
}


@pytest.mark.parametrize("call", LIMITED.values(), ids=LIMITED.keys())
def test_a_solve_that_is_cut_short_warns_at_the_callers_line(call):
    with pytest.warns(ot.ConvergenceWarning, match="numItermax|max_iter") as heard:
        call(1)
    assert [warning.filename for warning in heard] == [__file__]
    call(10**6)


def test_an_early_end_is_in_the_log_and_the_status():
    with pytest.warns(ot.ConvergenceWarning):
        log, result = ot.emd(*PIVOTED, 1, log=True)[1], ot.solve(PIVOTED[2], max_iter=1)
    assert log["result_code"] == 3
    assert "numItermax" in log["warning"]
    assert "max_iter" in result.status


def test_pots_default_limits_apply_only_when_they_are_passed(monkeypatch):
    limits, solve = [], kantor.solve

    def watched(cost, a, b, rule, method):
        limits.append(method.max_iterations)
        return solve(cost, a, b, rule, method)

    monkeypatch.setattr(kantor, "solve", watched)
    ot.emd(A, B, M, log=True)
    ot.emd(A, B, M, numItermax=100000)
    ot.sinkhorn(A, B, M, 0.1)
    ot.sinkhorn(A, B, M, 0.1, numItermax=1000)
    assert limits == [None, 100000, kantor.Sinkhorn(0.1).max_iterations, 1000]


def test_warn_false_silences_the_warning():
    plan = ot.sinkhorn(A, B, M, 0.01, numItermax=1, warn=False)
    assert np.abs(plan.sum(0) - B).sum() + np.abs(plan.sum(1) - A).sum() > 1e-3


def test_sinkhorn_between_unequal_totals_warns_and_keeps_the_first():
    with pytest.warns(ot.ConvergenceWarning, match="unequal totals"):
        plan = ot.sinkhorn(A, 2 * B, M, 0.1)
    np.testing.assert_allclose(plan, ot.sinkhorn(A, B, M, 0.1), atol=1e-9)


def test_an_infeasible_problem_warns_and_costs_infinity():
    with pytest.warns(ot.ConvergenceWarning, match="infeasible"):
        cost, log = ot.emd2(A, B, scipy.sparse.coo_array(np.eye(12, 10)), log=True)
    assert (cost, log["result_code"]) == (np.inf, 0)


def test_only_verbose_prints(capsys):
    ot.sinkhorn(A, B, M, 0.1)
    assert capsys.readouterr().out == ""
    ot.sinkhorn(A, B, M, 0.1, verbose=True)
    assert capsys.readouterr().out.startswith("converged after")


UNSUPPORTED = {
    "reg_type": lambda: ot.solve(M, reg=1, reg_type="L2"),
    "c": lambda: ot.solve(M, reg=1, c=M),
    "method": lambda: ot.solve_sample(X, Y, method="lowrank"),
    "rank": lambda: ot.solve_sample(X, Y, rank=3),
    "debias": lambda: ot.solve_sample(X, Y, debias="split"),
    "unbalanced": lambda: ot.solve_sample(X, Y, method="1d", unbalanced=1),
    "unbalanced_type": lambda: ot.solve_gromov(C1, C2, unbalanced=1),
    "numIterMax": lambda: ot.sinkhorn(A, B, M, 1, numIterMax=5),
    "reg": lambda: ot.unbalanced.mm_unbalanced(A, B, M, 1, reg=1, div="l2"),
    "backend": lambda: ot.sliced.get_random_projections(2, 3, backend=np),
    "alpha_max": lambda: ot.gromov_wasserstein(C1, C2, alpha_max=0.5),
    "thres": lambda: ot.gromov.partial_gromov_wasserstein(C1, C2, thres=0.5),
    "fixed_features": lambda: ot.gromov.fgw_barycenters(
        12, [X], [C1], fixed_features=True, init_X=X
    ),
    "require_sort": lambda: ot.wasserstein_1d(X, Y, require_sort=False),
}


@pytest.mark.parametrize(("name", "call"), UNSUPPORTED.items(), ids=UNSUPPORTED.keys())
def test_an_argument_that_cannot_be_honoured_is_named(name, call):
    with pytest.raises(NotImplementedError, match=rf"cannot honour[^:]* {name}\b"):
        call()


MISTAKES = {
    r"a\[0\] is -": lambda: ot.emd2(-A, -B, M),
    "nan|NaN": lambda: ot.emd2(A, B, M * np.nan),
    "M must hold real numbers": lambda: ot.emd(A, B, M * 1j),
    "masked": lambda: ot.emd2(A, B, np.ma.masked_greater(M, 0.5)),
    "reg is 0": lambda: ot.sinkhorn(A, B, M, 0),
    "Unknown method 'fast'": lambda: ot.sinkhorn(A, B, M, 1, "fast"),
    "numItermax is -1": lambda: ot.emd(A, B, M, -1),
    "m is 2": lambda: ot.partial.partial_wasserstein(A, B, M, 2),
    "reg_m is": lambda: ot.sinkhorn_unbalanced(A, B, M, 1, (1, 2, 3)),
    "Unknown loss_fun": lambda: ot.gromov_wasserstein(C1, C2, loss_fun="cubic"),
    "marginals of G0": lambda: ot.gromov_wasserstein(C1, C2, A, B, G0=M),
    "Xt is needed": lambda: ot.da.EMDTransport().fit(X),
}


@pytest.mark.parametrize(("message", "call"), MISTAKES.items(), ids=range(len(MISTAKES)))
def test_a_mistake_raises_a_value_error(message, call):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("call", [ot.emd, ot.emd2])
@pytest.mark.parametrize("b", [A, 2 * B], ids=["size", "total"])
def test_weights_that_do_not_fit_fail_an_assertion_as_in_pot(call, b):
    with pytest.raises(AssertionError, match=r"b has 12 weights|same sum"):
        call(A, b, M)


def test_arrays_of_other_libraries_are_refused():
    class Foreign:
        def __dlpack__(self):
            return M.__dlpack__()

        def __array__(self, dtype=None, copy=None):
            return M.astype(dtype or M.dtype, copy=bool(copy))

    for call in (lambda: ot.emd2(A, B, Foreign()), lambda: ot.dist(Foreign())):
        with pytest.raises(TypeError, match="NumPy and PyTorch"):
            call()


def test_integers_give_a_real_answer():
    assert ot.emd2(np.array([1, 2]), np.array([3]), np.array([[0.25], [0.5]])) == 1.25
    plan = ot.gromov_wasserstein(np.eye(2, dtype=int), np.eye(2, dtype=int))
    assert plan.sum() == pytest.approx(1)


def test_results_and_estimators_survive_pickling_and_cloning():
    result = ot.solve_sample(X, Y, reg=0.1, lazy=True)
    np.testing.assert_array_equal(
        pickle.loads(pickle.dumps(result)).lazy_plan[:], result.lazy_plan[:]
    )
    estimator = ot.da.EMDTransport().set_params(metric="euclidean").fit(X, Xt=Y)
    for copy in pickle.loads(pickle.dumps(estimator)), sklearn.base.clone(estimator).fit(X, Xt=Y):
        np.testing.assert_array_equal(copy.transform(X), estimator.transform(X))
    assert pickle.loads(pickle.dumps(ot.emd)) is ot.emd
