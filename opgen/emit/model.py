"""Gathers the files of a model's nodes into one."""

from opgen.emit.environment import BANNER
from opgen.plan.model import ModelPlan

_FIRST_LINE = f"/* {BANNER} */\n\n"


def gather_nodes(model: ModelPlan, files: dict[str, str]) -> None:
    """Each file's private names are its own, so they can simply follow each other."""
    parts = [f'#include "{model.symbol}_nodes.h"\n']
    sharing = {layer: shared.symbol for shared in model.shared_code for layer in shared.layers}
    for function in model.functions:
        shared = sharing.get(function)
        text = files.pop(f"src/{function.symbol}.c")
        if header := files.pop(f"src/{shared}.h", None):
            # The header's own includes must come where the source has it.
            source, header = files.pop(f"src/{shared}.c"), header.removeprefix(_FIRST_LINE)
            parts.append(source.replace(f'#include "{shared}.h"\n', f"\n{header}"))
        parts.append(text.replace(f'#include "{shared}.h"\n', ""))
    joined = "\n".join(part.removeprefix(_FIRST_LINE) for part in parts)
    files[f"src/{model.symbol}_nodes.c"] = _FIRST_LINE + joined.replace("\n\n\n", "\n\n")
