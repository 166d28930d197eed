"""Writes the figures of the README and of docs/performance.md, and the charts, from docs/results."""

import csv

import model_figures as models
import product_figures as products
from pages import RESULTS, ROOT, fill


def main() -> None:
    latency = (RESULTS / "latency.txt").read_text().splitlines()[1:]
    fill(ROOT / "README.md", {"headline": models.headline()})
    fill(
        ROOT / "docs/performance.md",
        {
            "models": models.models_table(),
            "other work": models.other_work_table(),
            "portable": models.by_backend(models.Trial("portable")),
            "exact": models.by_backend(models.Trial("exact")),
            "encoders": models.encoders_table(),
            "shapes": products.shapes_table(),
            "latency": ["```", *latency, "```"],
            "pocl": products.products_table(products.read_products("pocl", {})),
        },
    )
    (ROOT / "docs/speed.svg").write_text("\n".join(models.chart()) + "\n")
    on_gpu = list(products.read_products("h100", products.RECORDED["us"]))
    (ROOT / "docs/products.svg").write_text("\n".join(products.products_chart(on_gpu)) + "\n")
    with (RESULTS / "products.csv").open("w") as file:
        rows = [products.HEADS, *(product.cells() for product in on_gpu)]
        csv.writer(file, lineterminator="\n").writerows(rows)


if __name__ == "__main__":
    main()
