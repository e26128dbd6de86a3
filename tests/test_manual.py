import pytest

from support.docs import run_page
from support.operator_table import PAGE, with_current_table


@pytest.mark.parametrize("page", ["project-file", "operators", "c-api", "python-api", "packs"])
def test_the_examples_run(tmp_path, page):
    run_page(f"docs/{page}.md", tmp_path)


def test_the_operator_table_is_current():
    assert PAGE.read_text() == with_current_table(PAGE.read_text()), "run `make generated`"
