"""The generator of legal and illegal graphs, and the conformance suite that is made from it.

`choices` and `draft` hold one node in the making, `recipes` and `assembly` finish it, and `faults` spoil it.
`generator` drives them, and `structure` adds the rules about whole graphs. `contents` and `folder` are the suite,
and `single` serves the hypothesis strategies.
"""

from tosa_validator.suite.folder import write_suite

__all__ = ["write_suite"]
