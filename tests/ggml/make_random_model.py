"""Writes a Llama model with random weights and no tokenizer, for llama-bench.

Usage: make_random_model.py FILE Q8_0|Q4_K_M

The shapes are Llama-3-8B's, and the types are those that llama-quantize would give them.
"""

import sys
from collections.abc import Iterator
from functools import cache

import gguf
import numpy as np
from numpy.typing import NDArray

VOCABULARY, WIDTH, HIDDEN, HEADS, KV_HEADS, LAYERS = 128256, 4096, 14336, 32, 8, 32
KV_WIDTH = WIDTH // HEADS * KV_HEADS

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
    writer.add_feed_forward_length(HIDDEN)
    writer.add_block_count(LAYERS)
    writer.add_head_count(HEADS)
    writer.add_head_count_kv(KV_HEADS)
    writer.add_layer_norm_rms_eps(1e-5)


def matrices(usual: Type, finer: Type) -> Iterator[tuple[str, int, int, Type]]:
    yield "token_embd", VOCABULARY, WIDTH, usual
    yield "output", VOCABULARY, WIDTH, finer
    outer = LAYERS // 8
    for layer in range(LAYERS):
        is_finer = not outer <= layer < LAYERS - outer or (layer - outer) % 3 == 2
        sensitive = finer if is_finer else usual
        yield f"blk.{layer}.attn_q", WIDTH, WIDTH, usual
        yield f"blk.{layer}.attn_k", KV_WIDTH, WIDTH, usual
        yield f"blk.{layer}.attn_v", KV_WIDTH, WIDTH, sensitive
        yield f"blk.{layer}.attn_output", WIDTH, WIDTH, usual
        yield f"blk.{layer}.ffn_gate", HIDDEN, WIDTH, usual
        yield f"blk.{layer}.ffn_up", HIDDEN, WIDTH, usual
        yield f"blk.{layer}.ffn_down", WIDTH, HIDDEN, sensitive


def norms() -> Iterator[str]:
    yield "output_norm"
    for layer in range(LAYERS):
        yield f"blk.{layer}.attn_norm"
        yield f"blk.{layer}.ffn_norm"


@cache
def random_blocks(kind: Type) -> NDArray[np.uint8]:
    """For speed, every matrix is the start of these. Each still has its own bytes in the file."""
    values, size = gguf.GGML_QUANT_SIZES[kind]
    shape = (VOCABULARY * WIDTH // values, size)
    blocks = np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)
    offset, factors = FACTORS[kind]
    blocks[:, offset : offset + 2 * len(factors)] = np.array(factors, np.float16).view(np.uint8)
    return blocks


def main(path: str, mix: str) -> None:
    writer = gguf.GGUFWriter(path, "llama")
    add_architecture(writer, mix)
    for name, n, k, kind in matrices(*MIXES[mix]):
        rows = random_blocks(kind)[: n * k // gguf.GGML_QUANT_SIZES[kind][0]].reshape(n, -1)
        writer.add_tensor(f"{name}.weight", rows, raw_dtype=kind)
    for name in norms():
        writer.add_tensor(f"{name}.weight", np.ones(WIDTH, np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    if len(sys.argv) != 3 or sys.argv[2] not in MIXES:
        sys.exit(__doc__)
    main(*sys.argv[1:])
