"""Reads a whole ExecuTorch program as a graph, with the buffers that it assigns as states."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any

from opgen.base.errors import FileError, InputError
from opgen.graph.graph import VIEW, Array, Graph, Node, Origin, State, Tensor
from opgen.models.builder import Builder, check_tensor
from opgen.models.flatbuffer import DAMAGE
from opgen.models.pte_node import Method, dtype_of, main_name, read_program, schema
from opgen.models.pte_operation import Operation, expect, is_contiguous, runs, stored
from opgen.models.pte_operators import NOT_QUANTIZED, READERS
from opgen.models.survey import Place, quote
from opgen.models.tensors import array_from
from opgen.schema.limits import MOST_NODES

ERRORS = DAMAGE


def read(content: bytes, builder: Builder) -> Graph:
    file, path = read_program(content), builder.file.path
    methods = {plan.name: Method(file.program, plan, path) for plan in file.program.execution_plan}
    if (main := methods.get(main_name(file.program))) is None:
        builder.refuse(Origin(None, "its methods"), "it needs one, or one that is called forward")
        return builder.finish((), (), ())
    if (count := len(main.steps)) > MOST_NODES:
        raise FileError(path, None, f"has {count:,} nodes, and the limit is {MOST_NODES:,}")
    return _Walk(main, builder, _encodings(main, methods)).graph(file.mutable_data)


def _encodings(main: Method, methods: dict[str, Method]) -> dict[int, tuple[float, int]]:
    """By slot. The passes that make an input or an output an integer leave these as methods."""
    encodings = {}
    for side, slots in (("input", main.plan.inputs), ("output", main.plan.outputs)):
        for number, slot in enumerate(slots):
            for stem in (f"{main.plan.name}_{side}{number}", f"{side}{number}"):
                found = [methods.get(f"{stem}_{key}") for key in ("scale", "zp")]
                if len(pair := [m.value(m.plan.outputs[0]) for m in found if m]) == 2:
                    encodings[slot] = float(pair[0]), int(pair[1])
    return encodings


class _Walk:
    """Follows what each value holds. A view has no instruction: it is planned over its base."""

    def __init__(
        self, method: Method, builder: Builder, encodings: dict[int, tuple[float, int]]
    ) -> None:
        self._method, self._builder, self._encodings = method, builder, encodings
        self._held: dict[int, Tensor] = {}
        # The slot that was last written at each address.
        self._owners: dict[object, int] = {}
        self._tables: dict[Tensor, tuple[Tensor, Array]] = {}
        # Why a tensor has no values. Scratch has none, and no node reads it.
        self._faults: dict[Tensor, str] = {}

    def graph(self, initial_data: list[Any] | None) -> Graph:
        method, plan = self._method, self._method.plan
        calls = (step for step in method.steps if isinstance(step, schema.KernelCall))
        assigned = (c.args[0] for c in calls if plan.operators[c.op_index].name == "aten::copy_")
        inputs = [self._write(slot) for slot in plan.inputs]
        befores = {slot: self._write(slot) for slot in assigned if slot not in plan.inputs}
        for index, step in enumerate(method.steps):
            if not isinstance(step, schema.FreeCall):
                self._step(index, step)
        outputs = [self._read(slot) for slot in plan.outputs]
        for end in (*inputs, *outputs, *(self._held[slot] for slot in befores)):
            if fault := self._faults.get(end):
                self._builder.refuse(Origin(None, "an input, output or buffer"), fault)
        states = []
        for slot, before in befores.items():
            check_tensor(before)
            # A program has a buffer's first values only if its export asked for them.
            number = method.value(slot).data_buffer_idx
            content = (initial_data or [])[number].storage if number else bytes(before.bytes)
            initial = array_from(content, before.dtype, before.shape)
            states.append(State(before, self._held[slot], initial))
        return self._builder.finish(inputs, outputs, states)

    def _step(self, index: int, step: Any) -> None:
        plan = self._method.plan
        if isinstance(step, schema.KernelCall):
            kind = quote(plan.operators[step.op_index].name)[1:-1]
            written = self._tensors(step.args[-1:])
            others = (slot for slot in self._tensors(step.args[1:]) if slot not in written)
            sources = [*map(self._read, (*self._tensors(step.args[:1]), *others))]
            results = [*map(self._write, written)]
            call = self._method, step.args, Place(kind, kind, index, None)
            operation = Operation(*call, kind, sources, results, self._tables)
            self._builder.add(operation.origin, sources, results, partial(self._nodes, operation))
            return
        kind, cause = type(step).__name__, "opgen compiles no branch and no loop"
        if isinstance(step, schema.DelegateCall):
            kind = f"the delegate {quote(plan.delegates[step.delegate_index].id)}"
            cause = "export without that partitioner"
        # Whatever it may write, so that only it is blamed.
        for slot in self._tensors(getattr(step, "args", None) or [getattr(step, "move_to", 0)]):
            self._write(slot)
        self._builder.add(Origin(index, kind), (), (), partial(_refuse, cause))

    def _nodes(self, operation: Operation) -> Iterable[Node]:
        if (reader := READERS.get(operation.kind)) is None:
            is_float = any(t.dtype.startswith("float") for t in operation.sources[:1])
            raise InputError(NOT_QUANTIZED if is_float else "opgen has no such operator")
        if not (nodes := reader(operation)):
            cause = f"it reads the floats of {operation.origin}, which opgen can only quantize"
            self._faults |= dict.fromkeys(operation.results, cause)
        for node in nodes:
            for tensor in (*node.inputs, node.output):
                if tensor in self._faults:
                    raise InputError(self._faults[tensor])
        return nodes

    def _tensors(self, slots: Iterable[int]) -> list[int]:
        values = ((slot, self._method.value(slot)) for slot in slots)
        lists = (v.items if isinstance(v, schema.TensorList) else [slot] for slot, v in values)
        flat = (slot for each in lists for slot in each)
        return [slot for slot in flat if isinstance(self._method.value(slot), schema.Tensor)]

    def _write(self, slot: int) -> Tensor:
        self._held[slot] = self._tensor(slot)
        self._owners[self._address(slot)] = slot
        return self._held[slot]

    def _read(self, slot: int) -> Tensor:
        if slot in self._held:
            return self._builder.known(self._held[slot])
        tensor, record = self._tensor(slot), self._method.value(slot)
        if (address := self._address(slot)) is None:
            try:
                values = self._method.tensor(record).values("tensor")
                self._held[slot] = tensor = replace(
                    tensor, values=values.transpose(tensor.dim_order)
                )
            except InputError as error:
                self._faults[tensor] = str(error)
            return tensor
        owner = self._owners.get(address)
        base = None if owner is None else self._held[owner]
        if owner is None or not base or (base.dtype, base.count) != (tensor.dtype, tensor.count):
            self._faults[tensor] = f"nothing writes value {slot} before it is read"
            return tensor
        if base in self._faults:
            self._faults[tensor] = self._faults[base]
        view = Node(Origin(None, f"the view in value {slot}"), VIEW, (base,), tensor, {"start": 0})
        expect(view.origin, runs(record) == runs(self._method.value(owner)))
        self._builder.add(view.origin, [base], [tensor], lambda: [view])
        return self._builder.known(tensor)

    def _tensor(self, slot: int) -> Tensor:
        record = self._method.value(slot)
        if not isinstance(record, schema.Tensor):
            return Tensor(type(record).__name__, ())
        if sorted(order := record.dim_order) != [*range(len(record.sizes))]:
            raise ValueError(f"value {slot} has the dim order {order}")
        order = sorted(order) if is_contiguous(record) else order
        tensor = stored(dtype_of(record), record.sizes, order)
        tensor = replace(tensor, encoding=self._encodings.get(slot))
        if record.shape_dynamism != schema.TensorShapeDynamism.STATIC:
            self._faults[tensor] = "its sizes vary; export without dynamic_shapes"
        return tensor

    def _address(self, slot: int) -> object:
        place = getattr(self._method.value(slot), "allocation_info", None)
        return place and (place.memory_id, place.memory_offset)


def _refuse(cause: str) -> list[Node]:
    raise InputError(cause)
