"""The names and signatures under which ExecuTorch programs call the operators."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache

from pydantic import Field

from opgen.base.resources import YAML_DIR
from opgen.schema.aten import out_schema
from opgen.schema.document import Document, FileModel, Model
from opgen.schema.operators import Operator
from opgen.schema.signature import Argument, Signature, parse_signature

_MEAN_SIGNATURE = Signature(
    "mean(Tensor self, int[1]? dim, bool keepdim, int? dtype) -> (Tensor out)",
    "mean",
    (
        Argument("Tensor", "self"),
        Argument("int[1]?", "dim"),
        Argument("bool", "keepdim"),
        Argument("int?", "dtype"),
    ),
    (Argument("Tensor", "out"),),
)


class OverloadFacts(Model):
    name: str
    op: str
    ranks: tuple[int, ...]
    dtypes: tuple[str, ...] | None = None
    signature: str | None = None
    equal: tuple[str, ...] = ()
    channels_last_axes: bool = False
    renames: dict[str, str] = Field({})
    negated: tuple[str, ...] = ()


class BackendFacts(Model):
    name: str
    node: str
    arguments: tuple[int | str, ...]


class ExecuTorchFile(FileModel):
    scalar_types: dict[str, str]
    overloads: tuple[OverloadFacts, ...]
    cortex_m: tuple[BackendFacts, ...]
    spatial_mean: str
    signs_of_cmsis_nn: tuple[str, ...]
    unserved: tuple[OverloadFacts, ...]


@dataclass(frozen=True, eq=False)
class Overload:
    """An out variant. It takes `signature`'s arguments, and then a tensor for each result.

    The arguments in `equal` must have one value, which the operator does not need.
    With `channels_last_axes`, its tensors' sizes are in N, spatial, C order.
    It gives the operator's arguments in `negated` with the other sign.
    """

    name: str
    operator: Operator
    signature: Signature
    equal: tuple[str, ...] = ()
    channels_last_axes: bool = False
    renames: Mapping[str, str] = field(default_factory=dict)
    negated: tuple[str, ...] = ()

    def argument_for(self, name: str) -> Argument | None:
        """What stands for the operator's argument `name`, if anything does."""
        names = ("self", "input") if name == "self" else (self.renames.get(name, name),)
        return next((item for item in self.signature.arguments if item.name in names), None)

    @property
    def unused(self) -> list[Argument]:
        wanted = [item.name for item in self.operator.signature.arguments]
        used = {*map(self.argument_for, (*wanted, *self.operator.shape_fields, *self.equal))}
        return [item for item in self.signature.arguments if item not in used]

    @property
    def is_mean(self) -> bool:
        return self.signature is _MEAN_SIGNATURE

    @property
    def rounds_as_cmsis_nn(self) -> bool:
        return self.namespace == "cortex_m" and self.operator.requantizes

    @property
    def namespace(self) -> str:
        return self.name.partition("::")[0]

    @property
    def local_name(self) -> str:
        return self.name.partition("::")[2]

    @property
    def schema(self) -> str:
        return f"{self.namespace}::{out_schema(self.signature)}"

    @property
    def identifier(self) -> str:
        return f"{self.namespace}_{self.local_name.lstrip('_').replace('.', '_')}"


@cache
def executorch_facts() -> ExecuTorchFile:
    return Document.read(YAML_DIR / "executorch.yaml").parse(ExecuTorchFile)


def overloads_of(operator: Operator, dtypes: set[str]) -> list[Overload]:
    """All that `operator` can serve, given functions for `dtypes`."""
    served = executorch_facts().overloads
    return _overloads(operator, [f for f in served if f.dtypes is None or dtypes & {*f.dtypes}])


def mean_of(operator: Operator) -> Overload | None:
    """ATen's mean, if `operator` serves it over its spatial axes. Each rank serves some calls."""
    name = executorch_facts().spatial_mean.replace("{N}", str(operator.rank))
    is_it = operator.is_built_in and operator.name == name
    return Overload("aten::mean.out", operator, _MEAN_SIGNATURE) if is_it else None


def served_names(operator: Operator, dtypes: set[str]) -> set[str]:
    return {item.name for item in (*overloads_of(operator, dtypes), mean_of(operator)) if item}


def known_overloads(operator: Operator) -> list[Overload]:
    """All that compute what `operator` does, whether or not the glue serves them."""
    return _overloads(operator, [*executorch_facts().overloads, *executorch_facts().unserved])


def further_ints(operator: Operator) -> list[str]:
    """What the operator learns from its tensors' shapes, and some overload says again."""
    told = (name for name in operator.shape_fields if name not in operator.shape_arguments)
    return [name for name in told if any(o.argument_for(name) for o in known_overloads(operator))]


def _overloads(operator: Operator, listed: list[OverloadFacts]) -> list[Overload]:
    overloads = [Overload(f"opgen::{operator.name}.out", operator, operator.signature)]
    # A pack's operator may have a built-in one's name, and compute something else.
    for facts in listed if operator.is_built_in else ():
        name, op = (text.replace("{N}", str(operator.rank)) for text in (facts.name, facts.op))
        if op == operator.name and operator.rank in facts.ranks:
            signature = parse_signature(facts.signature) if facts.signature else operator.signature
            overloads.append(
                Overload(
                    name,
                    operator,
                    signature,
                    facts.equal,
                    facts.channels_last_axes,
                    facts.renames,
                    facts.negated,
                )
            )
    return overloads
