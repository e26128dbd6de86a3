"""The names and signatures under which ExecuTorch programs call the operators."""

from dataclasses import dataclass
from functools import cache

from opgen.resources import YAML_DIR
from opgen.schema.aten import out_schema
from opgen.schema.document import Document, FileModel, Model
from opgen.schema.operators import Operator
from opgen.schema.signature import Signature, parse_signature


class OverloadFacts(Model):
    name: str
    op: str
    ranks: tuple[int, ...]
    dtypes: tuple[str, ...] | None = None
    signature: str | None = None
    equal: tuple[str, ...] = ()


class ExecuTorchFile(FileModel):
    scalar_types: dict[str, str]
    overloads: tuple[OverloadFacts, ...]


@dataclass(frozen=True, eq=False)
class Overload:
    """An out variant. It takes `signature`'s arguments, and then a tensor for each result.

    The arguments in `equal` must have one value, which the operator does not need.
    """

    name: str
    operator: Operator
    signature: Signature
    equal: tuple[str, ...] = ()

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
        return f"{self.namespace}_{self.local_name.replace('.', '_')}"


@cache
def executorch_facts() -> ExecuTorchFile:
    return Document.read(YAML_DIR / "executorch.yaml").parse(ExecuTorchFile)


def overloads_of(operator: Operator, dtypes: set[str]) -> list[Overload]:
    """All that `operator` can serve, given functions for `dtypes`."""
    overloads = [Overload(f"opgen::{operator.name}.out", operator, operator.signature)]
    for facts in executorch_facts().overloads:
        name, op = (text.replace("{N}", str(operator.rank)) for text in (facts.name, facts.op))
        typed = facts.dtypes is None or dtypes.intersection(facts.dtypes)
        if op == operator.name and operator.rank in facts.ranks and typed:
            signature = parse_signature(facts.signature) if facts.signature else operator.signature
            overloads.append(Overload(name, operator, signature, facts.equal))
    return overloads
