"""The package against the manual and the C++ headers."""

import dataclasses
import enum
import importlib.metadata
import inspect
import re
from pathlib import Path

import kantor
import numpy as np
import pytest
from kantor import adapt

ROOT = Path(__file__).resolve().parents[2]
HEADERS = re.sub(
    r"//.*",
    "",
    "".join(
        path.read_text()
        for folder in ("include/kantor", "include/kantor/adapt")
        for path in (ROOT / folder).glob("*.hpp")
    ),
)


def blocks_of_the_manual():
    for page in ("README.md", "docs/python.md", "docs/pot.md"):
        text = (ROOT / page).read_text()
        for block in re.finditer(r"```python\n(.*?)```", text, re.DOTALL):
            line = text.count("\n", 0, block.start(1))
            yield pytest.param("\n" * line + block[1], id=f"{page}:{line}")


@pytest.mark.parametrize("code", list(blocks_of_the_manual()))
def test_a_block_of_the_manual_runs_and_its_results_converge(rng, clouds, problem, domains, code):
    if "torch" in code:
        pytest.importorskip("torch")
    names = dict(zip(("x", "y", "a", "b"), clouds, strict=True), cost=problem[0], np=np)
    names.update(zip(("source", "source_labels", "target", "target_labels"), domains, strict=True))
    names.update(kantor=kantor, histograms=rng.dirichlet(np.ones(64), 3).T)

    exec(code, names)
    assert {value.status for value in names.values() if is_result(value)} <= {"converged"}


def is_result(value):
    return isinstance(getattr(value, "status", None), kantor.Status)


def defaults_in_cpp(struct):
    """Those that are literals or enumerators."""
    body = re.search(rf"^struct {struct} {{(.*?)^}};", HEADERS, re.DOTALL | re.MULTILINE)[1]
    words = {"true": True, "false": False}
    pattern = r"^  (?:[\w:]+ (\w+) = (?:\w+::)?([\w.-]+)|std::optional<.*> (\w+) = \{\});"
    for name, value, unset in re.findall(pattern, body, re.MULTILINE):
        if unset:
            yield unset, None
        else:
            yield name, float(value) if value[0].isdigit() else words.get(value, value)


@pytest.mark.parametrize(
    ("struct", "call", "elsewhere"),
    [
        ("NetworkSimplex", kantor.NetworkSimplex, ""),
        ("Sinkhorn", kantor.Sinkhorn, "epsilon"),
        ("Unbalanced", kantor.Unbalanced, "tau_target"),
        ("Elastic", kantor.Elastic, ""),
        ("GromovOptions", kantor.gromov_wasserstein, "sparse_start"),
        ("GromovOptions", kantor.fused_gromov_wasserstein, "sparse_start"),
        ("PathOptions", kantor.shortest_paths, ""),
        ("GeodesicOptions", kantor.Geodesics, ""),
        ("SlicedOptions", kantor.sliced_wasserstein, ""),
        ("SlicedOptions", kantor.pairwise_sliced_wasserstein, ""),
        ("FreeSupportOptions", kantor.free_support_barycenter, ""),
        ("GraphBarycenterOptions", kantor.gromov_barycenter, ""),
        ("GraphBarycenterOptions", kantor.fused_gromov_barycenter, ""),
        ("JointTransport", adapt.JointTransport, ""),
        ("GromovTransport", adapt.GromovTransport, ""),
        ("PerceptronOptions", adapt.Perceptron, ""),
        ("Training", adapt.Joint, ""),
        ("Matching", adapt.FgwJdot, ""),
        ("DeepFgwJdot", adapt.DeepFgwJdot, ""),
    ],
)
def test_each_option_of_cpp_is_a_keyword_with_the_same_default(struct, call, elsewhere):
    expected = {name: value for name, value in defaults_in_cpp(struct) if name != elsewhere}
    parameters = inspect.signature(call).parameters

    assert expected
    assert {name: parameters[name].default for name in expected} == expected


@pytest.mark.parametrize("preset", ["elot_as_published", "deepjdot", "jumbot", "m_pot"])
def test_a_preset_has_the_settings_of_cpp(preset):
    body = re.search(rf"JointTransport {preset}\(.*?^}}", HEADERS, re.DOTALL | re.MULTILINE)[0]
    settings = dataclasses.asdict(getattr(adapt, preset)())

    assert f"LabelCost::{settings['label_cost']}" in body
    for name in ("alpha", "beta", "epsilon"):
        assert settings[name] == float(re.search(rf"\.{name} = ([\d.]+)", body)[1])


def test_each_enumeration_has_the_members_of_cpp():
    enumerations = re.findall(r"enum class (\w+) {(.*?)};", HEADERS, re.DOTALL)

    assert enumerations
    for name, body in enumerations:
        kind = getattr(kantor, name, None) or getattr(adapt, name)
        assert issubclass(kind, enum.Enum)
        assert list(kind) == re.findall(r"\w+", body)


@pytest.mark.parametrize("module", [kantor, adapt])
def test_each_public_class_and_function_is_documented(module):
    for name in module.__all__:
        value = getattr(module, name)
        if inspect.isclass(value) or inspect.isfunction(value):
            assert value.__doc__, name
            assert not value.__doc__.startswith(f"{name}("), name


def test_the_version_is_that_of_the_headers():
    version = ".".join(re.findall(r"#define KANTOR_VERSION_\w+ (\d+)", HEADERS))
    installed = {found.version for found in importlib.metadata.distributions(name="kantor")}

    assert {kantor.__version__, *installed} == {version}
    assert (Path(kantor.__file__).parent / "py.typed").exists()
