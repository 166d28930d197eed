"""The kernels that fit.py chooses among, and the products on which each is timed."""

from collections.abc import Iterator

from models import Shape

OTHER_TYPES = (
    "q4_1 q5_0 q5_1 q2_k q3_k q5_k iq4_nl iq4_xs mxfp4 "
    "iq1_s iq1_m iq2_xxs iq2_xs iq2_s iq3_xxs iq3_s tq1_0 tq2_0 nvfp4 q1_0 q2_0"
).split()
SOME_SHAPES = [(4096, 4096), (4096, 14336), (14336, 4096), (1024, 4096), (6144, 4096)]
SOME_SHAPES += [(2048, 2048), (2048, 8192), (8192, 2048), (3072, 8192), (27648, 5120)]


def block_of(kind: str) -> int:
    if kind in ("q8_0", "q4_0", "q4_1", "q5_0", "q5_1", "iq4_nl", "mxfp4"):
        return 32
    return {"f16": 1, "nvfp4": 64, "q2_0": 64, "q1_0": 128}.get(kind, 256)


def dots(depth: int, shapes: str) -> list[str]:
    """Shapes have commas between them. Each is lanes, each, unroll, buffers and bytes."""
    form = "dots:lanes=1x{},each={},slice={slice},depth={depth},unroll={},buffers={},bytes={}"
    return [form.format(*s.split(), slice=min(depth, 32), depth=depth) for s in shapes.split(",")]


def crew(*shapes: str, adjacent: int = 4) -> list[str]:
    form = "crew:lanes={},each={},depth={},adjacent={adjacent},unroll={}"
    return [form.format(*shape.split(), adjacent=adjacent) for shape in shapes]


def team(*shapes: str) -> list[str]:
    return [
        "team:lanes=1x1x{},each=1x{},slice=16,adjacent=32,unroll={},fixed=1".format(*s.split())
        for s in shapes
    ]


BY_16 = dots(16, "2x64 1x4 1 1 1, 2x64 1x4 2 1 1, 4x64 1x2 2 1 1, 4x64 1x4 2 1 1, 8x32 1x2 2 1 1")
BY_16 += dots(16, "1x128 1x4 1 1 1, 1x128 1x8 1 1 1, 1x256 1x2 1 1 1, 2x128 1x4 2 1 1")
BY_16 += dots(16, "4x32 1x4 1 1 1, 4x32 1x4 2 1 1, 4x32 1x2 2 1 1, 8x16 1x4 2 1 1, 2x64 1x2 2 1 1")
BY_32 = dots(32, "8x32 1x2 1 2 1, 4x32 1x4 1 1 1, 4x64 1x4 1 1 1, 2x64 1x4 1 1 1, 8x32 1x4 1 1 1")
BY_32 += dots(32, "16x16 1x4 1 1 1, 16x16 1x4 1 2 1, 8x16 1x4 1 1 1, 4x32 1x2 1 1 1")
MORE_BY_32 = dots(32, "4x64 1x1 2 1 1, 2x128 1x4 1 1 1, 2x64 1x2 1 1 1, 8x16 1x2 1 2 1")
MORE_BY_32 += dots(32, "4x32 1x2 1 2 1, 16x16 1x2 2 1 1")
BY_64 = dots(64, "8x32 1x2 1 1 1, 4x32 1x2 1 1 1, 16x16 1x2 1 1 1")
MORE_BY_64 = dots(64, "4x32 1x4 1 1 1, 8x16 1x2 1 1 1, 8x16 1x2 1 2 1, 8x16 1x4 1 1 1")
MATVEC = {
    "q8_0": BY_16 + BY_32[:2],
    "q4_0": BY_32 + MORE_BY_32,
    "q4_k": BY_32 + MORE_BY_32 + BY_64 + MORE_BY_64,
    "q6_k": BY_16 + BY_32,
}
FAST_MATVEC = team("128 4 1", "128 4 2", "128 8 1", "64 8 1", "64 4 2", "128 2 2")

