"""The counters of `opgen bench`, against code whose cost is known."""

import json

import pytest

from opgen.bench.board import measure_calls
from opgen.boards.toolchain import find_toolchain
from opgen.emit.render import render_library

from support.boards import MAIN_TARGETS
from support.firmware import LAYERS
from support.projects import library_of, run_cli

# Each copies one byte, turns 200 times round a loop, and touches 40 bytes of stack.
THUMB = """.syntax unified; .thumb_func; opgen_copy:
    ldrb r2, [r0]; strb r2, [r1]; sub sp, #40; str r2, [sp]; movs r0, #200
    1: subs r0, #1; bne 1b; add sp, #40; bx lr"""
RISCV = """.option norvc; opgen_copy:
    lb t0, (a0); sb t0, (a1); addi sp, sp, -40; sw t0, (sp); li a0, 200
    1: addi a0, a0, -1; bnez a0, 1b; addi sp, sp, 40; ret"""


@pytest.mark.parametrize("target", [*MAIN_TARGETS, "cortex-m7", "cortex-m33"])
def test_counts_are_exact(tmp_path, target):
    layer = {"name": "copy", "op": "max_pool1d", "dtype": "int8", "shape": [1, 1], "kernel_size": 1}
    library = library_of(tmp_path, target=target, layers=[layer])
    code, width = (RISCV, 4) if target == "rv32imc" else (THUMB, 2)
    source = f"__asm__({json.dumps(f'.text; .global opgen_copy; {code}')});"
    files = render_library(library) | {"src/opgen_copy.c": source}
    (function,) = library.functions
    toolchain = find_toolchain(library.project.target)
    (cost,) = measure_calls(library, toolchain, [(function, function)], files=files)
    assert (cost.instructions, cost.stack) == (5 + 2 * 200 + 2, 40)
    assert 9 * width <= cost.flash <= 9 * width + 2  # the section may be padded to a word


def test_a_projects_layers(tmp_path):
    library_of(tmp_path, target="rv32imc", layers=LAYERS)
    result = run_cli("bench", tmp_path / "opgen.yaml", "--json")
    assert result.exit_code == 0, result.output
    (table,) = json.loads(result.stdout)["tables"]
    assert [row["name"] for row in table["layers"]] == ["bytes", "forward", "backward"]
    assert table["peer"] is None
    assert all(row["layer"]["instructions"] > 125 for row in table["layers"])


def test_the_standard_layers_have_a_stated_baseline(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = run_cli("bench", "--target", "cortex-m4", "--work", "int8", "--only", "lenet-pool1")
    assert result.exit_code == 0, result.output
    row = next(line for line in result.stdout.splitlines() if "lenet-pool1" in line)
    peer, ours, ratio = (float(cell.replace(",", "")) for cell in row.split()[1:4])
    assert peer == 51490
    assert ratio == pytest.approx(peer / ours, abs=0.005)
    for words in ("CMSIS-NN", "flash", "stack", "stated baseline", "not cycles"):
        assert words in result.stdout
