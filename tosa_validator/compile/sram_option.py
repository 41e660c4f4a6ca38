"""The option `--sram`, which the command and the library share."""

from tosa_validator.core.declared_options import Option, WrongValue
from tosa_validator.run.options import size_in_bytes

# The most that every Ethos-U can address.
_LARGEST = 1 << 32


def _size(value: object) -> int:
    if not 0 < (size := size_in_bytes(value)) < _LARGEST:
        raise WrongValue("a size above 0 and below 4GiB")
    return size


SRAM = Option("--sram", "SIZE", "find the quickest schedule that fits, as in 512KiB", convert=_size, setting=True)
