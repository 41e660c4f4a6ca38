"""The rules under which the command reports a file that it could not check."""

RULES = {
    "file.unreadable": "The file is a whole TFLite model, TOSA flatbuffer or MLIR text, within our limits.",
    "file.wrong-argument": "The input shapes and the signature suit the file, and your constraints run on it.",
}
