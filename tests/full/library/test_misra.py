"""cppcheck's MISRA C addon reports the rules that docs/misra.md lists, and no others."""

import re
import subprocess

import opgen

from support.golden import CASES, with_constants
from support.lean_networks import every_lean_form
from support.networks import Network
from support.projects import ROOT, write_project

CPPCHECK = [
    *("cppcheck", "--quiet", "--addon=misra", "--std=c99", "--platform=arm32-wchar_t4"),
    *("-DSIZE_MAX=0xFFFFFFFFu", "-DUINT32_MAX=0xFFFFFFFFu", "-DPTRDIFF_MAX=0x7FFFFFFF"),
    *("-D__has_include(x)=1", "-D__extension__=", "-D__typeof__(x)=int"),
    *("-Iinclude", "--template={id} {file} {line}"),
]
THUMB = "__GNUC__=12 __arm__ __ARMEL__ __thumb__"
THUMB2 = f"{THUMB} __thumb2__ __ARM_FP __ARM_FEATURE_UNALIGNED __ARM_FEATURE_SIMD32"
MACROS = {
    "portable": "",
    "cortex-m0": THUMB,
    "cortex-m4": THUMB2,
    "cortex-m55": f"{THUMB2} __ARM_FEATURE_MVE=3",
}

INT8 = {"dtype": "int8", "layout": "channels_last"}
DEPTHWISE = {"op": "quantized_depthwise_conv1d"} | INT8
MEAN = {"op": "quantized_mean1d"} | INT8
AVERAGE = {"op": "quantized_avg_pool1d"} | INT8
GLUE = {"cmsis_nn": True, "tflite_micro": True}
# What the golden cases lack: kernels of every family, the other types, and the project's options.
ADDED = {
    ("portable", "speed"): {
        "self_test": True,
        "models": [{"file": "net.tflite"}],
        "kernels": [{"op": "max_pool2d"}],
        "layers": [{"name": "unpool", "op": "max_unpool1d", "shape": [1, 2, 3], "kernel_size": 2}],
    },
    ("portable", "size"): {
        "parts": True,
        "kernels": [
            {"op": "adaptive_max_pool1d", "dtype": "bfloat16"},
            {"op": "adaptive_avg_pool1d_backward", "dtype": "float64"},
            {"op": "max_unpool1d", "dtype": "int64", "index": "offset8"},
            {"op": "max_pool1d_backward", "dtype": "float16"},
            {"op": "quantized_mean1d", "dtype": "int16"},
        ],
        "layers": [{"name": "empty", "op": "max_pool1d", "shape": [0, 2, 4], "kernel_size": 2}],
    },
    ("cortex-m0", "speed"): {
        "kernels": [{"op": "avg_pool1d"}, {"op": "max_pool1d_with_indices_backward"}, AVERAGE]
    },
    ("cortex-m0", "size"): {
        "kernels": [{"op": "adaptive_max_pool1d"}, {"op": "avg_pool1d_backward"}]
    },
    ("cortex-m4", "speed"): {
        "kernels": [MEAN, DEPTHWISE, AVERAGE | {"dtype": "int16"}],
        "models": [{"file": "small.tflite"}, {"file": "speed.tflite"}],
    },
    ("cortex-m4", "size"): GLUE | {"models": [{"file": "size.tflite"}]},
    ("cortex-m55", "speed"): {
        "kernels": [AVERAGE, DEPTHWISE, {"op": "max_pool1d", "layout": "nwc"}]
    },
    ("cortex-m55", "size"): GLUE
    | {
        "strict": True,
        "layers": [
            {"name": "pool", "op": "max_pool2d", "shape": [1, 4, 2, 2], "kernel_size": 2} | INT8
        ],
        "rounding": "single",
        "kernels": [MEAN, DEPTHWISE | {"op": "quantized_depthwise_conv2d"}],
    },
}

# The page says that these rules are reported only by mistake, and only of code with this text.
MISTAKEN = {"10.4": "* (size_t)", "12.1": "? ("}

# cppcheck says nothing of a file in which an #error fires. So each file ends with a sure finding.
BAIT = "static void bait{}(void) {{ goto end; end: ; }}\n"
BAIT_RULE = "misra-c2012-15.1"


def small_model():
    """It has a float input, a state, a constant and a table."""
    net = Network(1)
    x = net.fresh("QUANTIZE", [net.input((1, 2, 2, 4), dtype="float32")], encoding=(0.05, 0))
    x = net.pooling(net.pair(net.streamed(x), []))
    return net.finish(net.fresh("LOGISTIC", [x], encoding=(1 / 256, -128)))


def projects(folder):
    """ADDED, each with the golden cases of its target and `optimize`."""
    (folder / "net.tflite").write_bytes(Network(2).at_random(6))
    (folder / "small.tflite").write_bytes(small_model())
    for optimize in "speed", "size":
        (folder / f"{optimize}.tflite").write_bytes(every_lean_form(optimize))
    for (target, optimize), added in ADDED.items():
        kernels, layers = (list(added.get(key, [])) for key in ("kernels", "layers"))
        for name, case in CASES.items():
            if (case["target"], case.get("optimize", "speed")) == (target, optimize):
                kernels += case.get("kernels", [])
                named = {"name": name.replace("-", "_")}
                layers += [with_constants(layer) | named for layer in case.get("layers", [])]
        yield added | {"target": target, "optimize": optimize, "kernels": kernels, "layers": layers}


def findings(library, target):
    """Each as cppcheck's name for it, a file and a line."""
    bait_lines = {}
    for number, path in enumerate(sorted(library.glob("src/*.c"))):
        text = path.read_text() + BAIT.format(number)
        path.write_text(text)
        bait_lines[f"src/{path.name}"] = str(text.count("\n"))
    command = [*CPPCHECK, *(f"-D{macro}" for macro in MACROS[target].split()), "src"]
    done = subprocess.run(command, cwd=library, capture_output=True, text=True, check=True)
    assert done.stdout == "", "the addon failed"
    found = [tuple(line.split()) for line in done.stderr.splitlines()]
    passed_over = [
        file for file, line in bait_lines.items() if (BAIT_RULE, file, line) not in found
    ]
    assert passed_over == [], f"cppcheck did not analyse these files for {target}"
    return [(name, file, line) for name, file, line in found if bait_lines.get(file) != line]


def is_as_the_page_says(rule, path, line):
    around = path.read_text().splitlines()[max(line - 2, 0) : line + 1]
    return MISTAKEN.get(rule, "") in " ".join(map(str.strip, around))


def test_the_page_lists_exactly_the_rules_that_are_reported(tmp_path):
    page = (ROOT / "docs" / "misra.md").read_text()
    listed = set(re.findall(r"^\| (\d+\.\d+) \|", page, re.MULTILINE))
    reported, unexplained = set(), []
    for keys in projects(tmp_path):
        library = tmp_path / f"{keys['target']}-{keys['optimize']}"
        opgen.generate(write_project(tmp_path, **keys), library)
        for name, file, line in findings(library, keys["target"]):
            rule = name.removeprefix("misra-c2012-")
            reported.add(rule)
            if rule not in listed or not is_as_the_page_says(rule, library / file, int(line)):
                unexplained.append(f"{rule} at {library / file}:{line}")

    assert not unexplained, "mend these, or give a reason on the page:\n" + "\n".join(unexplained)
    assert listed - reported == set(), "no longer reported: take these off the page"
