"""What needs no more than make. tests/full/boards runs the other build systems."""

import pytest

from support.firmware import LAYERS, SELF_TEST_MAIN, generate_library, read_files, run
from support.projects import PACKS, run_cli, write_project


def test_two_make_fragments_build_one_program(tmp_path):
    generate_library(tmp_path, "libs/first")
    generate_library(tmp_path, "libs/second", prefix="net", optimize="size")
    (tmp_path / "main.c").write_text(SELF_TEST_MAIN)
    (tmp_path / "Makefile").write_text(
        "include libs/first/opgen.mk libs/second/net.mk\n"
        "program: main.c $(OPGEN_SOURCES) $(NET_SOURCES) $(OPGEN_HEADERS)\n"
        "\t$(CC) $(NET_CFLAGS) $(OPGEN_INCLUDES) $(NET_INCLUDES) $(filter %.c,$^) -o $@\n"
    )
    assert " -Os -Ilibs/first/include -Ilibs/second/include " in run("make", cwd=tmp_path)
    run(tmp_path / "program")


@pytest.mark.parametrize(("given", "level"), [("CFLAGS=-Og", "-O2"), ("OPGEN_CFLAGS=", "-O0")])
def test_make_optimises_only_the_library(tmp_path, given, level):
    generate_library(tmp_path)
    (tmp_path / "Makefile").write_text(
        "include generated/opgen.mk\nCFLAGS = -O0\nbuild/%.o:\n\t@echo $(lastword $(CFLAGS))\n"
    )
    printed = run("make", "-s", given, "build/opgen_status.o", "build/main.o", cwd=tmp_path)
    assert printed.split() == [level, "-Og" if "-Og" in given else "-O0"]


def test_a_targets_flags_stay_words_in_make(tmp_path):
    (tmp_path / "pack/targets").mkdir(parents=True)
    (tmp_path / "pack/targets/odd.yaml").write_text(
        "{name: odd, summary: Odd flags., flags: ['-DA=$(B) #1', \"-DC='x'\"]}"
    )
    generate_library(tmp_path, packs="pack", target="odd")
    (tmp_path / "Makefile").write_text(
        "include generated/opgen.mk\nshow:\n\t@printf '%s\\n' $(OPGEN_CPU_FLAGS)\n"
    )
    assert run("make", "-s", cwd=tmp_path).splitlines() == ["-DA=$(B) #1", "-DC='x'"]


@pytest.mark.parametrize(
    ("system", "paths"),
    [
        ("arduino", {"library.properties", "src/opgen.h"}),
        ("esp-idf", {"CMakeLists.txt"}),
        ("PlatformIO", {"library.json"}),
        ("zephyr", {"zephyr/module.yml", "zephyr/CMakeLists.txt"}),
    ],
)
def test_a_build_system_comes_and_goes_with_its_key(tmp_path, system, paths):
    plain = read_files(generate_library(tmp_path))
    files = read_files(generate_library(tmp_path, build_systems=system))
    changed = {path for path, text in files.items() if plain.get(path) != text}
    assert changed == paths | {".opgen-files.json"}
    assert read_files(generate_library(tmp_path)) == plain


def test_an_unknown_build_system_is_refused(tmp_path):
    project = write_project(tmp_path, build_systems=["zephyr", "mbed"], layers=LAYERS)
    result = run_cli("generate", project, "-o", tmp_path / "out")
    assert result.exit_code == 2
    assert "opgen.yaml:3:" in result.output
    assert "'platformio'" in result.output


def test_make_links_the_math_library_for_a_packs_expression(tmp_path):
    assert run_cli("generate", PACKS["elementwise"] / "opgen.yaml", "-o", tmp_path / "lib").stdout
    (tmp_path / "main.c").write_text(
        '#include "opgen.h"\nstatic char room[OPGEN_SELF_TEST_BYTES];\n'
        "int main(void) { return opgen_self_test(room, sizeof room) != NULL; }\n"
    )
    (tmp_path / "Makefile").write_text(
        "include lib/opgen.mk\nCFLAGS = $(OPGEN_INCLUDES)\nmain: main.c $(OPGEN_SOURCES)\n"
    )
    run("make", cwd=tmp_path)
    run(tmp_path / "main")
