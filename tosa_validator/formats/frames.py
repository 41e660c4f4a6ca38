"""Finds the user's own line in debug information, which is untrusted text. No file that it names is opened.

Debug information decides no verdict, so what makes no sense in it gives no frame rather than an error.
"""

import json
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import takewhile

from tosa_validator.core.findings import SourceFrame
from tosa_validator.core.limits import MAX_DEBUG_TEXT, MAX_NAME_LENGTH
from tosa_validator.graph.nodes import CONSTANT_OPERATORS, Node

_LAST_LINE = (1 << 31) - 1
_TRACEBACK_LINE = re.compile(r'(?s) *File "(.+)", line ([0-9]{1,10}), in (\S+)')
_PLACE = re.compile(r"(?s)(.+):([0-9]{1,10}):[0-9]{1,10}")
_INSTALLED = re.compile(r"(^|/)(site|dist)-packages/|^<")
_FRAMEWORK = re.compile(r"(^|/)torch/(nn|fx|ao|export|utils|_\w+)[/.]")
# The methods through which an ExecuTorch pass rewrites a graph. Each adds its own frames after the model's.
_PASS_METHODS = ("call", "call_operator")
_PASS_FILES = re.compile(r"(^|/)executorch/(backends/(\w+/_?passes|transforms)|exir)/|(^|/)torch/fx/passes/")


def source_frame(file: str, line: int, module: str | None = None) -> SourceFrame | None:
    """A frame, unless these could not be the name and the line of a file."""
    if not (0 < len(file) <= MAX_NAME_LENGTH and 0 < line <= _LAST_LINE):
        return None
    return SourceFrame(_encodable(file), line, _encodable(module[:MAX_NAME_LENGTH]) if module else None)


def users_frame(innermost_first: Iterable[SourceFrame | None]) -> SourceFrame | None:
    """The innermost frame of the user's own code, or else of a package that holds the model, or else of PyTorch."""
    return min(filter(None, innermost_first), key=lambda frame: _distance_from_user(frame.file), default=None)


def frame_from_text(text: str) -> SourceFrame | None:
    """Reads a frame from the JSON that ExecuTorch's Arm backend stores with an operator."""
    if not text.startswith("{") or len(text) > MAX_DEBUG_TEXT:
        return None
    try:
        document, _ = json.JSONDecoder().raw_decode(text)  # Those of fused operators may follow.
    except (ValueError, RecursionError):
        return None
    match document:
        case {"torch_info": {"stack_trace": [*lines]} as info}:
            module = _module_path(info.get("nn_module_stack"))
            # Both bounds keep the pattern's search short.
            texts = (line for line in lines if isinstance(line, str) and len(line) <= 2 * MAX_NAME_LENGTH)
            calls = takewhile(_is_of_model, filter(None, map(_TRACEBACK_LINE.fullmatch, texts)))
            return users_frame(source_frame(call[1], int(call[2]), module) for call in reversed([*calls]))
    return None


def frame_from_label(text: str) -> SourceFrame | None:
    """Reads a frame from the name that Arm's converter gives an operator: locations joined by semicolons."""
    if len(text) > MAX_DEBUG_TEXT:
        return None
    places, brace, rest = text.partition("{")
    found = filter(None, map(_PLACE.fullmatch, places.split(";")))
    return frame_from_text(brace + rest) or users_frame(source_frame(each[1], int(each[2])) for each in found)


def text_of_frame(frame: SourceFrame) -> str:
    """What `frame_from_text` reads back, in ExecuTorch's form so that other tools know it too."""
    modules = {frame.module: [frame.module, ""]} if frame.module else {}
    trace = [f'File "{frame.file}", line {frame.line}, in forward']
    return json.dumps({"torch_info": {"stack_trace": trace, "nn_module_stack": modules}})


def lend_frames_to_constants(nodes: Sequence[Node]) -> None:
    """Gives each constant the frame of the first operator to use it, since PyTorch gives it none."""
    places = {
        node.outputs[0]: node.origin
        for node in nodes
        if node.op in CONSTANT_OPERATORS and node.outputs and node.origin and not node.origin.source
    }
    for node in nodes if places else ():
        for tensor in node.inputs:
            if tensor in places and node.origin and node.origin.source:
                places.pop(tensor).source = node.origin.source


def _is_of_model(call: re.Match[str]) -> bool:
    return call[3] not in _PASS_METHODS and not _PASS_FILES.search(call[1].replace("\\", "/"))


@lru_cache(maxsize=256)
def _distance_from_user(file: str) -> tuple[bool, bool]:
    file = file.replace("\\", "/")
    return bool(_FRAMEWORK.search(file)), bool(_INSTALLED.search(file))


def _module_path(stack: object) -> str | None:
    """Takes the module's path from a stack of paths and classes, which lists the outermost first."""
    match [*stack.values()] if isinstance(stack, dict) else []:
        case [*_, [str(path), *_]]:
            return path
    return None


def _encodable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()
