"""The large Gromov problems are scored rightly, and the peers' answers are read rightly."""

import numpy as np
import pytest
from scipy.spatial import KDTree

import memory
from contest import Outcome, Solver
from inputs import structures
from peers import pot_structures
from problems import structures as problems
from trials.structures import StructureTrial


@pytest.fixture
def random():
    return np.random.default_rng(1)


def test_the_best_targets_of_factors_are_those_of_their_plan(random, monkeypatch):
    monkeypatch.setattr(problems, "BLOCK_ENTRIES", 100)
    q, r, g = random.random((30, 4)), random.random((50, 4)), random.random(4)
    sources = random.permutation(30)[:20]
    expected = (q / g @ r.T).argmax(axis=1)[sources]
    assert np.array_equal(problems.from_factors(q, r, g)(sources), expected)


def test_factors_that_diverged_get_no_score():
    ones = np.ones((3, 2))
    with pytest.raises(FloatingPointError):
        problems.from_factors(np.nan * ones, ones, ones[0])(np.arange(3))


def test_a_copy_is_shuffled_and_its_true_matching_is_right(random):
    scored = structures.cells_copy(40, random)
    x, y = scored.problem.x, scored.problem.y
    profiles = [np.sort(np.linalg.norm(z[:, None] - z, axis=2)) for z in (x, y)]
    assert scored.score(KDTree(profiles[1]).query(profiles[0])[1].take) == 1
    assert scored.score(lambda sources: sources) < 0.2


def test_a_graph_and_its_copy_have_the_stated_edges(random):
    graphs = structures.scale_free_copy(205, random).problem
    assert (graphs.first.nnz, graphs.second.nnz) == (2 * 1000, 2 * 980)
    assert graphs.first.max() == 1


def test_a_quantized_plan_between_equal_clouds_is_read_as_the_identity(random, monkeypatch):
    monkeypatch.setattr(pot_structures, "PARTS", 10)
    x = structures.lumpy_copy(200, random).problem.x
    _, best_targets = pot_structures.quantized(problems.Clouds(x, x))()
    assert np.array_equal(best_targets(np.arange(200)), np.arange(200))


@pytest.mark.parametrize(
    ("prepare", "status"),
    [(pot_structures.low_rank, "no form"), (lambda _: memory.require(2**60), "out of memory")],
)
def test_a_peer_that_cannot_run_says_why(random, prepare, status):
    trial = StructureTrial(structures.scale_free_copy(20, random), threads=1)
    assert trial.theirs(Solver("a peer", object, prepare), Outcome()).status == status
