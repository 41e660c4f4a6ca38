"""Runs a model in LiteRT. That can abort the process, so call it through a `Worker`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import numpy.typing as npt

from tosa_validator.core.errors import RunError
from tosa_validator.core.worker import one_line
from tosa_validator.formats.tflite.model import Signature
from tosa_validator.formats.tflite.reader import read_model
from tosa_validator.verify.runner_types import Array, Calls, Results


def run_litert(
    model: bytes,
    calls: Calls,
    signature: str | None = None,
    tensors: Sequence[int] | None = None,
    prelude: Sequence[tuple[str | None, Sequence[npt.ArrayLike]]] = (),
    may_give_bf16: bool = True,
) -> Results:
    """What LiteRT's reference kernels give, for a signature or else for the first subgraph.

    Inputs are resized to the arrays given. With `tensors`, a call gives those of the subgraph in place of its outputs.
    The `prelude` has calls of other signatures, which come first.
    """
    from ai_edge_litert.interpreter import Interpreter, OpResolverType

    if may_give_bf16:
        import ml_dtypes  # noqa: F401  # LiteRT can give bf16 only once numpy knows the type. It is slow to import.

    try:
        interpreter = Interpreter(
            model_content=model,
            experimental_op_resolver_type=OpResolverType.BUILTIN_REF,
            experimental_preserve_all_tensors=tensors is not None,
        )
        entries = {each.key: each for each in read_model(model).signatures} if signature is not None or prelude else {}

        def invoke(key: str | None, call: Sequence[npt.ArrayLike], shown: Sequence[int] | None) -> list[Array]:
            if key is None or entries[key].subgraph.index == 0:
                return _call_first_subgraph(interpreter, call, shown)
            return _call_signature(interpreter, entries[key], call, shown)

        for key, call in prelude:
            invoke(key, call, ())
        return [invoke(signature, call, tensors) for call in calls]
    except (ValueError, RuntimeError) as error:
        raise RunError(one_line(str(error))) from None


def _call_first_subgraph(interpreter: Any, call: Sequence[npt.ArrayLike], tensors: Sequence[int] | None) -> list[Array]:
    inputs = list(zip(interpreter.get_input_details(), call, strict=True))
    for detail, values in inputs:
        if np.shape(values) != tuple(detail["shape"]):
            interpreter.resize_tensor_input(detail["index"], np.shape(values))
    interpreter.allocate_tensors()
    for detail, values in inputs:
        interpreter.set_tensor(detail["index"], np.asarray(values, detail["dtype"]))
    interpreter.invoke()
    wanted = [detail["index"] for detail in interpreter.get_output_details()] if tensors is None else tensors
    return [interpreter.get_tensor(index) for index in wanted]


def _call_signature(
    interpreter: Any, entry: Signature, call: Sequence[npt.ArrayLike], tensors: Sequence[int] | None
) -> list[Array]:
    given = dict(zip(entry.subgraph.inputs, call, strict=True))
    interpreter.get_signature_runner(entry.key)(**{name: np.asarray(given[x]) for name, x in entry.inputs.items()})
    wanted = [tensor.index for tensor in entry.subgraph.outputs] if tensors is None else tensors
    return [interpreter.get_tensor(index, entry.subgraph.index) for index in wanted]
