"""Writes a GGUF file with a well-known model's shapes, random weights and no tokenizer.

Usage: make_model.py FILE NAME Q8_0|Q4_0|Q4_K_M|F16

The types are those that llama-quantize would choose, and gpt-oss's experts are always MXFP4.
Embeddings outweigh the layers, so that tokens pick different experts.
"""

import math
import sys
from collections.abc import Iterator
from enum import IntEnum
from functools import cache
from typing import NamedTuple

import gguf
import numpy as np
from numpy.typing import NDArray


class Model(NamedTuple):
    architecture: str
    vocabulary: int
    width: int
    layers: int
    heads: int
    kv_heads: int
    head: int
    hidden: int
    is_tied: bool = False
    experts: int = 0
    used: int = 0


MODELS = {
    "qwen3-0.6b": Model("qwen3", 151936, 1024, 28, 16, 8, 128, 3072, is_tied=True),
    "llama-1b": Model("llama", 128256, 2048, 16, 32, 8, 64, 8192, is_tied=True),
    "gemma3-4b": Model("gemma3", 262144, 2560, 34, 8, 4, 256, 10240, is_tied=True),
    "llama-8b": Model("llama", 128256, 4096, 32, 32, 8, 128, 14336),
    "qwen3.5-9b": Model("qwen35", 248320, 4096, 32, 16, 4, 256, 12288),
    "gpt-oss-20b": Model("gpt-oss", 201088, 2880, 24, 64, 8, 64, 2880, experts=32, used=4),
    "qwen3-30b-a3b": Model("qwen3moe", 151936, 2048, 48, 32, 4, 128, 768, experts=128, used=8),
}
OWN_KEYS = {
    "gemma3": {"attention.sliding_window": 1024},
    "gpt-oss": {"attention.sliding_window": 128},
    "qwen35": {
        "rope.dimension_count": 64,
        "full_attention_interval": 4,
        "ssm.conv_kernel": 4,
        "ssm.inner_size": 4096,
        "ssm.state_size": 128,
        "ssm.time_step_rank": 32,
        "ssm.group_count": 16,
    },
}
LATER_NORMS = {
    "gemma3": ["ffn_norm", "post_attention_norm", "post_ffw_norm"],
    "gpt-oss": ["post_attention_norm"],
    "qwen35": ["post_attention_norm"],
}

# ---- Tensors ----


class Grade(IntEnum):
    """The first three pick a type from a mix."""

    USUAL = 0
    FINER = 1
    OUTPUT = 2
    FLOATS = 3


class Tensor(NamedTuple):
    name: str
    shape: tuple[int, ...]
    grade: Grade = Grade.FLOATS


def delta_net(model: Model, finer: Grade) -> Iterator[Tensor]:
    yield Tensor("attn_qkv.weight", (8192, model.width), finer)
    for name, n in ("attn_gate", 4096), ("ssm_alpha", 32), ("ssm_beta", 32):
        yield Tensor(f"{name}.weight", (n, model.width), Grade.USUAL)
    yield Tensor("ssm_out.weight", (model.width, 4096), Grade.USUAL)
    yield Tensor("ssm_conv1d.weight", (8192, 4))
    yield Tensor("ssm_dt.bias", (32,))
    yield Tensor("ssm_a", (32,))
    yield Tensor("ssm_norm.weight", (128,))


def attention(model: Model, finer: Grade) -> Iterator[Tensor]:
    q, kv = model.heads * model.head, model.kv_heads * model.head
    gated_q = 2 * q if model.architecture == "qwen35" else q
    for name, n, k, grade in (
        ("q", gated_q, model.width, Grade.USUAL),
        ("k", kv, model.width, Grade.USUAL),
        ("v", kv, model.width, finer),
        ("output", model.width, q, Grade.USUAL),
    ):
        yield Tensor(f"attn_{name}.weight", (n, k), grade)
        if model.architecture == "gpt-oss":
            yield Tensor(f"attn_{name}.bias", (n,))
    if model.architecture == "gpt-oss":
        yield Tensor("attn_sinks.weight", (model.heads,))
    elif model.architecture != "llama":
        yield from (Tensor(f"attn_{name}_norm.weight", (model.head,)) for name in "qk")


def feed_forward(model: Model, finer: Grade) -> Iterator[Tensor]:
    stack, suffix = ((model.experts,), "_exps") if model.experts else ((), "")
    for name, n, k, grade in (
        ("gate", model.hidden, model.width, Grade.USUAL),
        ("up", model.hidden, model.width, Grade.USUAL),
        ("down", model.width, model.hidden, finer),
    ):
        yield Tensor(f"ffn_{name}{suffix}.weight", (*stack, n, k), grade)
        if model.architecture == "gpt-oss":
            yield Tensor(f"ffn_{name}_exps.bias", (*stack, n))
    if model.experts:
        yield Tensor("ffn_gate_inp.weight", (model.experts, model.width))
    if model.architecture == "gpt-oss":
        yield Tensor("ffn_gate_inp.bias", stack)


