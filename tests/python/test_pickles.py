"""A pickle is stored data: later releases must read those of earlier ones.

`python tests/python/test_pickles.py` writes the file of the present format, if there is none. Run
it with the oldest NumPy that the package supports, which cannot read the arrays of later ones.
"""

import copy
import pickle
from pathlib import Path

import kantor
import numpy as np
import pytest
import scipy.sparse
from kantor import Sinkhorn, _records, adapt
from numpy.testing import assert_allclose

SAVED = Path(__file__).parent / "saved"
X = np.array([[0.0, 0.0], [1.0, 0.2], [0.3, 2.0], [4.0, 4.0], [5.0, 3.5], [4.4, 6.0]])
Y = X[::-1] * 1.1 + 0.2
LABELS = np.array([7, 7, 7, 9, 9, 9])
COST = ((X[:, None] - Y) ** 2).sum(axis=2)
ENTROPIC = Sinkhorn(2, tolerance=1e-9)
CLOUD = kantor.PointCloud(X, Y, "manhattan", -1)
GRID = kantor.Grid((2, 3), (1, 2), "euclidean", dtype=np.float32)
HISTOGRAMS = np.eye(6)[:, [0, 5]]
NETWORK = {"steps": 20, "batch": 4, "model": adapt.Perceptron(hidden=[4])}


def structures():
    return kantor.pairwise_distances(X), kantor.pairwise_distances(Y)


def of_rule(rule):
    return kantor.solve(CLOUD, rule, ENTROPIC).objective


def of_result(result):
    return [result.objective, result.status == "converged", *result.dense_plan().flat]


def of_structure(structure):
    return kantor.gromov_wasserstein(structure, kantor.Distances(Y)).objective


def of_estimator(fitted):
    return [fitted.report_.steps, *fitted.predict(Y), *fitted.scores(Y).flat]


def of_step(step):
    outputs = adapt.Outputs(X, np.full((6, 2), 0.5))
    return step(outputs, LABELS > 8, outputs._replace(embeddings=Y)).loss


#: For each name: how to make an object, and how to get numbers out of it. A name never goes.
CASES = {
    "Balanced": (kantor.Balanced, of_rule),
    "Partial": (lambda: kantor.Partial(0.4), of_rule),
    "Unbalanced": (lambda: kantor.Unbalanced(1, 2, "l2"), of_rule),
    "Elastic": (lambda: kantor.Elastic(regularise_slack=False), of_rule),
    "NetworkSimplex": (
        lambda: kantor.NetworkSimplex(max_iterations=1),
        lambda method: kantor.solve(COST, kantor.Partial(0.9), method).iterations,
    ),
    "Sinkhorn": (
        lambda: Sinkhorn(2, entropy="plain"),
        lambda method: kantor.solve(COST, method).objective,
    ),
    "Solver": (lambda: kantor.Solver(ENTROPIC), lambda solver: solver.solve(COST).objective),
    "PointCloud": (lambda: CLOUD, kantor.PointCloud.to_dense),
    "Grid": (lambda: GRID, lambda grid: [*grid.axes, grid.dtype.itemsize, *grid.to_dense().flat]),
    "exact result": (lambda: kantor.solve(COST), of_result),
    "dense result": (lambda: kantor.solve(COST, ENTROPIC), of_result),
    "sparse result": (lambda: kantor.solve(scipy.sparse.csc_array(COST), ENTROPIC), of_result),
    "lazy result": (lambda: kantor.solve(CLOUD, ENTROPIC), of_result),
    "stopped result": (lambda: kantor.solve(CLOUD, Sinkhorn(1, time_limit=0)), of_result),
    "plan of a grid": (lambda: kantor.solve(GRID, Sinkhorn(1)).plan, lambda plan: plan.T @ X),
    "plan of a function": (
        lambda: kantor.solve(max, np.ones(6), np.ones(6), ENTROPIC).plan,
        lambda plan: plan @ X,
    ),
    "GromovResult": (lambda: kantor.gromov_wasserstein(*structures()), of_result),
    "Distances": (lambda: kantor.Distances(X, "manhattan").normalised(), of_structure),
    "Geodesics": (
        lambda: kantor.Geodesics(kantor.neighbour_graph(X, 1), hops=True, unreachable=5),
        of_structure,
    ),
    "lazy GromovResult": (
        lambda: kantor.gromov_wasserstein(kantor.Distances(X), kantor.Distances(Y), ENTROPIC),
        of_result,
    ),
    "Distance": (
        lambda: kantor.wasserstein(X, Y),
        lambda distance: [distance.value, *distance.gradients().x.flat],
    ),
    "Pairwise": (lambda: kantor.pairwise_wasserstein([X, Y]), lambda table: table.values),
    "PairwiseTransport": (
        lambda: kantor.pairwise_transport(COST, HISTOGRAMS),
        lambda table: table.cost,
    ),
    "AffineMap": (
        lambda: kantor.gaussian_map(X[1], np.eye(2), Y[1], np.cov(Y.T)),
        lambda moved: moved(X),
    ),
    "Barycenter": (
        lambda: kantor.barycenter(COST, HISTOGRAMS, ENTROPIC),
        lambda mean: mean.weights,
    ),
    "FreeSupportBarycenter": (
        lambda: kantor.free_support_barycenter([X, Y]),
        lambda mean: mean.points,
    ),
    "Geodesic": (lambda: kantor.displacement_interpolation(X, Y), lambda path: path.at(0.3).points),
    "GraphBarycenter": (
        lambda: kantor.gromov_barycenter(structures()),
        lambda mean: mean.structure @ mean.plans[1],
    ),
    "PointMap": (lambda: adapt.PointMap(np.eye(6), X, Y, "displacements"), lambda moved: moved(Y)),
    "JointStep": (lambda: adapt.JointStep(adapt.m_pot(0.5)), of_step),
    "GromovStep": (lambda: adapt.GromovStep(adapt.GromovTransport(alpha=0.2)), of_step),
    "Joint": (lambda: adapt.Joint(adapt.jumbot(), **NETWORK).fit(X, LABELS, Y), of_estimator),
    "DeepFgwJdot": (
        lambda: adapt.DeepFgwJdot(**NETWORK).fit(X, LABELS, Y, LABELS[::-1]),
        of_estimator,
    ),
    "GwOtda": (lambda: adapt.GwOtda().fit(X, LABELS, Y), of_estimator),
    "FgwJdot": (lambda: adapt.FgwJdot().fit(X, LABELS, Y), lambda fitted: fitted.plan_ @ Y),
    "SourceOnly": (lambda: adapt.SourceOnly(**NETWORK).fit(X, LABELS, Y), of_estimator),
    "TargetOnly": (lambda: adapt.TargetOnly().fit(X, LABELS, Y, LABELS[::-1]), of_estimator),
}


