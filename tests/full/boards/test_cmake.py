"""The library in other people's CMake builds."""

import json
import shlex
import shutil

import pytest

from support.firmware import SELF_TEST_MAIN, generate_library, run
from support.nodes import MAX_POOL, generate_for
from support.projects import ROOT, run_cli
from support.replaced import write_stand_ins

CROSS = [
    "-DCMAKE_SYSTEM_NAME=Generic",
    "-DCMAKE_C_COMPILER=arm-none-eabi-gcc",
    "-DCMAKE_CXX_COMPILER=arm-none-eabi-g++",
    "-DCMAKE_TRY_COMPILE_TARGET_TYPE=STATIC_LIBRARY",
]
TYPE_A = "-DCMAKE_BUILD_TYPE=a"
SOFT = "-mcpu=cortex-m4 -mthumb -mfloat-abi=soft"

# Neither framework is packaged, so these stand in for the commands that the library calls.
ZEPHYR = """
add_library(everything INTERFACE)
function(zephyr_include_directories path)
    target_include_directories(everything INTERFACE ${CMAKE_CURRENT_SOURCE_DIR}/${path})
endfunction()
macro(zephyr_library)
    add_library(module STATIC)
    target_link_libraries(module PUBLIC everything)
endmacro()
function(zephyr_library_compile_options)
    target_compile_options(module PRIVATE ${ARGN})
endfunction()
function(zephyr_library_sources)
    target_sources(module PRIVATE ${ARGN})
endfunction()
function(zephyr_link_libraries)
    target_link_libraries(everything INTERFACE ${ARGN})
endfunction()
add_subdirectory(generated/zephyr)
"""
ESP_IDF = """
set(ESP_PLATFORM 1)
macro(idf_component_register)
    cmake_parse_arguments(given "" "" "SRCS;INCLUDE_DIRS" ${ARGN})
    set(COMPONENT_LIB module)
    add_library(module STATIC ${given_SRCS})
    target_include_directories(module PUBLIC ${given_INCLUDE_DIRS})
endmacro()
add_subdirectory(generated)
"""
PLAIN = "add_subdirectory(generated)\nadd_library(module ALIAS opgen)"


