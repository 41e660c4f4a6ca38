"""One file with the compiled code of every module, which the wheel carries and the command imports from.

A check needs some 180 small modules, and finding and opening each takes about a quarter of its time. Everything works
without the file: a checkout has none, another version of Python passes it over, and the library never looks at it.
"""

import marshal
import mmap
import os
import sys
from importlib.machinery import ModuleSpec, SourceFileLoader
from types import CodeType

FILE_NAME = f"modules.{sys.implementation.cache_tag}.bin"
_HEADER_BYTES = 4
# An installer writes the sources and that file within this many seconds of each other.
_INSTALLING_TIME = 60


def pack(sources: dict[str, bytes]) -> bytes:
    """The file's contents, for sources that go by their paths in the wheel."""
    index, body = {}, bytearray()
    for path, source in sources.items():
        code = marshal.dumps(compile(source, path, "exec", dont_inherit=True, optimize=0))
        module = path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
        index[module] = path.endswith("/__init__.py"), len(source), len(body), len(code)
        body += code
    header = marshal.dumps(index)
    return len(header).to_bytes(_HEADER_BYTES) + header + body


def install() -> None:
    path = os.path.join(os.path.dirname(__file__), FILE_NAME)
    if os.path.exists(path):
        sys.meta_path.insert(0, _Finder(path))


class _Finder:
    def __init__(self, path: str) -> None:
        with open(path, "rb") as file:
            self._data = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
        self._body = _HEADER_BYTES + int.from_bytes(self._data[:_HEADER_BYTES])
        self._index = marshal.loads(self._data[_HEADER_BYTES : self._body])
        self._root = os.path.dirname(os.path.dirname(path))
        self._installed_by = os.stat(path).st_mtime + _INSTALLING_TIME

    def find_spec(self, name: str, folders: object = None, target: object = None) -> ModuleSpec | None:
        """None, which leaves it to Python, for a module of another installation or one that has been edited."""
        if name not in self._index:
            return None
        is_package, source_size, start, size = self._index[name]
        stem = self._root + os.sep + name.replace(".", os.sep)
        source = f"{stem}{os.sep}__init__.py" if is_package else f"{stem}.py"
        if folders != [stem.rpartition(os.sep)[0]] or not self._is_as_installed(source, source_size):
            return None
        loader = _Loader(name, source)
        loader.code = self._data[self._body + start : self._body + start + size]
        spec = ModuleSpec(name, loader, origin=source)
        spec.submodule_search_locations = [stem] if is_package else None
        return spec

    def _is_as_installed(self, source: str, size: int) -> bool:
        try:
            found = os.stat(source)
        except OSError:
            return False
        return found.st_size == size and found.st_mtime <= self._installed_by


class _Loader(SourceFileLoader):
    code: memoryview

    def get_code(self, fullname: str) -> CodeType:
        code: CodeType = marshal.loads(self.code)
        return code
