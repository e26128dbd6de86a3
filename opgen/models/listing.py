"""Lists a model's nodes as its file has them, for a test of someone else's kernels."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace

from opgen.graph.graph import Graph, Node, Origin, State, Tensor
from opgen.models.builder import Builder
from opgen.models.formats import read_graph, read_model_file
from opgen.schema.catalog import Catalog
from opgen.schema.limits import MOST_MODEL_BYTES
from opgen.schema.listed import ListedModel, ListedNode, NodeName
from opgen.schema.model_file import ModelFile
from opgen.schema.operators import Variant
from opgen.schema.project import Project

_KERNELS = ("quantized_", "max_pool")
_TYPES = ("int8", "int16", "float32")
_DENSE = ("CONV_2D", "cortex_m::quantized_conv2d")


def with_nodes(project: Project) -> Project:
    """A project that lists no kernels gets those that the nodes call for."""
    models: dict[str, ListedModel] = {}
    for file in project.model_files:
        if file.name in models:
            raise project.error(file.line, f"two models are called {file.name}; give each a name")
        models[file.name] = _read(project, file)
    nodes = [node for model in models.values() for node in model.nodes]
    kernels = project.kernels or (*dict.fromkeys(n.kernels[0] for n in nodes if n.kernels),)
    if not (kernels or project.layers):
        causes = "".join(f"\n  {node.name}: {node.left}" for node in nodes)
        raise project.error(None, f"no node is of a kind that an adapter takes{causes}")
    return replace(project, kernels=kernels, listed=(*models.values(),))


def with_every_kernel(project: Project) -> Project:
    """With each kernel that some model could call for. An adapter outlives the model it was for."""
    if not project.model_files:
        return project
    return replace(
        project, kernels=(*dict.fromkeys([*project.kernels, *_kernels(project.catalog)]),)
    )


def _kernels(catalog: Catalog) -> list[Variant]:
    operators = (
        operator.specialized({})
        for operator in catalog.operators.values()
        if operator.is_built_in and operator.takes_adapter and operator.name.startswith(_KERNELS)
    )
    return [
        Variant(operator, dtype, layout, None)
        for operator in operators
        if not (operator.index_formats or operator.name.endswith("_backward"))
        for dtype in operator.dtypes
        if dtype.name in _TYPES
        for layout in operator.layouts
    ]


def _read(project: Project, file: ModelFile) -> ListedModel:
    name, content = read_model_file(file.path, MOST_MODEL_BYTES)
    if name == "onnx":
        raise file.error(
            "nodes come from a .tflite or a .pte; `opgen import` takes layers from ONNX"
        )
    lister = _Lister(project, file, known_kernels=_kernels(project.catalog))
    steps = read_graph(name, content, lister).nodes
    layers = {node: lister.layer(node) if node.is_layer else None for node in steps}
    return ListedModel(file.name, (*lister.listed,), layers)


@dataclass
class _Lister(Builder):
    """Goes on past the operators that opgen cannot compile."""

    known_kernels: Sequence[Variant] = ()
    listed: list[ListedNode] = field(default_factory=list)

    def add(
        self,
        origin: Origin,
        sources: Sequence[Tensor],
        results: Sequence[Tensor],
        read: Callable[[], Iterable[Node]],
    ) -> None:
        first = len(self._nodes)
        super().add(origin, sources, results, lambda: map(_as_stored, read()))
        if origin.index is None:
            return
        name, nodes = NodeName(self.file.name, origin), self._nodes[first:]
        if origin in self._refusals:
            self.listed.append(ListedNode(name, left=self._refusals[origin]))
        elif len(nodes) == 1 and (kernels := self._kernels_for(nodes[0])):
            self.listed.append(ListedNode(name, nodes[0], kernels))
        elif any(node.has_code for node in nodes) or (not nodes and self._is_computed(results)):
            self.listed.append(ListedNode(name, left="no function of an adapter takes it"))

    def finish(
        self, inputs: Sequence[Tensor], outputs: Sequence[Tensor], states: Sequence[State]
    ) -> Graph:
        return Graph((*inputs,), (*self._nodes,), (*outputs,), (*states,))

    def _is_computed(self, results: Sequence[Tensor]) -> bool:
        """A reader may leave arithmetic on floats to a later node's table."""
        return any(t.dtype == "float32" and self.known(t).values is None for t in results)

    def _kernels_for(self, node: Node) -> tuple[Variant, ...]:
        """A runtime's integer max pool has an activation, whether or not this node needs one."""
        if not node.is_layer:
            return ()
        own, operators = self.layer(node).variant, self.project.catalog.operators
        clamping = replace(own, operator=operators.get(f"quantized_{node.op}", own.operator))
        return (*(k for k in dict.fromkeys([clamping, own]) if k in self.known_kernels),)


def _as_stored(node: Node) -> Node:
    """The readers make a depthwise layer of a convolution whose filters read one channel each."""
    if node.op != "quantized_depthwise_conv2d" or not node.origin.kind.startswith(_DENSE):
        return node
    weight = node.constants["weight"].transpose(2, 0, 1)[..., None]
    return replace(node, op="quantized_conv2d", constants={**node.constants, "weight": weight})
