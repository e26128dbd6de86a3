"""Walks a LiteRT (.tflite) model, and hands each operator to its reader."""

import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

import tflite

from opgen.models.flatbuffer import DAMAGE, StrictBytes, visit_all
from opgen.models.kinds import Kind, kind_of, sounds_importable
from opgen.models.survey import Candidate, Gap, NoOperatorError, Place, Survey, quote
from opgen.models.tflite_convolution import filters_each_channel
from opgen.models.tflite_node import Model, Node, items
from opgen.models.tflite_readers import READERS, fully_connected

ERRORS = DAMAGE

_READERS = READERS | {"FULLY_CONNECTED": fully_connected}
_RELATIVES = re.compile("POOL|REDUCE|^SUM$")
# Custom operators that stand for a compiled part of the model.
_ACCELERATORS = re.compile("ethos|edgetpu|neutron|delegate|dispatch", re.IGNORECASE)
# The runtimes' own custom operators, and TensorFlow's. Each does the one thing that it names.
_SINGLE_PURPOSE = re.compile("TFLite_|Flex|Signal|Audio|Mfcc|Convolution2DTransposeBias")
# More than a custom operator's few options take, and less than a compiled network does.
_PROGRAM_BYTES = 256


def read(content: bytes, _path: Path, batch: int | None, as_stored: bool) -> Survey:
    root = tflite.Model.GetRootAs(StrictBytes(content))
    visit_all(root)
    model, survey, opaque = Model(root, content, batch, as_stored), Survey(), Counter[str]()
    for graph_number, graph in enumerate(model.graphs):
        for number, operator in enumerate(items(graph, "Operators")):
            node = Node(model, graph_number, number, operator)
            is_dense = node.kind == "CONV_2D" and not filters_each_channel(node)
            is_product = is_dense or node.kind == "FULLY_CONNECTED"
            if is_product and node.inputs[0].dtype != "int8":
                survey.rest[node.kind] += 1
            elif node.kind in _READERS:
                place = replace(node.place, kind=Kind.CONVOLUTION) if is_dense else node.place
                with survey.node(place):
                    if candidate := _READERS[node.kind](node):
                        candidate = replace(candidate, place=place)
                        survey.candidates.append(_warn_of_resizing(node, candidate))
                    else:
                        survey.others[f"{node.kind} over other axes"] += 1
            elif node.kind in ("CUSTOM", "DELEGATE"):
                name = node.custom_name or node.kind
                if sounds_importable(name):
                    place = Place(name, f"{quote(name)} ({node.position})", None, kind_of(name))
                    with survey.node(place):
                        raise NoOperatorError("opgen cannot read a custom operator's options")
                elif _may_hide_pools(node):
                    opaque[name] += 1
                elif "pool" in name.lower():
                    survey.others[quote(name)] += 1
                else:
                    survey.rest[quote(name)] += 1
            elif node.kind.endswith("REDUCE_WINDOW"):
                text = f"{node.kind} ({node.position}) is left out: opgen does not read these"
                survey.gaps.append(Gap(text, Kind.MAX_POOL))
            elif _RELATIVES.search(node.kind):
                survey.others[node.kind] += 1
            else:
                survey.rest[node.kind] += 1
    survey.gaps += [
        Gap(
            f"pools may be hidden in the custom operator or delegate {quote(name)} ({count} in the "
            "model); import the model as it was before an accelerator's compiler changed it"
        )
        for name, count in opaque.items()
    ]
    return survey


def _may_hide_pools(node: Node) -> bool:
    """An accelerator that opgen does not know by name still has to carry its program."""
    if node.kind == "DELEGATE" or _ACCELERATORS.search(node.custom_name):
        return True
    return not _SINGLE_PURPOSE.match(node.custom_name) and node.carried_bytes >= _PROGRAM_BYTES


def _warn_of_resizing(node: Node, candidate: Candidate) -> Candidate:
    stored, used = node.stored_shape[:1], list(node.inputs[0].sizes or ())[:1]
    if used == stored or candidate.is_dynamic:
        return candidate
    return candidate.with_warning(
        f"The layer has a batch of {used[0]}, but the model is stored with {stored[0]}, which is "
        "what TFLite Micro runs. The layer fits only once LiteRT has resized the model's inputs."
    )
