from functools import cache

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.exir import (
    ExecutorchBackendConfig,
    schema,
    to_edge,
    to_edge_transform_and_lower,
)
from executorch.exir._serialize._program import deserialize_pte_binary, serialize_pte_binary

import opgen.torch  # noqa: F401
from opgen.models.pte_node import Method

from support.models import (
    Import,
    assert_equal,
    assert_survives_mutations,
    assert_truncation_is_noticed,
)
from support.projects import run_cli
from support.pte_models import ANY_OPERATOR, exported, program, tensor

aten, ours = torch.ops.aten, torch.ops.opgen


@cache
def one_pool():
    return program(exported(lambda x: F.max_pool2d(x, 3, 2, 1), tensor([1, 4, 6, 6])))


def edited(edit):
    """`edit` takes the method and the slots of the pool's arguments."""
    file = deserialize_pte_binary(one_pool())
    (plan,) = file.program.execution_plan
    edit(plan, plan.chains[0].instructions[0].instr_args.args)
    return bytes(serialize_pte_binary(file))


def test_each_kind_of_pool_matches_pytorch_in_the_programs_layout(tmp_path):
    x, last = tensor([2, 3, 7, 8]), tensor([1, 4, 6, 5], "float16", torch.channels_last)
    pooled, indices = F.max_pool2d(x, 2, return_indices=True)
    window = ([2, 2], [], [0, 0], [1, 1], False)
    pool = aten.max_pool2d_with_indices
    cases = [
        (lambda x: pool(x, [3, 2], [2, 1], [1, 0], [1, 2], True), [x]),
        (lambda x: pool(x, [3], []), [last]),
        (lambda x: pool(x, [2]), [tensor([1, 1, 4, 4], "float64", torch.channels_last)]),
        (lambda x: pool(x, [2]), [tensor([3, 4, 4], "int8")]),
        (lambda x: aten.max_pool3d_with_indices(x, [2, 1, 2]), [tensor([1, 2, 4, 3, 4])]),
        (lambda x: aten.adaptive_max_pool2d(x, [3, 2]), [x]),
        (lambda y, i: aten.max_unpool2d(y, i, [7, 8]), [pooled, indices]),
        (lambda y, i: aten.max_pool2d_with_indices_backward(y, x, *window, i), [pooled, indices]),
        (lambda y, i: aten.adaptive_max_pool2d_backward(y, x, i), [pooled, indices]),
        (lambda x: ours.quantized_max_pool1d(x, 2, activation_min=9), [tensor([1, 2, 8], "uint8")]),
        (lambda x: x.amax((2, 3), keepdim=True), [x]),
        (lambda x: x.amax((-1, -2)), [last]),
    ]

    def every_case(*flat):
        given = iter(flat)
        return [function(*(next(given) for _ in inputs)) for function, inputs in cases]

    flat = [item.clone() for _, inputs in cases for item in inputs]
    done = Import(tmp_path, ".pte", program(exported(every_case, *flat)))
    # The glue serves all the others.
    unserved = [line for line in done.messages.splitlines() if "serve 'aten::amax.out'" in line]
    assert (len(unserved), unserved) == (2, done.messages.splitlines())
    assert [layer["node"] for layer in done.layers] == sorted({x["node"] for x in done.layers})
    assert "Nothing reads the indices" not in done.comments
    channels_last = [n for n, layer in enumerate(done.layers) if layer["layout"] == "channels_last"]
    assert channels_last == [1, 2, 11]
    batched = [
        tuple(t.numpy()[None] if number == 3 else t.numpy() for t in inputs)
        for number, (_, inputs) in enumerate(cases)
    ]
    for results, expected in zip(done.run(*batched), every_case(*flat), strict=True):
        if not isinstance(expected, tuple):
            results, expected = [results], [expected]
        for result, wanted in zip(results, expected, strict=True):
            assert_equal(result.ravel(), wanted.numpy().ravel())


