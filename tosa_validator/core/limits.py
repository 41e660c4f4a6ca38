"""Bounds on the work that one file may ask for. Each is far above real use.

The table in docs/limits.md is generated from this file: a row from each limit's comment, under each `##` heading.
"""

## Reading any file

# Operators in a file.
MAX_OPERATORS = 2_000_000
# Tensors in a flatbuffer.
MAX_TENSORS = 5_000_000
# The rank of a tensor.
MAX_RANK = 64
# Regions within regions. This is above the bound of level `none`, so a deep graph breaks that rule first.
MAX_NESTING = 300
# How many times over a file may be read, when its offsets, shapes or nested constants refer to the same data.
MAX_READ_FACTOR = 8
# Bytes that any file may have read on top of that.
SPARE_WORK = 1 << 20
# Bytes of a pipe, which has to be held in memory.
MAX_PIPED_BYTES = 1 << 31

## Particular formats

# Characters of a name in a `.tosa` file, or of a path in debug information. A digest replaces a longer name's end.
MAX_NAME_LENGTH = 1024
# Characters of one operator's debug information. With more, its findings have no Python line.
MAX_DEBUG_TEXT = 1 << 20
# Bytes of MLIR text.
MAX_MLIR_BYTES = 1 << 30
# Arrays and dictionaries within one attribute of MLIR text.
MAX_ATTRIBUTE_NESTING = 50
# TOSA and VGF graphs in a `.pte`.
MAX_DELEGATED_GRAPHS = 4096
# Models in a `.litertlm` or a `.task`.
MAX_BUNDLED_MODELS = 64
# Archives within archives, the outermost included.
MAX_ZIP_NESTING = 4
# Members of all those archives.
MAX_ZIP_MEMBERS = 10_000
# Bytes of one archive's list of members.
MAX_ZIP_DIRECTORY = 1 << 21
# Bytes that the compressed members of a `.task` expand to. Stored ones are read in place, and do not count.
MAX_EXPANDED_BYTES = 1 << 26
# Graphs and shaders in a `.vgf`, or shaders in a SPIR-V module.
MAX_SEGMENTS = 10_000
# Types, constants and results in a SPIR-V module.
MAX_SPIRV_IDS = 4_000_000

## Mapping a model

# Nested calls of subgraphs.
MAX_CALL_DEPTH = 64
# Operators that a model gains when each call of a subgraph has a copy of its own.
MAX_REPEATED_OPERATORS = 100_000
# TOSA operators that a model maps to, for each of its own. Scanning a long constant counts too.
MAX_NODES_PER_OPERATOR = 128
# TOSA operators on top of those.
MAX_EXTRA_NODES = 400_000
# Bytes of constants that one check or one export may compute and write, for each byte of the file.
MAX_WORK_PER_BYTE = 256
# Such bytes on top of those.
MAX_EXTRA_WORK = 1 << 28
# Steps that one operator unrolls into, such as those of an LSTM's sequence. With more, it is `unmappable`.
MAX_UNROLLED_STEPS = 4096
# Entries of a constant that a mapping makes, such as a RANGE. With more, the operator is `unmappable`.
MAX_INDEX_TABLE = 1 << 24
# Elements that folding may grow a constant to. The rules may read 8 times as many. A larger one is computed at run
# time, and the file is `undecided` or `unmappable` if its values are needed.
MAX_FOLDED_ELEMENTS = 1 << 22
# Elements that one step masks, when rows are combined at run-time indices. More take several steps.
MAX_MASKED_ELEMENTS = 1 << 26
# Values of a constant that are read to choose a mapping or to narrow a warning. A larger one may hold anything.
MAX_VALUES_READ = 256

## Judging a graph

# Shapes of operands that inference may try, for each operator. With more, the graph is `undecided`.
MAX_INFERENCE_WORK_PER_NODE = 400
# Shapes that it may try on top of those.
SPARE_INFERENCE_WORK = 200_000
# Steps that the limits in a device's file may take, for each operator of a graph.
LIMIT_STEPS_PER_NODE = 5_000
# The same, for each value of a constant.
LIMIT_STEPS_PER_VALUE = 40
# Steps on top of those. All the forms that are tried for one model have as many again.
SPARE_LIMIT_STEPS = 10_000_000

## Running and compiling

# Seconds that `verify` waits for one run of a model or of its export.
MAX_RUN_SECONDS = 600
# Seconds that Vela may take over one file. After that, it counts as having failed.
MAX_VELA_SECONDS = 900
# Bytes of a compiled file's tensors. A file that is past this limit or the next two is not run, and so is unproved.
MAX_ARENA_BYTES = 1 << 29
# Values of one operation of the NPU.
MAX_NPU_ELEMENTS = 1 << 25
# Values that one call of a compiled file passes through, with 64 multiplications as one. That takes about a minute.
MAX_NPU_WORK = 1 << 32
