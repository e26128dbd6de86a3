"""The manual's figures: CSV files in docs/results, and the Markdown tables made from them."""

import csv
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PAGE = ROOT / "docs/results.md"
DATA = ROOT / "docs/results"

BOARDS = ("cortex-m0", "cortex-m4", "cortex-m55", "rv32imc")
# In place of a layer's name: the geometric mean of a ratio, or the largest flash or stack.
ALL = "all"

Row = dict[str, str]


def read_rows(name: str, **wanted: str) -> list[Row]:
    with (DATA / f"{name}.csv").open(newline="") as file:
        return [row for row in csv.DictReader(file) if wanted.items() <= row.items()]


def write_rows(name: str, rows: Sequence[Row]) -> None:
    columns = list(dict.fromkeys(column for row in rows for column in row))
    with (DATA / f"{name}.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, columns, lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def markdown(headings: Sequence[str], rows: Iterable[Sequence[str]], texts: int = 1) -> str:
    """The first `texts` columns are aligned left."""
    rule = ["---"] * texts + ["--:"] * (len(headings) - texts)
    lines = [f"| {' | '.join(cells)} |" for cells in (headings, *rows)]
    return "\n".join([lines[0], f"|{'|'.join(rule)}|", *lines[1:]])


def filled(page: Path, parts: Mapping[str, str]) -> str:
    """The page, with each part between its `<!-- name -->` and the next `<!-- end -->`."""
    text = page.read_text()
    for name, part in parts.items():
        start = text.index(f"<!-- {name} -->\n")
        end = text.index("<!-- end -->", start)
        text = f"{text[:start]}<!-- {name} -->\n{part}\n{text[end:]}"
    return text
