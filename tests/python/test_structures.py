"""Gromov problems between `Distances`, `Geodesics` and sparse matrices."""

import gc
import pickle

import kantor
import numpy as np
import pytest
import scipy.sparse
from kantor import Distances, Geodesics, Sinkhorn, fused_gromov_wasserstein, gromov_wasserstein, ot
from numpy.testing import assert_allclose, assert_array_equal
from pytest import approx

#: Too many points for the library to make their structures dense.
MANY = 1300


def graph(points):
    return kantor.neighbour_graph(points, 2)


def scaled(matrix):
    return matrix / matrix.max()


#: For each kind: how to make it of points, and how to make the matrix for which it stands.
KINDS = {
    "dense": (kantor.pairwise_distances, kantor.pairwise_distances),
    "distances": (Distances, kantor.pairwise_distances),
    "cosine": (
        lambda x: Distances(x, "cosine").normalised(),
        lambda x: scaled(kantor.pairwise_distances(x, "cosine")),
    ),
    "geodesics": (lambda x: Geodesics(graph(x)), lambda x: kantor.shortest_paths(graph(x))),
    "hops": (
        lambda x: Geodesics(graph(x).toarray(), hops=True, unreachable=20).normalised(),
        lambda x: scaled(kantor.shortest_paths(graph(x), hops=True, unreachable=20)),
    ),
    "sparse": (graph, lambda x: graph(x).toarray()),
}


@pytest.fixture
def copies(rng):
    """x, y, order: many points, and the same turned, where x[i] is y[order[i]]."""
    y = rng.exponential(size=(MANY, 3)) * [3, 2, 1]
    order = rng.permutation(MANY)
    return y[order] @ np.linalg.qr(rng.normal(size=(3, 3)))[0], y, order


@pytest.mark.parametrize("first", KINDS)
@pytest.mark.parametrize("second", KINDS)
@pytest.mark.parametrize("method", [None, Sinkhorn(0.5)])
def test_each_pair_of_structures_gives_the_dense_result(clouds, problem, first, second, method):
    x, y, a, b = clouds
    found, expected = (
        fused_gromov_wasserstein(
            problem[0], KINDS[first][k](x), KINDS[second][k](y), a, b, 0.7, method
        )
        for k in (0, 1)
    )

    assert found.objective == approx(expected.objective, rel=1e-9)
    assert found.structure_cost_error == 0
    assert_allclose(found.dense_plan(), expected.dense_plan(), atol=1e-9)
    is_lazy = method is not None and (first, second) != ("dense", "dense")
    assert isinstance(found.plan, kantor.LazyPlan) == is_lazy


@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "lil", "dok", "dia", "bsr"])
def test_a_sparse_structure_may_have_any_format_and_need_not_be_symmetric(rng, layout):
    dense = rng.random((8, 8)) * (rng.random((8, 8)) < 0.4)
    result = gromov_wasserstein(scipy.sparse.csr_array(dense).asformat(layout), dense)

    assert result.objective == approx(0, abs=1e-12)
    assert_array_equal(kantor.best_targets(result.plan), np.arange(8))


@pytest.mark.parametrize("method", [None, Sinkhorn(0.5)])
def test_a_plan_holds_float32_only_if_both_structures_do(clouds, method):
    x = clouds[0].astype(np.float32)
    others = Distances(x), graph(x).astype(np.float32), Distances(clouds[1]), Geodesics(graph(x))
    plans = [gromov_wasserstein(Distances(x), other, method).plan for other in others]

    expected = [np.float32, np.float32, np.float64, np.float64]
    assert [plan.dtype for plan in plans] == expected
    assert [(plan.T @ x).dtype for plan in pickle.loads(pickle.dumps(plans))] == expected


def test_a_large_turned_copy_is_found(copies):
    x, y, order = copies
    result = gromov_wasserstein(*(Distances(points, "squared_euclidean") for points in (x, y)))

    assert_array_equal(kantor.best_targets(result.plan), order)


@pytest.mark.parametrize("count", [20, MANY])
def test_a_descent_begins_at_a_sparse_start(rng, count):
    line, order = Distances(rng.random(count)), rng.permutation(count)
    start = scipy.sparse.csc_array((np.full(count, 1 / count), (np.arange(count), order)))
    result = gromov_wasserstein(line, line, start=start, max_iterations=0)

    assert_array_equal(kantor.best_targets(result.plan), order)
    with pytest.raises(kantor.InvalidInput, match="must be finite and not negative"):
        gromov_wasserstein(line, line, start=-start)
    with pytest.raises(kantor.InvalidInput, match=f"start is {count} x 5"):
        gromov_wasserstein(line, line, start=start[:, :5])


