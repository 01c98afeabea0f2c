import copy
import pickle
from dataclasses import replace

import kantor
import numpy as np
import ot
import pytest
from kantor import Measure, Sinkhorn, Unbalanced
from numpy.testing import assert_allclose
from pytest import approx

ENTROPIC = Sinkhorn(0.5, tolerance=1e-11)
DISTANCES = {
    "exact": lambda *clouds: kantor.wasserstein(*clouds, p=1.5),
    "manhattan": lambda *clouds: kantor.wasserstein(*clouds, p=1.5, metric="manhattan"),
    "sliced": lambda *clouds: kantor.sliced_wasserstein(*clouds, directions=7, seed=3, p=3),
    "entropic": lambda *clouds: kantor.sinkhorn_divergence(*clouds, ENTROPIC),
    "unbalanced": lambda *clouds: kantor.sinkhorn_divergence(*clouds, Unbalanced(2), ENTROPIC),
}


@pytest.mark.parametrize("p", [1, 2, 3.5])
def test_wasserstein_agrees_with_pot(clouds, p):
    x, y, a, b = clouds
    in_plane = ot.emd2(a, b, ot.dist(x, y, "euclidean") ** p)
    on_line = kantor.wasserstein(x[:, 0], y[:, 0], a, b, p)

    assert kantor.wasserstein(x, y, a, b, p).value ** p == approx(in_plane)
    assert on_line.value**p == approx(ot.wasserstein_1d(x[:, 0], y[:, 0], a, b, p))
    assert on_line.gradients().x.shape == (13,)


@pytest.mark.parametrize("p", [1, 2, 3.5])
def test_wasserstein_takes_the_manhattan_metric(clouds, p):
    x, y, a, b = clouds
    expected = ot.emd2(a, b, ot.dist(x, y, "cityblock") ** p)

    for metric in ("manhattan", kantor.Metric.manhattan):
        assert kantor.wasserstein(x, y, a, b, p, metric=metric).value ** p == approx(expected)


@pytest.mark.parametrize("metric", ["squared_euclidean", "cosine", "correlation"])
def test_wasserstein_refuses_a_metric_that_is_not_a_distance(clouds, metric):
    with pytest.raises(kantor.InvalidInput, match=f"metric is {metric}, but must be euclidean or"):
        kantor.wasserstein(*clouds, metric=metric)


def test_the_divergence_is_made_of_three_solves(clouds):
    x, y, a, b = clouds

    def objective(*pair):
        return kantor.solve(kantor.PointCloud(*pair[:2]), *pair[2:], ENTROPIC).objective

    expected = objective(x, y, a, b) - objective(x, x, a, a) / 2 - objective(y, y, b, b) / 2
    assert kantor.sinkhorn_divergence(x, y, a, b, ENTROPIC).value == approx(expected)
    with pytest.raises(TypeError, match="must be a Sinkhorn"):
        kantor.sinkhorn_divergence(x, y)


def test_the_sliced_distance_of_a_shift_is_its_length_over_the_root_of_the_dimension(clouds):
    x = clouds[0]

    assert kantor.sliced_wasserstein(x, x + np.array([3, 4])).value == approx(5 / 2**0.5)


@pytest.mark.parametrize("name", DISTANCES)
@pytest.mark.parametrize("argument", range(4), ids=list("xyab"))
def test_gradients_match_finite_differences(rng, clouds, name, argument):
    step = 1e-6
    direction = rng.normal(size=clouds[argument].shape)
    direction -= direction.mean()  # keeps a total of weights

    def value(t):
        moved = list(clouds)
        moved[argument] = clouds[argument] + t * direction
        return DISTANCES[name](*moved).value

    gradient = getattr(DISTANCES[name](*clouds).gradients(), "xyab"[argument])
    slope = (value(step) - value(-step)) / (2 * step)
    assert (gradient * direction).sum() == approx(slope, rel=1e-3)


@pytest.mark.parametrize(
    ("name", "tabulate"),
    [
        ("exact", lambda measures: kantor.pairwise_wasserstein(measures, 1.5)),
        (
            "sliced",
            lambda all_: kantor.pairwise_sliced_wasserstein(all_, directions=7, seed=3, p=3),
        ),
        (
            "unbalanced",
            lambda all_: kantor.pairwise_sinkhorn_divergence(all_, Unbalanced(2), ENTROPIC),
        ),
    ],
)
def test_a_table_holds_the_distance_of_each_pair(clouds, name, tabulate):
    x, y, a, b = clouds
    table = tabulate(iter([Measure(x, a), Measure(y, b), 2 * y]))

    assert table.status == "converged"
    assert table.values[0, 1] == approx(DISTANCES[name](x, y, a, b).value)
    assert table.values[2, 0] == approx(DISTANCES[name](x, 2 * y, a, None).value)