def configure(folder, commands, *options):
    start = "cmake_minimum_required(VERSION 3.13)\nproject(user C)\n"
    (folder / "CMakeLists.txt").write_text(start + commands)
    run("cmake", "-B", "build", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", *options, cwd=folder)


def compile_commands(folder):
    entries = json.loads((folder / "build/compile_commands.json").read_text())
    return [shlex.split(entry["command"]) for entry in entries]


def test_the_example_firmware_learns(tmp_path):
    folder = tmp_path / "with space"
    leftovers = shutil.ignore_patterns("build", "generated")
    shutil.copytree(ROOT / "examples/firmware", folder, ignore=leftovers)
    assert run_cli("generate", folder / "opgen.yaml", "-o", folder / "generated").exit_code == 0
    strict = ["-DCMAKE_COMPILE_WARNING_AS_ERROR=ON"]
    run(
        "cmake",
        "-B",
        "build",
        "--toolchain",
        "cortex-m4.cmake",
        *strict,
        cwd=folder,
        CFLAGS="-Wall",
    )
    printed = run("cmake", "--build", "build", "--target", "run", cwd=folder).splitlines()
    assert "self-test: passed" in printed
    losses = [int(line.split()[-1]) for line in printed if line.startswith("step ")]
    assert losses[0] > 1000
    assert losses == sorted(losses, reverse=True)
    assert losses[-1] == 0


@pytest.mark.parametrize(
    ("commands", "options", "abi"),
    [
        ("", [], "hard"),
        ("", [f"-DCMAKE_C_FLAGS={SOFT}", f"-DCMAKE_CXX_FLAGS={SOFT}"], "soft"),
        ("add_compile_options(-mfloat-abi=soft)", [], "soft"),
        (f'set(CMAKE_C_FLAGS_A "{SOFT}")\nset(CMAKE_CXX_FLAGS_A "{SOFT}")', [TYPE_A], "soft"),
        (f"add_compile_options({SOFT})", [], "soft"),
        (f"set(OPGEN_CPU_FLAGS {SOFT})", [], "soft"),
        ("", [f"-DOPGEN_CPU_FLAGS={SOFT}"], "soft"),
        ("", ["-DOPGEN_CPU_FLAGS="], None),
    ],
)
def test_the_firmwares_cpu_flags_win(tmp_path, commands, options, abi):
    generate_library(tmp_path, target="cortex-m4", executorch=True)
    commands += "\nset(EXECUTORCH_INCLUDE_DIRS /runtime)\nadd_subdirectory(generated)"
    configure(tmp_path, commands, *CROSS, *options)
    compiled = compile_commands(tmp_path)
    assert any(words[-1].endswith(".cpp") for words in compiled)
    for words in compiled:
        abis = [word for word in words if "-mfloat-abi" in word]
        assert abis == ([f"-mfloat-abi={abi}"] if abi else [])


@pytest.mark.parametrize(("target", "compiler"), [("cortex-m4", "IAR"), ("x86-avx2", "MSVC")])
def test_other_compilers_get_none_of_gccs_flags(tmp_path, target, compiler):
    generate_library(tmp_path, target=target)
    (tmp_path / "disguise.cmake").write_text(f"set(CMAKE_C_COMPILER_ID {compiler})")
    disguise = f"-DCMAKE_PROJECT_opgen_INCLUDE={tmp_path}/disguise.cmake"
    configure(tmp_path, "add_subdirectory(generated)", disguise)
    words = {word for command in compile_commands(tmp_path) for word in command}
    assert "-c" in words
    assert [word for word in words if word.startswith(("-m", "-O"))] == []


@pytest.mark.parametrize(
    ("commands", "options", "level"),
    [
        (PLAIN, ["-DCMAKE_BUILD_TYPE=Debug", "-DCMAKE_C_FLAGS_DEBUG=-Og"], "-O2"),
        (PLAIN, ["-DCMAKE_BUILD_TYPE=MinSizeRel"], "-Os"),
        *((each, ["-DOPGEN_OPTIMIZATION=-O0"], "-O0") for each in (PLAIN, ZEPHYR, ESP_IDF)),
    ],
    ids=["debug", "size", "plain", "zephyr", "esp-idf"],
)
def test_the_library_is_optimised_unless_the_user_says_otherwise(
    tmp_path, commands, options, level
):
    generate_library(tmp_path, build_systems=["zephyr", "esp-idf"])
    configure(tmp_path, commands, *options)
    levels = [[word for word in words if word[:2] == "-O"] for words in compile_commands(tmp_path)]
    assert {each[-1] for each in levels} == {level}


# The shape of the package that ExecuTorch installs from source.
INSTALLED = """
foreach(name executorch_core portable_ops_lib optimized_native_cpu_ops_lib SHARED_RUNTIME)
    add_library(${name} INTERFACE IMPORTED)
    target_link_libraries(${name} INTERFACE -l${name})
    list(APPEND EXECUTORCH_LIBRARIES ${name})
endforeach()
set(EXECUTORCH_INCLUDE_DIRS ${CMAKE_CURRENT_LIST_DIR})
"""


@pytest.mark.parametrize("shared", ["", "executorch-shared"])
def test_only_the_core_of_an_installed_executorch_is_linked(tmp_path, shared):
    generate_library(tmp_path, executorch=True)
    (tmp_path / "executorch-config.cmake").write_text(INSTALLED.replace("SHARED_RUNTIME", shared))
    (tmp_path / "main.c").touch()
    link = "add_executable(user main.c)\ntarget_link_libraries(user opgen::executorch)"
    commands = f"enable_language(CXX)\nadd_subdirectory(generated)\n{link}"
    configure(tmp_path, commands, f"-Dexecutorch_DIR={tmp_path}")
    words = (tmp_path / "build/CMakeFiles/user.dir/link.txt").read_text().split()
    assert [word for word in words if word[:2] == "-l"] == [f"-l{shared or 'executorch_core'}"]


@pytest.mark.parametrize("commands", [PLAIN, ZEPHYR, ESP_IDF], ids=["plain", "zephyr", "esp-idf"])
def test_one_folder_serves_every_cmake_build(tmp_path, commands):
    generate_library(tmp_path, optimize="size", build_systems=["zephyr", "esp-idf", "arduino"])
    (tmp_path / "main.c").write_text(SELF_TEST_MAIN)
    link = "add_executable(user main.c)\ntarget_link_libraries(user module)"
    configure(tmp_path, f"{commands}\n{link}")
    assert " -Os " in run("cmake", "--build", "build", "--verbose", cwd=tmp_path)
    run(tmp_path / "build/user")


@pytest.mark.parametrize(
    ("commands", "system"),
    [(PLAIN, []), (ZEPHYR, "zephyr"), (ESP_IDF, "esp-idf")],
    ids=["plain", "zephyr", "esp-idf"],
)
def test_a_private_link_of_a_static_library_replaces_cmsis_nn(tmp_path, commands, system):
    generate_for(tmp_path, [MAX_POOL], cmsis_nn=True, build_systems=system)
    write_stand_ins(tmp_path)
    program = """
        add_library(cmsis-nn STATIC stock.c)
        target_include_directories(cmsis-nn PUBLIC .)
        add_library(runtime STATIC runtime.c)
        target_link_libraries(runtime PRIVATE cmsis-nn module)
        add_executable(program main.c)
        target_link_libraries(program runtime)
    """
    # The frameworks give every module the include paths of all.
    configure(tmp_path, "include_directories(.)\n" * bool(system) + commands + program)
    run("cmake", "--build", "build", cwd=tmp_path)
    assert run(tmp_path / "build/program") == "own: opgen, other: stock\n"
