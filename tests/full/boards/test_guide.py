from support.docs import run_page


def test_the_examples_run(tmp_path):
    run_page("docs/microcontrollers.md", tmp_path)
    assert (tmp_path / "firmware.a").is_file()
