from support.docs import run_page


def test_the_examples_run(tmp_path):
    run_page("docs/import.md", tmp_path)
    assert "opgen_features(" in (tmp_path / "generated/include/opgen.h").read_text()
