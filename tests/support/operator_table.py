"""The manual's table of operators, from the schema. Run as a module, it rewrites the page."""

import re

from opgen.schema.catalog import builtin_catalog
from opgen.schema.families.window import window_operators

from support.projects import ROOT

PAGE = ROOT / "docs" / "operators.md"


def with_current_table(page):
    catalog = builtin_catalog()
    rows = ["| Operator | Computes | Types | Indices |", "|---|---|---|---|"]
    operators = [operator for operator in window_operators(catalog.operators) if operator.rank == 2]
    for operator in sorted(operators, key=lambda each: (each.geometry != "window", each.name)):
        signature = operator.signature
        arguments = ", ".join(
            re.sub(r"^\S+ ", "", item)
            for item in re.search(r"\((.*?)\) ->", signature.text)[1].split(", ")
        )
        results = ", ".join(result.name for result in signature.results)
        cells = [
            f"**`{operator.name.replace('2d', 'Nd')}`**<br>`({arguments}) -> {results}`",
            operator.summary,
            " ".join(dtype.suffix for dtype in operator.dtypes),
            " ".join(index.name for index in operator.index_formats),
        ]
        rows.append(f"| {' | '.join(cells)} |")
    table = "\n".join(rows)
    start = "<!-- `make generated` writes this table from yaml/operators/. -->\n"
    before, after = page.split(start)
    return f"{before}{start}\n{table}\n" + re.sub(r"\A\n(\|.*\n)*", "", after)


if __name__ == "__main__":
    PAGE.write_text(with_current_table(PAGE.read_text()))
