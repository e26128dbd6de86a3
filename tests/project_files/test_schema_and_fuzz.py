"""The JSON Schema, and seeded damage to project files. OPGEN_FUZZ_ROUNDS asks for a longer run."""

import copy
import json
import os
import random

import jsonschema
import pytest
import yaml

from opgen.base.errors import FileError
from opgen.base.resources import BUILTIN_PROJECT, STARTER_PROJECT
from opgen.plan.library import plan_library
from opgen.schema.json_schema import project_schema
from opgen.schema.project import read_project

from support.projects import ROOT, run_cli

ROUNDS = int(os.environ.get("OPGEN_FUZZ_ROUNDS", "600"))
VALIDATOR = jsonschema.Draft202012Validator(project_schema())
SEED = yaml.safe_load("""
version: 1
prefix: net
target: Cortex-M4
optimize: speed
build_systems: [zephyr]
implementation: {sources: [a.c], supports: {nan: false, alignment: 4}}
kernels:
  - {op: max_pool2d_with_indices, dtype: [float32, INT8], layout: nhwc, index: offset8}
layers:
  - {name: a, op: quantized_max_pool2d, dtype: int8, shape: [1, 4, 8, 8], kernel_size: [3, 2],
     stride: 2, padding: [[0, 1], [1, 1]], dilation: 1, ceil_mode: true, activation: [0, 127]}
  - {name: b, op: adaptive_max_pool1d, shape: [2, 9], output_size: 4}
  - {name: c, op: max_unpool1d, shape: [1, 2, 3], kernel_size: 2, index: offset8, arguments: {}}
""")
VALUES = [
    *(None, True, -1, 0, 1, 3, 255, 2**31 - 1, 2**31, 2**64, 1.5, float("nan"), b"\xff"),
    *("", "same", "\0", "é", "../x", "x" * 300, "max_pool3d", "float16", "int32", "native"),
    *([], [[]], [None], [1, 2], [[1, 2]], [1, 2, 3, 4, 5], ["same"], {}, {"op": 1}, {1: 2}),
]
KEYS = [*project_schema()["properties"], *project_schema()["$defs"]["LayerEntry"]["properties"]]
PIECES = [*"\t\n\r\0\x85:-[]{}#'\"|>?,%", "&a ", "*a", "<<: ", "!!set ", "!!binary ", "---\n", "? "]


def test_the_published_schema_is_current():
    published = (ROOT / "docs/opgen.schema.json").read_text()
    assert published == run_cli("schema").stdout, "run `make generated`"
    VALIDATOR.check_schema(json.loads(published))


def test_the_schema_accepts_every_project_here():
    for path in (BUILTIN_PROJECT, STARTER_PROJECT, *ROOT.glob("examples/*/opgen.yaml")):
        VALIDATOR.validate(yaml.safe_load(path.read_text()))
    VALIDATOR.validate(SEED)


@pytest.mark.parametrize(
    "change",
    [{"strides": 2}, {"stride": 0}, {"op": "maxpool2d"}, {"dtype": "int4"}, {"name": "2nd"}],
)
def test_the_schema_flags_slips(change):
    assert not VALIDATOR.is_valid({"layers": [SEED["layers"][0] | change]})


def damage_values(rng):
    data = copy.deepcopy(SEED)
    for _ in range(rng.choice([1, 1, 2])):
        holders = [data]
        for holder in holders:
            items = holder.values() if isinstance(holder, dict) else holder
            holders += [item for item in items if item and isinstance(item, list | dict)]
        holder = rng.choice(holders)
        key = rng.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
        if rng.random() < 0.15:
            del holder[key]
        else:
            is_new = isinstance(holder, dict) and rng.random() < 0.3
            holder[rng.choice(KEYS) if is_new else key] = copy.deepcopy(rng.choice(VALUES))
    return yaml.dump(data, Dumper=yaml.CSafeDumper, sort_keys=False).encode()


def damage_text(rng):
    text = yaml.dump(SEED, Dumper=yaml.CSafeDumper, default_flow_style=rng.choice([None, False]))
    content = bytearray(text.encode(rng.choice(["utf-8", "utf-8", "utf-16"])))
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(content))
        pieces = [rng.choice(PIECES).encode(), rng.randbytes(1), b"", content[at - 30 : at]]
        content[at : at + rng.choice([0, 1, 5])] = rng.choice(pieces)
    return bytes(content)


@pytest.mark.parametrize("damage", [damage_values, damage_text])
def test_a_damaged_file_is_read_or_refused_with_its_line(tmp_path, damage):
    path, accepted = tmp_path / "opgen.yaml", 0
    for seed in range(ROUNDS):
        path.write_bytes(content := damage(random.Random(seed)))
        try:
            library = plan_library(read_project(path))
        except FileError as error:
            assert error.path == path and error.line, content
            assert len(error.cause) < 1000 and "\n" not in error.cause, content
        else:
            accepted += 1
            assert all(function.schedules is not None for function in library.functions)
            VALIDATOR.validate(library.project.document.data)
    assert 0 < accepted < ROUNDS / 2
