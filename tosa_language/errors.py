"""The one exception of the language and of the generator."""


class SpecError(Exception):
    """A file of constraints, or another input of the generator, is malformed. The message says where."""
