"""Writes decode_fixture.gguf beside this script, for test_decode.c.

For each format it holds two tensors: NAME, of arbitrary bit patterns, and NAME.values, the f32
values that the gguf package decodes them to. It needs the package that comes with ggml 1.0.0.
"""

from pathlib import Path

import gguf
import numpy as np
from numpy.typing import NDArray

FORMATS = [
    *("F32", "F16", "BF16"),
    *("Q8_0", "Q4_0", "Q4_1", "Q5_0", "Q5_1"),
    *("Q2_K", "Q3_K", "Q4_K", "Q5_K", "Q6_K"),
    *("IQ4_NL", "IQ4_XS", "MXFP4"),
    *("IQ1_S", "IQ1_M", "IQ2_XXS", "IQ2_XS", "IQ2_S", "IQ3_XXS", "IQ3_S"),
    *("TQ1_0", "TQ2_0", "NVFP4", "Q1_0", "Q2_0", "F8_E4M3"),
]
LEAST_RANDOM_BLOCKS = 6
LEAST_RANDOM_VALUES = 512

# A block of one repeated byte has scales that chance seldom gives: zero, subnormal and NaN.
EDGE_BYTES = (0x00, 0x01, 0x80, 0xFF)


def make_blocks(kind: gguf.GGMLQuantizationType) -> NDArray[np.uint8]:
    block_values, block_bytes = gguf.GGML_QUANT_SIZES[kind]
    count = max(LEAST_RANDOM_BLOCKS, LEAST_RANDOM_VALUES // block_values)
    random = np.random.default_rng(kind.value).bytes(count * block_bytes)
    edges = b"".join(bytes([byte]) * block_bytes for byte in EDGE_BYTES)
    return np.frombuffer(random + edges, np.uint8)


def main() -> None:
    writer = gguf.GGUFWriter(Path(__file__).with_name("decode_fixture.gguf"), "fixture")
    for name in FORMATS:
        kind = gguf.GGMLQuantizationType[name]
        blocks = make_blocks(kind)
        writer.add_tensor(name, blocks, raw_dtype=kind)
        with np.errstate(all="ignore"):
            writer.add_tensor(f"{name}.values", gguf.dequantize(blocks, kind))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    main()
