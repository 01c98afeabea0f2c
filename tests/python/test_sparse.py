"""SciPy's sparse arrays, in good order and in bad."""

import kantor
import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal
from pytest import approx


def test_an_absent_entry_is_forbidden_and_a_stored_zero_is_free():
    cost = scipy.sparse.csr_array(([5.0, 0.0, 1.0], [0, 1, 1], [0, 2, 3]))

    assert kantor.solve(cost, [1, 1], [1, 1]).cost == 6
    assert kantor.solve(cost, [2, 0], [0, 2]).cost == 0
    assert kantor.solve(cost, [0, 2], [2, 0]).status == "infeasible"
    assert isinstance(kantor.solve(cost, [2, 1], [1, 2], kantor.Sinkhorn(1)).plan, type(cost))


@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "lil", "dok"])
def test_each_format_gives_the_dense_answer(problem, layout):
    cost, a, b = problem
    allowed = cost < 6
    sparse = scipy.sparse.csr_array(cost * allowed).asformat(layout)
    rule = kantor.Partial(0.8)

    expected = kantor.solve(np.where(allowed, cost, np.inf), a, b, rule).dense_plan()
    assert_allclose(kantor.solve(sparse, a, b, rule).dense_plan(), expected, atol=1e-12)


@pytest.mark.parametrize("index", [np.int32, np.int64])
@pytest.mark.parametrize("kind", [scipy.sparse.csr_array, scipy.sparse.csc_array])
def test_unsorted_and_repeated_indices_mean_what_scipy_says(kind, index):
    data = [1.0, 4.0, 2.0, 3.0, -3.0, 7.0]
    indices = [1, 0, 1, 0, 0, 1]
    cost = kind((data, indices, [0, 3, 6]), shape=(2, 2))
    cost.indices, cost.indptr = cost.indices.astype(index), cost.indptr.astype(index)
    cost.has_canonical_format = True  # SciPy's flag goes stale if the arrays are written

    assert kantor.solve(cost).cost == approx(kantor.solve(cost.toarray()).cost)
    assert kantor.solve(cost.tocoo()).cost == approx(1.5)
    assert_array_equal(cost.indices, indices)
    assert_array_equal(cost.data, data)


@pytest.mark.parametrize(
    ("layout", "member", "damaged"),
    [
        ("csr", "indices", [0, 1, 0, 2]),
        ("csr", "indices", [0, -1, 0, 1]),
        ("csr", "indices", [0, 1, 0, 2**32 + 1]),
        ("csr", "indices", [0, 1]),
        ("csr", "indices", [0.0, 1.0, 0.0, 1.0]),
        ("csc", "indptr", [0, 2, 400]),
        ("csc", "indptr", [0, 4, 2]),
        ("csc", "indptr", [1, 2, 4]),
        ("csc", "indptr", [0, -2, 4]),
        ("csc", "indptr", [0, 4]),
        ("csr", "data", [1.0]),
        ("coo", "row", [0, 0, 1, 10**6]),
        ("coo", "col", [0, -1, 0, 1]),
        ("coo", "data", [1.0]),
    ],
)
@pytest.mark.parametrize(
    "call",
    [
        kantor.solve,
        kantor.best_targets,
        kantor.shortest_paths,
        lambda plan: kantor.adapt.barycentric_map(plan, [1, 2]),
    ],
)
def test_damaged_index_arrays_are_refused(call, layout, member, damaged):
    matrix = scipy.sparse.csr_array(np.ones((2, 2))).asformat(layout)
    setattr(matrix, member, np.array(damaged))

    with pytest.raises(kantor.InvalidInput, match=r"\.(indices|indptr|row|col) "):
        call(matrix)


def test_a_sparse_array_is_refused_where_only_a_dense_one_will_do():
    sparse = scipy.sparse.csr_array(np.ones((2, 2)))

    with pytest.raises(kantor.InvalidInput, match="points is sparse"):
        kantor.Distances(sparse)
    with pytest.raises(kantor.InvalidInput, match="a barycenter needs every cost"):
        kantor.barycenter(sparse, np.ones((2, 2)))