def layer(model: Model, index: int) -> Iterator[Tensor]:
    outer = model.layers // 8
    is_finer = not outer <= index < model.layers - outer or (index - outer) % 3 == 2
    finer = Grade.FINER if is_finer else Grade.USUAL
    for name in "attn_norm", *LATER_NORMS.get(model.architecture, ["ffn_norm"]):
        yield Tensor(f"{name}.weight", (model.width,))
    is_recurrent = model.architecture == "qwen35" and index % 4 < 3
    yield from (delta_net if is_recurrent else attention)(model, finer)
    yield from feed_forward(model, finer)


def tensors(model: Model) -> Iterator[Tensor]:
    table = (model.vocabulary, model.width)
    yield Tensor("token_embd.weight", table, Grade.OUTPUT if model.is_tied else Grade.USUAL)
    yield Tensor("output_norm.weight", (model.width,))
    if not model.is_tied:
        yield Tensor("output.weight", table, Grade.OUTPUT)
    for index in range(model.layers):
        for tensor in layer(model, index):
            yield tensor._replace(name=f"blk.{index}.{tensor.name}")


# ---- Values ----

Type = gguf.GGMLQuantizationType
MIXES = {
    "Q8_0": (Type.Q8_0,) * 3,
    "F16": (Type.F16,) * 3,
    "Q4_0": (Type.Q4_0, Type.Q4_0, Type.Q6_K),
    "Q4_K_M": (Type.Q4_K, Type.Q6_K, Type.Q6_K),
}
FOR_SHORT_ROWS = {Type.Q4_K: Type.Q5_0, Type.Q6_K: Type.Q8_0}  # which are no multiple of 256

# Where a block has f16 factors, and those that give its weights a deviation of 1.
FACTORS = {
    Type.Q8_0: (0, [1 / 74]),
    Type.Q4_0: (0, [1 / 4.6]),
    Type.Q5_0: (0, [1 / 9.2]),
    Type.Q4_K: (0, [1 / 260, 7.5 / 260]),
    Type.Q6_K: (208, [1 / 1370]),
}
random = np.random.default_rng(0)


@cache
def random_blocks(kind: Type, deviation: float) -> NDArray[np.uint8]:
    values, size = gguf.GGML_QUANT_SIZES[kind]
    if kind == Type.F16:
        return (random.standard_normal(1 << 24, "f4") * deviation).astype("f2").view("u1")
    blocks = random.integers(256, size=((1 << 26) // values + 1, size), dtype="u1")
    if kind == Type.MXFP4:
        blocks[:, 0] = 126 + round(math.log2(deviation))
        return blocks
    at, factors = FACTORS[kind]
    signs = random.choice([-1, 1], (len(blocks), 1)) if len(factors) == 1 else 1
    scaled = signs * deviation * np.array(factors)
    blocks[:, at : at + 2 * len(factors)] = scaled.astype("f2").view("u1")
    return blocks


@cache
def matrix(kind: Type, shape: tuple[int, ...], deviation: float) -> NDArray[np.uint8]:
    """For speed it repeats the same blocks. Each still has its own bytes in the file."""
    return np.resize(random_blocks(kind, deviation), gguf.quant_shape_to_byte_shape(shape, kind))


def floats(tensor: Tensor) -> NDArray[np.float32]:
    if "gate_inp" in tensor.name or tensor.name.endswith("bias"):
        return random.standard_normal(tensor.shape, "f4") / 50
    return np.full(tensor.shape, -1 if tensor.name.endswith("ssm_a") else 1, "f4")


def type_of(tensor: Tensor, model: Model, mix: str) -> Type:
    if model.architecture == "gpt-oss" and "_exps" in tensor.name:
        return Type.MXFP4
    kind = MIXES[mix][tensor.grade]
    return FOR_SHORT_ROWS.get(kind, kind) if tensor.shape[-1] % 256 else kind


def add_keys(writer: gguf.GGUFWriter, model: Model) -> None:
    keys = {
        "vocab_size": model.vocabulary,
        "context_length": 131072,
        "embedding_length": model.width,
        "block_count": model.layers,
        "feed_forward_length": model.hidden,
        "attention.head_count": model.heads,
        "attention.head_count_kv": model.kv_heads,
        "attention.key_length": model.head,
        "attention.value_length": model.head,
        "expert_count": model.experts,
        "expert_used_count": model.used,
        "expert_feed_forward_length": model.hidden if model.experts else 0,
    }
    for key, value in (keys | OWN_KEYS.get(model.architecture, {})).items():
        if value:
            writer.add_uint32(f"{model.architecture}.{key}", value)
    writer.add_tokenizer_model("none")
    writer.add_layer_norm_rms_eps(1e-5)
    if model.architecture == "qwen35":
        writer.add_rope_dimension_sections([11, 11, 10, 0])


def write_model(path: str, name: str, mix: str) -> None:
    model = MODELS[name]
    writer = gguf.GGUFWriter(path, model.architecture)
    add_keys(writer, model)
    for tensor in tensors(model):
        if tensor.grade == Grade.FLOATS:
            writer.add_tensor(tensor.name, floats(tensor))
        else:
            kind = type_of(tensor, model, mix)
            deviation = 1.0 if "token_embd" in tensor.name else 0.004
            writer.add_tensor(tensor.name, matrix(kind, tensor.shape, deviation), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    if len(sys.argv) != 4 or sys.argv[2] not in MODELS or sys.argv[3] not in MIXES:
        sys.exit(f"{__doc__}\nThe names are {', '.join(MODELS)}.")
    write_model(*sys.argv[1:])
