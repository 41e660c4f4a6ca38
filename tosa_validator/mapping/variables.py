"""A model's state as TOSA variables: its resource variables, and the tensors that it marks as variable.

TOSA's variables hold bytes or floats, so a wider integer is stored as its bytes, lowest first.
For a device that has no variables, each keeps its own type, and `passed_state.py` then takes them out of the graph.
"""

from __future__ import annotations

from collections.abc import Hashable
from math import prod

from tosa_validator.formats.tflite import model as tflite
from tosa_validator.graph import operator_types
from tosa_validator.graph.constants import Computed
from tosa_validator.graph.nodes import Node, Tensor
from tosa_validator.graph.packing import BITS
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.carriers import UINT8_OFFSET, carried_shape
from tosa_validator.mapping.int64_narrowing import widened
from tosa_validator.mapping.operands import Result
from tosa_validator.mapping.refusals import ChangingShape, Invalid

# Floats that no variable holds, with a type that CAST takes them to and from without loss.
_WIDER_FLOATS = {"bf16": "fp32", "fp8e4m3": "fp16", "fp8e5m2": "fp16"}


class Variable:
    """One TOSA variable. It starts at the constant `initial`, and is kept in the type and shape of `stored`."""

    def __init__(self, g: Builder, name: str, initial: Tensor, is_passed: bool) -> None:
        self.name = name
        self.initial = initial
        self.origin = g.origin
        self._version = g.target.version
        dtype, count = initial.dtype, prod(initial.shape)
        # How many bytes each value is split into, or 1.
        self.pieces = BITS[dtype] // 8 if dtype[0] == "i" and not is_passed else 1
        shape = initial.shape if len(initial.shape) <= g.max_rank else (count,)
        if is_passed:
            self.stored = Tensor(dtype, shape)
        elif self.pieces > 1:
            self.stored = Tensor("i8", (count, self.pieces))
        else:
            self.stored = Tensor("i8" if dtype == "bool" else _WIDER_FLOATS.get(dtype, dtype), shape)

    def declaration(self) -> Node:
        dtype, shape, data = self.stored.dtype, self.stored.shape, self.initial.data
        if data is not None and data.dtype != dtype:
            values = data
            data = Computed(dtype, prod(shape), values.raw if dtype == "i8" else lambda: list(values.values()))
        attributes = {
            "name": self.name,
            "var_shape": shape,
            "type": operator_types.enum_value(self._version, "var_t", dtype),
        }
        return Node("VARIABLE", (), (), {**attributes, "initial_value": Tensor(dtype, shape, data)}, self.origin)

    def read(self, g: Builder) -> Tensor:
        if 0 in self.stored.shape:
            return self.initial
        x = Tensor(self.stored.dtype, self.stored.shape)
        g.emit("VARIABLE_READ", (), (x,), {"name": self.name})
        if self.pieces > 1:
            x = self._unsigned(g, g.cast(g.cast(x, "i32"), self._wide_type))
            x = g.reduce("REDUCE_SUM", g.binary("LOGICAL_LEFT_SHIFT", x, self._byte_shifts(g)), (1,))
        return g.reshape(g.cast(x, self.initial.dtype), self.initial.shape)

    def _unsigned(self, g: Builder, x: Tensor) -> Tensor:
        """Read all the bytes of each value as unsigned, except the highest."""

        def by_byte(lower: int, highest: int) -> Tensor:
            return g.const(x.dtype, (1, self.pieces), [lower] * (self.pieces - 1) + [highest])

        return g.either(
            lambda: g.binary("BITWISE_AND", x, by_byte(255, -1)),
            lambda: g.sub(x, g.mul(g.clamp(x, -1, 0), by_byte(256, 0))),
        )

    def write(self, g: Builder, x: Tensor) -> None:
        if 0 in self.stored.shape:
            return
        if self.pieces > 1:
            column = g.cast(g.reshape(x, (prod(x.shape), 1)), self._wide_type)
            x = g.cast(g.binary("ARITHMETIC_RIGHT_SHIFT", column, self._byte_shifts(g), round=False), "i32")
        x = g.cast(g.reshape(x, self.stored.shape), self.stored.dtype)
        g.emit("VARIABLE_WRITE", (x,), (), {"name": self.name})

    @property
    def _wide_type(self) -> str:
        return "i64" if self.initial.dtype == "i64" else "i32"

    def _byte_shifts(self, g: Builder) -> Tensor:
        return g.const(self._wide_type, (1, self.pieces), range(0, 8 * self.pieces, 8))


