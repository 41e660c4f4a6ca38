"""A step that is forgotten in adding a rule, a mapping or a format fails here. import-linter holds the layers."""

import ast
import inspect
import pkgutil
import typing
from importlib import import_module
from itertools import chain
from pathlib import Path

import grimp
import pytest

import tosa_validator
from tosa_validator import Finding, UsageError, compat, strategies
from tosa_validator.check.rule_index import declared_rules
from tosa_validator.core import lazy
from tosa_validator.core.rules import Rule
from tosa_validator.formats.registry import FORMATS
from tosa_validator.mapping import hazards, registry
from tosa_validator.mapping.device_forms import choosing
from tosa_validator.report.renderers.registry import RENDERERS

PACKAGE = Path(tosa_validator.__file__).parent
SOURCES = [
    *PACKAGE.rglob("*.py"),
    *PACKAGE.parent.glob("tosa_rules/**/*.py"),
    *PACKAGE.parent.glob("tosa_language/*.py"),
]


@pytest.fixture(scope="module")
def modules():
    return [import_module(each.name) for each in pkgutil.walk_packages([str(PACKAGE)], "tosa_validator.")]


def defining(modules, package, function):
    """References, as the registries spell them, to each function of this name in the package."""
    return {
        f"{module.__name__.removeprefix('tosa_validator.')}:{function}"
        for module in modules
        if module.__name__.startswith(f"tosa_validator.{package}.")
        and getattr(getattr(module, function, None), "__module__", None) == module.__name__
    }


def test_no_import_cycle_even_inside_a_function():
    graph = grimp.build_graph("tosa_validator", "tosa_rules", "tosa_language", cache_dir=None)
    in_cycles = [
        (module, imported)
        for module in graph.modules
        for imported in graph.find_modules_directly_imported_by(module)
        if graph.chain_exists(imported, module)
    ]
    assert in_cycles == []


def test_few_modules_stand_at_the_root():
    assert len(list(PACKAGE.glob("*.py"))) <= 6


def test_no_private_module_of_python_is_imported():
    imported = set()
    for node in (node for path in SOURCES for node in ast.walk(ast.parse(path.read_text()))):
        if isinstance(node, ast.Import):
            imported.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            imported.add(node.module)
    assert {name for name in imported if name.startswith("_")} == {"__future__"}


def test_every_rule_is_in_the_index_once(modules):
    rules = {each for module in modules for each in vars(module).values() if isinstance(each, Rule)}
    assert rules == set(declared_rules().values())


def test_every_reader_and_writer_is_registered(modules):
    assert defining(modules, "formats", "read_parts") == {each.reader for each in FORMATS}
    assert defining(modules, "formats", "write_graph") == {each.writer for each in FORMATS if each.writer}


def test_every_renderer_is_registered(modules):
    assert defining(modules, "report", "render") == {each.function for each in RENDERERS.values()}
    assert all(callable(lazy.load(each.function)) for each in RENDERERS.values())


def steps_in(modules, package):
    """Each public function of an operator and a builder that no other module imports."""
    prefix = f"tosa_validator.mapping.{package}."
    imported = {id(each) for m in modules for each in vars(m).values() if getattr(each, "__module__", 0) != m.__name__}
    return {
        each
        for module in modules
        if module.__name__.startswith(prefix)
        for name, each in inspect.getmembers(module, inspect.isfunction)
        if name[0] != "_" and id(each) not in imported and list(inspect.signature(each).parameters) == ["op", "g"]
    }


def test_every_mapping_is_registered(modules):
    assert steps_in(modules, "operators") <= {mapping.function for mapping in registry.registered().values()}


def test_every_form_for_a_device_is_registered(modules):
    assert steps_in(modules, "device_forms") == {form.build for form in chain(*choosing.registered.values())}


def test_every_hazard_is_registered(modules):
    assert steps_in(modules, "hazards") == set(hazards.registered)


def test_an_unknown_kind_fails_at_once():
    with pytest.raises(UsageError, match="'ilegal' is not a kind"):
        Finding("user.mine", "ilegal", "it is wrong")
    with pytest.raises(UsageError, match="'ilegal' is not a kind"):
        Rule("user.mine", "ilegal", "It is right.")
    with pytest.raises(ValueError, match="cannot be acceptable"):
        Rule("user.mine", "undecided", "It is known.", acceptable=True)


@pytest.mark.parametrize("module", [tosa_validator, strategies, compat])
def test_the_public_type_hints_resolve(module):
    functions = []
    for each in (getattr(module, name) for name in module.__all__):
        if inspect.isclass(each):
            typing.get_type_hints(each)
            members = (member for _, member in inspect.getmembers(each))
            functions += [member.fget if isinstance(member, property) else member for member in members]
        else:
            functions.append(each)
    hints = [typing.get_type_hints(each) for each in functions if inspect.isfunction(each)]
    assert any(hints)
