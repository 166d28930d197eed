"""Fits the rules for large NVIDIA GPUs, and judges them on models that they were not fitted on.

Usage: fit.py cases | sweep >times.txt     times the candidates on the fitted models' shapes
       fit.py rules times.txt              writes src/kernels/fitted.inc
       fit.py trials | sweep >trials.txt   times the defaults and ggml on all models' shapes
       fit.py judge trials.txt             prints their ratios
"""

import math
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from candidates import block_of, candidates
from models import FITTED, OTHER_FITTED_SHAPES, UNSEEN, fitted_shapes, unseen_shapes

COMPUTE_UNITS = 132
RULES = Path(__file__).parents[2] / "src/kernels/fitted.inc"


class Case(NamedTuple):
    type: str
    numerics: str
    m: int
    n: int
    k: int


Times = dict[Case, dict[str, float]]  # microseconds, by kernel


def read_times(path: str) -> Times:
    times: Times = defaultdict(dict)
    for line in Path(path).read_text().splitlines():
        kind, numerics, m, n, k, kernel, us = line.split()[:7]
        times[Case(kind, numerics, int(m), int(n), int(k))][kernel] = float(us)
    return times


def geometric_mean(values: list[float]) -> float:
    return math.exp(sum(map(math.log, values)) / len(values))


# ---- What choice.c works out ----


def parameter(kernel: str, name: str) -> list[int]:
    return [int(number) for number in kernel.split(f"{name}=")[1].split(",")[0].split("x")]


def group_count(kernel: str, case: Case) -> int:
    lanes, each = parameter(kernel, "lanes"), parameter(kernel, "each")
    return math.ceil(case.m / lanes[0] / each[0]) * math.ceil(case.n / lanes[1] / each[1])


def padded_k(kernel: str, case: Case) -> int:
    """Every step takes as long as a whole one."""
    k_lanes = parameter(kernel, "lanes")[2]
    if kernel.startswith("crew"):
        step = 64 * k_lanes * parameter(kernel, "unroll")[0]
    elif kernel.startswith("dots"):
        step = k_lanes * min(parameter(kernel, "depth")[0], block_of(case.type))
    else:
        step = k_lanes * parameter(kernel, "slice")[0]
    return math.ceil(case.k / step) * step


class Cost(NamedTuple):
    """As cln_cost, in picoseconds but for `start`, which is in nanoseconds."""

    round: int
    group: int
    resident: int
    ramp: int
    flow: int
    start: int


def terms(kernel: str, case: Case, resident: int, ramp: int) -> list[float]:
    share = group_count(kernel, case) / COMPUTE_UNITS
    length = padded_k(kernel, case) + ramp
    return [length * math.ceil(share / resident), length * math.ceil(share), length * share, 1000]


def predict(cost: Cost, kernel: str, case: Case) -> float:
    factors = cost.round, cost.group, cost.flow, cost.start
    return float(np.dot(terms(kernel, case, cost.resident, cost.ramp), factors))


# ---- Fitting ----


def fit_cost(kernel: str, measured: dict[Case, float]) -> Cost:
    """Least squares of relative errors, among the fits that have no negative factor."""
    fits = []
    for resident in 1, 2, 3, 4, 6, 8, 12:
        for ramp in 0, 256, 512, 1024, 2048, 4096:
            rows = np.array([terms(kernel, case, resident, ramp) for case in measured])
            rows /= np.array([*measured.values()])[:, None] * 1e6
            for subset in range(1, 16):
                used = [i for i in range(4) if subset >> i & 1]
                factors = np.zeros(4)
                factors[used] = np.linalg.lstsq(rows[:, used], np.ones(len(rows)), rcond=None)[0]
                if factors.min() >= 0:
                    a, b, flow, start = map(round, factors)
                    fits.append(
                        (
                            np.square(rows @ factors - 1).sum(),
                            Cost(a, b, resident, ramp, flow, start),
                        )
                    )
    return min(fits)[1]


def loss(costs: dict[str, Cost], times: Times) -> float:
    """The time of the kernels that these costs choose, over that of the best."""
    ratios = []
    for case, measured in times.items():
        known = [kernel for kernel in costs if kernel in measured]
        chosen = min(known, key=lambda kernel: predict(costs[kernel], kernel, case), default=None)
        ratios.append(measured[chosen] / min(measured.values()) if chosen else 4)
    return geometric_mean(ratios)


def fit_league(times: Times) -> dict[str, Cost]:
    """Takes kernels one by one while each saves a share of the time, since each is a program."""
    least_gain = 1 + 0.09 / len(times)  # more from few shapes, whose noise weighs more
    kernels = sorted({kernel for measured in times.values() for kernel in measured})
    costs = {
        kernel: fit_cost(kernel, {c: t[kernel] for c, t in times.items() if kernel in t})
        for kernel in kernels
    }
    taken: dict[str, Cost] = {}
    while True:
        best = min(kernels, key=lambda kernel: loss(taken | {kernel: costs[kernel]}, times))
        if loss(taken | {best: costs[best]}, times) * least_gain > loss(taken, times):
            return taken
        taken[best] = costs[best]


