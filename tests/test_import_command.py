"""What `opgen import` does before it needs a format's own package."""

import sys

import pytest

from support.projects import run_cli


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("absent.onnx", None, "cannot be read"),
        ("model.h5", b"\x89HDF\r\n\x1a\n", "is not a .pte, .tflite or .onnx model"),
        ("empty.pte", b"", "truncated"),
        ("page.tflite", b"<html>Not found</html>", "is not a .tflite model"),
        ("pointer.onnx", b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
    ],
)
def test_a_file_that_is_no_model(tmp_path, name, content, cause):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    result = run_cli("import", tmp_path / name, "-o", tmp_path / "out.yaml")
    assert result.exit_code == 2
    assert cause in result.stderr
    assert not (tmp_path / "out.yaml").exists()


@pytest.mark.parametrize(
    ("name", "content", "package"),
    [
        ("model.ONNX", b"\x08\x0a", "onnx"),
        ("model.pte", b"\0\0\0\0ET12", "executorch"),
    ],
)
def test_a_missing_package_gets_its_install_command(tmp_path, monkeypatch, name, content, package):
    reader = "pte" if package == "executorch" else package
    for module in [m for m in sys.modules if m.startswith((package, f"opgen.models.{reader}"))]:
        monkeypatch.delitem(sys.modules, module)
    monkeypatch.setitem(sys.modules, package, None)
    (tmp_path / name).write_bytes(content)
    result = run_cli("import", tmp_path / name, "-o", tmp_path / "out.yaml")
    assert result.exit_code == 2
    assert f"pip install {package}" in result.stderr
