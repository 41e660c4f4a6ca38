import pytest

from codegen.emit import tosa_schema

SMALL = """
enum Op:uint32 { UNKNOWN = 0, MAX_POOL2D, ABS, }  // table Comment {}
union Attribute { MaxPool2dAttribute, AbsAttribute, }
table MaxPool2dAttribute { kernel: [int32] (force_align: 8); round: bool = false; }
table AbsAttribute {}
table TosaOperator { op:Op; attribute:Attribute; _inputs:[string]; }
"""


def generated(text):
    return tosa_schema.render(tosa_schema.parse(text))


def test_a_small_schema():
    module = {}
    exec(generated(SMALL), module)
    assert module["ENUMS"] == {"Op": {1: "MAX_POOL2D", 2: "ABS"}}
    assert module["ATTRIBUTES"] == {"MAX_POOL2D": {"kernel": "[int32]", "round": "bool"}}
    slots = module["TosaOperator"]
    assert (slots.OP, slots.ATTRIBUTE_TYPE, slots.ATTRIBUTE, slots.INPUTS) == (0, 1, 2, 3)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [("MAX_POOL2D, ABS", "ABS, MAX_POOL2D", "operator 1 is ABS"), ("= false", "= true", "the default true")],
)
def test_a_schema_that_the_reader_would_misread_is_refused(old, new, words):
    with pytest.raises(ValueError, match=words):
        generated(SMALL.replace(old, new))