def test_tensors_in_both_layouts_get_a_layer_and_a_warning(tmp_path):
    """Export plans a contiguous output for unpooling, whatever the inputs' layout."""
    inputs = F.max_pool2d(
        tensor([1, 3, 4, 6], "float32", torch.channels_last), 2, return_indices=True
    )
    content = program(exported(lambda y, i: aten.max_unpool2d(y, i, [4, 6]), *inputs))
    done = Import(tmp_path, ".pte", content, "--strict")
    assert "not all in one layout" in done.messages
    assert [layer["layout"] for layer in done.layers] == ["channels_first"]


def test_unused_indices_stay_as_the_program_has_them(tmp_path):
    done = Import(tmp_path, ".pte", one_pool())
    assert [(layer["name"], layer["op"]) for layer in done.layers] == [
        ("pool1", "max_pool2d_with_indices")
    ]
    assert "Nothing reads the indices" in done.comments


def test_every_method_is_read_and_a_dynamic_shape_gives_a_kernel(tmp_path):
    x, height = tensor([1, 2, 8, 8]), torch.export.Dim("height", min=4, max=64)
    methods = {
        "forward": exported(lambda x: F.max_pool2d(x, 3, 1), x, dynamic_shapes=[({2: height},)]),
        "encode": exported(lambda x: F.max_pool1d(x, 2), tensor([1, 2, 8])),
    }
    done = Import(tmp_path, ".pte", program(methods))
    assert [kernel["op"] for kernel in done.kernels] == ["max_pool2d_with_indices"]
    assert [(layer["name"], layer["shape"]) for layer in done.layers] == [
        ("encode_pool1", [1, 2, 1, 8])
    ]


def test_other_reductions_are_counted_and_not_imported(tmp_path):
    model = exported(lambda x: (x.amax(1), x.mean((1, 3)), x.sum().amax(0)), tensor([1, 2, 4, 4]))
    messages = Import(tmp_path, ".pte", program(model)).messages
    assert "no operator for: 2 aten::amax, 1 aten::mean, 1 aten::sum" in messages


@pytest.mark.parametrize(("position", "name"), [(6, "output"), (7, "indices")])
def test_a_tensor_of_another_size_than_the_window_gives(tmp_path, position, name):
    def shrink(plan, stack):
        plan.values[stack[position]].val.sizes = [1, 4, 2, 3]

    done = Import(tmp_path, ".pte", edited(shrink))
    assert f"is left out: the model gives the {name} the shape [1, 4, 2, 3]" in done.messages
    assert done.status == 2


@pytest.mark.parametrize("external", [False, True])
def test_a_reader_gets_constants_wherever_they_are_stored(tmp_path, external):
    weights = tensor([1, 3, 4, 2], "int8", torch.channels_last)
    module = type("Model", (torch.nn.Module,), {"forward": lambda self, x: x + self.weights})()
    module.weights = torch.nn.Parameter(weights, requires_grad=False)
    edge = to_edge(torch.export.export(module, (weights.clone(),)), compile_config=ANY_OPERATOR)
    built = edge.to_executorch(ExecutorchBackendConfig(external_constants=external))
    built.write_tensor_data_to_file(tmp_path)
    assert bool(list(tmp_path.glob("*.ptd"))) == external
    content = deserialize_pte_binary(built.buffer).program
    method = Method(content, content.execution_plan[0], tmp_path / "model.pte")
    given, constant = (method.tensor(method.value(slot)) for slot in method.steps[0].args[:2])
    assert given.constant() is None
    assert_equal(constant.constant(), weights.numpy())
    assert method.files_read == list(tmp_path.glob("*.ptd"))


def test_a_pool_in_a_delegate_is_reported(tmp_path):
    model = exported(lambda x: F.max_pool2d(x, 2), tensor([1, 2, 8, 8]))
    lowered = to_edge_transform_and_lower(model, partitioner=[XnnpackPartitioner()])
    content = lowered.to_executorch().buffer
    done = Import(tmp_path, ".pte", content)
    assert done.status == 2
    assert "hidden in the delegate 'XnnpackBackend'" in done.messages
    assert "truncated" in Import(tmp_path, ".pte", content[:-1]).messages


def served(folder, program):
    (path := folder / "net.pte").write_bytes(program.to_executorch().buffer)
    return run_cli("explain", path, "--runtime", "executorch", "--target", "cortex-m4").stdout


