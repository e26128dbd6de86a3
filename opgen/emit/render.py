"""The C files of a library."""

from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any

from opgen.emit.environment import render_template
from opgen.emit.layout import lay_out
from opgen.emit.model import gather_nodes
from opgen.plan.library import Library
from opgen.plan.names import c_names, owner_names, private_headers
from opgen.schedules.lanes import Lanes
from opgen.schema.project import Project
from opgen.schema.types import DType
from opgen.symbolic.private import owned_by

Files = dict[str, str]

_C_TEMPLATES = (".c.j2", ".h.j2", ".cpp.j2")
_HEADERS = {"products": "primitives/common/products.h.j2"}


@dataclass(frozen=True)
class Source:
    """How a file is made. Its private names end in `owner`, or else in its template's name."""

    project: Project
    template: str
    context: dict[str, Any] = field(default_factory=dict)
    owner: str = ""

    def render(self) -> str:
        return lay_out(self.fill()) if self.template.endswith(_C_TEMPLATES) else self.fill()

    def fill(self, marked: bool = False) -> str:
        project, prefix = self.project, self.project.prefix
        context = {"project": project, "target": project.target, "prefix": prefix}
        context |= {"PREFIX": prefix.upper()} | self.context
        with owned_by(prefix, self.owner or PurePosixPath(self.template).name.partition(".")[0]):
            return render_template(project.catalog.template_dirs, self.template, context, marked)


def render(project: Project, template: str, **context: Any) -> str:
    return Source(project, template, context).render()


def render_library(library: Library) -> Files:
    files = {path: source.render() for path, source in library_sources(library).items()}
    for model in library.models:
        gather_nodes(model, files)
    return dict(sorted(files.items()))


def render_shared(library: Library) -> Files:
    """The header, and the checks of the params: all but the functions and what they inline."""
    return {path: source.render() for path, source in _shared_sources(library).items()}


def render_declarations(library: Library) -> str:
    """The header's declarations, with nothing for the preprocessor, as cffi takes them."""
    return render(library.project, "library/declarations.h.j2", library=library, for_cffi=True)


def library_sources(library: Library) -> dict[str, Source]:
    project, owners = library.project, owner_names(library.all_functions)
    headers = primitive_headers(project, library.dtypes, library.vector_lanes)
    for name in private_headers(library.all_functions):
        headers[name] = Source(project, _HEADERS.get(name, f"library/{name}.h.j2"))
    sources = {f"src/{project.prefix}_{name}.h": source for name, source in headers.items()}
    sharing = {layer: shared for shared in library.shared_code for layer in shared.layers}
    for shared in library.shared_code:
        # Such layers have only constants, whose types are the shared code's.
        owner = owners[shared.layers[0]]
        owners |= dict.fromkeys(shared.layers, owner)
        for end in ("h", "c"):
            source = Source(project, f"library/shared_code.{end}.j2", {"shared": shared}, owner)
            sources[f"src/{shared.symbol}.{end}"] = source
    for f in library.all_functions:
        template = "library/empty_layer.c.j2" if f.is_empty else f.operator.template
        context = {"f": f, "shared": sharing.get(f)}
        sources[f"src/{f.symbol}.c"] = Source(project, template, context, owners[f])
    for model in library.models:
        facts, name = {"model": model}, model.model.file.name
        template = "model/entries.c.j2" if library.entries else "model/model.c.j2"
        sources[f"src/{model.symbol}.c"] = Source(project, template, facts, name)
        sources[f"src/{model.symbol}_nodes.h"] = Source(project, "model/nodes.h.j2", facts)
    return _shared_sources(library) | sources


def primitive_headers(
    project: Project, dtypes: list[DType], vector_lanes: list[Lanes]
) -> dict[str, Source]:
    """Each by what follows the prefix in its file's name."""
    names = {"names": c_names(), "has_lanes": bool(vector_lanes)}
    headers = {"names": Source(project, "library/names.h.j2", names)}
    for dtype in dtypes:
        suffix = dtype.suffix
        headers[suffix] = Source(project, "library/element.h.j2", {"dtype": dtype}, suffix)
    for lanes in vector_lanes:
        context = {"lanes": lanes, "dtype": lanes.dtype}
        headers[lanes.name] = Source(project, lanes.template(project.target), context, lanes.form)
    return headers


def _shared_sources(library: Library) -> dict[str, Source]:
    project, prefix = library.project, library.project.prefix
    sources = {
        f"include/{prefix}.h": Source(project, "library/header.h.j2", {"library": library}),
        f"src/{prefix}_status.c": Source(project, "library/status.c.j2"),
        f"src/{prefix}_shape.h": Source(project, "library/shape.h.j2", {"library": library}),
        f"src/{prefix}_begin.h": Source(project, "library/begin.h.j2"),
    }
    for params in (params for params in library.structs if params.checks):
        owner = params.stem.removeprefix(f"{prefix}_")
        source = Source(project, str(params.checks), {"params": params}, owner)
        sources[f"src/{params.stem}.c"] = source
    return sources
