"""Writes codebooks.inc beside this script, by decoding blocks with the gguf package.

A block of zeros with a scale of 1 and one index set decodes to that entry of its format's codebook.
"""

import textwrap
from pathlib import Path
from typing import NamedTuple

import gguf
import numpy as np


class Layout(NamedTuple):
    name: str
    entries: int
    width: int  # values in an entry
    high_byte: int  # the byte whose low bits continue the block's first index


LAYOUTS = [
    Layout("IQ1_S", 2048, 8, 34),
    Layout("IQ2_XXS", 256, 8, 3),
    Layout("IQ2_XS", 512, 8, 3),
    Layout("IQ2_S", 1024, 8, 66),
    Layout("IQ3_XXS", 256, 4, 3),
    Layout("IQ3_S", 512, 4, 66),
]

HEAD = """/* The codebooks of ggml's IQ formats, which are ggml's work (MIT licence) and facts of GGUF.
 * recover_codebooks.py writes this file. An entry has a digit for each value, the first lowest, and
 * a digit is the value's rank among the format's levels. */
"""


def recover(layout: Layout) -> str:
    kind = gguf.GGMLQuantizationType[layout.name]
    blocks = np.zeros((layout.entries, gguf.GGML_QUANT_SIZES[kind][1]), np.uint8)
    blocks[:, :2] = np.array([1], np.float16).view(np.uint8)
    blocks[:, layout.high_byte], blocks[:, 2] = np.divmod(np.arange(layout.entries), 256)
    values = gguf.dequantize(blocks, kind)[:, : layout.width]
    ranks = np.searchsorted(np.unique(values), values)
    entries = (ranks << (np.arange(layout.width) * (16 // layout.width))).sum(axis=1)
    lines = textwrap.fill(
        " ".join(f"0x{entry:04x}," for entry in entries),
        100,
        initial_indent="    ",
        subsequent_indent="    ",
    )
    return f"\nstatic const uint16_t {layout.name.lower()}_entries[{layout.entries}] = {{\n{lines}\n}};\n"


if __name__ == "__main__":
    Path(__file__).with_name("codebooks.inc").write_text(HEAD + "".join(map(recover, LAYOUTS)))
