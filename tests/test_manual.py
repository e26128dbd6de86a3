import re

import pytest

from support.docs import run_page
from support.operator_table import PAGE, with_current_table
from support.projects import ROOT


@pytest.mark.parametrize(
    "page",
    ["project-file", "operators", "averages", "convolutions", "c-api", "python-api", "packs"],
)
def test_the_examples_run(tmp_path, page):
    run_page(f"docs/{page}.md", tmp_path)


def test_the_operator_table_is_current():
    assert PAGE.read_text() == with_current_table(PAGE.read_text()), "run `make generated`"


def test_the_readme_shows_what_is_generated(tmp_path):
    run_page("README.md", tmp_path)


@pytest.mark.parametrize(
    "page", sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]), ids=lambda p: p.name
)
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", page.read_text()):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-").lower() for h in headings]
