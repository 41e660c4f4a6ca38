"""Writes tosa_rules/devices/ from spec/devices/."""

from __future__ import annotations

import re
from collections import Counter

from codegen.emit.python_text import formatted
from codegen.emit.templating import load_templates
from codegen.project import Project
from tosa_language.device_code import LimitCode, compile_device
from tosa_language.errors import SpecError
from tosa_language.expressions import HELPERS, names_in


def generate(project: Project, earlier: dict[str, str]) -> dict[str, str]:
    templates = load_templates()
    modules = {"tosa_rules/devices/__init__.py": templates.get_template("devices.py.jinja").render()}
    for device in project.devices.values():
        version = re.match(r"TOSA-([0-9.]+)\+", project.target_of(device))
        if not version or version[1] not in project.specs:
            raise SpecError(f"{device.path}: the target starts with no version that has been imported")
        spec = project.supplement.corrected(project.specs[version[1]])
        code = compile_device(device, project.supplement.vocabulary(spec))
        bodies = [*code.conditions.values(), *(limit.body for limit in code.limits)]
        imports = sorted(HELPERS & {name for body in bodies for name in names_in(body)})
        text = templates.get_template("device.py.jinja").render(
            device=device, conditions=code.conditions, limits=_named(code.limits), imports=imports
        )
        modules[f"tosa_rules/devices/{device.name.replace('-', '_')}.py"] = text
    return formatted(modules)


def _named(limits: list[LimitCode]) -> dict[str, LimitCode]:
    """The limits by the names of their functions, which start with an operator where limits share a name."""
    uses = Counter(limit.constraint.name for limit in limits)
    named = {}
    for limit in limits:
        name = limit.constraint.name
        named[f"_{limit.operators[0].lower()}_{name}" if uses[name] > 1 else f"_{name}"] = limit
    return {name.replace("-", "_"): limit for name, limit in named.items()}
