"""The public names, as an editor and a notebook see them."""

import inspect
import pickle
import re
import typing
from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields
from pathlib import Path

import matplotlib
import numpy as np
import pytest

import unbraid
from unbraid import errors
from unbraid.simulate.gwas import write_gwas

ROOT = Path(__file__).parents[2]
FUNCTIONS = [name for name in unbraid.__all__ if inspect.isfunction(getattr(unbraid, name))]
STORED = sorted(path.parent for path in (ROOT / "tests" / "stored").glob("*/*/summary.json"))


def parameters(name):
    return inspect.signature(getattr(unbraid, name)).parameters


@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_parameter_is_named_and_typed(name):
    for parameter in parameters(name).values():
        assert parameter.kind is not parameter.VAR_KEYWORD
        kinds = {parameter.annotation, *typing.get_args(parameter.annotation)}
        assert not kinds & {typing.Any, parameter.empty}, parameter


@pytest.mark.parametrize(
    ("options", "names"),
    [
        (unbraid.TableOptions, ["partial_correlation", "associate", "shrink", "compare_networks"]),
        (unbraid.MungeOptions, ["munge", "heritability", "genetic_correlation", "partition"]),
    ],
)
def test_shared_options_are_keywords_of_every_function_that_takes_them(options, names):
    for name in names:
        assert {field.name for field in fields(options)} <= set(parameters(name)), name


def test_a_typo_is_blamed_on_the_function_that_was_called():
    with pytest.raises(TypeError, match=r"^associate\(\).*'transfrom'; did you mean 'transform'"):
        unbraid.associate("table.tsv", transfrom="clr")


def test_every_exception_and_warning_is_exported():
    classes = [name for name, item in vars(errors).items() if inspect.isclass(item)]
    assert set(classes) <= set(unbraid.__all__)


def test_the_manual_lists_every_public_name():
    listed = re.findall(r"^::: unbraid\.(\w+)", (ROOT / "docs" / "api.md").read_text(), re.M)
    assert set(listed) >= set(unbraid.__all__) - {"__version__"}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_can_be_sent_to_a_worker(name):
    function = getattr(unbraid, name)
    assert pickle.loads(pickle.dumps(function)) is function


@pytest.mark.parametrize("folder", STORED, ids=lambda folder: "/".join(folder.parts[-2:]))
def test_every_table_is_declared_by_its_results_class(folder):
    result = unbraid.load(folder)
    assert set(result.tables) <= set(typing.get_type_hints(type(result)))


def test_python_shows_what_was_dropped():
    values = np.random.default_rng(1).normal(size=(40, 4))
    values[:, 2] = 7
    result = unbraid.associate(values)
    assert "constant" in repr(result)
    assert "constant" in result._repr_html_()


def test_a_warning_is_a_real_one_at_the_callers_line(tmp_path):
    write_gwas(tmp_path, n_traits=2, n_snps=20_000)
    with pytest.warns(unbraid.UnbraidWarning) as caught:
        result = unbraid.heritability(tmp_path / "trait1.sumstats.gz", ld=tmp_path / "ld")
    assert [str(warning.message) for warning in caught] == result.warnings
    assert {warning.filename for warning in caught} == {__file__}


@pytest.mark.parametrize("name", ["partial_correlation", "deconvolve", "munge", "load"])
def test_a_path_that_cannot_be_looked_at_is_bad_input(name):
    with pytest.raises(unbraid.InputError, match="too long"):
        getattr(unbraid, name)("x" * 300)


def test_drawing_on_several_threads_leaves_matplotlib_as_it_was():
    result = unbraid.associate(np.random.default_rng(1).standard_normal((30, 4)).cumsum(axis=1))
    before = dict(matplotlib.rcParams.find_all("font|text"))
    with ThreadPoolExecutor(3) as threads:
        list(threads.map(lambda _: result.plot(), range(6)))
    assert dict(matplotlib.rcParams.find_all("font|text")) == before


def test_a_table_that_only_an_option_adds_is_declared_too():
    values = np.random.default_rng(1).normal(size=(12, 200))
    result = unbraid.deconvolve(np.corrcoef(values.T), cutoff="rmt")
    assert "rmt" in set(result.tables) & set(typing.get_type_hints(type(result)))


@pytest.mark.parametrize("name", [name for name in FUNCTIONS if "top" in parameters(name)])
@pytest.mark.parametrize("top", [0, 2.5, True, "3"])
def test_every_function_refuses_a_bad_count_in_the_same_words(name, top):
    inputs = ["table.tsv", "groups.tsv"][: 1 + ("groups" in parameters(name))]
    with pytest.raises(unbraid.InputError, match=r"^--top \(top=\) must be a whole number of at"):
        getattr(unbraid, name)(*inputs, top=top)
