"""Checks the command on real models.

Usage: check_models.py CLINEAR MODEL.gguf...

`clinear apply` must agree with NumPy on every linear layer, and `clinear bench` must succeed.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import gguf
import numpy as np
from numpy.typing import NDArray

TOLERANCE = 1e-5  # of sum|x*w|
BATCH_SHAPES = ((), (33,))  # one token for the matvec, and a prompt for the matmul


def apply(clinear: str, model: str, layer: str, x: NDArray[np.float32]) -> NDArray[np.float32]:
    with tempfile.TemporaryDirectory() as folder:
        x_path, y_path = Path(folder, "x.npy"), Path(folder, "y.npy")
        np.save(x_path, x)
        subprocess.run([clinear, "apply", model, layer, "-x", x_path, "-o", y_path], check=True)
        y: NDArray[np.float32] = np.load(y_path)
    return y


def check_layer(clinear: str, model: str, layer: gguf.ReaderTensor) -> float:
    """Returns the largest error, as a share of sum|x*w|."""
    w = gguf.dequantize(layer.data, layer.tensor_type).astype(np.float64)
    random = np.random.default_rng(layer.data_offset)
    worst = 0.0
    for batch in BATCH_SHAPES:
        x = random.standard_normal((*batch, w.shape[1]), np.float32)
        y, expected = apply(clinear, model, layer.name, x), x @ w.T
        if y.dtype != np.float32 or y.shape != expected.shape:
            sys.exit(f"{model}: {layer.name} gave {y.dtype} {y.shape} for x of {x.shape}")
        scale = np.maximum(np.abs(x) @ np.abs(w).T, np.finfo(np.float64).tiny)
        error = float(np.max(np.abs(y - expected) / scale))
        if not error <= TOLERANCE:  # so that NaN fails
            sys.exit(f"{model}: {layer.name} is off by {error:.2g} for x of {x.shape}")
        worst = max(worst, error)
    return worst


def check_model(clinear: str, model: str) -> None:
    layers = [tensor for tensor in gguf.GGUFReader(model).tensors if len(tensor.shape) == 2]
    worst = max(check_layer(clinear, model, layer) for layer in layers)
    types = ", ".join(sorted({layer.tensor_type.name for layer in layers}))
    print(f"{model}: {len(layers)} layers ({types}) agree with NumPy to {worst:.2g}", flush=True)


def main(clinear: str, models: list[str]) -> None:
    for model in models:
        check_model(clinear, model)
    for model in models:
        subprocess.run([clinear, "bench", model], check=True)


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(sys.argv[1], sys.argv[2:])