class Variables:
    """A model's variables. Each is declared where it is first used, and keeps that type and shape.

    A resource variable's key is its number, and a variable tensor is its own.
    While `initial_values` is a dict, a constant that is written to a new variable goes there, and not into the graph.
    """

    def __init__(self, model: tflite.Model, g: Builder) -> None:
        self.g = g
        self.declared: dict[Hashable, Variable] = {}
        self.initial_values: dict[Hashable, Tensor] | None = None
        self.folded_subgraphs: set[int] = set()
        self.are_passed = _lacks_variables(g)
        self._types: dict[Hashable, str] = {}
        handles = (op for each in model.subgraphs for op in each.operators if op.type == "VAR_HANDLE")
        # LiteRT numbers the resources as it meets them.
        resources = dict.fromkeys((op.options["container"], op.options["shared_name"]) for op in handles)
        self.resource_numbers = {resource: number for number, resource in enumerate(resources)}
        # Named ahead of their use, so that a variable has the same name in the export of each signature.
        self._names: dict[Hashable, str] = {}
        self._taken: set[str] = set()
        for number, (_, name) in enumerate(resources):
            self._name(number, name)
        for tensor in (x for each in model.subgraphs for x in each.tensors if x.is_variable):
            self._name(tensor, tensor.name)

    def declarations(self) -> list[Node]:
        return [variable.declaration() for variable in self.declared.values() if 0 not in variable.stored.shape]

    def declare(self, key: Hashable, initial: Tensor, name: str = "") -> Variable:
        variable = self.declared[key] = Variable(self.g, self._name(key, name), initial, self.are_passed)
        return variable

    def _name(self, key: Hashable, wanted: str) -> str:
        if key not in self._names:
            name = wanted or "variable"
            while name in self._taken:
                name = f"{name}_{len(self._taken)}"
            self._taken.add(name)
            self._names[key] = name
        return self._names[key]

    def read(self, key: Hashable, tensor: tflite.Tensor) -> Tensor:
        """The value of a variable, for a `tensor` of the model."""
        self._keep_type(key, tensor)
        if self.initial_values and key in self.initial_values:
            return self.initial_values[key]
        return self._variable(key, tensor, carried_shape(tensor, tensor.shape)).read(self.g)

    def write(self, key: Hashable, tensor: tflite.Tensor, value: Tensor) -> None:
        """Give a variable the `value` of a `tensor` of the model."""
        self._keep_type(key, tensor)
        if tensor.type == "INT64":
            value = widened(self.g, value)
        if self.initial_values is not None and key not in self.declared and value.data and value.data.known:
            self.initial_values[key] = value
            return
        variable = self._variable(key, tensor, value.shape)
        if value.shape != variable.initial.shape:
            raise ChangingShape(
                f"the variable {variable.name!r}",
                variable.initial.shape,
                value.shape,
                "Check the model at the input shapes that its state was made for, or convert it again with these.",
            )
        variable.write(self.g, value)

    def _variable(self, key: Hashable, tensor: tflite.Tensor, shape: tuple[int, ...]) -> Variable:
        like = Result(tensor)
        variable = self.declared.get(key)
        if variable is None:
            # The runtimes fill new state with zero bits, except that an int8 starts at its zero point.
            start = {"INT8": like.zero_point, "UINT8": -UINT8_OFFSET}.get(tensor.type, 0)
            variable = self.declare(key, self.g.full(like.dtype, shape, start), tensor.name)
        return variable

    def _keep_type(self, key: Hashable, tensor: tflite.Tensor) -> None:
        held = self._types.setdefault(key, tensor.type)
        if held != tensor.type:
            raise Invalid(f"its variable holds {held.lower()}, not {tensor.type.lower()}", "Convert the model again.")


def _lacks_variables(g: Builder) -> bool:
    """Whether this is a device that cannot keep state. A plain target is only asked whether it has the extension."""
    read = Node("VARIABLE_READ", (), (Tensor("i8", (1,)),), {"name": "variable"})
    return not g.device.is_plain and not (g.target.has("EXT-VARIABLE") and g.device.takes([read]))
