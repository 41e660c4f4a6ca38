"""`verify_model`, for the library."""

from math import inf

from tosa_validator.check.library import Given, data_of, device_of, name_of
from tosa_validator.check.options import GivenShapes, Options, Rounding
from tosa_validator.check.sources import naming
from tosa_validator.core.errors import UsageError
from tosa_validator.graph.nodes import Graph
from tosa_validator.verify.entries import Tolerances
from tosa_validator.verify.given_inputs import GivenInputs, arrays_of
from tosa_validator.verify.result import Verification
from tosa_validator.verify.run import verify


def verify_model(
    source: Given,
    target: str | None = None,
    *,
    inputs: GivenInputs | None = None,
    seed: int = 0,
    tolerance: int | None = None,
    float_tolerance: float | None = None,
    input_shapes: GivenShapes | None = None,
    rounding: Rounding | None = None,
    signature: str | None = None,
    exact: bool = False,
) -> Verification:
    """Run a TFLite model in LiteRT and its export in Arm's reference model, and compare every signature's outputs.

    `inputs` are arrays or the paths of .npy or .npz files: one, a list, or a mapping by name. Without them, random
    and extreme ones are made from `seed`, and others are searched for if those leave an output still.
    `tolerance` is in steps, and `float_tolerance` a share of the largest value.

    Raises ConformanceError if the model has no export, RunError if LiteRT cannot run it, and UsageError if an
    argument is wrong or the `verify` extra is not installed.
    """
    if isinstance(source, Graph):
        raise UsageError("verify compares a TFLite model with its export, and this is a TOSA graph")
    _require_amount("seed", seed, (int,))
    _require_amount("tolerance", 0 if tolerance is None else tolerance, (int,))
    _require_amount("float_tolerance", 0 if float_tolerance is None else float_tolerance, (int, float))
    options = Options(input_shapes=input_shapes, rounding=rounding, signature=signature, exact=exact)
    device, name = device_of(target), name_of(source)
    arrays = None if inputs is None else arrays_of(inputs)
    with naming(name):
        return verify(
            name, bytes(data_of(source)), device, options, Tolerances(tolerance, float_tolerance), arrays, seed
        )


def _require_amount(name: str, value: float, kinds: tuple[type, ...]) -> None:
    if isinstance(value, bool) or not isinstance(value, kinds) or not 0 <= value < inf:
        raise UsageError(f"{name} takes a {'number' if float in kinds else 'whole number'} of 0 or more, not {value!r}")
