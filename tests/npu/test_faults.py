"""A wrong file is told apart from one that is beyond the executor, and neither is ever run past its fault."""

import numpy as np
import pytest

from fuzz.harnesses import run_compiled
from tests.npu.models import compiled_samples
from tests.npu.streams import FLASH, OUTPUT_AT, SPARE_AT, U55, U85, addition, copy, file_of, hand_written_files, payload
from tests.oracles import worker
from tosa_validator.formats.tflite.reader import read_model
from tosa_validator.npu.errors import FaultyFile, NotModelled
from tosa_validator.npu.executor import Executor

X = np.arange(16, dtype=np.int8) * 3 - 9
SUM = np.minimum(X.astype(int) + FLASH, 127).tolist()
each_family = pytest.mark.parametrize("npu", [U55, U85], ids=["u55", "u85"])


def run(npu, commands, **layout):
    return Executor(file_of(payload(npu, commands), **layout), worker()).invoke([X])[0].tolist()


@each_family
def test_the_sound_stream_adds(npu):
    assert run(npu, addition(npu)) == SUM


@each_family
@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"OFM_REGION": 0}, 'writes to tensor "read_only", which is in flash'),
        ({"IFM_BASE0": SPARE_AT}, 'reads byte 32 of tensor "scratch", which was never written'),
        ({"IFM_BASE0": 1}, "reads byte 16 of"),
        ({"OFM_BASE0": 33}, 'writes bytes 33 to 48 of tensor "scratch", which has 48'),
        ({"IFM2_BASE0": 1}, 'reads bytes 1 to 16 of tensor "read_only", which has 16'),
        ({"OFM_BASE0": OUTPUT_AT + 1}, 'the outputs: it reads byte 0 of tensor "y", which was never written'),
        ({"IFM_REGION": 7}, "uses region 7"),
        ({"OFM_SCALE": None}, "OFM_SCALE, which was never set"),
        ({"OFM_PRECISION": 0x103, "OFM_BASE0": 15}, "at the address 15, which is not a multiple of 2"),
    ],
)
def test_a_wrong_access_is_a_fault(npu, changes, message):
    with pytest.raises(FaultyFile, match=message):
        run(npu, addition(npu, **changes))


@each_family
def test_an_unknown_command_is_never_skipped(npu):
    with pytest.raises(FaultyFile, match="the command 0x01ff"):
        run(npu, [(0x1FF, 0), *addition(npu)])


@each_family
def test_a_damaged_payload_is_a_fault(npu):
    whole = payload(npu, addition(npu))
    for stream, message in [
        (payload(npu, addition(npu), stop=False), "never stops"),
        (whole[:-4], "its header says"),
        (whole[:-1], "whole number of words"),
        (b"POC1" + whole[4:], "not a command stream"),
    ]:
        with pytest.raises(FaultyFile, match=message):
            Executor(file_of(stream), worker()).invoke([X])


@each_family
@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"IFM_UPSCALE": 1}, "upscaling in an elementwise operation"),
        ({"OFM_HEIGHT_M1": 0xFFFF, "OFM_WIDTH_M1": 0xFFFF}, "past the limit"),
    ],
)
def test_a_mode_that_the_executor_lacks_is_no_fault(npu, changes, message):
    with pytest.raises(NotModelled, match=message):
        run(npu, addition(npu, **changes))


@each_family
def test_work_is_bounded_before_any_is_done(npu):
    commands = [*addition(npu, OFM_REGION=0), *[("OP_ELEMENTWISE", 1)] * 999]
    with pytest.raises(NotModelled, match="more work"):
        Executor(file_of(payload(npu, commands)), worker(), most_work=100_000).invoke([X])


@each_family
def test_the_cache_is_apart_from_the_arena_although_the_plan_puts_it_on_the_input(npu):
    commands = [*copy((0, 0), (2, 0)), *addition(npu, IFM2_REGION=2)]
    assert run(npu, commands, has_cache=True) == SUM
    assert run(npu, commands) == np.minimum(2 * FLASH.astype(int), 127).tolist()


def test_a_u55_may_copy_bytes_that_were_never_written_but_not_use_them():
    carried = copy((1, SPARE_AT), (2, 0))
    assert run(U55, [*carried, *addition(U55)], has_cache=True) == SUM
    with pytest.raises(FaultyFile, match="byte 0 of the cache, which was never written"):
        run(U55, [*carried, *addition(U55, IFM_REGION=2)], has_cache=True)


@pytest.mark.parametrize(
    ("offsets", "error", "message"),
    [
        ([-1, -1, 0, 0, 0], FaultyFile, "one offset for each of the 6 tensors"),
        ([-1, -1, 0, 0, -2, 16], FaultyFile, "the offset -2"),
        ([-1, -1, 0, 0, -1, 16], FaultyFile, "never written"),
        ([-1, -1, 0, 0, 0, 2**30], NotModelled, "the executor's limit"),
    ],
)
def test_tensors_lie_where_the_plan_says(offsets, error, message):
    with pytest.raises(error, match=message):
        run(U55, addition(U55), offsets=offsets)


def pooling(mode, **changes):
    """The commands that slide a window of 16 columns over the input, taken as one row of one channel."""
    window = {f"IFM_PAD_{side}": 0 for side in ("TOP", "LEFT", "RIGHT", "BOTTOM")} | {"ACC_FORMAT": 0}
    window |= {"KERNEL_STRIDE": 0, "KERNEL_HEIGHT_M1": 0, "KERNEL_WIDTH_M1": 15, "OFM_DEPTH_M1": 0}
    window |= {"IFM_WIDTH0_M1": 15, "IFM_STRIDE_X": 1}
    return [*copy((0, 0), (1, OUTPUT_AT)), *addition(U85, **window | changes)[:-1], ("OP_POOL", mode)]


@pytest.mark.parametrize(("mode", "position"), [(6, 15), (7, 0)], ids=["across", "down"])
def test_the_position_of_a_maximum_is_along_the_axis_that_the_mode_names(mode, position):
    shifted_down = 1 | 16 << 32 | 5 << 45
    assert run(U85, pooling(mode, OFM_SCALE=shifted_down))[0] == position


@pytest.mark.parametrize(
    ("changes", "message"),
    [({"IFM_PAD_TOP": 1}, "leaves no input"), ({"OFM_HEIGHT_M1": 1, "IFM_PAD_TOP": 1}, "nothing but padding")],
)
def test_a_window_with_no_input_is_a_fault(changes, message):
    with pytest.raises(FaultyFile, match=message):
        run(U85, pooling(1, **changes))


@pytest.mark.parametrize("sample", [0, 1])
def test_damaged_weights_do_not_end_this_process(sample):
    data = compiled_samples()[sample]
    graph = read_model(data).subgraphs[0]
    flash = bytes(next(op for op in graph.operators if op.custom_code).inputs[1].data)
    with pytest.raises(FaultyFile, match="weights"):
        Executor(data.replace(flash, b"\x12" * len(flash)), worker()).invoke([np.zeros(x.shape) for x in graph.inputs])


def test_any_changed_word_gives_a_result_or_one_of_the_two_errors():
    rng = np.random.default_rng(0)
    for data in hand_written_files():
        for at in range(len(data) // 4):
            words = np.frombuffer(data, "<u4", len(data) // 4).copy()
            words[at] ^= 1 << rng.integers(32)
            run_compiled(words.tobytes())