@pytest.mark.parametrize("name", CASES)
def test_a_pickle_or_a_copy_gives_the_same_numbers(name):
    make, numbers = CASES[name]
    original = make()
    twins = pickle.loads(pickle.dumps(original)), copy.copy(original), copy.deepcopy(original)
    expected = numbers(original)

    for twin in twins:
        assert_allclose(numbers(twin), expected, rtol=0, atol=0)
        assert repr(twin) == repr(original)


@pytest.mark.parametrize("stored_format", range(1, _records.FORMAT + 1))
def test_the_stored_pickles_still_give_their_numbers(stored_format):
    stored = pickle.loads((SAVED / f"format{stored_format}.pickle").read_bytes())

    for name, (value, expected) in stored.items():
        assert_allclose(CASES[name][1](value), expected, rtol=1e-4, atol=1e-6, err_msg=name)


def test_a_gromov_result_that_was_stored_without_an_error_has_none():
    stored = pickle.loads((SAVED / "format1.pickle").read_bytes())

    assert stored["GromovResult"][0].structure_cost_error == 0


def test_a_pickle_from_a_later_release_is_refused(monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(_records, "FORMAT", _records.FORMAT + 1)
        data = pickle.dumps(kantor.Balanced())

    with pytest.raises(kantor.InvalidInput, match="upgrade kantor"):
        pickle.loads(data)


@pytest.mark.parametrize("damaged", ["beta", "row_factors", "row_sums", "column_sums"])
def test_a_lazy_plan_whose_arrays_do_not_fit_its_cost_is_refused(damaged):
    plan = kantor.solve(CLOUD, ENTROPIC).plan
    state = plan.__getstate__()
    state[1]["factors"][damaged] = np.ones(2)

    with pytest.raises(kantor.InvalidInput, match="damaged"):
        copy.copy(plan).__setstate__(state)


if __name__ == "__main__":
    values = {name: make() for name, (make, _) in CASES.items()}
    cases = {name: (value, np.array(CASES[name][1](value))) for name, value in values.items()}
    with (SAVED / f"format{_records.FORMAT}.pickle").open("xb") as file:
        pickle.dump(cases, file, protocol=4)
