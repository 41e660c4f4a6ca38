"""What a rule has to say before its place is known."""

from __future__ import annotations

from tosa_validator.findings import Finding

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tosa_validator.findings import Location
    from tosa_validator.tflite.model import Tensor

CONVERT_AGAIN = "The file is damaged, or the tool that wrote it is at fault: convert the model again."
NEWER_OR_DAMAGED = "The model is newer than this validator, or damaged: update tosa-validator, or convert it again."


class Fault:
    __slots__ = ("rule", "detail", "hint", "kind")

    def __init__(self, rule: str, detail: str, hint: str = CONVERT_AGAIN, kind: str = "illegal") -> None:
        self.rule = rule
        self.detail = detail
        self.hint = hint
        self.kind = kind

    def at(self, location: Location | None, subject: str = "") -> Finding:
        """The finding. A fault of a tensor's is worded to follow its subject."""
        return Finding(self.rule, self.kind, f"{subject} {self.detail}".lstrip(), self.hint, location)


def tensor_label(tensor: Tensor) -> str:
    return f'tensor "{tensor.name}"' if tensor.name else f"tensor {tensor.index}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
