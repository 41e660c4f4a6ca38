"""One file with the compiled code of every module, which the wheel carries and the command imports from.

A check needs some 180 small modules, and importing them one by one takes about a third of its time. Everything works
without the file: a checkout has none, another version of Python passes it over, and the library never looks at it.
"""

import marshal
import mmap
import os
import sys
from importlib.machinery import ModuleSpec, SourceFileLoader
from types import CodeType, ModuleType

FILE_NAME = f"modules.{sys.implementation.cache_tag}.bin"
_LENGTH_BYTES = 4
# An installer writes the sources and that file within this many seconds of each other.
_INSTALLING_TIME = 60


def pack(sources: dict[str, bytes], common: list[str]) -> bytes:
    """The file's contents, for sources that go by their paths in the wheel.

    `common` names the modules that every check imports, each after those that it needs.
    """
    index, codes, body = {}, {}, bytearray()
    for path, source in sources.items():
        name = path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
        codes[name] = compile(source, path, "exec", dont_inherit=True, optimize=0)
        start = len(body)
        body += marshal.dumps(codes[name])
        index[name] = path.endswith("/__init__.py"), len(source), start, len(body)
    head = marshal.dumps((index, {name: codes[name] for name in common}))
    return len(head).to_bytes(_LENGTH_BYTES) + head + body


def install() -> None:
    """Imports the common modules now, and the others when they are asked for."""
    path = os.path.join(os.path.dirname(__file__), FILE_NAME)
    if os.path.exists(path):
        finder = _Finder(path)
        sys.meta_path.insert(0, finder)
        finder.import_common()


class _Finder:
    def __init__(self, path: str) -> None:
        with open(path, "rb") as file:
            data = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
        head_end = _LENGTH_BYTES + int.from_bytes(data[:_LENGTH_BYTES])
        self._index, self._common = marshal.loads(data[_LENGTH_BYTES:head_end])
        self._body = data[head_end:]
        self._root = os.path.dirname(os.path.dirname(path))
        self._installed_by = os.stat(path).st_mtime + _INSTALLING_TIME

    def import_common(self) -> None:
        for name, code in self._common.items():
            package, _, last_name = name.rpartition(".")
            parent = sys.modules.get(package)
            if parent and name not in sys.modules and (spec := self.find_spec(name, parent.__path__)):
                module = sys.modules[name] = ModuleType(name)
                module.__spec__, module.__loader__, module.__package__ = spec, spec.loader, spec.parent
                if spec.submodule_search_locations:
                    module.__path__ = spec.submodule_search_locations
                exec(code, vars(module))
                setattr(parent, last_name, module)
            elif name not in sys.modules:
                __import__(name)

    def find_spec(self, name: str, folders: object = None, target: object = None) -> ModuleSpec | None:
        """None, which leaves it to Python, for a module of another installation or one that has been edited."""
        if name not in self._index:
            return None
        is_package, source_size, start, end = self._index[name]
        stem = self._root + os.sep + name.replace(".", os.sep)
        source = f"{stem}{os.sep}__init__.py" if is_package else f"{stem}.py"
        if folders != [stem.rpartition(os.sep)[0]] or not self._is_as_installed(source, source_size):
            return None
        loader = _Loader(name, source)
        loader.code = self._body[start:end]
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
