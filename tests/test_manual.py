import pytest

from support.docs import run_page


@pytest.mark.parametrize("page", ["project-file"])
def test_the_examples_run(tmp_path, page):
    run_page(f"docs/{page}.md", tmp_path)
