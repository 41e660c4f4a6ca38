"""Reads the methods of an ExecuTorch program: what each leaves on the CPU, and the bytes of its delegates."""

from dataclasses import dataclass
from struct import Struct

from tosa_validator.core.errors import UnreadableError
from tosa_validator.formats.flatbuffer import FlatBuffer, Layout, damaged
from tosa_validator.formats.source import Window

_IDENTIFIER = b"ET12"
# After the identifier: a mark, the header's own size, the program's size, and where the segments start.
_EXTENDED_HEADER = Struct("<8x4sIQQ")
_SMALLEST_EXTENDED_HEADER = 24

_PROGRAM = Layout("Program", "x@x@@")
_PLAN = Layout("ExecutionPlan", "@xxxx@@@")
_CHAIN = Layout("Chain", "xx@")
_INSTRUCTION = Layout("Instruction", "B@")
_CALL = Layout("Call", "i")
_OPERATOR = Layout("Operator", "@@")
_DELEGATE = Layout("BackendDelegate", "@@@")
_REFERENCE = Layout("BackendDelegateDataReference", "bI")
_COMPILE_SPEC = Layout("CompileSpec", "@@")
_INLINE_DATA = Layout("BackendDelegateInlineData", "@")
_SEGMENT = Layout("DataSegment", "QQ")

_INLINE, _IN_SEGMENT = 0, 1
_KERNEL_CALL, _DELEGATE_CALL = 1, 2


@dataclass(frozen=True)
class Delegate:
    """A delegated graph. `target` is the TOSA target that it was lowered for, if it states one."""

    backend: str
    data: memoryview
    target: str | None


@dataclass(frozen=True)
class Method:
    name: str
    cpu_operators: list[str]
    delegates: list[Delegate]


class Program:
    """An ExecuTorch program, read without touching its delegates' bytes. Raises UnreadableError for damage."""

    def __init__(self, data: Window) -> None:
        if (identifier := bytes(data[4:8])) != _IDENTIFIER:
            stated = identifier.decode(errors="backslashreplace")
            raise UnreadableError(f"an ExecuTorch program in the format {stated}; only ET12 can be read")
        self.buffer = buffer = FlatBuffer(data)
        start = self._start_of_segments(data)
        _, plans, _, inline, segments = buffer.root(_PROGRAM)
        self._stores = {
            _INLINE: [buffer.blob(buffer.table(at, _INLINE_DATA)[0]) for at in buffer.tables(inline)],
            _IN_SEGMENT: [self._segment(index, at, start) for index, at in enumerate(buffer.tables(segments))],
        }
        self.methods = [self._method(position) for position in buffer.tables(plans)]

    def _start_of_segments(self, data: Window) -> int:
        """The position at which the segments start, or 0 in a file that has none."""
        if data[8:12] != b"eh00":
            return 0
        header = self.buffer.span(0, _EXTENDED_HEADER.size, "the extended header")
        _, size, program_size, start = _EXTENDED_HEADER.unpack(header)
        if size < _SMALLEST_EXTENDED_HEADER:
            raise damaged("the extended header", 8, f"states a size of {size} bytes")
        self.buffer.span(0, program_size, "the program")
        return int(start)

    def _segment(self, index: int, position: int, start: int) -> memoryview:
        """Returns a segment's bytes. Weights are looked up too, so that a truncated file does not pass."""
        offset, size = self.buffer.table(position, _SEGMENT)
        if size and not start:
            raise damaged(f"segment {index}", position, "has bytes, but the header does not say where segments start")
        return self.buffer.span(start + offset if size else 0, size, f"segment {index}")

    def _method(self, position: int) -> Method:
        buffer = self.buffer
        name, *_, chains, operators, delegates = buffer.table(position, _PLAN)
        method = Method(
            buffer.string(name),
            [self._operator(at) for at in buffer.tables(operators)],
            [self._delegate(at) for at in buffer.tables(delegates)],
        )
        for chain in buffer.tables(chains):
            for instruction in buffer.tables(buffer.table(chain, _CHAIN)[-1]):
                self._require_callee(instruction, method)
        return method

    def _require_callee(self, position: int, method: Method) -> None:
        """Refuses a call of a delegate that the method does not list, which would otherwise go unchecked."""
        kind, arguments = self.buffer.table(position, _INSTRUCTION)
        if kind in (_KERNEL_CALL, _DELEGATE_CALL):
            what, listed = (
                ("operator", method.cpu_operators) if kind == _KERNEL_CALL else ("delegate", method.delegates)
            )
            (index,) = self.buffer.table(arguments, _CALL)
            if not 0 <= index < len(listed):
                raise damaged("the instruction", position, f"calls {what} {index}, and its method has {len(listed)}")

    def _operator(self, position: int) -> str:
        return ".".join(filter(None, map(self.buffer.string, self.buffer.table(position, _OPERATOR))))

    def _delegate(self, position: int) -> Delegate:
        backend, reference, specs = self.buffer.table(position, _DELEGATE)
        if not (backend and reference):
            raise damaged("the delegate", position, "lacks its data or the name of its backend")
        store, index = self.buffer.table(reference, _REFERENCE)
        if index >= len(self._stores.get(store, ())):
            raise damaged("the delegate", position, "names data that the file does not have")
        return Delegate(self.buffer.string(backend), self._stores[store][index], self._target(specs))

    def _target(self, specs: int) -> str | None:
        for position in self.buffer.tables(specs):
            key, value = self.buffer.table(position, _COMPILE_SPEC)
            if self.buffer.string(key) == "tosa_spec":
                text = self.buffer.blob(value)
                self.buffer.spend(len(text))
                return str(text, "utf-8", "backslashreplace")
        return None
