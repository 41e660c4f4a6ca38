"""The settings that a run took from a file, which its report names."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass


@dataclass(slots=True)
class Settings:
    """The settings that took effect, as the `file` gives them. A key in a table is dotted: `input-shapes.x`."""

    file: str
    values: Mapping[str, object]

    def keeping(self, is_kept: Callable[[str], bool]) -> Settings | None:
        """Returns the settings whose keys are kept, or None if there are none."""
        values = {key: value for key, value in self.values.items() if is_kept(key)}
        return Settings(self.file, values) if values else None

    def __hash__(self) -> int:
        return hash((self.file, frozenset(self.values)))

    def __str__(self) -> str:
        return f"{self.file}: " + ", ".join(f"{key} = {_as_toml(value)}" for key, value in self.values.items())


def _as_toml(value: object) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_as_toml, value))}]"
    return f'"{value}"' if isinstance(value, str) else str(value).lower()
