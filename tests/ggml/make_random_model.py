"""Writes a model with random weights and no tokenizer, for llama-bench.

Usage: make_random_model.py FILE Q8_0|Q4_K_M [llama|qwen35]

A llama has Llama-3-8B's shapes. A qwen35 is a hybrid with Qwen3.5-9B's layers and the llama's
vocabulary, which make it as large. The types are those that llama-quantize would give them.
"""

import sys
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import gguf
import numpy as np
from numpy.typing import NDArray

VOCABULARY, WIDTH, LAYERS = 128256, 4096, 32

# A matrix has a name, n, k, and whether some layers of a mix give it the finer type.
Matrix = tuple[str, int, int, bool]


class Layer(NamedTuple):
    matrices: list[Matrix]
    floats: dict[str, tuple[int, ...]]


def feed_forward(hidden: int) -> list[Matrix]:
    return [
        ("ffn_gate", hidden, WIDTH, False),
        ("ffn_up", hidden, WIDTH, False),
        ("ffn_down", WIDTH, hidden, True),
    ]


def attention(queries: int) -> list[Matrix]:
    return [
        ("attn_q", queries, WIDTH, False),
        ("attn_k", 1024, WIDTH, False),
        ("attn_v", 1024, WIDTH, True),
        ("attn_output", WIDTH, WIDTH, False),
    ]


LLAMA = Layer(
    attention(WIDTH) + feed_forward(14336),
    {"attn_norm.weight": (WIDTH,), "ffn_norm.weight": (WIDTH,)},
)
HYBRID_NORMS: dict[str, tuple[int, ...]] = {
    "attn_norm.weight": (WIDTH,),
    "post_attention_norm.weight": (WIDTH,),
}
GATED_ATTENTION = Layer(
    attention(2 * WIDTH) + feed_forward(12288),
    HYBRID_NORMS | {"attn_q_norm.weight": (256,), "attn_k_norm.weight": (256,)},
)
DELTA_NET = Layer(
    [
        ("attn_qkv", 8192, WIDTH, True),
        ("attn_gate", WIDTH, WIDTH, False),
        ("ssm_alpha", 32, WIDTH, False),
        ("ssm_beta", 32, WIDTH, False),
        ("ssm_out", WIDTH, WIDTH, False),
        *feed_forward(12288),
    ],
    HYBRID_NORMS
    | {
        "ssm_conv1d.weight": (8192, 4),
        "ssm_dt.bias": (32,),
        "ssm_a": (32,),
        "ssm_norm.weight": (128,),
    },
)
PATTERNS = {"llama": [LLAMA], "qwen35": [DELTA_NET] * 3 + [GATED_ATTENTION]}
KEYS = {
    "llama": {
        "feed_forward_length": 14336,
        "attention.head_count": 32,
        "attention.head_count_kv": 8,
    },
    "qwen35": {
        "feed_forward_length": 12288,
        "attention.head_count": 16,
        "attention.head_count_kv": 4,
        "rope.dimension_count": 64,
        "full_attention_interval": 4,
        "ssm.conv_kernel": 4,
        "ssm.inner_size": 4096,
        "ssm.state_size": 128,
        "ssm.time_step_rank": 32,
        "ssm.group_count": 16,
    },
}

Type = gguf.GGMLQuantizationType
MIXES = {"Q8_0": (Type.Q8_0, Type.Q8_0), "Q4_K_M": (Type.Q4_K, Type.Q6_K)}

# Where a block has f16 factors, and values that keep a product's outputs about as large as its inputs.
FACTORS = {Type.Q8_0: (0, [2e-4]), Type.Q4_K: (0, [6e-5, 4.5e-4]), Type.Q6_K: (208, [1e-5])}


def add_architecture(writer: gguf.GGUFWriter, mix: str) -> None:
    writer.add_file_type(gguf.LlamaFileType[f"MOSTLY_{mix}"])
    writer.add_tokenizer_model("none")
    writer.add_vocab_size(VOCABULARY)
    writer.add_context_length(8192)
    writer.add_embedding_length(WIDTH)
    writer.add_block_count(LAYERS)
    writer.add_layer_norm_rms_eps(1e-5)
    writer.add_rope_dimension_sections([11, 11, 10, 0])
    for key, value in KEYS[writer.arch].items():
        writer.add_uint32(f"{writer.arch}.{key}", value)


def matrices(layers: list[Layer], usual: Type, finer: Type) -> Iterator[tuple[str, int, int, Type]]:
    yield "token_embd", VOCABULARY, WIDTH, usual
    yield "output", VOCABULARY, WIDTH, finer
    outer = LAYERS // 8
    for index, layer in enumerate(layers):
        is_finer = not outer <= index < LAYERS - outer or (index - outer) % 3 == 2
        for name, n, k, is_sensitive in layer.matrices:
            yield f"blk.{index}.{name}", n, k, finer if is_finer and is_sensitive else usual


def floats(layers: list[Layer]) -> Iterator[tuple[str, NDArray[np.float32]]]:
    """All ones, but for rates of decay."""
    yield "output_norm.weight", np.ones(WIDTH, np.float32)
    for index, layer in enumerate(layers):
        for name, shape in layer.floats.items():
            yield f"blk.{index}.{name}", np.full(shape, -1 if name == "ssm_a" else 1, np.float32)


@cache
def random_blocks(kind: Type) -> NDArray[np.uint8]:
    """For speed, every matrix is the start of these. Each still has its own bytes in the file."""
    values, size = gguf.GGML_QUANT_SIZES[kind]
    shape = (VOCABULARY * WIDTH // values, size)
    blocks = np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)
    offset, factors = FACTORS[kind]
    blocks[:, offset : offset + 2 * len(factors)] = np.array(factors, np.float16).view(np.uint8)
    return blocks


def main(path: str, mix: str, architecture: str = "llama") -> None:
    layers = PATTERNS[architecture] * (LAYERS // len(PATTERNS[architecture]))
    writer = gguf.GGUFWriter(path, architecture)
    add_architecture(writer, mix)
    for name, n, k, kind in matrices(layers, *MIXES[mix]):
        rows = random_blocks(kind)[: n * k // gguf.GGML_QUANT_SIZES[kind][0]].reshape(n, -1)
        writer.add_tensor(f"{name}.weight", rows, raw_dtype=kind)
    for name, values in floats(layers):
        writer.add_tensor(name, values)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4) or sys.argv[2] not in MIXES or {*sys.argv[3:]} - {*PATTERNS}:
        sys.exit(__doc__)
    main(*sys.argv[1:])
