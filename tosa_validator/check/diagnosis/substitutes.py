"""What to write instead of an operator that a converter leaves in floating point, or that a device lacks."""

UNROLL = "Give the recurrent layer unroll=True, and the model a fixed batch."

_STATE = "A stateful layer keeps its state in float, so pass the state in and out as tensors."
_WAVES = "Compute sines and cosines beforehand, and give them as constants or inputs."
_LOOK_UP = "If that is an embedding layer, do its look-up in the application."
_FEATURES = "Compute the spectrogram in the application, or as a 1D convolution whose weights are the Fourier basis."

# The converter quantizes none of these, and no table can stand for them.
NEVER_QUANTIZED = {
    "CONV_3D": "Replace the 3D convolution with a 2D one, with the frames as channels.",
    "CONV_3D_TRANSPOSE": "Replace the transposed 3D convolution with a 2D one, with the frames as channels.",
    "CUMSUM": "Write the cumulative sum as a matrix product with a triangular matrix of ones.",
    "RFFT2D": _FEATURES,
    "COMPLEX_ABS": _FEATURES,
}

IN_ANY_FRAMEWORK = NEVER_QUANTIZED | {
    "ELU": "Use a leaky ReLU instead of ELU.",
    "PRELU": "Have the quantization cover PRELU, or for slopes up to 1, write it as maximum(x, slopes * x).",
    "SQUARE": "Write the square as x * x, also inside a normalization layer.",
    "POW": "Write a whole power as a product, such as x * x * x.",
    "SQRT": "Write the square root as x * rsqrt(x).",
    "DIV": "For a positive divisor y, write x / y as x * r * r, where r is rsqrt(y).",
    "SIN": _WAVES,
    "COS": _WAVES,
    "SQUARED_DIFFERENCE": "Use 8-bit activations for the normalization layers, not 16-bit ones.",
}

IN_KERAS = IN_ANY_FRAMEWORK | {
    "CAST": 'Avoid casts to and from float, and declare an input of indices with dtype="int32".',
    "READ_VARIABLE": _STATE,
    "ASSIGN_VARIABLE": _STATE,
}

IN_TORCH = IN_ANY_FRAMEWORK | {
    "EMBEDDING_LOOKUP": "Add the embedding to the quantization recipe, or look it up in the application.",
}

ON_A_SMALL_DEVICE = {
    "EMBEDDING_LOOKUP": _LOOK_UP,
    "GATHER": _LOOK_UP,
    "RESIZE_BILINEAR": "Try nearest-neighbour upsampling by a whole factor.",
    "TOPK_V2": "Return all the scores, and pick the best in the application.",
}
