"""Rewrites the tables of docs/performance.md and the chart from the JSON that `peers` printed."""

import json
import re
from pathlib import Path

DOCS = Path(__file__).resolve().parents[2] / "docs"
RUNS = ("h100", "pocl")
VENDORS = ("cuBLAS", "OpenBLAS", "ggml")
TRANSPOSED = "clinear, "
FONT = 'font-family="sans-serif" font-size="13"'


def load(name):
    """A run's results. Peers that were timed apart come from NAME-recorded.json, with a dagger."""
    run = json.loads((DOCS / "results" / f"{name}.json").read_text())
    apart = DOCS / "results" / f"{name}-recorded.json"
    recorded = json.loads(apart.read_text())["us"] if apart.exists() else {}
    for result in run["results"]:
        result["shape"] = "{m}x{n}x{k}".format(**result)
        peers = [(name, result["peers"][name]) for name in VENDORS if name in result["peers"]]
        if not result["exact"] and (us := recorded.get("{type}:{shape}".format(**result))):
            peers.append(("ggml CUDA †", us))
        result["vendor"] = peers[0] if peers else None
    return run


def row(label, result, us):
    peer, ratio = "", ""
    if result["vendor"]:
        name, peer_us = result["vendor"]
        peer, ratio = f"{peer_us:.1f} {name}", f"**{peer_us / us:.2f}**"
    clblast = result["peers"].get("CLBlast") if label == result["type"] else None
    limit = result["limit_us"]
    cells = (label, result["shape"], f"{us:.1f}", peer, ratio, f"{limit:.1f}", f"{limit / us:.2f}")
    return "| " + " | ".join((*cells, f"{clblast:.0f}" if clblast else "")) + " |"


def table(run):
    lines = [
        "| Weights | m x n x k | clinear | Peer | Speed against it | Limit | Share of it | CLBlast |",
        "|---|---|--:|--:|--:|--:|--:|--:|",
    ]
    for result in run["results"]:
        lines.append(row(result["type"] + ", exact" * result["exact"], result, result["us"]))
        for name, us in result["peers"].items():
            if name.startswith(TRANSPOSED):
                lines.append(row(f"{result['type']}, {name.removeprefix(TRANSPOSED)}", result, us))
    return "\n".join(lines)


def is_charted(result):
    """One shape for each format's matvec, and every f32 matmul."""
    layer = (result["m"], result["n"], result["k"]) == (1, 14336, 4096)
    plain_matmul = result["type"] == "F32" and result["m"] > 1 and result["k"] % 32 == 0
    return result["vendor"] and (layer or plain_matmul)


def chart(runs):
    left, unit, pitch = 290, 220, 20
    parts, y = [], 52
    for run in runs:
        parts.append(f'<text x="12" y="{y}" font-weight="bold">{run["device"]}</text>')
        for result in filter(is_charted, run["results"]):
            y += pitch
            name, us = result["vendor"]
            ratio = us / result["us"]
            ink = "#2a7f62" if ratio >= 1 else "#4a7ba6"
            parts += [
                f'<text x="12" y="{y}">{result["type"]} {result["shape"]}</text>',
                f'<text x="{left - 8}" y="{y}" text-anchor="end" fill="#666">{name}</text>',
                f'<path d="M{left} {y - 5}h{ratio * unit:.0f}" stroke="{ink}" stroke-width="14"/>',
                f'<text x="{left + 6}" y="{y}" fill="#fff">{ratio:.2f}</text>',
            ]
        y += 2 * pitch - 8
    parts.append(f'<text x="12" y="{y - 8}" fill="#666">† timed in a separate run</text>')
    title = "Speed against the native library (longer is faster; the line is level)"
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="720" height="{y + 4}" {FONT}>',
            '<rect width="100%" height="100%" fill="#fff"/>',
            f'<text x="12" y="22" font-size="15">{title}</text>',
            *parts,
            f'<path d="M{left + unit} 40V{y - 24}" stroke="#333" stroke-dasharray="4 3"/>',
            "</svg>\n",
        ]
    )


def main():
    runs = [load(name) for name in RUNS]
    page = DOCS / "performance.md"
    text = page.read_text()
    for name, run in zip(RUNS, runs, strict=True):
        marked = rf"(<!-- {name} -->\n).*?(<!-- end -->)"
        text = re.sub(marked, rf"\g<1>{table(run)}\n\g<2>", text, flags=re.DOTALL)
    page.write_text(text)
    (DOCS / "speed.svg").write_text(chart(runs))


if __name__ == "__main__":
    main()
