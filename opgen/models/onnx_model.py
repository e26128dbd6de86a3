"""Walks an ONNX model, and hands each node to its reader."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from opgen.base.extras import needs_extra
from opgen.models.kinds import kind_of, sounds_importable
from opgen.models.survey import Candidate, Gap, NoOperatorError, Place, Survey, quote

with needs_extra("onnx", "Reading an .onnx model"):
    import onnx
    import onnx.inliner
    from google.protobuf.message import DecodeError

from opgen.models.onnx_graph import STANDARD_DOMAINS, is_fixed, subgraphs
from opgen.models.onnx_node import Node, Scope
from opgen.models.onnx_readers import READERS
from opgen.models.onnx_shapes import fix_batch, infer_types

ERRORS = (
    DecodeError,
    onnx.checker.ValidationError,
    onnx.shape_inference.InferenceError,
    RuntimeError,
    ValueError,
    TypeError,
    LookupError,
)

_RELATIVES = re.compile("Pool|Reduce")
_SIZES_LOST = (
    "The model's inputs have fixed sizes, but ONNX cannot work out this node's, so it gets a "
    "kernel. A data file may be missing, or an operator before it may need value_info."
)


def read(content: bytes, path: Path, batch: int | None) -> Survey:
    model = onnx.load_model_from_string(content)
    # The operator sets follow the graph, so a file that is cut between fields lacks them.
    if not model.HasField("graph") or not model.opset_import:
        raise ValueError("it has no graph or no operator set")
    # Inlining moves the nodes, so their indices are taken first.
    indices = {_identity(node): number for number, node in enumerate(model.graph.node)}
    if model.functions:
        model = onnx.inliner.inline_local_functions(model, convert_version=True)
    if batch:
        fix_batch(model, batch)
    survey = Survey(has_binding_sizes=False)
    inferred = iter(infer_types(model, path.parent))
    for node in _nodes(model.graph, None, indices, inferred, path.parent):
        with survey.node(node.place):
            _read_node(node, survey)
    if all(is_fixed(info.type.tensor_type) for info in model.graph.input):
        survey.candidates = list(map(_warn_of_lost_sizes, survey.candidates))
    for function in model.functions:
        text = f"the pools in {quote(function.name)} are left out: ONNX cannot inline it"
        kinds = [kind_of(n.op_type) for n in function.node if sounds_importable(n.op_type)]
        survey.gaps += [Gap(text, kind) for kind in dict.fromkeys(kinds)]
    return survey


def _nodes(
    graph: Any,
    outer: Scope | None,
    indices: dict[tuple[str, ...], int],
    inferred: Iterator[dict[str, Any]],
    folder: Path,
) -> Iterator[Node]:
    scope = Scope(graph, next(inferred), folder, outer)
    within = f" in subgraph {quote(graph.name)}" if outer else ""
    for proto in graph.node:
        name = proto.name or next(iter(proto.output), "")
        if isinstance(name, bytes):  # As protobuf gives text that is not UTF-8.
            name = name.decode(errors="replace")
        origin = f"{quote(proto.op_type)[1:-1]} {quote(name)}{within}"
        place = Place(name, origin, indices.get(_identity(proto)), kind_of(proto.op_type))
        yield Node(scope, proto, place)
        for subgraph in subgraphs(proto):
            yield from _nodes(subgraph, scope, {}, inferred, folder)


def _read_node(node: Node, survey: Survey) -> None:
    kind, domain = node.proto.op_type, node.proto.domain
    if reader := READERS.get(("" if domain in STANDARD_DOMAINS else domain, kind)):
        if candidate := reader(node):
            survey.candidates.append(candidate)
        else:
            survey.others[f"{kind} over other axes"] += 1
    elif sounds_importable(kind):
        raise NoOperatorError(f"opgen has no such operator (domain {quote(domain)})")
    elif kind == "EPContext":
        survey.gaps.append(Gap(f"pools may be hidden in the delegate {node.place.origin}"))
    elif _RELATIVES.search(kind):
        survey.others[quote(kind)[1:-1]] += 1
    elif "Conv" in kind and node.attributes.get("group", 1) != 1:
        survey.others[f"grouped {quote(kind)[1:-1]}"] += 1
    elif kind != "Constant":
        survey.rest[quote(kind)[1:-1]] += 1


def _identity(node: Any) -> tuple[str, ...]:
    return (node.op_type, *node.output)


def _warn_of_lost_sizes(candidate: Candidate) -> Candidate:
    return candidate.with_warning(_SIZES_LOST) if None in candidate.shape[1:] else candidate
