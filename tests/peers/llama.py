"""Times llama.cpp with the plug-in and with its peers, in turns on one NVIDIA card.

It prints docs/results/llama.csv. A figure is the median of its repetitions.
"""

import argparse
import csv
import itertools
import json
import os
import re
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from make_model import write_model

MODELS = [
    "qwen3-0.6b Q8_0",
    "llama-1b Q4_0",
    "llama-1b F16",
    "gemma3-4b Q4_K_M",
    "llama-8b Q8_0",
    "llama-8b Q4_K_M",
    "gpt-oss-20b Q8_0",
    "qwen3-30b-a3b Q4_K_M",
    "qwen3.5-9b Q4_K_M",
]
SMALL, DENSE, EXPERTS = MODELS[1], MODELS[5], MODELS[7]

Figures = Iterator[tuple[str, float]]

# ---- Backends ----


class Backend(NamedTuple):
    settings: dict[str, str]
    launcher: str = ""
    tuning_seconds: int = 0


def backends_of(given: argparse.Namespace) -> dict[str, Backend]:
    ours = {"GGML_BACKEND_PATH": given.plugin, "CLINEAR_REQUIRED": "1"}
    unknown = ours | {"LD_PRELOAD": given.disguise}
    vulkan = {"GGML_BACKEND_PATH": given.vulkan}
    vulkan |= {f"GGML_VK_DISABLE_{name}": "1" for name in ("COOPMAT", "COOPMAT2")}
    in_f32 = {f"GGML_VK_DISABLE_{name}": "1" for name in ("INTEGER_DOT_PRODUCT", "F16")}
    return {
        "clinear": Backend(ours),
        "clinear, exact": Backend(ours | {"CLINEAR_NUMERICS": "exact"}),
        "unknown GPU, with the dot product": Backend(unknown | {"DISGUISE_HAS_DOT": "1"}),
        "unknown GPU, in f32": Backend(unknown),
        "Mesa, in f32": Backend(ours, given.mesa),
        "Mesa, tuned": Backend(ours, given.mesa, tuning_seconds=50),
        "CUDA": Backend({"GGML_BACKEND_PATH": given.cuda}),
        "Vulkan, with the dot product": Backend(vulkan),
        "Vulkan, in f32": Backend(vulkan | in_f32),
    }


