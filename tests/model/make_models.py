"""Writes a real model as GGUF files that llama.cpp can run.

Usage: make_models.py FOLDER

F16 and Q8_0 come from the gguf package. Q4_K_M, Q4_0 and Q5_K_M come from llama-quantize, if it
is on PATH. Files that are already in FOLDER are kept.
"""

import json
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import gguf
import numpy as np
import safetensors
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
WRITTEN_TYPES = ("F16", "Q8_0")
QUANTIZED_TYPES = ("Q4_K_M", "Q4_0", "Q5_K_M")

Floats = NDArray[np.float32]


def download(name: str) -> Path:
    return Path(hf_hub_download(MODEL, name))


def download_json(name: str) -> Any:
    return json.loads(download(name).read_bytes())


def add_architecture(writer: gguf.GGUFWriter, config: Any) -> None:
    writer.add_name(MODEL.split("/")[1])
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])


def add_tokenizer(writer: gguf.GGUFWriter) -> None:
    tokenizer = download_json("tokenizer.json")
    settings = download_json("tokenizer_config.json")
    ids = tokenizer["model"]["vocab"]
    tokens = sorted(ids, key=ids.get)
    special = {token["content"] for token in tokenizer["added_tokens"] if token["special"]}

    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens]
    )
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(ids[settings["bos_token"]])
    writer.add_eos_token_id(ids[settings["eos_token"]])
    writer.add_unk_token_id(ids[settings["unk_token"]])
    writer.add_pad_token_id(ids[settings["pad_token"]])
    writer.add_add_bos_token(False)
    writer.add_chat_template(settings["chat_template"])


def widen_bf16(tensor: dict[str, Any]) -> Floats:
    if tensor["dtype"] != "BF16":
        sys.exit(f"{MODEL} now holds {tensor['dtype']} weights instead of BF16")
    bits = np.frombuffer(tensor["data"], "<u2").astype(np.uint32) << np.uint32(16)
    return bits.view(np.float32).reshape(tensor["shape"])


def interleave_halves(weights: Floats, heads: int) -> Floats:
    """The checkpoint rotates a head's row i with row i + half; llama.cpp rotates neighbours."""
    halves = weights.reshape(heads, 2, -1, weights.shape[1])
    return np.stack([halves[:, 0], halves[:, 1]], axis=2).reshape(weights.shape)


def read_tensors(config: Any) -> Iterator[tuple[str, Floats]]:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    rotated_heads = {
        "attn_q": config["num_attention_heads"],
        "attn_k": config["num_key_value_heads"],
    }
    checkpoint = download("model.safetensors").read_bytes()
    tensors = safetensors.deserialize(checkpoint)  # type: ignore[no-untyped-call]
    for original, tensor in sorted(tensors):
        name = names[original.removesuffix(".weight")]
        heads = rotated_heads.get(name.split(".")[-1])
        weights = widen_bf16(tensor)
        yield f"{name}.weight", interleave_halves(weights, heads) if heads else weights


def write_model(type_name: str, path: Path) -> None:
    config = download_json("config.json")
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_file_type(gguf.LlamaFileType[f"MOSTLY_{type_name}"])
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    add_architecture(writer, config)
    add_tokenizer(writer)
    for name, weights in read_tensors(config):
        stored = gguf.GGMLQuantizationType[type_name if weights.ndim == 2 else "F32"]
        writer.add_tensor(name, gguf.quantize(weights, stored), raw_dtype=stored)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def quantize_model(source: Path, type_name: str, path: Path) -> None:
    command = ["llama-quantize", str(source), str(path), type_name]
    run = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if run.returncode != 0:
        sys.exit(run.stderr)


def model_path(folder: Path, type_name: str) -> Path:
    return folder / f"smollm2-{type_name.lower()}.gguf"


def make_once(folder: Path, type_name: str, make: Callable[[str, Path], None]) -> None:
    """Works under another name, so that an interrupted run leaves nothing that would be kept."""
    path = model_path(folder, type_name)
    if not path.exists():
        print(f"writing {path}", flush=True)
        unfinished = path.with_suffix(".part")
        make(type_name, unfinished)
        unfinished.replace(path)


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for type_name in WRITTEN_TYPES:
        make_once(folder, type_name, write_model)
    if not shutil.which("llama-quantize"):
        print(f"llama-quantize is not on PATH, so {', '.join(QUANTIZED_TYPES)} are left out")
        return
    for type_name in QUANTIZED_TYPES:
        make_once(folder, type_name, partial(quantize_model, model_path(folder, "F16")))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