def write_league(times: Times, types: str, bounds: str) -> Iterator[str]:
    costs = fit_league(times)
    print(
        f"{types} {bounds}: {len(costs)} kernels, {loss(costs, times):.3f} of the best",
        file=sys.stderr,
    )
    for kernel, cost in costs.items():
        yield f'{{"{kernel}",\n {"WITH_TILES" if kernel.startswith("crew") else "NVIDIA"}, {types}, {bounds}, .cost = {{{", ".join(map(str, cost))}}}}},'


# A type that was not timed borrows the rules of one like it. The last serves all that are left.
MATVEC_LIKE = {"q4_0": "QUANTIZED"}
BATCH_LIKE = {
    "f16": "(PLAIN & ~TYPE(F32))",
    "q8_0": "TYPE(Q8_0)",
    "q6_k": "TWO_PART",
    "q4_k": "QUANTIZED",
}
# Small layers and output matrices are left to rules.c.
FAST_BOUNDS = ", .layouts = CLN_UNTRANSPOSED, .least_k = 2048, .max_n = 32768"
BANDS = [(2, 2), (3, 4), (5, 8), (9, 16), (17, 32), (33, 64), (65, 2**28)]


def write_rules(times: Times) -> Iterator[str]:
    def league(wanted: Callable[[Case], bool]) -> Times:
        return {case: measured for case, measured in times.items() if wanted(case)}

    yield "/* tests/peers/fit.py writes this file, from times on an H100. */"
    for numerics in "rounded", "fast":
        types = sorted({case.type for case in times if case.m == 1 and case.numerics == numerics})
        for kind in sorted(types, key=lambda kind: kind in MATVEC_LIKE):
            own = league(lambda case: case[:3] == (kind, numerics, 1))  # noqa: B023
            bounds = ".max_m = 1" + (FAST_BOUNDS if numerics == "fast" else "")
            yield from write_league(own, MATVEC_LIKE.get(kind, f"TYPE({kind.upper()})"), bounds)
    for kind, like in BATCH_LIKE.items():
        for least, most in BANDS:
            own = league(lambda case: case.type == kind and least <= case.m <= most)  # noqa: B023
            if own:
                yield from write_league(
                    own,
                    like,
                    f".least_m = {least}" + (f", .max_m = {most}" if most < 2**28 else ""),
                )


# ---- Judging ----

MAIN_TYPES = ["q8_0", "q4_0", "q4_k", "q6_k"]
BATCH_TYPES = ["q8_0", "q4_k"]
BATCHES = [2, 4, 8, 16, 32, 64, 128, 512, 2048]


def trials() -> Iterator[tuple[Case, str]]:
    large = {shape for model in FITTED + UNSEEN for shape in model.large_layers()}
    for kind in MAIN_TYPES:
        for n, k in fitted_shapes() + unseen_shapes():
            if k % block_of(kind) == 0:
                yield Case(kind, "fast", 1, n, k), "default"
                for m in [1, *BATCHES] if (n, k) in large and kind in BATCH_TYPES else [1]:
                    yield from (
                        (Case(kind, "rounded", m, n, k), kernel) for kernel in ("default", "ggml")
                    )


def judge(times: Times, overhead: float = 0) -> Iterator[str]:
    """`overhead` is taken off each of the peer's times."""

    def ratio(kind: str, numerics: str, m: int, shapes: list[tuple[int, int]]) -> str:
        pairs = [
            (
                times[Case(kind, "rounded", m, *s)].get("ggml"),
                times[Case(kind, numerics, m, *s)].get("default"),
            )
            for s in shapes
        ]
        return f"{geometric_mean([(peer - overhead) / own for peer, own in pairs if peer and own]):.2f}"

    def row(title: str, kinds: list[str], numerics: str, m: int) -> str:
        cells = [
            f"{ratio(kind, numerics, m, fitted_shapes())} / {ratio(kind, numerics, m, unseen_shapes())}"
            if kind in kinds
            else ""
            for kind in MAIN_TYPES
        ]
        return f"| {title} | {' | '.join(cells)} |"

    yield f"| Fitted / unseen | {' | '.join(map(str.upper, MAIN_TYPES))} |\n|---{'|--:' * len(MAIN_TYPES)}|"
    yield row("fast matvec", MAIN_TYPES, "fast", 1)
    yield row("rounded matvec", MAIN_TYPES, "rounded", 1)
    for m in BATCHES:
        yield row(f"rounded, m = {m}", BATCH_TYPES, "rounded", m)


def main(arguments: list[str]) -> None:
    match arguments:
        case ["cases"]:
            for line in candidates(sorted({*fitted_shapes(), *OTHER_FITTED_SHAPES})):
                print(*line)
        case ["trials"]:
            for case, kernel in trials():
                print(*case, kernel)
        case ["rules", path]:
            RULES.write_text("\n".join(write_rules(read_times(path))) + "\n")
        case ["judge", path]:
            print(*judge(read_times(path)), sep="\n")
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    main(sys.argv[1:])
