"""RESCALE, CAST and CONST."""

from tosa_rules.language import is_integer
from tosa_validator.graph.packing import BITS
from tosa_validator.suite.draft import Draft

_SIDES = ("input", "output")
_MIDDLE_OF_UINT16 = -32768


def _rescale(draft: Draft) -> None:
    scale32 = _rounding(draft)
    _signs(draft)
    zero_point, _ = (_zero_point(draft, side) for side in _SIDES)
    _channels(draft)
    draft.types["mul_t"] = "i32" if scale32 != draft.breaks("multiplier-type") else "i16"
    # The shift is greater than the input's width, which keeps any input within what the scaling can take.
    width = min(BITS[draft.dtype("input")], 48)
    multiplier = draft.pick("multiplier", 1, 1 << min(width, 14), least=(0, "multiplier-not-negative"))
    shift = draft.pick("shift", width + 1, width + 4, least=(2, "shift-range"), most=(62, "shift-range"))
    draft.values.update(multiplier=[multiplier], shift=[shift])
    if scale32:
        _probe_input(draft, zero_point)


def _probe_input(draft: Draft, zero_point: int) -> None:
    """Less its zero point, a constant input has to fit a signed integer of `shift` bits."""
    bits, reach = 5, 16
    dtype, is_unsigned = draft.dtype("input"), draft.attributes["input_unsigned"]
    wrap = 1 << BITS[dtype]
    # An unsigned value is stored as the signed one with the same bits.
    zero = zero_point % wrap if is_unsigned else zero_point
    least = (zero - reach, "input-range") if zero > reach or not is_unsigned else None
    most = (zero + reach - 1, "input-range") if zero + reach < wrap else None
    if (value := draft.edge("unsigned input" if is_unsigned else "input", least=least, most=most)) is not None:
        draft.values.update(input=[value - wrap if value >= wrap // 2 else value], shift=[bits])
    if dtype == "i8" and not is_unsigned and (shift := draft.edge("shift of 128", least=(9, "input-range"))):
        draft.values.update(input=[127], input_zp=[-1], shift=[shift])


def _rounding(draft: Draft) -> bool:
    if draft.dtype("input") == "i48":
        draft.enum("rounding_mode", but="DOUBLE_ROUND")
        scale32 = draft.breaks("scale32-input")
    elif draft.enum("rounding_mode") == "DOUBLE_ROUND":
        scale32 = not draft.breaks("double-round-scale32")
    else:
        scale32 = draft.coin()
    draft.attributes["scale32"] = scale32
    return scale32


def _signs(draft: Draft) -> None:
    if all(draft.dtype(side) in ("i8", "i16") for side in _SIDES):
        unsigned = draft.one_of([(), ("input",), ("output",)])
        sides = _SIDES if draft.breaks("both-unsigned") else tuple[str, ...](unsigned)
    else:
        sides = tuple(side for side in _SIDES if draft.breaks(f"unsigned-{side}-types"))
    draft.attributes.update({f"{side}_unsigned": side in sides for side in _SIDES})


def _zero_point(draft: Draft, side: str) -> int:
    name, dtype = f"{side}_zp", draft.dtype(side)
    if dtype == "i8":
        value = draft.pick(name, -100, 100)
    elif dtype == "i16" and draft.attributes[f"{side}_unsigned"]:
        value = draft.one_of([0, _MIDDLE_OF_UINT16]) + draft.breaks(f"unsigned-{side}-zero-point")
    else:
        value = draft.pick(name, 0, 0, least=(0, f"{side}-zero-point"), most=(0, f"{side}-zero-point"))
    draft.values[name] = [value]
    return value


def _channels(draft: Draft) -> None:
    shape = draft.shape("shape")
    per_channel = bool(draft.pins.get("per_channel", draft.coin())) if shape else draft.breaks("per-channel-rank")
    draft.attributes["per_channel"] = per_channel
    draft.exactly("NC", shape[-1] if per_channel and shape else 1, "channel-count")


def _cast(draft: Draft) -> None:
    if "input_unsigned" in draft.arguments:
        is_unsigned = draft.coin() if is_integer(draft.dtype("input")) else draft.breaks("unsigned-input-type")
        draft.attributes["input_unsigned"] = is_unsigned


def _constant(draft: Draft) -> None:
    if draft.dtype("output") == "i4":
        draft.values["output"] = [draft.pick("value", -7, 7, least=(-7, "int4-range"))]


RECIPES = {"RESCALE": _rescale, "CAST": _cast, "CONST": _constant}
