"""The process of `tosa-validate`, or of `python -m tosa_validator`: a quick start and a quick end."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]  # `signal` would import enum.
import os
import sys
from _frozen_importlib import ModuleSpec  # As in importlib.machinery, which imports more than a check does.
from _frozen_importlib_external import SourceFileLoader

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import NoReturn


class DirectFinder:
    """Finds our submodules in their package's folder, and leaves all else to Python's finders.

    A check imports a hundred small modules, and the usual search for each takes a quarter of its time.
    """

    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if not path or not name.startswith(("tosa_validator.", "tosa_rules.")):
            return None
        stem = f"{path[0]}{os.sep}{name.rpartition('.')[2]}"
        for file, folders in ((f"{stem}.py", None), (f"{stem}{os.sep}__init__.py", [stem])):
            if os.access(file, os.F_OK):
                spec = ModuleSpec(name, SourceFileLoader(name, file), origin=file)
                spec.submodule_search_locations = folders
                return spec
        return None


def main() -> NoReturn:
    # Unwind on SIGTERM as on Ctrl-C, so that no temporary file stays behind.
    _signal.signal(_signal.SIGTERM, _signal.default_int_handler)
    sys.meta_path.insert(0, DirectFinder())
    from tosa_validator.cli import run

    # All output has been flushed by then, and tearing the interpreter down would take a tenth of a small check.
    os._exit(run(sys.argv[1:]))


if __name__ == "__main__":
    main()