def test_a_table_of_solves_goes_from_its_row_to_its_column(rng):
    cost, histograms, rule = rng.random((6, 6)), rng.random((6, 3)), Unbalanced(1, 3)
    table = kantor.pairwise_transport(cost, histograms, rule, ENTROPIC)
    single = kantor.solve(cost, histograms[:, 0], histograms[:, 2], rule, ENTROPIC)

    assert (table.cost[0, 2], table.objective[0, 2]) == approx((single.cost, single.objective))


def test_the_gaussian_forms_agree_with_pot(rng):
    roots = rng.normal(size=(2, 3, 3))
    (mean_x, mean_y), (of_x, of_y) = rng.normal(size=(2, 3)), roots @ roots.transpose(0, 2, 1)
    expected = ot.gaussian.bures_wasserstein_distance(mean_x, mean_y, of_x, of_y)
    moved = kantor.gaussian_map(mean_x, of_x, mean_y, of_y)

    assert kantor.gaussian_wasserstein(mean_x, of_x, mean_y, of_y) == approx(expected)
    assert_allclose(moved.matrix @ of_x @ moved.matrix, of_y)
    assert_allclose(moved([mean_x]), [mean_y])


def test_float32_points_give_float32_gradients(clouds):
    x, y = (points.astype(np.float32) for points in clouds[:2])

    assert kantor.wasserstein(x, y).gradients().a.dtype == np.float32
    assert kantor.wasserstein(x, clouds[1]).gradients().x.dtype == np.float64


def test_empty_weights_do_not_pass_for_equal_ones(clouds):
    with pytest.raises(kantor.InvalidInput, match=r"measures\[1\].weights is empty"):
        kantor.pairwise_wasserstein([clouds[0], Measure(clouds[1], [])])


LOOPS = {
    "manhattan": lambda: kantor.Wasserstein(1.5, metric="manhattan"),
    "entropic": lambda: kantor.SinkhornDivergence(ENTROPIC),
    "unbalanced": lambda: kantor.SinkhornDivergence(Unbalanced(2), ENTROPIC),
}


def assert_same_distance(found, expected):
    assert found.status == "converged"
    assert found.value == approx(expected.value, rel=1e-8)
    for name, slope in vars(expected.gradients()).items():
        assert_allclose(getattr(found.gradients(), name), slope, atol=1e-7)


@pytest.mark.parametrize("name", LOOPS)
def test_a_loop_gives_the_fresh_distances_whatever_changes(clouds, name):
    x, y, a, b = clouds
    distance = LOOPS[name]()
    calls = [clouds, (x + 0.01, y, a, b), (x, 2 * y, a, b), (x, y, a[::-1], b), (y, x, b, a)]
    calls += [(x[1:], y, None, b / b.sum()), (x[:, 0], y[:, 0], a, b), clouds]
    results = [distance(*call) for call in calls]
    distance.reset()

    for call, result in zip(calls, results, strict=True):
        assert_same_distance(result, DISTANCES[name](*call))


@pytest.mark.parametrize("name", LOOPS)
def test_a_loop_goes_on_after_a_stop_or_an_exception(clouds, name):
    x, y, a, b = clouds
    distance = LOOPS[name]()
    usual = distance.method
    distance(x + 0.1, y, a, b)

    distance.method = replace(usual, time_limit=0)
    assert distance(*clouds).status == "stopped"
    distance.method = replace(usual, on_progress=lambda _: distance(*clouds))
    with pytest.raises(RuntimeError, match=type(distance).__name__):
        distance(*clouds)
    distance.method = usual
    with pytest.raises(kantor.InvalidInput, match="not negative"):
        distance(x, y, -a, b)
    assert_same_distance(distance(*clouds), DISTANCES[name](*clouds))


@pytest.mark.parametrize("name", LOOPS)
def test_a_copy_of_a_loop_keeps_its_options(clouds, name):
    distance = LOOPS[name]()
    expected = distance(*clouds)

    for twin in pickle.loads(pickle.dumps(distance)), copy.deepcopy(distance):
        assert repr(twin) == repr(distance)
        assert twin(*clouds).value == expected.value


@pytest.mark.parametrize("name", ["Wasserstein", "SinkhornDivergence"])
def test_a_loop_on_tensors_has_the_gradients_of_its_value(clouds, name):
    torch = pytest.importorskip("torch")
    loss = getattr(kantor.torch, name)(method=ENTROPIC if name != "Wasserstein" else None)
    points = [torch.tensor(cloud, requires_grad=True) for cloud in clouds[:2]]

    assert torch.autograd.gradcheck(lambda *xy: loss(*xy).value, points, atol=1e-4, fast_mode=True)
