"""What mappings of control flow build with: nested regions, and attempts that can be taken back."""

from __future__ import annotations

from collections.abc import Callable, Sequence, Sized
from math import prod

from tosa_validator.graph.constants import Elided
from tosa_validator.graph.nodes import Node, Region, Tensor
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.int64_narrowing import widened
from tosa_validator.mapping.refusals import ChangingShape, Invalid, NotConstant
from tosa_validator.mapping.walk import Walk, own_outputs

Branch = Callable[[list[Tensor]], Sequence[Tensor]]


class Nested:
    """A region inside the current one, with an input for each of `arguments` whose position is in `passed`.

    Nodes go into it within a `with`. The other arguments are constants, which any region may use.
    """

    def __init__(self, walk: Walk, name: str, arguments: Sequence[Tensor], passed: Sequence[int]) -> None:
        self._walk = walk
        self._arguments = arguments
        self.inputs = {at: crossing_like(walk.g, arguments[at]) for at in passed}
        self._outer: tuple[list[Node], list[Tensor]] = [], []
        self.region = Region(name, list(self.inputs.values()), [], [])

    def __enter__(self) -> None:
        walk = self._walk
        self._outer = walk.g.nodes, walk.region_inputs
        walk.g.nodes, walk.region_inputs = self.region.nodes, []

    def __exit__(self, *_: object) -> None:
        walk = self._walk
        # This region's inputs must match its operator's, so a stand-in becomes a constant of unknown values.
        for stand_in in walk.region_inputs:
            stand_in.data = Elided(stand_in.dtype, prod(stand_in.shape))
        walk.g.nodes, walk.region_inputs = self._outer

    def run(self, branch: Branch) -> Sequence[Tensor]:
        """What `branch` makes of the arguments, as the region sees them."""
        g = self._walk.g
        with self:
            inputs = self.inputs
            return branch(
                [g.reshape(inputs[at], x.shape) if at in inputs else x for at, x in enumerate(self._arguments)]
            )

    def finish(self, results: Sequence[Tensor], outputs: Sequence[Tensor]) -> Region:
        """Make the results the region's outputs, in the types and shapes of its operator's `outputs`."""
        g = self._walk.g
        with self:
            shaped = [(g.reshape(x, like.shape), like) for x, like in zip(results, outputs, strict=True)]
            self.region.outputs = own_outputs(g, [x if x.dtype == like.dtype else widened(g, x) for x, like in shaped])
        return self.region


def crossing_like(g: Builder, x: Tensor) -> Tensor:
    """A new tensor for `x` to enter or leave a region in. Above the rank limit, it is flat."""
    return Tensor(x.dtype, x.shape if len(x.shape) <= g.max_rank else (prod(x.shape),))


def crossing(g: Builder, x: Tensor) -> Tensor:
    return g.reshape(x, crossing_like(g, x).shape)


def spare_unless(g: Builder, results: Sized) -> list[Tensor]:
    """A dummy result if there are no `results`, since Arm's reference model needs at least one."""
    return [] if len(results) else [g.scalar("bool", False)]


def check_condition(condition: Tensor) -> None:
    if prod(condition.shape) != 1:
        raise Invalid(f"its condition has the shape {list(condition.shape)}, but must be one value")


def known_value(x: Tensor) -> int | None:
    """The first value of a constant."""
    return int(x.data.values()[0]) if x.data is not None and x.data.known else None


def common_type(what: str, first: Tensor, second: Tensor, hint: str) -> str:
    """The type that holds both of two values, one of which is chosen at run time."""
    if first.shape != second.shape:
        raise ChangingShape(what, first.shape, second.shape, hint)
    if first.dtype == second.dtype:
        return first.dtype
    if {first.dtype, second.dtype} != {"i32", "i64"}:
        raise Invalid(f"{what} is both {first.dtype} and {second.dtype}", "Convert the model again.")
    return "i64"


def is_fixed(first: Tensor, second: Tensor) -> bool:
    """Whether two values of one type and shape are the same constant by their nature: empty, or a resource."""
    if first.dtype == "resource":
        if known_value(first) is None or known_value(first) != known_value(second):
            raise NotConstant("the choice of a variable")
        return True
    return 0 in first.shape


def choose(walk: Walk, condition: Tensor, arguments: Sequence[Tensor], then: Branch, otherwise: Branch) -> list[Tensor]:
    """COND_IF. With a constant condition, only the branch that runs is mapped, and in line."""
    g = walk.g
    check_condition(condition)
    if (known := known_value(condition)) is not None:
        return list((then if known else otherwise)(list(arguments)))
    passed = [at for at, x in enumerate(arguments) if x.data is None and x.dtype != "resource"]
    first, second = Nested(walk, "then", arguments, passed), Nested(walk, "else", arguments, passed)
    results, other_results = list(first.run(then)), second.run(otherwise)
    if len(results) != len(other_results):
        raise Invalid(f"its branches have {len(results)} and {len(other_results)} results")
    outputs = {}
    for at, (x, other) in enumerate(zip(results, other_results, strict=True)):
        dtype = common_type(f"result {at}", x, other, "Pad the results of the branches to the same shape.")
        if not is_fixed(x, other):
            outputs[at] = Tensor(dtype, crossing_like(g, x).shape)
        elif x.data is None:
            results[at] = g.const(x.dtype, x.shape, ())
    spare = spare_unless(g, outputs)
    leaving = [*outputs.values(), *(crossing_like(g, x) for x in spare)]
    attributes = {
        "then_graph": first.finish([results[at] for at in outputs] + spare, leaving),
        "else_graph": second.finish([other_results[at] for at in outputs] + spare, leaving),
    }
    g.emit("COND_IF", [crossing(g, x) for x in (condition, *(arguments[at] for at in passed))], leaving, attributes)
    return [g.reshape(outputs[at], x.shape) if at in outputs else x for at, x in enumerate(results)]


class Attempt:
    """Remembers how far mapping has come, so that what follows can be taken back and done another way."""

    def __init__(self, walk: Walk) -> None:
        g, context = walk.g, walk.context
        self._walk = walk
        self._unsure = walk.mapping_unsure
        self._findings = len(g.findings)
        self._variables = len(context.variables.declared)
        self._nodes = len(g.nodes)
        self._stand_ins = len(walk.region_inputs)
        self._mapped = len(context.mapped)

    @property
    def made_nodes(self) -> bool:
        return len(self._walk.g.nodes) > self._nodes

    @property
    def failed_rules(self) -> set[str]:
        return {finding.rule for finding in self._walk.g.findings[self._findings :] if finding.kind != "warning"}

    def undo(self) -> None:
        walk = self._walk
        g, declared = walk.g, walk.context.variables.declared
        walk.mapping_unsure = self._unsure
        # A warning is given only once, so it stays.
        g.findings[self._findings :] = [each for each in g.findings[self._findings :] if each.kind == "warning"]
        del g.nodes[self._nodes :], walk.region_inputs[self._stand_ins :], walk.context.mapped[self._mapped :]
        while len(declared) > self._variables:
            declared.popitem()
