"""What an imaginary accelerator adds to TOSA's rules.

tosa-validate check model.tflite --target TOSA-1.0+INT+8k --constraints examples/device_constraints.py
"""

import math

from tosa_validator import NodeView, constraint

BUFFER_ELEMENTS = 1 << 20


@constraint("CONV2D", "DEPTHWISE_CONV2D")
def unit_stride(node: NodeView) -> bool:
    """Convolutions must have a stride of 1.

    Follow a convolution of stride 1 with a pooling layer.
    """
    return all(stride == 1 for stride in node.attributes["stride"])


@constraint("CONV2D", origin="FULLY_CONNECTED")
def single_batch(node: NodeView) -> bool:
    """A fully connected layer must have one row of input."""
    return math.prod(node.inputs[0].shape[:-1]) == 1


def fits_buffer(node: NodeView) -> bool:
    """Each result must fit the on-chip buffer.

    Lower the resolution of the input.
    """
    return all(math.prod(output.shape) <= BUFFER_ELEMENTS or output.is_constant for output in node.outputs)


CONSTRAINTS = [unit_stride, single_batch, fits_buffer]
