"""The position of each operand of a full LSTM. Most groups have one for each gate."""

INPUT_GATE, FORGET_GATE, CELL_GATE, OUTPUT_GATE = range(4)

WEIGHTS = (1, 2, 3, 4)
RECURRENT_WEIGHTS = (5, 6, 7, 8)
# The cell gate has no peephole.
PEEPHOLES = {INPUT_GATE: 9, FORGET_GATE: 10, OUTPUT_GATE: 11}
BIASES = (12, 13, 14, 15)
PROJECTION, PROJECTION_BIAS = 16, 17
HIDDEN_STATE, CELL_STATE = 18, 19
NORMS = (20, 21, 22, 23)
CELL_WEIGHTS = (*WEIGHTS, *RECURRENT_WEIGHTS, *PEEPHOLES.values(), PROJECTION)

# A bidirectional LSTM has the operands up to the projection's bias twice, the backward ones so many positions later.
BACKWARD = 17
# It then has these, of which the pairs are for the forward and the backward direction.
BIDIRECTIONAL_STATES = ((35, 36), (37, 38))
AUXILIARY_INPUT = 39
AUXILIARY_WEIGHTS = ((40, 41, 42, 43), (44, 45, 46, 47))


def backward(*positions: int) -> tuple[int, ...]:
    return tuple(position + BACKWARD for position in positions)


def both_ways(*positions: int) -> tuple[int, ...]:
    return positions + backward(*positions)
