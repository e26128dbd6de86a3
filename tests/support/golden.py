"""The cases of tests/golden: a small project for each loop nest."""

import yaml

from opgen.bench.stream import stream_constants

from support.constants import constants_file
from support.projects import ROOT

FOLDER = ROOT / "tests" / "golden"
CASES = yaml.safe_load((FOLDER / "cases.yaml").read_text())


def with_constants(layer):
    """A case gives the shape of its weight in place of a file."""
    if "constants" not in layer:
        return layer
    *window, channels = layer["constants"]
    return layer | {"constants": constants_file(stream_constants(layer["op"], (*window, channels)))}
