"""Writes the figures of the README and of docs/performance.md, and the charts, from docs/results."""

import csv
import json
import math
import re
import statistics
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from fit import Case, judge, read_times

ROOT = Path(__file__).resolve().parents[2]
RESULTS = ROOT / "docs/results"
RECORDED = json.loads((RESULTS / "recorded.json").read_text())

INK, GREY = "#2a7f62", "#9aa5b1"


def svg_head(width: int, height: int, title: str) -> Iterator[str]:
    yield (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}"'
        ' font-family="sans-serif" font-size="13">\n<rect width="100%" height="100%" fill="#fff"/>'
    )
    yield f'<text x="12" y="22" font-size="15">{title}</text>'


# ---- llama.cpp ----

MIXES = ("Q8_0", "Q4_K_M")
TESTS = {
    ("0", "0"): "Generating",
    ("0", "4096"): "At depth 4096",
    ("512", "0"): "Prompt of 512",
    ("512", "4096"): "At depth 4096",
}
GENERATING, PROMPT = 0, 2
OURS = {
    ("rounded", "llama"): "clinear",
    ("fast", "llama"): "clinear, fast numerics",
    ("rounded", "qwen35"): "clinear, the hybrid",
}

Rates = dict[str, dict[str, list[float]]]  # by backend, mix and test; 0 where unknown


def read_rates() -> Rates:
    rates: Rates = {name: defaultdict(lambda: [0.0] * len(TESTS)) for name in OURS.values()}
    for line in (RESULTS / "llama.txt").read_text().splitlines():
        numerics, architecture, mix, prompt, depth, rate = line.split()
        rates[OURS[numerics, architecture]][mix][[*TESTS].index((prompt, depth))] = float(rate)
    return rates | RECORDED["tokens_per_s"]


def rates_table(rates: Rates) -> Iterator[str]:
    yield f"| | {' | '.join(TESTS.values())} |\n|---{'|--:' * len(TESTS)}|"
    for name, mixes in rates.items():
        cells = (" / ".join(f"{x:,.0f}" for x in test if x) for test in zip(*mixes.values()))
        yield f"| {name} | {' | '.join(cells)} |"


def headline(rates: Rates) -> Iterator[str]:
    ours, cuda = rates["clinear"], rates["ggml's CUDA backend †"]
    generating, prompt = (
        " and ".join(f"{ours[mix][test] / cuda[mix][test]:.2f}" for mix in MIXES)
        for test in (GENERATING, PROMPT)
    )
    yield f"On an H100, an 8B model in {' and '.join(MIXES)} generates at {generating} times the speed of"
    yield f"ggml's CUDA backend, and reads a prompt at {prompt} times."


def chart(rates: Rates) -> Iterator[str]:
    left, width, pitch, longest = 180, 300, 20, 230
    backends = ["clinear", *RECORDED["tokens_per_s"]]
    height = 56 + len(MIXES) * (len(backends) * pitch + 32)
    yield from svg_head(
        left + 2 * width, height, "llama.cpp on an H100, Llama-3-8B: tokens a second"
    )
    y = 48
    for mix in MIXES:
        yield f'<text x="12" y="{y}" font-weight="bold">{mix}</text>'
        yield from (
            f'<text x="12" y="{y + pitch * (i + 1)}">{name}</text>'
            for i, name in enumerate(backends)
        )
        for x, test in (left, GENERATING), (left + width, PROMPT):
            most = max(rates[name][each][test] for name in backends for each in MIXES)
            yield f'<text x="{x}" y="{y}" font-weight="bold">{[*TESTS.values()][test]}</text>'
            for i, name in enumerate(backends):
                rate, line = rates[name][mix][test], y + pitch * (i + 1)
                length, ink = rate / most * longest, GREY if i else INK
                yield f'<path d="M{x} {line - 5}h{length:.0f}" stroke="{ink}" stroke-width="14"/>'
                yield f'<text x="{x + length + 6:.0f}" y="{line}">{rate:,.0f}</text>'
        y += len(backends) * pitch + 32
    yield f'<text x="12" y="{y - 4}" fill="#666">† recorded apart, on the same model of card</text>\n</svg>'


# ---- Products ----

VENDORS = ("cuBLAS", "OpenBLAS", "ggml")
TRANSPOSED = "clinear, "


class Product(NamedTuple):
    weights: str
    shape: str
    us: float
    error: str
    peer: str
    peer_us: float  # 0 where there is no peer
    limit_us: float

    def cells(self) -> list[str]:
        beside = [self.peer, f"{self.peer_us:.1f}", f"{self.peer_us / self.us:.2f}"]
        own = [self.weights, self.shape, f"{self.us:.1f}", self.error]
        return [*own, *(beside if self.peer else [""] * 3), f"{self.limit_us:.1f}"]


