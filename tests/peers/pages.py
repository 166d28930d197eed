"""What the figures of the manual are written with."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
RESULTS = ROOT / "docs/results"

INK, GREY = "#2a7f62", "#9aa5b1"


def svg_head(width: int, height: int, title: str) -> Iterator[str]:
    yield (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}"'
        ' font-family="sans-serif" font-size="13">\n<rect width="100%" height="100%" fill="#fff"/>'
    )
    yield f'<text x="12" y="22" font-size="15">{title}</text>'


def table(heads: Iterable[str], rows: Iterable[Iterable[str]]) -> Iterator[str]:
    heads = [*heads]
    yield f"| {' | '.join(heads)} |\n|---{'|--:' * (len(heads) - 1)}|"
    yield from (f"| {' | '.join(row)} |" for row in rows)


def fill(page: Path, parts: dict[str, Iterable[str]]) -> None:
    text = page.read_text()
    for name, lines in parts.items():
        marked = rf"(<!-- {name} -->\n).*?(<!-- end -->)"
        text = re.sub(marked, r"\g<1>" + "\n".join(lines) + r"\n\g<2>", text, flags=re.DOTALL)
    page.write_text(text)
