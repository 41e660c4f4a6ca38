"""Bounds on the work that one file may ask for. Each is far above real use."""

MAX_OPERATORS = 2_000_000
MAX_TENSORS = 5_000_000
MAX_RANK = 64
# Above MAX_NESTING of level `none`, so that the rule is what a deep graph meets first.
MAX_NESTING = 300
MAX_UNROLLED_STEPS = 4096
MAX_FOLDED_ELEMENTS = 1 << 22
MAX_MLIR_BYTES = 1 << 30
# How many times over a flatbuffer may be read, through offsets that point at the same data.
MAX_READ_FACTOR = 8
# Every file may ask for this much work on top of that, in bytes read.
SPARE_WORK = 1 << 20
# Many findings may quote one name of a .tosa file, so a longer one is shortened.
MAX_NAME_LENGTH = 1024
# A pipe cannot be mapped, so it is held in memory.
MAX_PIPED_BYTES = 1 << 31
MAX_CALL_DEPTH = 64
# A model may expand to this many TOSA operators for each of its own, and this many besides.
MAX_NODES_PER_OPERATOR = 128
MAX_EXTRA_NODES = 400_000
# The work of computing a file's constants, in bytes: so much for each byte of the file, and so much besides.
MAX_WORK_PER_BYTE = 256
MAX_EXTRA_WORK = 1 << 28
# Arrays and dictionaries within one attribute of MLIR text.
MAX_ATTRIBUTE_NESTING = 50
# The operators that a model gains when each call of a subgraph is given a copy of its own.
MAX_REPEATED_OPERATORS = 100_000
# The positions that a mapping may list in one constant.
MAX_INDEX_TABLE = 1 << 24
# Combining rows at run-time indices takes a masked copy of every row for each result. So many elements go at a time.
MAX_MASKED_ELEMENTS = 1 << 26
# The debug information of one operator, in characters. More is passed over.
MAX_DEBUG_TEXT = 1 << 20
# How long `verify` waits for one run of a model or of its export.
MAX_RUN_SECONDS = 600
# The TOSA and VGF graphs of an ExecuTorch program, and the models of a bundle.
MAX_DELEGATED_GRAPHS = 4096
MAX_BUNDLED_MODELS = 64
# Archives within archives, the members of them all, and the bytes of one list of members.
MAX_ZIP_NESTING = 4
MAX_ZIP_MEMBERS = 10_000
MAX_ZIP_DIRECTORY = 1 << 21
# A compressed model cannot be read in place, so it is held in memory. This is for all those of a bundle together.
MAX_EXPANDED_BYTES = 1 << 26
# What one SPIR-V module may define: its types, constants, tensors and strings.
MAX_SPIRV_IDS = 4_000_000
# The graphs and shaders that one .vgf runs.
MAX_SEGMENTS = 10_000
# The steps that the limits in a user's device file may take on one graph, in all and for each node and constant value.
# All the forms that are tried for one model have as many again.
SPARE_LIMIT_STEPS = 10_000_000
LIMIT_STEPS_PER_NODE = 5_000
LIMIT_STEPS_PER_VALUE = 40
# Shape inference may try this many shapes of operands for each node, and this many besides. Then it stops.
MAX_INFERENCE_WORK_PER_NODE = 400
SPARE_INFERENCE_WORK = 200_000
# A constant up to this size is read to choose a mapping or to narrow a warning. A larger one may hold anything.
MAX_VALUES_READ = 256
# How long Vela may take over one file.
MAX_VELA_SECONDS = 900
# What the executor of compiled files takes on: the bytes of a file's tensors, the values of one operation, and the
# values that all the operations of one call pass through, which is about a minute's work.
MAX_ARENA_BYTES = 1 << 29
MAX_NPU_ELEMENTS = 1 << 25
MAX_NPU_WORK = 1 << 32
