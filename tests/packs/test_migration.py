"""What stored packs spell in an earlier way."""

import pytest
import yaml

from opgen.base.errors import FileError
from opgen.schema.catalog import builtin_catalog
from opgen.schema.targets import Capability


def target_of(folder, **keys):
    (folder / "targets").mkdir()
    (folder / "targets" / "a.yaml").write_text(
        yaml.safe_dump({"name": "a", "summary": "A.", **keys})
    )
    return builtin_catalog().with_pack(folder).targets["a"]


@pytest.mark.parametrize(
    ("keys", "capabilities"),
    [
        ({"in_order": True}, set(Capability) - {"scratch_rows"}),
        ({"in_order": True, "scratch_bytes": 64}, set(Capability)),
        ({"in_order": False}, set()),
        ({"scratch_bytes": 64}, {"scratch_rows"}),
        ({"scratch_bytes": 64, "capabilities": []}, set()),
    ],
)
def test_capabilities(tmp_path, keys, capabilities):
    assert target_of(tmp_path, **keys).capabilities == capabilities


def test_a_bad_value_is_still_refused(tmp_path):
    with pytest.raises(FileError, match="in_order"):
        target_of(tmp_path, in_order="often")


def test_holds_and_no_family(tmp_path):
    (tmp_path / "operators").mkdir()
    stored = yaml.safe_load(builtin_catalog().operators["max_unpool1d"].document.path.read_text())
    del stored["family"]
    stored["tensors"]["indices"]["holds"] = stored["tensors"]["indices"].pop("role")
    (tmp_path / "operators" / "a.yaml").write_text(yaml.safe_dump(stored))
    operator = builtin_catalog().with_pack(tmp_path).operators["max_unpool1d"]
    assert not operator.is_built_in
    assert (operator.family, operator.inputs[1].role) == ("window", "indices")
