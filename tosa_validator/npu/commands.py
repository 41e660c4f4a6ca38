"""The commands of each family by their codes. One that starts with `OP_` does something, and others set a register."""

from tosa_validator.npu.stream import LONG


def _run(first: int, *names: str, prefix: str = "") -> dict[int, str]:
    return {code: prefix + name for code, name in enumerate(names, first)}


def _feature_map(name: str, short: int, long: int) -> dict[int, str]:
    return {
        **_run(short + 0xA, "WIDTH0_M1", "HEIGHT0_M1", "HEIGHT1_M1", prefix=f"{name}_"),
        short + 0xF: f"{name}_REGION",
        **_run(LONG + long, "BASE0", "BASE1", "BASE2", "BASE3", "STRIDE_X", "STRIDE_Y", "STRIDE_C", prefix=f"{name}_"),
    }


_COMMON = {
    **_run(0x000, "STOP", "IRQ", "CONV", "DEPTHWISE", prefix="OP_"),
    **_run(0x005, "POOL", "ELEMENTWISE", prefix="OP_"),
    **_run(0x010, "DMA_START", "DMA_WAIT", "KERNEL_WAIT", "PMU_MASK", prefix="OP_"),
    **_run(0x100, "PAD_TOP", "PAD_LEFT", "PAD_RIGHT", "PAD_BOTTOM", "DEPTH_M1", "PRECISION", prefix="IFM_"),
    0x107: "IFM_UPSCALE",
    0x109: "IFM_ZERO_POINT",
    **_run(0x111, "WIDTH_M1", "HEIGHT_M1", "DEPTH_M1", "PRECISION", prefix="OFM_"),
    **_run(0x115, "BLK_WIDTH_M1", "BLK_HEIGHT_M1", "BLK_DEPTH_M1", "ZERO_POINT", prefix="OFM_"),
    **_run(0x120, "WIDTH_M1", "HEIGHT_M1", "STRIDE", prefix="KERNEL_"),
    **_run(0x124, "ACC_FORMAT", "ACTIVATION", "ACTIVATION_MIN", "ACTIVATION_MAX", "WEIGHT_REGION", "SCALE_REGION"),
    0x12F: "BLOCKDEP",
    **_run(0x130, "SRC_REGION", "DST_REGION", "SIZE0", "SIZE1", prefix="DMA_"),
    0x180: "IFM2_BROADCAST",
    0x185: "IFM2_PRECISION",
    0x189: "IFM2_ZERO_POINT",
    **_feature_map("IFM", 0x100, 0x00),
    **_feature_map("OFM", 0x110, 0x10),
    **_feature_map("IFM2", 0x180, 0x80),
    **_run(LONG + 0x20, "WEIGHT0_BASE", "WEIGHT0_LENGTH", "SCALE0_BASE", "SCALE0_LENGTH", "OFM_SCALE"),
    **_run(LONG + 0x30, "SRC", "DST", "LEN", prefix="DMA_"),
    **_run(LONG + 0x90, "WEIGHT1_BASE", "WEIGHT1_LENGTH"),
}

U55_COMMANDS = {
    **_COMMON,
    0x10D: "IFM_IB_END",
    0x123: "PARALLEL_MODE",
    0x12D: "AB_START",
    0x181: "SCALAR",
    0x18D: "IFM2_IB_START",
    **_run(LONG + 0x25, "OPA_SCALE", "OPB_SCALE"),
    **_run(LONG + 0x33, "DMA_SKIP0", "DMA_SKIP1"),
    **_run(LONG + 0x92, "SCALE1_BASE", "SCALE1_LENGTH"),
}

U85_COMMANDS = {
    **_COMMON,
    0x007: "OP_RESIZE",
    0x108: "IFM_BROADCAST",
    **_run(0x12A, "X_SCALE_N_M1", "Y_SCALE_N_M1", "X_OFFSET", "Y_OFFSET", prefix="RESIZE_"),
    0x12E: "WEIGHT_FORMAT",
    0x134: "DMA_IDX_REGION",
    **_run(LONG + 0x25, "IFM_SCALE", "IFM2_SCALE", "SCALAR"),
    **_run(LONG + 0x33, "SRC_STRIDE0", "SRC_STRIDE1", "DST_STRIDE0", "DST_STRIDE1", prefix="DMA_"),
    **_run(LONG + 0x37, "IDX", "IDX_MAX", "IDX_SKIP1", prefix="DMA_"),
    **_run(LONG + 0x92, "2_BASE", "2_LENGTH", "3_BASE", "3_LENGTH", prefix="WEIGHT"),
    **_run(LONG + 0x96, "RESIZE_X_STEP", "RESIZE_Y_STEP"),
    LONG + 0x100: "OP_BRANCH",
}
