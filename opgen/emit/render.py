"""The C files of a library."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from opgen.emit.environment import render_template
from opgen.emit.layout import lay_out
from opgen.emit.unique_names import Renames, rename, unique_names
from opgen.plan.function import Function
from opgen.plan.library import Library
from opgen.plan.shared_code import SharedCode
from opgen.schedules.lanes import Lanes
from opgen.schema.project import Project
from opgen.schema.types import DType

Files = dict[str, str]

_C_TEMPLATES = (".c.j2", ".h.j2", ".cpp.j2")


class PrivateFile(NamedTuple):
    text: str
    # What its templates call each of its private functions and types, and what the C does.
    names: Renames


def render_library(library: Library) -> Files:
    project = library.project
    prefix = project.prefix
    files = render_shared(library)
    if any(dtype.is_float for dtype in library.dtypes):
        files[f"src/{prefix}_ieee.h"] = render(project, "library/ieee.h.j2")
    elements = {dtype: render_element_header(project, dtype) for dtype in library.dtypes}
    vectors = {
        lanes: render_vector_header(project, lanes, elements[lanes.dtype])
        for lanes in library.vector_lanes
    }
    files |= {f"src/{prefix}_{dtype.suffix}.h": each.text for dtype, each in elements.items()}
    files |= {f"src/{prefix}_{lanes.name}.h": each.text for lanes, each in vectors.items()}
    if any(function.operator.requantizes for function in library.functions):
        files[f"src/{prefix}_requantize.h"] = render(project, "library/requantize.h.j2")
    for name in {name for function in library.functions for name in function.operator.headers}:
        files[f"src/{prefix}_{name}.h"] = render(project, f"library/{name}.h.j2")
    int8 = project.catalog.dtypes["int8"]
    primitives = [each for lanes, each in vectors.items() if lanes.form == int8.suffix]
    if any(function.operator.weight for function in library.functions):
        products = render_private(project, "primitives/common/products.h.j2", None, primitives)
        files[f"src/{prefix}_products.h"] = products.text
    sharing: dict[Function, tuple[SharedCode, PrivateFile]] = {}
    for shared in library.shared_code:
        header, source = _render_shared_code(project, shared, primitives)
        files |= {f"src/{shared.symbol}.h": header.text, f"src/{shared.symbol}.c": source.text}
        sharing |= dict.fromkeys(shared.layers, (shared, header))
    for function in library.functions:
        empty = function.shape.images == 0
        template = "library/empty_layer.c.j2" if empty else function.operator.template
        lanes = (each.lanes for each in function.schedules if each.lanes.is_vector)
        included = [elements[function.dtype], *(vectors[each] for each in lanes)]
        owner = f"of{function.symbol.removeprefix(prefix)}"
        code, *headers = sharing.get(function, (None,))
        source = render_private(
            project, template, owner, [*included, *headers], f=function, shared=code
        )
        files[f"src/{function.symbol}.c"] = source.text
    return dict(sorted(files.items()))


def render_shared(library: Library) -> Files:
    """The header, and the checks of the params: all but the functions and what they inline."""
    project = library.project
    prefix = project.prefix
    files = {
        f"include/{prefix}.h": render(project, "library/header.h.j2", library=library),
        f"src/{prefix}_status.c": render(project, "library/status.c.j2"),
        f"src/{prefix}_shape.h": render(project, "library/shape.h.j2", library=library),
    }
    for params in library.structs:
        owner = f"of{params.stem.removeprefix(prefix)}"
        source = render_private(project, "library/measure.c.j2", owner, params=params)
        files[f"src/{params.stem}.c"] = source.text
    return files


def _render_shared_code(
    project: Project, shared: SharedCode, included: list[PrivateFile]
) -> tuple[PrivateFile, PrivateFile]:
    """Its header, and its source."""
    owner = f"of{shared.symbol.removeprefix(project.prefix)}"
    header = render_private(project, "library/shared_code.h.j2", owner, shared=shared)
    included = [*included, header]
    return header, render_private(
        project, "library/shared_code.c.j2", owner, included, shared=shared
    )


def render_element_header(project: Project, dtype: DType) -> PrivateFile:
    return render_private(project, "library/element.h.j2", dtype.suffix, dtype=dtype)


def render_vector_header(project: Project, lanes: Lanes, element: PrivateFile) -> PrivateFile:
    if lanes.finish:
        assert project.target.sums
        template = project.target.sums.template
    else:
        vectors = project.target.vectors
        assert vectors
        template = (vectors.half_template if lanes.halved else None) or vectors.template
        if lanes.apart:
            template = vectors.gathers or template
        if lanes.dtype.bits == 64:
            template = vectors.template_64bit or template
    return render_private(project, template, lanes.form, [element], lanes=lanes, dtype=lanes.dtype)


def render_declarations(library: Library) -> str:
    """The header's declarations, with nothing for the preprocessor, as cffi takes them."""
    return render(library.project, "library/declarations.h.j2", library=library, for_cffi=True)


def render(project: Project, template: str, **context: Any) -> str:
    text = _fill(project, template, context)
    return lay_out(text) if template.endswith(_C_TEMPLATES) else text


def render_private(
    project: Project,
    template: str,
    qualifier: str | None,
    included: Sequence[PrivateFile] = (),
    **context: Any,
) -> PrivateFile:
    """C whose private names get any `qualifier`, and which uses those of the `included` files."""
    text = _fill(project, template, context)
    own = unique_names(text, qualifier) if qualifier else {}
    borrowed = {old: new for file in included for old, new in file.names.items()}
    return PrivateFile(lay_out(rename(text, borrowed | own)), own)


def _fill(project: Project, template: str, context: dict[str, Any]) -> str:
    shared = {
        "project": project,
        "target": project.target,
        "prefix": project.prefix,
        "PREFIX": project.prefix.upper(),
    }
    return render_template(project.catalog.template_dirs, template, shared | context)
