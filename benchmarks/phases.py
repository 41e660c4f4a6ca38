"""Print the CPU seconds of start-up, reading, mapping and checking one model, as a JSON list."""

import gc
import sys
from itertools import pairwise
from time import process_time

from tosa_rules import widest_target
from tosa_validator.check.parts import DEFAULT_VERSION
from tosa_validator.engine.judge import judge
from tosa_validator.formats.source import load
from tosa_validator.formats.tflite.reader import read_model
from tosa_validator.mapping.entries import map_model

gc.disable()  # as the command does
target = widest_target(DEFAULT_VERSION)
marks = [0.0, process_time()]
model = read_model(load(sys.argv[1]))
marks.append(process_time())
graph = map_model(model, target).graph
marks.append(process_time())
judge(graph, target)
marks.append(process_time())
print([after - before for before, after in pairwise(marks)])
