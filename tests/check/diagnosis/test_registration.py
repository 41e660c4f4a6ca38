"""A step that is left out in adding a cause fails here."""

import inspect
import pkgutil
from importlib import import_module

import pytest

from tosa_validator.check import diagnosis
from tosa_validator.check.diagnosis.claims import explains_graphs, explains_models
from tosa_validator.check.diagnosis.kinds import KINDS

MODULES = [import_module(f"{diagnosis.__name__}.{each.name}") for each in pkgutil.iter_modules(diagnosis.__path__)]
REGISTERED = explains_models.registered | explains_graphs.registered


def test_every_function_that_explains_a_case_is_registered():
    functions = {each for module in MODULES for _, each in inspect.getmembers(module, inspect.isfunction)}
    public = (each for each in functions if not each.__name__.startswith("_"))
    assert {each for each in public if list(inspect.signature(each).parameters) == ["case"]} == set(REGISTERED)


@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
def test_every_kind_has_a_function(kind):
    assert any(kind in kinds for kinds in REGISTERED.values())
