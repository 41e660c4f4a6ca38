"""Which parts of a file are checked, and which of the options are meant for each."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from tosa_validator.check.options import Options, Shapes
from tosa_validator.core.errors import UsageError
from tosa_validator.formats.parts import Part
from tosa_validator.formats.tflite.model import Model
from tosa_validator.graph.input_keys import inputs_by_key
from tosa_validator.graph.nodes import Graph, is_dynamic
from tosa_validator.mapping.input_shapes import open_inputs

_NAMES_SHOWN = 20


def chosen_parts(parts: Sequence[Part], options: Options) -> list[tuple[Part, Options]]:
    """Returns the parts to check, each with its own options. Raises UsageError for a name that the file lacks."""
    if options.part is not None:
        parts = _named(parts, options.part)
    if options.signature is not None:
        parts = _with_signature(parts, options.signature)
    shapes = _shapes_by_part(parts, options)
    several = sum(part.content is not None for part in parts) > 1
    chosen = []
    for part in parts:
        own = replace(
            options,
            input_shapes=shapes[part],
            default_shapes=options.default_shapes | _addressed_to(part, options.default_shapes),
            input_prefix=f"{part.name}:" if several else "",
            signature=options.signature if isinstance(part.content, Model) else None,
        )
        chosen.append((part, own))
    return chosen


def listed(names: Sequence[str | None]) -> str:
    distinct = [repr(name) for name in dict.fromkeys(names) if name is not None]
    more = f" and {len(distinct) - _NAMES_SHOWN:,} more" if len(distinct) > _NAMES_SHOWN else ""
    return ", ".join(distinct[:_NAMES_SHOWN]) + more or "none"


def _named(parts: Sequence[Part], name: str) -> list[Part]:
    """Returns the parts of this name. That of a method or an inner archive stands for all that it holds."""
    if found := [part for part in parts if part.name is not None and f"{part.name}/".startswith(f"{name}/")]:
        return found
    names = [part.name for part in parts if part.content is not None]
    raise UsageError(f"the file has no part named {name!r}; it has {listed(names)}")


def _with_signature(parts: Sequence[Part], key: str) -> list[Part]:
    if found := [part for part in parts if key in _signatures(part)]:
        return found
    known = [each for part in parts for each in _signatures(part)]
    raise UsageError(f"the file has no signature or method {key!r}; it has {listed(known)}")


def _signatures(part: Part) -> list[str | None]:
    """Returns a model's signature keys, or the method that a program's graph belongs to."""
    return [each.key for each in part.content.signatures] if isinstance(part.content, Model) else [part.method]


def _shapes_by_part(parts: Sequence[Part], options: Options) -> dict[Part, Shapes]:
    """A shape goes to each part in which that input has unknown dimensions. If it has none anywhere, it must fit."""
    inputs = {part: _inputs(part.content, options.signature) for part in parts if options.input_shapes}
    shapes: dict[Part, Shapes] = {part: {} for part in parts}
    addressed = {part: _addressed_to(part, options.input_shapes) for part in parts}
    taken = {f"{part.name}:{key}" for part in parts for key in addressed[part]}
    for key, shape in options.input_shapes.items():
        if key not in taken:
            having = [part for part in parts if key in inputs[part]]
            if not having:
                known = [name for part in parts for name in inputs[part] if not name.isdecimal()]
                raise UsageError(f"no part has an input named {key!r}; the inputs are {listed(known)}")
            for part in [part for part in having if inputs[part][key]] or having:
                shapes[part][key] = shape
    return {part: shapes[part] | addressed[part] for part in parts}


def _addressed_to(part: Part, shapes: Mapping[str, tuple[int, ...]]) -> Shapes:
    """Returns the shapes that are given for this part as `PART:INPUT`."""
    prefix = f"{part.name}:"
    mine = (key for key in shapes if key.startswith(prefix) and part.content is not None)
    return {key.removeprefix(prefix): shapes[key] for key in mine}


def _inputs(content: Model | Graph | None, signature: str | None) -> dict[str, bool]:
    """Maps each way to name an input to whether that input has unknown dimensions."""
    if isinstance(content, Model):
        used = [each for each in content.signatures if signature in (None, each.key)]
        entries = ([content.subgraphs[0]] if signature is None else []) + [each.subgraph for each in used]
        names = [tensor.name for entry in entries for tensor in entry.inputs]
        names += [str(position) for entry in entries[:1] for position in range(len(entry.inputs))]
        names += [name for each in used for name in each.inputs]
        return dict.fromkeys(names, False) | dict.fromkeys(open_inputs(content, signature), True)
    return {key: any(map(is_dynamic, inputs)) for key, inputs in inputs_by_key(content).items()} if content else {}
