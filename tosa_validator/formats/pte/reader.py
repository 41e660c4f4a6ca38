"""Reads an ExecuTorch program into parts: each TOSA or VGF delegate of each method, and what is left over."""

from collections import Counter
from collections.abc import Iterator

from tosa_validator.core.errors import UnreadableError
from tosa_validator.core.findings import Finding
from tosa_validator.core.limits import MAX_DELEGATED_GRAPHS
from tosa_validator.core.mapped_files import note_read
from tosa_validator.formats import rules
from tosa_validator.formats.ethos_u import npu_of_delegate
from tosa_validator.formats.parts import Part, PartList, blaming_transfer, within
from tosa_validator.formats.pte.program import Delegate, Method, Program
from tosa_validator.formats.registry import FORMATS
from tosa_validator.formats.source import Data
from tosa_validator.formats.tosa.reader import read_graph
from tosa_validator.graph.nodes import Graph

_TOSA, _VGF, _ETHOS_U = "TOSABackend", "VgfBackend", "EthosUBackend"
_OPENING_BYTES = 16


def read_parts(data: Data) -> list[Part]:
    """Reads the program's graphs. One that cannot be read makes the whole program unreadable."""
    with blaming_transfer(data):
        program = Program(data)
    found = PartList(MAX_DELEGATED_GRAPHS, "delegated graphs")
    for method in program.methods:
        method_name = found.new_name(method.name)
        for index, delegate in enumerate(method.delegates):
            if _holds_graphs(delegate):
                # ExecuTorch stores equal delegates once, so many may share these bytes.
                program.buffer.spend(len(delegate.data))
                _add_graphs(found, found.new_name(f"{method_name}/delegate{index}"), delegate, method.name)
        compiled = (npu_of_delegate(each.data) for each in method.delegates if each.backend == _ETHOS_U)
        npus = list(dict.fromkeys(filter(None, compiled)))
        if findings := list(_left_over(method, npus)):
            found.add(method_name, None, findings, method.name)
            found.parts[-1].npus = npus
    return found.parts


def _holds_graphs(delegate: Delegate) -> bool:
    # Early releases had one backend for TOSA and for Ethos-U, under another name.
    return delegate.backend in (_TOSA, _VGF) or _format_of(delegate) is not None


def _format_of(delegate: Delegate) -> str | None:
    note_read(delegate.data)
    opening = bytes(delegate.data[:_OPENING_BYTES])
    return next((each.name for each in FORMATS if each.name in ("tosa", "vgf") and each.recognises(opening)), None)


def _add_graphs(found: PartList, name: str, delegate: Delegate, method: str) -> None:
    with within(name):
        if not (parts := _read_delegate(delegate)):
            raise UnreadableError("damaged: the delegate holds no graph and no shader")
    for part in parts:
        if isinstance(part.content, Graph) and delegate.target is not None:
            part.content.target = delegate.target
        own_name = name if part.name is None else found.new_name(f"{name}/{part.name}")
        found.add(own_name, part.content, part.findings, method)


def _read_delegate(delegate: Delegate) -> list[Part]:
    format = _format_of(delegate)
    if format is None:
        raise UnreadableError(f"damaged: what the delegate of {delegate.backend} holds is neither TOSA nor VGF")
    if format == "vgf":
        # It takes about 10 ms to import, and most programs hold no VGF.
        from tosa_validator.formats.vgf import reader as vgf

        return vgf.read_parts(delegate.data)
    return [Part(read_graph(delegate.data))]


def _left_over(method: Method, npus: list[str]) -> Iterator[Finding]:
    if names := list(dict.fromkeys(method.cpu_operators)):
        yield rules.CPU_OPERATORS.finding(None, f"left on the CPU, and not checked: {', '.join(names)}")
    backends = Counter(delegate.backend for delegate in method.delegates if not _holds_graphs(delegate))
    for backend, count in backends.items():
        subject = "1 delegate is" if count == 1 else f"{count:,} delegates are"
        npu = " and ".join(npus) or "Ethos-U"
        form = f"already compiled for {npu} ({backend})" if backend == _ETHOS_U else f"for the backend {backend}"
        yield rules.OTHER_DELEGATE.finding(None, f"{subject} {form}, and not checked")
