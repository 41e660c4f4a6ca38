"""What the readers of files with several parts share."""

from collections import Counter
from collections.abc import Sequence

from tosa_validator.core.errors import UnreadableError
from tosa_validator.core.findings import Finding
from tosa_validator.core.limits import MAX_NAME_LENGTH
from tosa_validator.formats.parts import Part
from tosa_validator.formats.tflite.model import Model
from tosa_validator.graph.nodes import Graph


class PartList:
    """The parts of one file, each under a name of its own. At most `limit` of them may be models or graphs."""

    def __init__(self, limit: int, what: str) -> None:
        self.parts: list[Part] = []
        self._limit = limit
        self._what = what
        self._contents = 0
        self._uses: Counter[str] = Counter()

    def new_name(self, wanted: str) -> str:
        """Findings and `--part` tell parts apart by name, so one that is taken gets a number."""
        name = wanted = wanted[:MAX_NAME_LENGTH] or "unnamed"
        while name in self._uses:
            self._uses[wanted] += 1
            name = f"{wanted}#{self._uses[wanted]}"
        self._uses[name] = 1
        return name

    def add(
        self, name: str, content: Model | Graph | None, findings: Sequence[Finding] = (), method: str | None = None
    ) -> None:
        self._contents += content is not None
        if self._contents > self._limit:
            raise UnreadableError(f"past a limit: the file holds more than {self._limit:,} {self._what}")
        self.parts.append(Part(content, name, findings, method))