def test_a_delegates_short_constant_is_no_damage(tmp_path):
    layers = torch.nn.Sequential(torch.nn.Linear(8, 4), torch.nn.MaxPool1d(2))
    model = torch.export.export(layers, (tensor([1, 2, 8]),))
    lowered = to_edge_transform_and_lower(model, partitioner=[XnnpackPartitioner()])
    assert "net: serves 1 of" in served(tmp_path, lowered)


def test_a_runtime_needs_no_method_called_forward(tmp_path):
    pools = {f"by{n}": exported(torch.nn.AvgPool2d(n), tensor([1, 2, 8, 8])) for n in (2, 4)}
    assert "serves 2 of 2 nodes [2 aten::avg_pool2d]" in served(tmp_path, to_edge(pools))
    assert "one that is called forward" in run_cli("explain", tmp_path / "net.pte").stderr
    alone = to_edge({"by2": pools["by2"]}, constant_methods={"version": 3})
    assert "serves 1 of 1 nodes" in served(tmp_path, alone)


@pytest.mark.parametrize("suffix", ["", "_nhwc"])
def test_the_cortex_m_backends_operators(tmp_path, suffix):
    """That backend needs Arm's tools to export, so a program is edited to its schema."""

    def retarget(plan, stack):
        plan.operators[0].name = f"cortex_m::quantized_max_pool2d{suffix}"
        for value in (plan.values[stack[0]].val, plan.values[stack[6]].val):
            value.scalar_type = schema.ScalarType.CHAR
            if suffix:
                value.sizes = [value.sizes[axis] for axis in (0, 2, 3, 1)]
            else:
                value.dim_order = [0, 2, 3, 1]
        first = len(plan.values)
        plan.values += [schema.EValue(schema.Int(number)) for number in (3, 3, -5, 90)]
        stack[6:] = [*range(first, first + 4), stack[6], stack[6]]

    done = Import(tmp_path, ".pte", edited(retarget))
    assert (done.layers[0]["layout"], done.layers[0]["shape"]) == ("channels_last", [1, 4, 6, 6])
    assert done.messages == ""
    x = tensor([1, 4, 6, 6], "int8")
    assert_equal(done.run(x.numpy())[0], np.clip(F.max_pool2d(x, 3, 2, 1).numpy(), -5, 90))


@pytest.mark.parametrize(("suffix", "layout"), [("nchw", "first"), ("nhwc", "last")])
def test_a_pool_that_the_glue_does_not_serve_says_so(tmp_path, suffix, layout):
    def retarget(plan, stack):
        plan.operators[0].name = f"cadence::quantized_max_pool2d_{suffix}"
        for value in (plan.values[stack[0]].val, plan.values[stack[6]].val):
            value.scalar_type = schema.ScalarType.CHAR
            value.sizes = [value.sizes["nchw".index(axis)] for axis in suffix]
        stack[6:] = [stack[6], stack[6]]

    done = Import(tmp_path, ".pte", edited(retarget))
    (warning,) = done.messages.splitlines()
    assert f"glue will not serve 'cadence::quantized_max_pool2d_{suffix}.out'" in warning
    (layer,) = done.layers
    assert (layer["layout"], layer["shape"]) == (f"channels_{layout}", [1, 4, 6, 6])


GAPS = {
    "dim orders": lambda plan, stack: setattr(plan.values[stack[0]].val, "dim_order", [0, 2, 1, 3]),
    "no such operator": lambda plan, _: setattr(plan.operators[0], "name", "vendor::max_pool"),
    "has no pools": lambda plan, _: setattr(plan.operators[0], "name", "aten::relu"),
}


@pytest.mark.parametrize("cause", GAPS)
def test_nothing_is_dropped_silently(tmp_path, cause):
    done = Import(tmp_path, ".pte", edited(GAPS[cause]))
    assert done.status == 2
    assert cause in done.messages


def test_a_truncated_file_is_refused(tmp_path):
    assert_truncation_is_noticed(tmp_path, ".pte", one_pool(), step=7)


def test_fuzzing(tmp_path):
    assert_survives_mutations(tmp_path, ".pte", one_pool(), 200)
