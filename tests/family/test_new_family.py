"""What the author of a family is told about a part that is missing."""

import sys

import pytest

import opgen.schema.families
from opgen.base.errors import FileError
from opgen.schema.family import family_class

HEAD = "from opgen.schema.plain import PlainOperator\n"


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (None, "the family row_sum needs this file, with a class RowSumOperator"),
        (f"{HEAD}class RowsumOperator(PlainOperator): ...", "it needs a class RowSumOperator"),
        (f"{HEAD}class RowSumOperator(PlainOperator): ...", "RowSumOperator needs extents"),
    ],
)
def test_a_missing_part_is_named(tmp_path, monkeypatch, source, cause):
    if source:
        (tmp_path / "row_sum.py").write_text(source)
    monkeypatch.setattr(opgen.schema.families, "__path__", [str(tmp_path)])
    with pytest.raises(FileError) as error:
        family_class("schema", "row_sum")
    sys.modules.pop("opgen.schema.families.row_sum", None)
    assert str(error.value) == f"opgen/schema/families/row_sum.py: {cause}"
