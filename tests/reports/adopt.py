"""Adds a user's `clinear report` to a checkout: a row in the manual's table of devices, and the
tuning as defaults for devices of that name. An earlier report's are replaced.

Usage: adopt.py REPORT.json [CHECKOUT]
"""

import json
import re
import sys
from pathlib import Path

TABLE = "| Device | Driver | Class | Check | GFLOP/s | GB/s |"
WORD = r"[A-Za-z0-9_]+"
KERNEL = r"[a-z_]+(:[a-z0-9=,]+)?"


def checked(text, pattern):
    """A report comes from a stranger, and parts of it become C."""
    if not re.fullmatch(pattern, str(text)):
        raise ValueError(f"{text!r} is not what clinear writes")
    return text


def cell(text):
    return re.sub(r"[^A-Za-z0-9 ().,+:/-]", " ", text).strip()


def row_of(report):
    device, limits = report["device"], report["limits"]
    cells = [
        device["name"],
        f"{device['platform']} {device['driver']}",
        report["profile"]["class"],
        f"{report['check']['verdict']}, in release {report['clinear']}",
        f"{limits['gflops']:.0f}",
        f"{limits['read_gb_per_s']:.0f}",
    ]
    return "| " + " | ".join(map(cell, cells)) + " |"


def with_row(manual, row):
    lines = manual.split("\n")
    first = last = lines.index(TABLE) + 2
    while lines[last].startswith("|"):
        last += 1
    others = [line for line in lines[first:last] if line.split("|")[1:3] != row.split("|")[1:3]]
    return "\n".join(lines[:first] + sorted([*others, row]) + lines[last:])


def rule_of(line, name):
    """It serves the rows that the line does. A product's also serves every other width."""
    m, k = (int(checked(line[side], r"[0-9]{1,9}")) for side in "mk")
    operation = checked(line["operation"], WORD).upper()
    fields = [
        f'"{checked(line["kernel"], KERNEL)}"',
        "ANY_DEVICE",
        f"TYPE({checked(line['type'], WORD)})",
        f".does = CLN_{operation}",
        f".least_m = {m // 2 + 1}, .max_m = {m}",
        ".layouts = CLN_UNTRANSPOSED" if operation == "PRODUCT" else f".least_k = {k}, .max_k = {k}",
        *([".sums_batch = true"] if line.get("form") == "summed" else []),
        f".name = {name}",
    ]
    return "{" + ", ".join(fields) + "},"


def rules_of(tuning, name, of_products):
    """The largest product of each kind decides. A kernel that was tuned in other numerics would keep
    llama.cpp from rounding, and no rule is for convolutions alone."""
    rules = {}
    for line in sorted(tuning, key=lambda line: line["n"] * line["k"]):
        has_rule = line["numerics"] == "rounded" and line.get("form") != "unfolded"
        if has_rule and (line["operation"] == "product") == of_products:
            rule = rule_of(line, name)
            rules[rule.partition('", ')[2]] = rule
    return [rules[conditions] for conditions in sorted(rules)]


def changes(report, root):
    name = '"' + re.sub(r"[^A-Za-z0-9 ().,+:-]", escaped, report["device"]["name"]) + '"'
    checked(name, r'".{3,}"')
    manual = root / "docs/devices.md"
    yield manual, with_row(manual.read_text(), row_of(report))
    for kind in "products", "graph":
        path = root / f"src/kernels/reported_{kind}.inc"
        kept = [line for line in path.read_text().splitlines() if f".name = {name}" not in line]
        rules = rules_of(report["tuning"], name, kind == "products")
        yield path, "".join(f"{line}\n" for line in kept + rules)


def escaped(match):
    return "".join(f"\\{byte:03o}" for byte in match[0].encode())


def main(path, root=Path(__file__).parents[2]):
    try:
        report = json.loads(Path(path).read_text(encoding="utf-8-sig"))
        checked(report["report"], "1")
        files = list(changes(report, Path(root)))
    except (OSError, ValueError, KeyError, TypeError) as error:
        sys.exit(f"adopt.py: cannot use {path}: {error!r}")
    for file, text in files:
        file.write_text(text)
        print(f"wrote {file}")


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(*sys.argv[1:])
