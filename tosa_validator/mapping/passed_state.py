"""Turns variables into inputs and outputs, for a device that has none.

An entry takes and gives each variable that it uses, after its own inputs and outputs and in the order of first use.
"""

from __future__ import annotations

from collections.abc import Sequence

from tosa_validator.graph.nodes import Node, Region, Tensor
from tosa_validator.mapping.refusals import NotMapped
from tosa_validator.mapping.walk import ModelContext, own_outputs

Values = dict[str, Tensor]


def pass_state(context: ModelContext, entry: Region) -> list[Tensor]:
    """Rewrite an entry, and give the initial value of each variable that it now takes, under that variable's name."""
    passing = _Passing(context)
    used = list(passing.uses(entry))
    inputs, outputs = passing.rewrite(entry, used, used)
    for name, taken, given in zip(used, inputs, outputs, strict=True):
        taken.name, given.name = name, f"{name}_next"
    if used:
        count = "1 variable" if len(used) == 1 else f"{len(used):,} variables"
        context.g.assumptions.append(f"the application keeps the state ({count}), which the export takes and gives")
    return [Tensor(x.dtype, x.shape, passing.variables[x.name].initial.data, x.name) for x in inputs]


class _Passing:
    def __init__(self, context: ModelContext) -> None:
        self._context = context
        self._g = context.g
        self.variables = {variable.name: variable for variable in context.variables.declared.values()}
        self._uses: dict[Region, dict[str, bool]] = {}

    def uses(self, *regions: Region) -> dict[str, bool]:
        """The variables that some regions use at any depth, and whether they write each."""
        uses: dict[str, bool] = {}
        for region in regions:
            if region not in self._uses:
                self._uses[region] = {}
                for node in region.nodes:
                    if node.op in ("VARIABLE_READ", "VARIABLE_WRITE"):
                        _join(self._uses[region], {node.attributes["name"]: node.op == "VARIABLE_WRITE"})
                    else:
                        _join(self._uses[region], self.uses(*_regions_of(node)))
            self._g.spend(len(self._uses[region]))
            _join(uses, self._uses[region])
        return uses

    def rewrite(self, region: Region, taken: Sequence[str], given: Sequence[str]) -> tuple[list[Tensor], list[Tensor]]:
        """Make a region take and give some variables, and return the inputs and the outputs that it gains."""
        values = self._fresh(taken)
        inputs = list(values.values())
        read: dict[Tensor, Tensor] = {}
        nodes = []
        for node in region.nodes:
            node.inputs = [read.get(x, x) for x in node.inputs]
            if node.op == "VARIABLE_READ":
                read[node.outputs[0]] = values[node.attributes["name"]]
            elif node.op == "VARIABLE_WRITE":
                values[node.attributes["name"]] = node.inputs[0]
            else:
                self._pass_through(node, values)
                nodes.append(node)
        self._context.read_elsewhere.update([read[x] for x in self._context.read_elsewhere.intersection(read)])
        region.inputs += inputs
        region.nodes[:] = nodes
        own = region.outputs
        self._g.nodes, self._g.origin = region.nodes, self.variables[taken[0]].origin if taken else None
        region.outputs = own_outputs(self._g, [*(read.get(x, x) for x in own), *(values[name] for name in given)])
        for before, after in zip(own, region.outputs, strict=False):
            after.name = before.name
        return inputs, region.outputs[len(own) :]

    def _pass_through(self, node: Node, values: Values) -> None:
        """Pass variables through a node's regions. A branch returns those it writes, and a loop all that it uses."""
        regions = _regions_of(node)
        uses = self.uses(*regions)
        if not uses:
            return
        condition = node.attributes.get("cond_graph")
        if condition and any(self.uses(condition).values()):
            hint = "Assign the variable in the loop's body."
            refusal = NotMapped("a loop whose condition writes a variable, on a device with no variables", hint)
            self._g.findings.append(refusal.fault.at(node.origin))
        given = [name for name, is_written in uses.items() if is_written or condition]
        for region in regions:
            self.rewrite(region, list(uses), [] if region is condition else given)
        results = self._fresh(given)
        node.inputs = [*node.inputs, *(values[name] for name in uses)]
        node.outputs = [*node.outputs, *results.values()]
        values.update(results)

    def _fresh(self, names: Sequence[str]) -> Values:
        return {name: Tensor(self.variables[name].stored.dtype, self.variables[name].stored.shape) for name in names}


def _regions_of(node: Node) -> list[Region]:
    return [value for value in node.attributes.values() if isinstance(value, Region)]


def _join(uses: dict[str, bool], more: dict[str, bool]) -> None:
    for name, is_written in more.items():
        uses[name] = is_written or uses.get(name, False)
