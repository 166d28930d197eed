"""Whole models, from the file that llama.py writes, and from that of the encoders."""

import csv
from collections.abc import Iterator
from statistics import geometric_mean

from pages import GREY, INK, RESULTS, svg_head, table

OURS, CUDA, MESA = "clinear", "CUDA", "Mesa, in f32"
IN_F32 = ("unknown GPU, in f32", "Vulkan, in f32")
WITH_DOT = ("unknown GPU, with the dot product", "Vulkan, with the dot product")


class Trial:
    """Its models, backends and kinds of work are in the order of the file."""

    def __init__(self, name: str, file: str = "llama.csv") -> None:
        with (RESULTS / file).open() as lines:
            rows = [row[1:] for row in csv.reader(lines) if row[0] == name]
        self.figures = {(model, backend, work): float(x) for model, backend, work, x in rows}
        self.models, self.backends, self.works = ([*dict.fromkeys(x)] for x in zip(*self.figures))

    def ratio(self, model: str, work: str, pair: tuple[str, str] = (OURS, CUDA)) -> float:
        return self.figures[model, pair[0], work] / self.figures[model, pair[1], work]

    def mean(self, work: str, pair: tuple[str, str] = (OURS, CUDA)) -> float:
        return geometric_mean(self.ratio(model, work, pair) for model in self.models)

    def mean_and_worst(self, work: str) -> str:
        worst = min(self.ratio(model, work) for model in self.models)
        return f"**{self.mean(work):.2f}** ({worst:.2f})"

    def shown(self, model: str, backend: str, work: str) -> str:
        figure = self.figures[model, backend, work]
        return f"{figure:,.0f}" if figure >= 50 else f"{figure:.1f}"

    def beside(self, model: str, work: str, pair: tuple[str, str] = (OURS, CUDA)) -> str:
        return " / ".join(self.shown(model, backend, work) for backend in pair)


def headline() -> Iterator[str]:
    models, portable = Trial("models"), Trial("portable")
    works, large = ("generating", "prompt"), portable.models[0]
    few = f"{len(portable.models)} models"
    rows = {
        f"against ggml's CUDA backend: the geometric mean of {len(models.models)} models, and the worst": [
            models.mean_and_worst(work) for work in works
        ],
        f"as an unknown GPU with a dot product, against Vulkan with the same: {few}": [
            f"{portable.mean(work, WITH_DOT):.2f}" for work in works
        ],
        f"as an unknown GPU in f32, against Vulkan in f32: {few}": [
            f"{portable.mean(work, IN_F32):.2f}" for work in works
        ],
        f"under Mesa, in tokens a second: {large}": [
            portable.shown(large, MESA, work) for work in works
        ],
    }
    heads = ["Speed on an H100", "Generating", "A prompt"]
    return table(heads, ([name, *cells] for name, cells in rows.items()))


def models_table() -> Iterator[str]:
    trial = Trial("models")
    rows = [[model, *(trial.beside(model, x) for x in trial.works)] for model in trial.models]
    means = map(trial.mean_and_worst, trial.works)
    heads = ["Ours / CUDA's", *map(str.capitalize, trial.works)]
    return table(heads, [*rows, ["Geometric mean (worst)", *means]])


def other_work_table() -> Iterator[str]:
    rows = (
        [f"{model}, {work}", trial.beside(model, work)]
        for trial in (Trial("other"), Trial("start"))
        for model, backend, work in trial.figures
        if backend == OURS
    )
    return table(["Other work", "Ours / CUDA's"], rows)


def by_backend(trial: Trial) -> Iterator[str]:
    def cell(backend: str, work: str) -> str:
        models = (model for model in trial.models if (model, backend, work) in trial.figures)
        return " / ".join(trial.shown(model, backend, work) for model in models)

    rows = ([backend, *(cell(backend, x) for x in trial.works)] for backend in trial.backends)
    return table([" / ".join(trial.models), *map(str.capitalize, trial.works)], rows)


def encoders_table() -> Iterator[str]:
    trial = Trial("encoders", "encoders.csv")
    (work,) = trial.works

    def cell(model: str, pair: tuple[str, str]) -> str:
        return trial.beside(model, work, pair) if (model, pair[0], work) in trial.figures else ""

    rows = ([model, cell(model, (OURS, CUDA)), cell(model, IN_F32)] for model in trial.models)
    return table(["Milliseconds", "Ours / CUDA's", "In f32: an unknown GPU's / Vulkan's"], rows)


def chart() -> Iterator[str]:
    """A bar is our speed over the peer's."""
    left, width, pitch, unit = 240, 330, 20, 100
    portable = Trial("portable")
    parts = {
        "Against CUDA": (Trial("models"), (OURS, CUDA)),
        "Dot product, against Vulkan": (portable, WITH_DOT),
        "f32, against Vulkan": (portable, IN_F32),
    }
    height = 40 + sum((len(trial.models) + 1) * pitch + 8 for trial, _ in parts.values())
    yield from svg_head(
        left + 2 * width, height, "llama.cpp on an H100: tokens a second, ours / the peer's"
    )
    y = 48
    for title, (trial, pair) in parts.items():
        yield f'<text x="12" y="{y}" font-weight="bold">{title}</text>'
        lines = {model: y + pitch * (i + 1) for i, model in enumerate(trial.models)}
        yield from (f'<text x="12" y="{line}">{model}</text>' for model, line in lines.items())
        for x, work in (left, "generating"), (left + width, "prompt"):
            yield f'<text x="{x}" y="{y}" font-weight="bold">{work.capitalize()}</text>'
            for model, line in lines.items():
                ratio = trial.ratio(model, work, pair)
                end, ink = x + ratio * unit, INK if ratio >= 1 else GREY
                yield f'<path d="M{x} {line - 5}H{end:.0f}" stroke="{ink}" stroke-width="14"/>'
                label = trial.beside(model, work, pair)
                yield f'<text x="{max(end, x + unit) + 6:.0f}" y="{line}">{label}</text>'
            yield f'<path d="M{x + unit} {y + 5}v{len(lines) * pitch}" stroke="#333"/>'
        y += (len(lines) + 1) * pitch + 8
    yield "</svg>"