UP_TO_8 = crew(
    "4x8x8 2x2 1024 2",
    "4x8x8 2x2 2048 4",
    "4x8x4 2x2 1024 4",
    "4x8x4 2x4 512 2",
    "4x8x8 2x4 1024 2",
)
UP_TO_32 = crew(
    *("4x8x8 8x4 512 1", "4x8x8 8x4 1024 2", "4x8x4 8x4 512 2", "4x16x4 8x2 512 2"),
    *("4x16x4 8x4 256 1", "4x32x2 8x4 256 2", "4x8x8 8x2 512 1"),
)
UP_TO_64 = crew(
    *(
        "4x16x4 16x2 256 1",
        "4x16x2 16x4 256 1",
        "4x32x2 16x2 256 1",
        "4x16x2 16x4 256 2",
        "4x32x1 16x4 256 1",
    ),
    *(
        "4x32x1 16x4 256 2",
        "4x32x1 16x4 128 2",
        "4x32x2 16x4 128 1",
        "4x32x2 16x4 256 1",
        "8x16x2 8x4 256 1",
    ),
)
LARGE = crew(
    "8x32x1 16x4 256 1",
    "8x32x1 16x4 128 1",
    "4x32x1 32x4 128 1",
    "4x32x1 32x4 256 1",
    "4x32x1 32x2 256 1",
)
WIDE = crew(
    *(
        "4x32x1 16x4 128 2",
        "4x32x1 16x4 256 1",
        "4x32x1 16x4 256 2",
        "4x16x2 16x4 256 1",
        "4x16x2 16x4 256 2",
    ),
    *("4x32x1 32x2 256 1", "8x32x1 16x4 128 1", "8x32x1 16x4 256 1", "4x32x1 32x4 128 1"),
    adjacent=32,
)
BATCHES = {
    2: dots(32, "4x64 2x4 1 1 1, 2x64 2x4 1 1 1, 8x32 2x2 1 1 1") + UP_TO_8[:3],
    4: dots(32, "8x32 4x4 1 1 1, 8x32 4x2 1 1 1, 4x64 4x4 1 1 1") + UP_TO_8[:3],
    8: UP_TO_8,
    16: crew("4x8x8 4x2 1024 2", "4x8x8 4x4 1024 2", "4x8x4 4x4 512 2", "4x16x4 4x4 512 2")
    + UP_TO_32[:1],
    32: UP_TO_32,
    64: UP_TO_32 + UP_TO_64,
    128: UP_TO_32[:1] + UP_TO_32[4:6] + UP_TO_64 + LARGE + WIDE,
    512: UP_TO_32[:1] + UP_TO_32[4:6] + UP_TO_64 + LARGE + WIDE,
}
UP_TO_64_PLAIN = crew("4x8x8 8x4 512 1", "4x8x4 8x4 256 1", "4x16x2 16x4 128 1", "4x16x4 8x4 256 1")
UP_TO_64_PLAIN += crew("4x16x2 16x4 256 2", "4x16x4 16x2 256 1", "4x32x1 16x4 128 2")
LARGE_PLAIN = UP_TO_64_PLAIN[1:] + crew("4x32x2 32x4 128 1", "4x32x1 16x4 192 3")
PLAIN_BATCHES = {
    8: crew("4x8x4 2x2 512 2", "4x8x8 2x2 512 1", "4x8x8 2x2 1024 2", "4x8x4 2x2 1024 4"),
    16: crew("4x8x8 4x2 512 1", "4x8x8 4x2 1024 2", "4x8x4 4x4 256 1", "4x8x4 4x4 512 2"),
    32: UP_TO_64_PLAIN[:2] + crew("4x8x8 8x2 1024 2", "4x16x4 8x2 512 2", "4x16x4 8x4 256 1"),
    64: UP_TO_64_PLAIN,
    128: LARGE_PLAIN,
    512: LARGE_PLAIN,
}


def candidates(shapes: list[Shape]) -> Iterator[tuple[str, str, int, int, int, str]]:
    for kind, kernels in MATVEC.items():
        for n, k in shapes:
            if k % block_of(kind):
                continue
            yield from ((kind, "rounded", 1, n, k, kernel) for kernel in kernels)
            if kind in ("q8_0", "q4_k") and n * k > 8e6 and n <= 32768:
                yield from ((kind, "fast", 1, n, k, kernel) for kernel in FAST_MATVEC)
            if kind != "q4_0" and (n, k) in SOME_SHAPES:
                yield from (
                    (kind, "rounded", m, n, k, kernel) for m in BATCHES for kernel in BATCHES[m]
                )
    for kind in OTHER_TYPES:
        kernels = BY_32 + (BY_64 if block_of(kind) > 32 else [])
        yield from ((kind, "rounded", 1, n, k, kernel) for n, k in SOME_SHAPES for kernel in kernels)
    for n, k in SOME_SHAPES:
        yield from (
            ("f16", "rounded", m, n, k, kernel)
            for m in PLAIN_BATCHES
            for kernel in PLAIN_BATCHES[m]
        )
