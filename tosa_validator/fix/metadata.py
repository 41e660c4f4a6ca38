"""Says which of a model's metadata the changes have made untrue."""

from collections.abc import Sequence

from tosa_validator.core.findings import counted
from tosa_validator.fix.editing import Editor
from tosa_validator.fix.result import Change

# Runtimes act on these, and they know tensors or operators by their numbers.
REMOVED = {
    "OfflineMemoryAllocation": "it placed the old tensors in memory. TFLite Micro will plan the memory itself",
    "model_control_dependencies": "it ordered the old operators by their numbers",
}
# These record how the model was made or may be run, which is still true.
_UNAFFECTED = frozenset(
    {"CONVERSION_METADATA", "buffer_location", "reduced_precision_support", "keep_stablehlo_constant"}
)


def stale_metadata(editor: Editor, changes: Sequence[Change], moved_bytes: int) -> list[Change]:
    notes = ((name, _note(name, editor, changes)) for name in dict.fromkeys(editor.model.metadata))
    stale = [Change("metadata", name, f'The metadata "{name}" {note}.') for name, note in notes if note]
    if moved_bytes:
        said = f"The data after the model ({counted(moved_bytes, 'byte')}) was kept but has moved"
        stale.append(Change("metadata", None, f"{said}, so any offset into it or checksum in it is stale."))
    return stale


def _note(name: str, editor: Editor, changes: Sequence[Change]) -> str | None:
    if name in REMOVED:
        return f"was removed, since {REMOVED[name]}"
    if name == "min_runtime_version":
        return "may be stale, since an operator now has a later version" if editor.raised_a_version else None
    if name == "TFLITE_METADATA":
        if all(change.kind == "shape" for change in changes):
            return None
        return "is stale: it describes the old inputs and outputs. Write it again if your application reads it"
    return None if name in _UNAFFECTED else "was kept, and is stale if it describes tensors or operators"
