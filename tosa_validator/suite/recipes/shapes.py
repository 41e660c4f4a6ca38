"""The operators that compute shapes."""

from tosa_validator.suite.draft import Draft, constant


def _output(draft: Draft, length: int) -> None:
    draft.symbols["length(output)"] = draft.exactly("output length", length, "output-length")


def _binary(draft: Draft) -> int:
    length = max(draft.pick("length(input1)"), draft.pins.get("length(input2)", 0))
    draft.symbols["length(input1)"] = length
    draft.symbols["length(input2)"] = draft.exactly("other length", length, "same-length")
    return length


def _arithmetic(draft: Draft) -> None:
    _output(draft, _binary(draft))


def _division(draft: Draft) -> None:
    _arithmetic(draft)
    draft.values["input1"] = [draft.pick("dividend", 0, 9, least=(0, "dividend-not-negative"))]
    draft.values["input2"] = [draft.pick("divisor", least=(1, "divisor-positive"))]


def _assert_equal(draft: Draft) -> None:
    _binary(draft)
    size = draft.between(2, 5)
    draft.values.update(input1=[size], input2=[size])
    draft.attributes["allow_broadcast"] = draft.coin()
    name = draft.one_of(["input1", "input2"])
    if draft.breaks("equal"):
        draft.values[name] = [size + 1]
    elif draft.attributes["allow_broadcast"] or draft.breaks("equal", "by a 1"):
        draft.values[name] = [1]


def _unary(draft: Draft) -> None:
    _output(draft, draft.pick("length(input)"))
    least = (0, "exponent-not-negative") if draft.operator.name == "EXP2_SHAPE" else (1, "input-positive")
    draft.values["input"] = [draft.pick("value", 0, 9, least=least)]


def _concat(draft: Draft) -> None:
    total = draft.pins.get("length(output)")
    lengths = [draft.between(1, 3) for _ in range(draft.pick("length(input)", 1, 3, least=(1, "not-empty")))]
    if lengths:
        lengths[0] = total or draft.pick("first length", 1, 3, least=(1, "not-empty"))
    draft.operands["input"] = [constant("shape", (length,), [2, 3]) for length in lengths]
    _output(draft, sum(lengths) or 1)


def _slice(draft: Draft) -> None:
    length = draft.pick("length(input)")
    start = draft.pick("start", 0, length - 1, least=(0, "within-input"))
    size = draft.pick("size", least=(1, "size-positive"), most=(length - max(0, start), "within-input"))
    draft.values.update(start=[start], size=[size])
    _output(draft, size or 1)


def _dim(draft: Draft) -> None:
    draft.axis(len(draft.shape("shape")))
    _output(draft, 1)


RECIPES = {
    "ADD_SHAPE MAX_SHAPE MIN_SHAPE MUL_SHAPE SUB_SHAPE": _arithmetic,
    "DIV_CEIL_SHAPE DIV_FLOOR_SHAPE MOD_SHAPE": _division,
    "ASSERT_EQUAL_SHAPE": _assert_equal,
    "EXP2_SHAPE LOG2_CEIL_SHAPE LOG2_FLOOR_SHAPE": _unary,
    "CONCAT_SHAPE": _concat,
    "SLICE_SHAPE": _slice,
    "DIM": _dim,
}
