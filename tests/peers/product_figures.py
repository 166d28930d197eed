"""Single products, from the files that peers.c and sweep.c write."""

import json
import math
import re
import statistics
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from fit import Case, judge, read_times
from pages import GREY, INK, RESULTS, svg_head

RECORDED = json.loads((RESULTS / "recorded.json").read_text())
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
