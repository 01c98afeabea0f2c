"""Linear problems: the certificates, POT's values, and every kind of cost."""

import gc

import kantor
import numpy as np
import ot
import pytest
import scipy.sparse
import scipy.special
from kantor import Balanced, Elastic, NetworkSimplex, Partial, Sinkhorn, Unbalanced
from numpy.testing import assert_allclose, assert_array_equal
from pytest import approx
from scipy.spatial.distance import cdist

RULES = [
    Balanced(),
    Partial(0.6),
    Unbalanced(0.7),
    Unbalanced(2, 0.5, "l2"),
    Unbalanced(1, divergence="tv"),
    Elastic(),
]
ENTROPIC = Sinkhorn(0.3, tolerance=1e-10)
OFFSET = -0.5  # so that Elastic moves something


@pytest.fixture
def pivoted(rng):
    """cost, a, b: a problem too large for the start alone to solve."""
    cost = kantor.PointCloud(rng.normal(size=(80, 2)), rng.normal(size=(70, 2))).to_dense()
    return cost, rng.dirichlet(np.full(80, 5)), rng.dirichlet(np.full(70, 5))


def test_an_exact_plan_carries_its_own_proof(pivoted):
    cost, a, b = pivoted
    result = kantor.solve(cost, a, b)

    assert result.status == "converged"
    assert result.status is kantor.Status.converged
    assert isinstance(result.plan, scipy.sparse.csr_array)
    assert result.plan.has_canonical_format
    assert_allclose(result.plan.sum(axis=1), a)
    assert_allclose(result.plan.sum(axis=0), b)
    assert (cost - result.f[:, None] - result.g).min() > -1e-12
    assert a @ result.f + b @ result.g == approx(result.cost)
    assert (result.objective, result.mass, result.mass_potential) == approx((result.cost, 1, 0))
    assert max(result.marginal_error, result.duality_gap) < 1e-12
    assert result.iterations > 0
    assert result.cost == approx(ot.emd2(a, b, cost))


def test_sinkhorn_agrees_with_pot_and_with_its_potentials(problem):
    cost, a, b = problem
    result = kantor.solve(cost, a, b, ENTROPIC)
    plain = kantor.solve(cost, a, b, Sinkhorn(0.3, entropy="plain"))

    assert_allclose(result.plan, ot.sinkhorn(a, b, cost, 0.3, stopThr=1e-13), atol=1e-9)
    assert_allclose(
        result.plan, np.outer(a, b) * np.exp((result.f[:, None] + result.g - cost) / 0.3)
    )
    assert_allclose(plain.plan, np.exp((plain.f[:, None] + plain.g - cost) / 0.3))


def test_the_other_rules_agree_with_pot(problem):
    cost, a, b = problem
    partial = kantor.solve(cost, a, b, Partial(mass=0.6))
    soft = kantor.solve(cost, a, b, Unbalanced(0.7, 2), ENTROPIC)
    expected = ot.unbalanced.sinkhorn_unbalanced(a, b, cost, 0.3, (0.7, 2), stopThr=1e-13)

    assert partial.cost == approx(ot.partial.partial_wasserstein2(a, b, cost, 0.6))
    assert_allclose(soft.plan, expected, atol=1e-8)


@pytest.mark.parametrize(
    ("name", "divergence"),
    [
        ("kl", lambda p, q: scipy.special.kl_div(p, q).sum()),
        ("l2", lambda p, q: ((p - q) ** 2).sum() / 2),
        ("tv", lambda p, q: abs(p - q).sum()),
    ],
)
def test_an_unbalanced_objective_has_the_named_penalty(problem, name, divergence):
    cost, a, b = problem
    result = kantor.solve(cost, a, b, Unbalanced(3, 0.5, name))
    plan = result.dense_plan()

    penalty = 3 * divergence(plan.sum(axis=1), a) + 0.5 * divergence(plan.sum(axis=0), b)
    assert result.objective == approx((plan * cost).sum() + penalty)


def test_elastic_reads_its_option(problem):
    cost, a, b = problem
    slack = kantor.solve(cost, a, b, Elastic(), Sinkhorn(1e4))
    bare = kantor.solve(cost, a, b, Elastic(regularise_slack=False), Sinkhorn(1e4))

    assert (slack.mass, bare.mass) == approx((0.5, 1), abs=1e-2)


@pytest.mark.parametrize("method", [NetworkSimplex(), ENTROPIC], ids=["exact", "entropic"])
@pytest.mark.parametrize("rule", RULES, ids=repr)
def test_every_kind_of_cost_gives_the_same_plan(clouds, problem, rule, method):
    x, y, a, b = clouds
    dense = problem[0] + OFFSET
    expected = kantor.solve(dense, a, b, rule, method)

    for cost in (
        np.asfortranarray(dense),
        scipy.sparse.csr_array(dense),
        scipy.sparse.csc_matrix(dense),
        kantor.PointCloud(x, y, offset=OFFSET),
        lambda i, j: dense[i, j],
    ):
        result = kantor.solve(cost, a, b, rule, method)
        assert result.status == "converged"
        assert result.objective == approx(expected.objective)
        assert_allclose(result.dense_plan(), expected.dense_plan(), atol=1e-7)


@pytest.mark.parametrize(
    ("metric", "name_in_scipy"),
    [
        ("squared_euclidean", "sqeuclidean"),
        (kantor.Metric.euclidean, "euclidean"),
        ("manhattan", "cityblock"),
        ("cosine", "cosine"),
        ("correlation", "correlation"),
    ],
)
def test_a_cloud_has_scipys_distances(rng, metric, name_in_scipy):
    x, y = rng.normal(size=(5, 4)), rng.normal(size=(7, 4))
    cloud = kantor.PointCloud(x, y, metric, 2)
    expected = cdist(x, y, name_in_scipy)

    assert cloud.shape == (5, 7)
    assert_allclose(cloud.to_dense(), expected + 2)
    assert cloud(4, 6) == approx(expected[4, 6] + 2)
    assert_allclose(kantor.pairwise_distances(x, metric), cdist(x, x, name_in_scipy), atol=1e-12)


