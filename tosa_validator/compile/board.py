"""The board that a model is compiled for, as Vela's options describe it."""

import configparser
import io
import os
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from tosa_validator.check.options import Options
from tosa_validator.core.errors import UsageError
from tosa_validator.core.extras import VELA
from tosa_validator.core.worker import one_line
from tosa_validator.formats.source import file_name

_OWN_CONFIGS = "ethosu/config_files"


@dataclass(frozen=True)
class Board:
    """An NPU and its memories. Whatever is None is left to Vela. `sram` is the most that the file may need.

    `config` is the text of Vela's configuration, which is read from `config_file`.
    """

    accelerator: str
    config_file: str | None = None
    config: str | None = None
    system_config: str | None = None
    memory_mode: str | None = None
    optimise: str | None = None
    sram: int | None = None

    def flags(self) -> list[str]:
        values = {
            "--accelerator-config": self.accelerator,
            "--system-config": self.system_config,
            "--memory-mode": self.memory_mode,
            "--optimise": self.optimise,
        }
        return [f"{flag}={value}" for flag, value in values.items() if value is not None]


def board_of(accelerator: str, options: Options, sram: int | None = None) -> Board:
    """Returns the board that the options describe. Raises UsageError if its configuration is not to be found."""
    config = options.vela_config
    if config is not None and None in (options.system_config, options.memory_mode):
        raise UsageError("--vela-config needs --system-config and --memory-mode, which name two of its sections")
    path = None if config is None else _config_path(config)
    text = None if path is None else _text_of(path)
    return Board(accelerator, path, text, options.system_config, options.memory_mode, options.optimise, sram)


def _text_of(path: str) -> str:
    """Returns a configuration without its comments, since Vela's core stops reading, in silence, at a `#`."""
    config, text = _Configuration(interpolation=None, inline_comment_prefixes=("#", ";")), io.StringIO()
    try:
        config.read_string(Path(path).read_text("utf-8-sig"), file_name(path))
    except (OSError, UnicodeDecodeError, configparser.Error) as error:
        raise UsageError(f"{file_name(path)} cannot be read as an .ini file in UTF-8: {one_line(str(error))}") from None
    config.write(text, space_around_delimiters=False)
    return text.getvalue()


class _Configuration(configparser.ConfigParser):
    def optionxform(self, optionstr: str) -> str:
        """Vela's core minds the case of a key."""
        return optionstr


def _config_path(name: str) -> str:
    """Finds the user's own file, or else one of those that come with Vela, such as `Arm/vela.ini`."""
    own = Path(str(metadata.distribution(VELA).locate_file(_OWN_CONFIGS)))
    for path in name, own / name:
        if os.path.isfile(path):
            return os.path.abspath(path)
    raise UsageError(f"{file_name(name)}: there is no such Vela configuration, here or among Vela's own")


def vela_version() -> str:
    return metadata.version(VELA)