HEADS = [
    "Weights",
    "m x n x k",
    "clinear",
    "Error",
    "Peer",
    "Its time",
    "Speed against it",
    "Limit",
]


def read_products(run: str, recorded: dict[str, float]) -> Iterator[Product]:
    for result in json.loads((RESULTS / f"{run}.json").read_text())["results"]:
        shape, peers = "{m}x{n}x{k}".format(**result), result["peers"]
        vendors = [(name, peers[name]) for name in VENDORS if name in peers]
        if not result["exact"] and (us := recorded.get(f"{result['type']}:{shape}")):
            vendors.append(("ggml CUDA †", us))
        peer, peer_us = vendors[0] if vendors else ("", 0.0)
        forms = {", exact" * result["exact"] + ", rounded" * result["rounded"]: result["us"]}
        forms |= {name.removeprefix("clinear"): peers[name] for name in peers if TRANSPOSED in name}
        for form, us in forms.items():
            error = "" if "transposed" in form else f"{result['error']:.0e}"
            yield Product(
                result["type"] + form, shape, us, error, peer, peer_us, result["limit_us"]
            )


def products_table(products: Iterable[Product]) -> Iterator[str]:
    yield f"| {' | '.join(HEADS)} |\n|---|---|--:|--:|---|--:|--:|--:|"
    yield from (f"| {' | '.join(product.cells())} |" for product in products)


def products_chart(products: Iterable[Product]) -> Iterator[str]:
    """A dot for each shape that has a peer, on a scale of ratios."""
    middle, octave, pitch = 560, 160, 18
    rows: dict[str, list[float]] = defaultdict(list)
    for product in products:
        if product.peer and "transposed" not in product.weights:
            batch = "one token" if product.shape.startswith("1x") else "batches"
            rows[f"{product.weights}, {batch}"].append(product.peer_us / product.us)
    bottom = 44 + len(rows) * pitch
    yield from svg_head(
        780,
        bottom + 28,
        "Products on an H100: speed against ggml's CUDA backend †, or cuBLAS for F32",
    )
    for ratio in 0.25, 0.5, 1, 2:
        x = middle + octave * math.log2(ratio)
        yield f'<path d="M{x:.0f} 36V{bottom}" stroke="{"#333" if ratio == 1 else "#ddd"}"/>'
        yield f'<text x="{x:.0f}" y="{bottom + 16}" text-anchor="middle">{ratio}</text>'
    for i, name in enumerate(sorted(rows, key=lambda name: (name.endswith("batches"), name))):
        y = 48 + i * pitch
        yield f'<text x="12" y="{y + 4}">{name}</text>'
        for ratio in rows[name]:
            x = middle + octave * math.log2(ratio)
            yield f'<circle cx="{x:.0f}" cy="{y}" r="4" fill="{INK if ratio >= 1 else GREY}"/>'
    yield "</svg>"


def shapes_table() -> Iterator[str]:
    """Twice, since a fixed cost in our way of timing ggml would count against it."""
    times = read_times(str(RESULTS / "shapes.txt"))
    excesses = []
    for name, us in RECORDED["us"].items():
        kind, *shape = re.split("[:x]", name, maxsplit=3)
        case = Case(kind.lower(), "rounded", *map(int, shape))
        if case.m == 1 and case in times:
            excesses.append(times[case]["ggml"] - us)
    overhead = statistics.median(excesses)
    yield from judge(times)
    yield (
        f"\nTimed this way, a call of ggml takes {overhead:.1f} us longer than in the figures marked †."
        " With that taken\noff each of its times, which favours it most on the smallest layers:\n"
    )
    yield from judge(times, overhead)


def fill(page: Path, parts: dict[str, Iterator[str]]) -> None:
    text = page.read_text()
    for name, lines in parts.items():
        marked = rf"(<!-- {name} -->\n).*?(<!-- end -->)"
        text = re.sub(marked, r"\g<1>" + "\n".join(lines) + r"\n\g<2>", text, flags=re.DOTALL)
    page.write_text(text)


def main() -> None:
    rates = read_rates()
    latency = (RESULTS / "latency.txt").read_text().splitlines()[1:]
    fill(ROOT / "README.md", {"headline": headline(rates)})
    fill(
        ROOT / "docs/performance.md",
        {
            "llama": rates_table(rates),
            "shapes": shapes_table(),
            "latency": iter(["```", *latency, "```"]),
            "pocl": products_table(read_products("pocl", {})),
        },
    )
    (ROOT / "docs/speed.svg").write_text("\n".join(chart(rates)) + "\n")
    products = list(read_products("h100", RECORDED["us"]))
    (ROOT / "docs/products.svg").write_text("\n".join(products_chart(products)) + "\n")
    with (RESULTS / "products.csv").open("w") as file:
        csv.writer(file, lineterminator="\n").writerows([HEADS, *map(Product.cells, products)])


if __name__ == "__main__":
    main()
