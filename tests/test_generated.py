import opgen
from opgen.base.resources import BUILTIN_PROJECT

from support.projects import ROOT


def test_the_checked_in_library_is_current():
    changes = opgen.generate(BUILTIN_PROJECT, ROOT / "generated", check=True)
    assert not changes.stale, "run `make generated`"
