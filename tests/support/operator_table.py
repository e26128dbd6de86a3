"""The manual's table of operators, from the schema. Run as a module, it rewrites the page."""

import re

from opgen.schema.catalog import builtin_catalog
from opgen.schema.plain import PlainOperator

from support.projects import ROOT

PAGE = ROOT / "docs" / "operators.md"


def types(dtypes):
    return " ".join(dtype.suffix for dtype in dtypes)


def with_current_table(page):
    operators = [op for op in builtin_catalog().operators.values() if op.rank in (0, 2)]
    plain = [op for op in operators if isinstance(op, PlainOperator)]
    rows = ["| Operator | Computes | Types | Indices |", "|---|---|---|---|"]
    for operator in sorted(set(operators) - set(plain), key=lambda op: op.name):
        signature = operator.signature
        arguments = ", ".join(
            re.sub(r"^\S+ ", "", item)
            for item in re.search(r"\((.*?)\) ->", signature.text)[1].split(", ")
        )
        results = ", ".join(result.name for result in signature.results)
        head = f"**`{operator.name.replace('2d', 'Nd')}`**<br>`({arguments}) -> {results}`"
        formats = " ".join(index.name for index in operator.index_formats)
        rows.append(f"| {head} | {operator.summary} | {types(operator.dtypes)} | {formats} |")
    for operator in sorted(plain, key=lambda op: (op.family, op.name)):
        results = [builtin_catalog().dtypes[name] for name in operator.facts.output_dtypes]
        both = " to ".join(map(types, filter(None, [operator.dtypes, results])))
        rows.append(f"| **`{operator.name}`** | {operator.summary} | {both} |  |")
    table = "\n".join(rows)
    start = "<!-- `make generated` writes this table from yaml/operators/. -->\n"
    before, after = page.split(start)
    return f"{before}{start}\n{table}\n" + re.sub(r"\A\n(\|.*\n)*", "", after)


if __name__ == "__main__":
    PAGE.write_text(with_current_table(PAGE.read_text()))
