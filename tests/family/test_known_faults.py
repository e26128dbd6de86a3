"""Each call of known_faults.yaml: through the reference, the binding, a kernel and a layer."""

import re
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import yaml

import opgen
from opgen.harness.cases.case import Case
from opgen.harness.runners.choose import choose_runner
from opgen.schema.catalog import builtin_catalog

from support.calls import assert_same_bits, channels_last, run_cases
from support.projects import library_of

FAULTS = yaml.safe_load(Path(__file__).with_name("known_faults.yaml").read_text())
VALID = [name for name, fault in FAULTS.items() if "outputs" in fault]
REFUSED = [name for name in FAULTS if name not in VALID]
DEFAULTS = {"stride": [], "padding": 0, "dilation": 1, "ceil_mode": False, "output_size": []}

portable = cache(lambda: opgen.load(target="portable"))


def operator_of(fault):
    return builtin_catalog().operators[fault["layer"]["op"]]


def array_of(fault, tensor, values):
    layer, rank = fault["layer"], operator_of(fault).rank
    shape = layer["shape"]
    if tensor.plane == "pooled":
        shape = shape[:-rank] + fault["pooled"]
    shape = fault.get("shapes", {}).get(tensor.name, shape)
    dtype = "int64" if tensor.role == "indices" else layer.get("dtype", "float32")
    if isinstance(values, dict):
        values = np.arange(values["count"]) % values.get("period", values["count"])
    array = np.ones(shape, dtype) if values is None else np.array(values, dtype).reshape(shape)
    return channels_last(array, rank) if layer.get("layout") == "channels_last" else array


def inputs_of(fault):
    given = fault.get("inputs", {})
    tensors = [tensor for tensor in operator_of(fault).tensors if not tensor.is_output]
    return {tensor.name: array_of(fault, tensor, given.get(tensor.name)) for tensor in tensors}


def outputs_of(fault):
    pairs = zip(operator_of(fault).outputs, fault["outputs"], strict=True)
    return [array_of(fault, *pair) for pair in pairs]


def call_in_python(functions, fault):
    layer, operator = DEFAULTS | fault["layer"], operator_of(fault)
    arguments = {name: layer[name] for name in operator.shape_arguments}
    if "activation" in layer:
        arguments["activation_min"], arguments["activation_max"] = layer["activation"]
    return getattr(functions, operator.name)(**inputs_of(fault), **arguments)


@pytest.fixture(params=["reference", "binding"])
def functions(request):
    return opgen.reference if request.param == "reference" else portable()


@pytest.mark.parametrize("name", VALID)
def test_python_gives_the_right_value(functions, name):
    assert_same_bits(call_in_python(functions, FAULTS[name]), outputs_of(FAULTS[name]))


@pytest.mark.parametrize("name", REFUSED)
def test_python_refuses(functions, name):
    with pytest.raises(ValueError, match=re.escape(FAULTS[name]["refused"])):
        call_in_python(functions, FAULTS[name])


@pytest.mark.parametrize("name", [name for name in REFUSED if "inputs" not in FAULTS[name]])
def test_a_project_file_refuses(tmp_path, name):
    with pytest.raises(opgen.FileError, match=re.escape(FAULTS[name]["refused"])):
        library_of(tmp_path, layers=[{"name": "pool"} | FAULTS[name]["layer"]])


@pytest.fixture(scope="module", params=["portable", "native"])
def built(request, tmp_path_factory):
    layers = [{"name": f"pool{n}"} | FAULTS[name]["layer"] for n, name in enumerate(VALID)]
    kernels = [{k: each[k] for k in ("op", "dtype", "layout") if k in each} for each in layers]
    if request.param == "native" and not request.config.getoption("exhaustive"):
        # These are slow to compile, and tests/full compares them with PyTorch.
        kernels = []
    folder = tmp_path_factory.mktemp("faults")
    library = library_of(folder, target=request.param, kernels=kernels, layers=layers)
    return library, choose_runner(library)


@pytest.mark.parametrize("name", VALID)
def test_c_gives_the_right_value(built, name):
    library, runner = built
    layer = library.project.layers[VALID.index(name)]
    both = [f for f in library.functions if f.variant == layer.variant and f.layer in (None, layer)]
    inputs = inputs_of(FAULTS[name])
    cases = [Case(f, name, layer.geometry, layer.scalars, inputs) for f in both]
    assert len(cases) == 1 + bool(library.project.kernels)
    for status, outputs in run_cases(runner, cases):
        assert status == 0
        assert_same_bits(outputs, outputs_of(FAULTS[name]))