class Runner(NamedTuple):
    programs: Path
    model: Path
    backend: Backend

    def __call__(self, command: str, **settings: str) -> list[dict[str, Any]]:
        """Returns the lines of JSON that it prints."""
        program, *options = command.split()
        words = [*shlex.split(self.backend.launcher), self.programs / program, "-m", self.model]
        environment = os.environ | self.backend.settings | settings
        done = subprocess.run([*words, *options], env=environment, capture_output=True, text=True)
        rows = [json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")]
        if done.returncode or not rows or not all(row.get("gpu_info", True) for row in rows):
            sys.exit(f"{done.stderr[-2000:]}\n{command} failed, or found no GPU")
        return rows


# ---- Trials ----


def bench(options: str, remark: str = "") -> Callable[[Runner], Figures]:
    def measure(run: Runner) -> Figures:
        for row in run(f"llama-bench -o jsonl {options}"):
            work = "prompt" if row["n_prompt"] else "generating"
            depth = f" at {row['n_depth']}" if row["n_depth"] else ""
            yield work + depth + remark, statistics.median(row["samples_ts"])

    return measure


def sequences(run: Runner) -> Figures:
    """The first round builds programs and graphs."""
    counts = [2, 4, 16, 64]
    rows = run(
        "llama-batched-bench --output-format jsonl -fa on -c 16384 -npp 64 -ntg 32 -npl "
        + ",".join(map(str, counts * 4))
    )[len(counts) :]
    for count in counts:
        rates = (row["speed_tg"] for row in rows if row["pl"] == count)
        yield f"{count} sequences", statistics.median(rates)


def first_answer(run: Runner) -> Figures:
    with tempfile.TemporaryDirectory() as empty:
        for caches in "cold", "warm":
            start = time.monotonic()
            command = "llama-bench -o jsonl -fa 1 -p 32 -n 32 -r 1 --no-warmup"
            run(command, CLINEAR_CACHE_DIR=empty, CUDA_CACHE_PATH=empty)
            yield f"seconds to an answer, {caches}", time.monotonic() - start


class Trial(NamedTuple):
    name: str
    models: list[str]
    backends: list[str]
    measure: Callable[[Runner], Figures]


BESIDE_CUDA = ["clinear", "CUDA"]
PORTABLE = [
    "unknown GPU, with the dot product",
    "Vulkan, with the dot product",
    "unknown GPU, in f32",
    "Vulkan, in f32",
    "Mesa, in f32",
]
PORTABLE_BENCH = bench("-fa 1 -n 32 -d 0,4096 -r 3")
QUANTIZED_CACHE = "-ctk q8_0 -ctv q8_0"
TRIALS = [
    Trial("models", MODELS, BESIDE_CUDA, bench("-fa 1 -n 64 -d 0,8192 -r 7")),
    Trial("portable", [DENSE, SMALL], PORTABLE, PORTABLE_BENCH),
    Trial("portable", [DENSE], ["Mesa, tuned"], PORTABLE_BENCH),
    Trial("exact", [DENSE], ["clinear, exact", "clinear"], bench("-fa 1 -n 64 -r 3")),
    Trial("other", [DENSE, EXPERTS], BESIDE_CUDA, sequences),
    Trial("other", [DENSE], BESIDE_CUDA, bench("-fa 1 -n 0 -d 32768 -r 3")),
    Trial(
        "other",
        [DENSE],
        BESIDE_CUDA,
        bench(f"-fa 1 -n 0 -d 8192 -r 3 {QUANTIZED_CACHE}", ", Q8_0 cache"),
    ),
    Trial("other", [DENSE], BESIDE_CUDA, bench("-fa 0 -p 0 -n 64 -d 2048 -r 3", ", no flash")),
    Trial("start", [DENSE], BESIDE_CUDA, first_answer),
]


def model_file(folder: Path, model: str) -> Path:
    path = folder / f"{model.replace(' ', '-')}.gguf"
    if not path.exists():
        write_model(f"{path}.part", *model.split())
        Path(f"{path}.part").rename(path)
    return path


@contextmanager
def tuned(backend: Backend, clinear: str, model: Path) -> Iterator[Backend]:
    """The tuning stays out of the usual cache."""
    if not backend.tuning_seconds:
        yield backend
        return
    with tempfile.TemporaryDirectory() as cache:
        command = [clinear, "tune", model, "--seconds", str(backend.tuning_seconds)]
        environment = os.environ | {"CLINEAR_CACHE_DIR": cache}
        words = [*shlex.split(backend.launcher), *command]
        subprocess.run(words, env=environment, stdout=sys.stderr, check=True)
        yield backend._replace(settings=backend.settings | {"CLINEAR_CACHE_DIR": cache})


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, meaning in {
        "programs": "the folder of llama-bench, built with GGML_BACKEND_DL and holding no GPU's backend",
        "models": "a folder with room for 56 GB",
        "clinear": "the command",
        "plugin": "libggml-clinear.so",
        "disguise": "disguise.c, as a shared library",
        "cuda": "libggml-cuda.so",
        "vulkan": "libggml-vulkan.so",
        "mesa": "a command that runs its arguments with rusticl over Zink",
    }.items():
        parser.add_argument(f"--{name}", required=True, help=meaning)
    parser.add_argument("--only", default="", help="a pattern for 'TRIAL MODEL BACKEND'")
    return parser.parse_args()


def main() -> None:
    given = read_options()
    backends, output = backends_of(given), csv.writer(sys.stdout, lineterminator="\n")
    output.writerow(["Trial", "Model", "Backend", "Work", "Figure"])
    for trial in TRIALS:
        for model, name in itertools.product(trial.models, trial.backends):
            if not re.search(given.only, f"{trial.name} {model} {name}"):
                continue
            file = model_file(Path(given.models), model)
            with tuned(backends[name], given.clinear, file) as backend:
                for work, figure in trial.measure(Runner(Path(given.programs), file, backend)):
                    output.writerow([trial.name, model, name, work, f"{figure:.2f}"])
            sys.stdout.flush()


if __name__ == "__main__":
    main()
