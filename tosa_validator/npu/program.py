"""A command stream, decoded once into operations that can be run any number of times.

Each operation runs whole and in its turn, so waits and block dependencies have no effect.
"""

from collections.abc import Sequence

from tosa_validator.formats.ethos_u import npu_of_payload
from tosa_validator.npu.decoding import STEP_WORK, Step
from tosa_validator.npu.errors import FaultyFile, NotModelled, blaming
from tosa_validator.npu.machine import INTERNAL, Machine, Observer, Regions
from tosa_validator.npu.memory import Memory
from tosa_validator.npu.stream import unwrap
from tosa_validator.npu.u55 import U55Decoder
from tosa_validator.npu.u85 import U85Decoder
from tosa_validator.npu.weights import WeightDecoder

_NO_EFFECT = frozenset(("OP_IRQ", "OP_DMA_WAIT", "OP_KERNEL_WAIT", "OP_PMU_MASK"))


class Program:
    """`npu` is Vela's name for the NPU in the stream's header. One run takes `work`, and uses the `regions`."""

    def __init__(self, payload: bytes, most_work: int) -> None:
        if (npu := npu_of_payload(payload)) is None:
            raise FaultyFile("its first input is not a command stream for an Ethos-U")
        stream = unwrap(payload)
        decoder = (U85Decoder if npu.startswith("ethos-u85") else U55Decoder)(stream)
        self._steps: list[tuple[str, Step]] = []
        for command, value in stream.commands(decoder.commands):
            if command == "OP_STOP":
                break
            if not command.startswith("OP_"):
                decoder.registers[command] = value
            elif command not in _NO_EFFECT:
                place = f"operation {len(self._steps)} ({command.removeprefix('OP_')})"
                with blaming(place):
                    self._steps.append((place, decoder.step(command, value)))
                decoder.work += STEP_WORK
                if decoder.work > most_work:
                    raise too_much_work()
        else:
            raise FaultyFile("the stream never stops")
        self.npu, self.work, self.regions = npu, decoder.work, decoder.regions
        self._internal_bytes = decoder.internal_bytes

    def run(self, regions: Sequence[Memory], weights: WeightDecoder, observer: Observer | None = None) -> None:
        """Runs the stream on the memory behind each of its base addresses."""
        machine = Machine(Regions(enumerate(regions)), weights, observer)
        machine.regions[INTERNAL] = Memory.blank("the NPU's own memory", self._internal_bytes)
        for place, step in self._steps:
            with blaming(place):
                step(machine)


def too_much_work() -> NotModelled:
    return NotModelled("more work in one call than the executor's limit allows")
