"""The nodes that a runtime keeps still pay for the glue that passes them on."""

import pytest

from opgen.models.compiling import load_project
from opgen.plan.served import NO_GAIN

from support.networks import Network, options
from support.projects import write_project


@pytest.mark.parametrize(("tiny_sums", "left"), [(1, None), (8, NO_GAIN)])
def test_a_node_is_left_if_its_gain_would_not_pay_for_the_others(tmp_path, tiny_sums, left):
    net = Network()
    inputs = [net.input((1, size)) for size in [256, *[8] * tiny_sums]]
    sums = [net.fresh("ADD", [x, net.input(x.shape)], options("Add")) for x in inputs]
    (tmp_path / "net.tflite").write_bytes(net.finish(*sums, net.pooling(net.input((1, 32, 32, 8)))))
    keys = {"target": "cortex-m55", "runtime": "cmsis_nn", "flash_budget": 10**6}
    (model,) = load_project(write_project(tmp_path, models=[{"file": "net.tflite"}], **keys)).served
    assert [node.left for node in model.nodes] == [left, *[NO_GAIN] * tiny_sums, None]
