"""The shapes of well-known models' layers. Rules are fitted on some, and judged on the others."""

from typing import NamedTuple

Shape = tuple[int, int]  # n, k


class Model(NamedTuple):
    name: str
    width: int
    queries: int  # values in all heads
    keys: int
    hidden: int

    def layers(self) -> list[Shape]:
        attention = [
            (self.queries, self.width),
            (self.keys, self.width),
            (self.width, self.queries),
        ]
        return sorted({*attention, *self.large_layers()})

    def large_layers(self) -> list[Shape]:
        return [(self.queries, self.width), (self.hidden, self.width), (self.width, self.hidden)]


FITTED = [
    Model("Qwen2.5-0.5B", 896, 896, 128, 4864),
    Model("Llama-3.2-1B", 2048, 2048, 512, 8192),
    Model("Gemma-2-2B", 2304, 2048, 1024, 9216),
    Model("Phi-3-mini", 3072, 3072, 3072, 8192),
    Model("Llama-3-8B", 4096, 4096, 1024, 14336),
    Model("Qwen2.5-32B", 5120, 5120, 1024, 27648),
]
UNSEEN = [
    Model("Qwen3-0.6B", 1024, 2048, 1024, 3072),
    Model("Qwen3-4B", 2560, 4096, 1024, 9728),
    Model("Qwen2.5-7B", 3584, 3584, 512, 18944),
    Model("Llama-2-13B", 5120, 5120, 5120, 13824),
    Model("Gemma-3-27B", 5376, 4096, 2048, 21504),
    Model("Llama-3-70B", 8192, 8192, 1024, 28672),
]

# Output matrices, and Q, K and V as one, of fitted models.
OTHER_FITTED_SHAPES = [(151936, 896), (128256, 4096), (32064, 3072), (6144, 4096), (3072, 2048)]


def fitted_shapes() -> list[Shape]:
    return sorted({shape for model in FITTED for shape in model.layers()})


def unseen_shapes() -> list[Shape]:
    return sorted({shape for model in UNSEEN for shape in model.layers()} - {*fitted_shapes()})
