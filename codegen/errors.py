"""The generator's one exception."""


class SpecError(Exception):
    """An input of the generator is malformed or not understood. The message says where."""
