"""Assignments against SciPy, and batches against single calls."""

import pickle

import kantor
import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import linear_sum_assignment


def awkward(random):
    """Ties, forbidden pairs and any scale, on either side of the size of the quick path."""
    n = random.integers(0, random.choice([9, 40, 150]))
    m = n if random.random() < 0.4 else random.integers(0, random.choice([9, 40, 150]))
    cost = random.normal(size=(n, m))
    if random.random() < 0.4:
        cost = (random.normal(size=(n, 1)) - random.normal(2, size=m)) ** 2 + 0.1 * cost
    if random.random() < 0.4:
        cost = cost.round()
    cost[random.random((n, m)) < random.choice([0, 0.1, 0.8])] = np.inf
    return cost * random.choice([1, 1, 1e-150, 1e150])


def least(cost, gate):
    """SciPy's optimum, with a column of its own for each row that may stay out."""
    if gate is not None:
        cost = np.hstack([cost - gate, np.where(np.eye(len(cost)), 0, np.inf)])
    try:
        return cost[linear_sum_assignment(cost)].sum()
    except ValueError:
        return np.inf


def stored(cost):
    allowed = np.isfinite(cost)
    return sparse.coo_array((cost[allowed], np.nonzero(allowed)), cost.shape)


def test_assign_has_scipys_optimum():
    for seed in range(600):
        random = np.random.default_rng(seed)
        cost = awkward(random)
        finite = cost[np.isfinite(cost)]
        gate = random.choice(finite) if finite.size and seed % 2 else None
        form = (np.asarray, np.asfortranarray, stored, lambda c: c[::-1].copy()[::-1])[
            seed // 2 % 4
        ]

        pairs = kantor.assign(form(cost), max_cost=gate)

        best = least(cost, gate)
        assert pairs.status == ("infeasible" if best == np.inf else "converged"), seed
        if best == np.inf:
            continue
        rows = np.flatnonzero(pairs.target_of >= 0)
        chosen = cost[rows, pairs.target_of[rows]]
        error = 1e-9 * np.abs(finite).max(initial=0)
        assert (pairs.source_of[pairs.target_of[rows]] == rows).all()
        assert pairs.cost == pytest.approx(chosen.sum(), abs=error)
        assert (chosen - (gate or 0)).sum() == pytest.approx(best, abs=error), seed
        assert pairs.f.sum() + pairs.g.sum() == pytest.approx(best, abs=error), seed
        assert (pairs.f[:, None] + pairs.g <= cost - (gate or 0) + error).all(), seed


@pytest.mark.parametrize(("m", "gate"), [(2100, None), (2300, None), (2100, 1e-3)])
def test_large_clouds_have_scipys_optimum(m, gate):
    random = np.random.default_rng(m)
    cloud = kantor.PointCloud(random.random((2100, 2)), random.random((m, 2)))

    pairs = kantor.assign(cloud, gate)

    objective = pairs.cost - (gate or 0) * (pairs.target_of >= 0).sum()
    assert objective == pytest.approx(least(cloud.to_dense(), gate), rel=1e-9)


def test_any_matrix_is_a_cost_and_keeps_its_precision():
    rows = [[4, 1, 3], [2, 0, 5], [3, 2, 2]]
    for cost in rows, np.array(rows), np.float32(rows), np.array(rows, ">f8"):
        pairs = pickle.loads(pickle.dumps(kantor.assign(cost)))
        assert (pairs.target_of.tolist(), pairs.cost) == ([1, 0, 2], 5)
        assert (pairs.f.dtype == np.float32) == (np.asarray(cost).dtype == np.float32)


def test_mistakes_are_named():
    cost = np.ones((2, 3))
    with pytest.raises(kantor.InvalidInput, match="max_cost is nan"):
        kantor.assign(cost, np.nan)
    with pytest.raises(TypeError, match="max_cost is 'far'"):
        kantor.assign(cost, "far")
    with pytest.raises(kantor.InvalidInput, match="function, which has no size"):
        kantor.assign(lambda i, j: i + j)
    assert kantor.assign(cost, on_progress=lambda _: False).status == "stopped"
    cost[1, 2] = np.nan
    with pytest.raises(kantor.InvalidInput, match=r"cost\(1, 2\) is nan"):
        kantor.assign(cost)


@pytest.mark.parametrize("method", [kantor.NetworkSimplex(threads=2), kantor.Sinkhorn(0.5)])
def test_a_batch_of_mixed_problems_reports_the_bad_ones(method):
    random = np.random.default_rng(0)
    cloud = kantor.PointCloud(random.random((4, 2)), random.random((6, 2)))
    costs = [
        random.random((3, 5)),
        "text",
        [[np.nan]],
        cloud,
        lambda i, j: abs(i - j),
        np.ones((2, 2), "f4"),
        min,
    ]
    a = [None, None, None, [0.1, 0.2, 0.3, 0.4], [0.5, 0.5], None, None]
    b = [None, None, None, None, [0.2, 0.8], None, None]

    batch = kantor.solve_batch(costs, a, b, kantor.Partial(0.9), method)

    assert list(batch.errors) == [1, 2, 6]
    assert "cost(0, 0) is nan" in batch.errors[2]
    assert not batch.stopped
    for k, result in enumerate(batch.results):
        assert (result is None) == (k in batch.errors)
        if result is not None:
            alone = kantor.solve(costs[k], a[k], b[k], kantor.Partial(0.9), method)
            assert (result.dense_plan() == alone.dense_plan()).all()


def test_a_stack_of_matrices_is_a_batch():
    costs = np.random.default_rng(1).random((200, 6, 7))
    costs[150, 0, 0] = -np.inf

    batch = pickle.loads(pickle.dumps(kantor.assign_batch(costs, 0.3, threads=2)))

    assert list(batch.errors) == [150]
    for cost, pairs in zip(costs[:150], batch.results, strict=False):
        assert (pairs.target_of == kantor.assign(cost, 0.3).target_of).all()
    stopped = kantor.solve_batch(costs, kantor.NetworkSimplex(time_limit=0))
    assert stopped.stopped
    assert stopped.results == [None] * 200
    with pytest.raises(kantor.InvalidInput, match="sources has 1 vectors"):
        kantor.solve_batch(costs, [None])
