"""Times ResNet-18 in the ExecuTorch runtime, with the stock pooling kernel and with opgen's.

The weights are random, and XNNPACK runs all but the pool. The variants take turns, and each figure
is the median of the rounds, as the runtime's own profiler (ETDump) records them.
"""

import copy
import math
import statistics
import tempfile
from pathlib import Path

import click
import torch
from executorch.backends.xnnpack.partition.config import ALL_PARTITIONER_CONFIGS, MaxPool2dConfig
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.devtools.etdump.serialize import deserialize_from_etdump_flatcc
from executorch.exir import EdgeProgramManager, to_edge_transform_and_lower
from executorch.extension.pybindings.portable_lib import _unsafe_reset_threadpool
from executorch.runtime import Runtime
from torch import nn

import opgen

WARM_UP_ROUNDS = 2


def convolution(inputs: int, outputs: int, size: int, stride: int) -> nn.Module:
    layer = nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(outputs))


class Block(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = outputs // inputs
        first, second = convolution(inputs, outputs, 3, stride), convolution(outputs, outputs, 3, 1)
        self.residual = nn.Sequential(first, nn.ReLU(), second)
        self.shortcut = nn.Identity() if stride == 1 else convolution(inputs, outputs, 1, stride)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return torch.relu(self.residual(x) + self.shortcut(x))


def resnet18(blocks: int) -> nn.Module:
    widths = [64, 64, 64, 128, 128, 256, 256, 512, 512][: blocks + 1]
    stem = convolution(3, 64, 7, 2), nn.ReLU(), nn.MaxPool2d(3, 2, 1)
    head = nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(widths[-1], 1000)
    return nn.Sequential(*stem, *map(Block, widths, widths[1:]), *head).eval()


class Variant:
    """A method keeps the kernels that the registry had when it was loaded."""

    def __init__(self, edge: EdgeProgramManager) -> None:
        self.program = Runtime.get().load_program(edge.to_executorch().buffer, enable_etdump=True)
        self.method = self.program.load_method("forward")

    def milliseconds(self) -> tuple[float, float]:
        """The pool's time, which is NaN inside a delegate, and the model's."""
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "run.etdump")
            self.program.write_etdump_result_to_file(str(path), str(Path(folder, "tensors")))
            dump = deserialize_from_etdump_flatcc(path.read_bytes())
        events = [event.profile_event for run in dump.run_data for event in run.events or ()]

        def median(name: str) -> float:
            chosen = [event for event in events if event and (event.name or "").startswith(name)]
            times = [(event.end_time - event.start_time) / 1e6 for event in chosen]
            return statistics.median(times[WARM_UP_ROUNDS:]) if times else math.nan

        return median("native_call_max_pool2d"), median("Method::execute")


@click.command(help=__doc__, context_settings={"show_default": True})
@click.option("--blocks", default=8, type=click.IntRange(0, 8), help="Residual blocks to keep.")
@click.option("--rounds", default=50, type=click.IntRange(1))
@click.option("--threads", default=1, type=click.IntRange(1))
@click.option("--delegated-pool", is_flag=True, help="Add a variant in which XNNPACK pools too.")
def main(blocks: int, rounds: int, threads: int, delegated_pool: bool) -> None:
    torch.manual_seed(0)
    _unsafe_reset_threadpool(threads)
    image = torch.randn(1, 3, 224, 224)
    exported = torch.export.export(resnet18(blocks), (image,))
    configs = [config for config in ALL_PARTITIONER_CONFIGS if config is not MaxPool2dConfig]
    edge = to_edge_transform_and_lower(exported, partitioner=[XnnpackPartitioner(configs)])

    variants = {"stock": Variant(copy.deepcopy(edge))}
    plugin = opgen.executorch.register()
    variants["opgen"] = Variant(copy.deepcopy(edge))
    variants["opgen, retargeted"] = Variant(opgen.executorch.retarget_pools(edge))
    if delegated_pool:
        whole = to_edge_transform_and_lower(exported, partitioner=[XnnpackPartitioner()])
        variants["XNNPACK"] = Variant(whole)

    for _ in range(WARM_UP_ROUNDS + rounds):
        scores = [variant.method.execute([image])[0] for variant in variants.values()]
        if not all(torch.equal(other, scores[0]) for other in scores):
            raise click.ClickException("the variants give different scores")
    if plugin.calls().total() != 2 * (WARM_UP_ROUNDS + rounds):
        raise click.ClickException(f"the wrong kernels ran: {plugin.calls()}")

    times = {name: variant.milliseconds() for name, variant in variants.items()}
    print(f"{'pool':<20}{'pool, ms':>10}{'stock / this':>14}{'model, ms':>12}")
    for name, (pool, model) in times.items():
        row = f"{pool:>10.3f}{times['stock'][0] / pool:>14.1f}{model:>12.1f}"
        print(f"{name:<20}{row.replace('nan', '  -')}")


if __name__ == "__main__":
    main()
