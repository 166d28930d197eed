"""Writes a Llama model with random Q8_0 weights and no tokenizer, for llama-bench.

Usage: make_random_model.py FILE [LAYERS]

The shapes are Llama-3-8B's. With all 32 layers the file takes 8.5 GB.
"""

import sys
from collections.abc import Iterator

import gguf
import numpy as np
from numpy.typing import NDArray

VOCABULARY, WIDTH, HIDDEN, HEADS, KV_HEADS, LAYERS = 128256, 4096, 14336, 32, 8, 32
KV_WIDTH = WIDTH // HEADS * KV_HEADS

Q8_0 = gguf.GGMLQuantizationType.Q8_0
BLOCK_VALUES, BLOCK_BYTES = gguf.GGML_QUANT_SIZES[Q8_0]
SCALE = 2e-4  # keeps a product's outputs about as large as its inputs


def add_architecture(writer: gguf.GGUFWriter, layers: int) -> None:
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_tokenizer_model("none")
    writer.add_vocab_size(VOCABULARY)
    writer.add_context_length(8192)
    writer.add_embedding_length(WIDTH)
    writer.add_feed_forward_length(HIDDEN)
    writer.add_block_count(layers)
    writer.add_head_count(HEADS)
    writer.add_head_count_kv(KV_HEADS)
    writer.add_layer_norm_rms_eps(1e-5)


def matrices(layers: int) -> Iterator[tuple[str, int, int]]:
    yield "token_embd", VOCABULARY, WIDTH
    yield "output", VOCABULARY, WIDTH
    for layer in range(layers):
        yield f"blk.{layer}.attn_q", WIDTH, WIDTH
        yield f"blk.{layer}.attn_k", KV_WIDTH, WIDTH
        yield f"blk.{layer}.attn_v", KV_WIDTH, WIDTH
        yield f"blk.{layer}.attn_output", WIDTH, WIDTH
        yield f"blk.{layer}.ffn_gate", HIDDEN, WIDTH
        yield f"blk.{layer}.ffn_up", HIDDEN, WIDTH
        yield f"blk.{layer}.ffn_down", WIDTH, HIDDEN


def norms(layers: int) -> Iterator[str]:
    yield "output_norm"
    for layer in range(layers):
        yield f"blk.{layer}.attn_norm"
        yield f"blk.{layer}.ffn_norm"


def random_blocks(count: int) -> NDArray[np.uint8]:
    blocks = np.random.default_rng(0).integers(256, size=(count, BLOCK_BYTES), dtype=np.uint8)
    blocks[:, :2] = np.array([SCALE], np.float16).view(np.uint8)
    return blocks


def main(path: str, layers: int) -> None:
    writer = gguf.GGUFWriter(path, "llama")
    add_architecture(writer, layers)
    # For speed, every matrix is the start of the largest. Each still has its own bytes in the file.
    blocks = random_blocks(VOCABULARY * WIDTH // BLOCK_VALUES)
    for name, n, k in matrices(layers):
        rows = blocks[: n * k // BLOCK_VALUES].reshape(n, -1)
        writer.add_tensor(f"{name}.weight", rows, raw_dtype=Q8_0)
    for name in norms(layers):
        writer.add_tensor(f"{name}.weight", np.ones(WIDTH, np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(sys.argv[1], int(sys.argv[2]) if len(sys.argv) == 3 else LAYERS)
