"""Tables for the manual, in Markdown."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path


def markdown(headings: Sequence[str], rows: Iterable[Sequence[str]], texts: int = 1) -> str:
    """The first `texts` columns are aligned left."""
    rule = ["---"] * texts + ["--:"] * (len(headings) - texts)
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (headings, rule, *rows))


def fill_page(page: Path, parts: Mapping[str, str]) -> None:
    """Replaces what stands between each `<!-- name -->` and its `<!-- end -->`."""
    text = re.sub(
        r"<!-- (\w+) -->\n.*?<!-- end -->",
        lambda found: f"<!-- {found[1]} -->\n{parts[found[1]]}\n<!-- end -->",
        page.read_text(),
        flags=re.DOTALL,
    )
    page.write_text(text)