def test_a_grid_is_the_cloud_of_its_points(rng):
    grid = kantor.Grid((3, 4), spacing=(1, 0.5))
    first, second = (grid.flatten(np.asfortranarray(rng.random((3, 4)))) for _ in range(2))
    second *= first.sum() / second.sum()
    dense = cdist(grid.points(), grid.points(), "sqeuclidean")

    assert (grid.axes, grid.shape) == ((3, 4), (12, 12))
    assert_array_equal(grid.points()[[1, 4]], [[0, 0.5], [1, 0]])
    assert_array_equal(grid.flatten(np.arange(12).reshape(3, 4).copy(order="F")), np.arange(12))
    assert kantor.solve(grid, first, second, ENTROPIC).objective == approx(
        kantor.solve(dense, first, second, ENTROPIC).objective
    )


def test_weights_rule_and_back_end_may_each_be_left_out(problem):
    cost = problem[0]
    a, b, rule = kantor.uniform(13), kantor.uniform(9), Partial(0.5)
    expected = kantor.solve(cost, a, b, rule, ENTROPIC).objective

    assert kantor.solve(cost, rule, ENTROPIC).objective == expected
    assert kantor.solve(cost, a, rule, ENTROPIC).objective == expected
    assert kantor.solve(cost, target=b, method=ENTROPIC, rule=rule).objective == expected
    assert kantor.solve(cost, ENTROPIC).cost == kantor.solve(cost, a, b, Balanced(), ENTROPIC).cost


def test_an_outcome_is_a_status_and_no_exception(pivoted):
    cost, a, b = pivoted

    assert kantor.solve(cost, a, b, Partial(2)).status == "infeasible"
    assert kantor.solve(cost, a, b, NetworkSimplex(max_iterations=1)).status == "iteration_limit"
    assert kantor.solve(cost, a, b, Sinkhorn(0.01, max_iterations=1)).status == "iteration_limit"
    assert kantor.solve(cost, a, b, Sinkhorn(0.01, time_limit=0)).status == "stopped"


def test_a_lazy_plan_multiplies_like_its_matrix(clouds):
    x, y, a, b = clouds
    plan = kantor.solve(kantor.PointCloud(x, y), a, b, ENTROPIC).plan
    dense = plan.to_dense()

    assert (plan.shape, plan.dtype) == ((13, 9), np.float64)
    assert_allclose(plan @ y, dense @ y)
    assert_allclose(plan @ b, dense @ b)
    assert_allclose(plan.T @ x, dense.T @ x)
    assert_allclose(x.T @ plan, x.T @ dense)
    assert_allclose(plan.row(3), dense[3])
    assert_allclose(plan.source_marginal(), a)
    assert_allclose(plan.target_marginal(), b)


def test_best_targets_reads_every_kind_of_plan(clouds):
    x, y, a, b = clouds
    lazy = kantor.solve(kantor.PointCloud(x, y), a, b, ENTROPIC).plan
    dense = lazy.to_dense()

    for plan in (lazy, dense, dense.copy(order="C"), dense.tolist(), scipy.sparse.coo_array(dense)):
        assert_array_equal(kantor.best_targets(plan), dense.argmax(axis=1))
    assert_array_equal(kantor.best_targets([[0, 0], [1, 1]]), [-1, 0])


def test_a_solver_resumes_and_leaves_earlier_results_alone(problem):
    cost, a, b = problem
    solver = kantor.Solver(Sinkhorn(0.02))
    first = solver.solve(cost, a, b)
    plan = first.plan.copy()

    assert solver.solve(cost, a, b).iterations < first.iterations
    assert solver.solve(cost, Partial(0.5)).mass == approx(0.5)
    assert_array_equal(first.plan, plan)
    solver.reset()
    assert solver.solve(cost, a, b).iterations == first.iterations
    solver.reset()
    solver.start_from(first.f, first.g)
    assert solver.solve(cost, a, b).iterations < first.iterations
    solver.method = NetworkSimplex()
    assert solver.solve(cost, a, b).cost == approx(ot.emd2(a, b, cost))


def test_results_outlive_their_inputs_and_each_other(clouds, problem):
    x, y, a, b = (array.copy() for array in clouds)
    cost = problem[0].copy()
    expected = kantor.solve(cost, a, b, ENTROPIC).plan.copy()
    plans = [
        kantor.solve(cost, a, b, ENTROPIC).plan,
        kantor.solve(kantor.PointCloud(x, y), a, b, ENTROPIC).plan,
        kantor.solve(lambda i, j: problem[0][i, j], a, b, ENTROPIC).plan,
    ]

    for array in (x, y, a, b, cost):
        array.fill(np.nan)
    gc.collect()
    for plan in plans:
        assert_allclose(plan @ np.eye(9), expected, atol=1e-9)


def test_a_repr_shows_the_figures_and_not_the_arrays(clouds):
    x, y, a, b = clouds
    cloud = kantor.PointCloud(x, y)
    shown = repr(kantor.solve(cloud, a, b))

    assert shown.startswith("Result(status=Status.converged, cost=")
    assert shown.endswith("f=<13 ndarray>, g=<9 ndarray>, plan=<13x9 csr_array>)")
    assert "13 sources and 9 targets in 2 dimensions" in repr(cloud)
    assert repr(Unbalanced(2)) == "Unbalanced(tau_source=2, tau_target=2, divergence=Divergence.kl)"
