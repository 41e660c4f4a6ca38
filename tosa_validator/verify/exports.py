"""Runs a model's export in the interpreter."""

from tosa_validator.check.checked_part import CheckedPart
from tosa_validator.check.exporting import stated_graph
from tosa_validator.core import limits
from tosa_validator.formats.registry import graph_bytes
from tosa_validator.formats.tosa.reader import read_graph
from tosa_validator.interpreter.arrays import constant_array
from tosa_validator.interpreter.limits import Limits
from tosa_validator.interpreter.runner import Interpreter
from tosa_validator.run.ports import carried
from tosa_validator.verify.narrow_types import widened
from tosa_validator.verify.runner_types import Calls, Results


class Export:
    """The .tosa file of a part that conforms, read back so that what runs is what `export` writes."""

    def __init__(self, part: CheckedPart, target_given: bool) -> None:
        graph = read_graph(graph_bytes(stated_graph(part, target_given)))
        self._interpreter = Interpreter(graph, Limits(seconds=limits.MAX_RUN_SECONDS))
        self._initial_state = list(map(constant_array, part.state))

    def run(self, calls: Calls) -> Results:
        """Makes the calls from fresh state. Raises UnpredictableError or LimitError if one has no result.

        On a device with no variables, the state is the last inputs and outputs, which the caller does not see.
        """
        self._interpreter.variables.values = {}
        state, results = self._initial_state, []
        for call in calls:
            outputs = self._interpreter.run([*map(carried, call), *state])
            own = len(outputs) - len(state)
            results.append(list(map(widened, outputs[:own])))
            state = outputs[own:]
        return results
