"""Runs `opgen import`, and then the layers that it wrote."""

import random

import numpy as np
import yaml

import opgen
from opgen.native.calls import Call, PreparedCall
from opgen.native.shared_library import load_shared
from opgen.plan.library import plan_library
from opgen.schema.project import read_project

from support.projects import run_cli


class Import:
    """One run of the command on a model's bytes."""

    def __init__(self, folder, suffix, content, *options):
        self.model, self.project = folder / f"model{suffix}", folder / "imported.yaml"
        self.options = options
        self.model.write_bytes(content)
        self.project.unlink(missing_ok=True)
        result = run_cli("import", self.model, "-o", self.project, *options)
        self.status, self.messages = result.exit_code, result.stderr
        assert self.status in (0, 2)
        assert self.project.exists() == (self.status == 0)
        self.text = self.project.read_text(encoding="utf-8") if self.status == 0 else ""
        keys = yaml.safe_load(self.text) or {}
        self.layers, self.kernels = keys.get("layers", []), keys.get("kernels", [])

    def strictly(self):
        """The exit status of the same import with --strict, which writes all or nothing."""
        project = self.project.with_name("strict.yaml")
        project.unlink(missing_ok=True)
        result = run_cli("import", self.model, "-o", project, "--strict", *self.options)
        assert project.exists() == (result.exit_code == 0)
        return result.exit_code

    @property
    def comments(self):
        lines = (line.strip() for line in self.text.splitlines())
        return " ".join(line.lstrip("#> ") for line in lines if line.startswith("#"))

    def run(self, *inputs):
        """Each layer's results for its own input, or tuple of inputs, from one build."""
        assert self.status == 0, self.messages
        library = plan_library(read_project(self.project))
        shared, results = load_shared(library), []
        for function, given in zip(library.functions, inputs, strict=True):
            layer = function.layer
            given = given if isinstance(given, tuple) else (given,)
            assert given[0].dtype == layer.variant.dtype.numpy
            assert given[0].size == layer.geometry.count(layer.variant.operator.inputs[0].plane)
            call = Call(layer.variant, layer.geometry, layer.scalars)
            results.append(PreparedCall(shared, function, call)(given))
        return results

    def run_in_memory(self, *buffers):
        """As `run`, on the model's own buffers. Each result is flat, in the order of memory."""
        inputs, orders = [], []
        for layer, buffer in zip(self.layers, buffers, strict=True):
            batch, channels, *plane = layer["shape"]
            is_last = layer["layout"] == "channels_last"
            stored = buffer.reshape([batch, *plane, channels] if is_last else layer["shape"])
            orders.append(-1 if is_last else 1)
            inputs.append(np.moveaxis(stored, orders[-1], 1))
        results = zip(self.run(*inputs), orders, strict=True)
        return [np.moveaxis(result, 1, order).ravel() for result, order in results]

    def generate(self):
        opgen.generate(self.project, self.project.parent / "generated")


def random_tensor(shape, dtype, seed=0):
    generator = np.random.default_rng(seed)
    if np.dtype(dtype).kind in "iu":
        limits = np.iinfo(dtype)
        return generator.integers(limits.min, limits.max, shape, dtype, endpoint=True)
    return generator.standard_normal(shape).astype(dtype)


def assert_equal(actual, expected):
    np.testing.assert_array_equal(actual, expected, strict=True)


def assert_truncation_is_noticed(folder, suffix, content, step=1):
    """Only a cut that takes nothing but a string's terminator or padding may pass."""
    for length in range(0, len(content.rstrip(b"\0")), step):
        done = Import(folder, suffix, content[:length])
        assert done.status == 2, length
        assert "truncated" in done.messages, (length, done.messages)


def assert_survives_mutations(folder, suffix, content, count, *options, seed=0):
    """A damaged model gives a message or a valid project, and never a traceback."""
    rng, statuses = random.Random(seed), set()
    for _ in range(count):
        damaged = bytearray(content)
        for _ in range(rng.choice([1, 1, 2, 4])):
            at = rng.randrange(len(damaged))
            near = (damaged[at] + rng.choice([-4, -1, 1, 4])) % 256
            damaged[at] = rng.choice([0, 1, 0x7F, 0x80, 0xFF, near, near, rng.randrange(256)])
        done = Import(folder, suffix, bytes(damaged), *options)
        statuses.add(done.status)
        if done.status == 0:
            assert plan_library(read_project(done.project)).functions
        else:
            assert "error: " in done.messages
    assert statuses == {0, 2}