def test_a_large_step_of_adaptation_has_a_sparse_plan(rng):
    count = 4100
    classes = np.arange(count) % 50
    outputs = kantor.adapt.Outputs(rng.random((count, 2)), rng.dirichlet(np.ones(50), count))
    step = kantor.adapt.GromovStep(kantor.adapt.GromovTransport(loss="squared", steps=1))
    result = step(outputs, classes, outputs)

    assert scipy.sparse.issparse(result.plan)
    assert result.plan.sum() == approx(0.7)
    assert result.source.embeddings.any()


@pytest.mark.parametrize("fused", [False, True])
def test_a_large_lazy_plan_outlives_its_inputs_and_can_be_pickled(copies, fused):
    x, y, _ = copies
    structures = [Distances(points, "squared_euclidean").normalised() for points in (x, y)]
    options = {"method": Sinkhorn(0.01), "search": "quick", "max_iterations": 1}
    if fused:
        cost = kantor.PointCloud(x / 10, y / 10, "manhattan")
        plan = fused_gromov_wasserstein(cost, *structures, **options).plan
        del cost
    else:
        plan = gromov_wasserstein(*structures, **options).plan
    del structures
    gc.collect()
    data = pickle.dumps(plan)

    assert_allclose(plan @ np.ones(MANY), 1 / MANY, rtol=1e-3)
    assert_allclose(pickle.loads(data) @ y, plan @ y, rtol=1e-12)
    assert fused or len(data) < 200 * MANY


def test_a_structure_is_a_copy_and_shows_what_it_holds(clouds):
    x = clouds[0].copy()
    edges = graph(x)
    distances, geodesics = Distances(x, "manhattan"), Geodesics(edges, hops=True)
    before = gromov_wasserstein(distances, geodesics).objective
    x[:], edges.data[:] = 0, np.nan

    assert (
        gromov_wasserstein(*pickle.loads(pickle.dumps((distances, geodesics)))).objective == before
    )
    assert distances.shape == geodesics.shape == (13, 13)
    assert repr(geodesics.normalised()) == (
        "<Geodesics of 13 nodes, hops=True, unreachable=None, normalised>"
    )
    assert repr(distances) == "<Distances of 13 points in 2 dimensions, manhattan, float64>"


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: Distances([[0, np.nan]]), "must be finite"),
        (lambda: Distances([[0, 1]], "chebyshev"), "metric is 'chebyshev'"),
        (lambda: Geodesics(np.ones((2, 3))), "must be square"),
        (lambda: Geodesics(-np.ones((2, 2))), "not negative"),
        (lambda: Geodesics(np.ones((2, 2)), unreachable=-1), "unreachable is -1"),
        (lambda: gromov_wasserstein(scipy.sparse.eye(2, 3), Distances([0, 1])), "c1 is 2 x 3"),
        (lambda: gromov_wasserstein(Distances([0, 1]), Distances([0]), [1]), "source has 1"),
    ],
)
def test_a_bad_structure_is_refused(call, cause):
    with pytest.raises(kantor.InvalidInput, match=cause):
        call()


def test_a_problem_that_must_be_dense_and_cannot_fit_is_refused(rng):
    line = Distances(rng.random(1_000_000))

    with pytest.raises(kantor.OutOfMemory, match="Loss::squared"):
        gromov_wasserstein(line, line, loss="absolute")


@pytest.mark.parametrize("kind", [scipy.sparse.csr_array, scipy.sparse.coo_matrix])
@pytest.mark.parametrize(
    "call",
    [
        lambda _, *data: ot.gromov.gromov_wasserstein(*data, log=True)[1]["u"],
        lambda _, *data: ot.gromov.gromov_wasserstein2(*data, "kl_loss"),
        lambda m, *data: ot.gromov.fused_gromov_wasserstein(m, *data),
        lambda _, *data: ot.gromov.entropic_gromov_wasserstein(*data),
        lambda _, *data: ot.gromov.partial_gromov_wasserstein2(*data, m=0.5),
        lambda m, c1, c2, a, b: ot.solve_gromov(c1, c2, m, a, b).value,
    ],
)
def test_the_calls_of_pot_take_sparse_structures(clouds, problem, kind, call):
    x, y, a, b = clouds
    c1, c2 = graph(x).toarray(), graph(y).toarray()

    found = call(problem[0], kind(c1), kind(c2), a, b)

    assert_allclose(found, call(problem[0], c1, c2, a, b), atol=1e-9)
