"""Reads the models of a MediaPipe bundle: a zip archive of TFLite models, other files, and bundles in turn."""

from pathlib import PurePosixPath
from zipfile import ZipInfo

from tosa_validator.core import limits
from tosa_validator.core.errors import UnreadableError
from tosa_validator.formats import rules
from tosa_validator.formats.bundles.archive import Archive, is_compressed
from tosa_validator.formats.foreign import describe, describe_zip
from tosa_validator.formats.parts import Part, PartList, within
from tosa_validator.formats.registry import FORMATS
from tosa_validator.formats.source import Data
from tosa_validator.formats.tflite.reader import read_model

# Enough to tell a format by, or to say what a file is instead.
_OPENING_BYTES = 512


def read_parts(data: Data) -> list[Part]:
    """Reads the bundle's models. One that cannot be read makes the whole bundle unreadable."""
    bundle = _Bundle()
    bundle.read_archive(memoryview(data), ())
    if not bundle.found.parts:
        raise UnreadableError(describe_zip(data))
    return bundle.found.parts


class _Bundle:
    def __init__(self) -> None:
        self.found = PartList(limits.MAX_BUNDLED_MODELS, "models")
        self._members = self._expanded = 0

    def read_archive(self, data: memoryview, path: tuple[str, ...]) -> None:
        """Reads an archive, which may lie within the members that `path` names."""
        if len(path) >= limits.MAX_ZIP_NESTING:
            raise UnreadableError(f"past a limit: archives are nested more than {limits.MAX_ZIP_NESTING} deep")
        with within("/".join(path) or None):
            archive = Archive(data)
        self._members += len(archive.members)
        if self._members > limits.MAX_ZIP_MEMBERS:
            raise UnreadableError(f"past a limit: the archive has more than {limits.MAX_ZIP_MEMBERS:,} members")
        for member in archive.members:
            self._read_member(archive, member, (*path, member.filename))

    def _read_member(self, archive: Archive, member: ZipInfo, path: tuple[str, ...]) -> None:
        name = self.found.new_name("/".join(path))
        with within(name):
            format = _format_of(member.filename, archive.opening(member, _OPENING_BYTES))
            if format not in ("tflite", "task"):
                if format is not None:
                    detail = f"it is in the format {format}, which is not checked inside an archive"
                    self.found.add(name, None, [rules.UNCHECKED_MEMBER.finding(None, detail)])
                return
            self._charge_for(member)
            data = archive.contents(member)
            model = read_model(data) if format == "tflite" else None
        if model is None:
            self.read_archive(data, path)
        else:
            self.found.add_model(name, model, data)

    def _charge_for(self, member: ZipInfo) -> None:
        if is_compressed(member):
            self._expanded += member.file_size
        if self._expanded > limits.MAX_EXPANDED_BYTES:
            raise UnreadableError(
                f"past a limit: compressed models expand to more than {limits.MAX_EXPANDED_BYTES:,} bytes: "
                "store them with `zip -0`, or unpack them"
            )


def _format_of(member: str, opening: bytes) -> str | None:
    """Identifies a member by its content. One that only has the name of a model is refused as damaged."""
    name = PurePosixPath(member).name
    for each in FORMATS:
        # Any text could open like MLIR.
        if each.name != "mlir" and each.recognises(opening):
            return each.name
    if name.startswith(".") or member.endswith("/"):  # macOS adds ._NAME for each file.
        return None
    named = next((each.name for each in FORMATS if name.lower().endswith(each.suffixes)), None)
    if named in ("tflite", "task") or name.startswith("TF_LITE_"):
        raise UnreadableError(describe(opening))
    return named
