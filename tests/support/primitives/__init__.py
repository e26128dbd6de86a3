"""A C program that checks every vector primitive of a target against the scalar operations."""

from dataclasses import replace
from pathlib import Path

from opgen.emit.render import primitive_headers, render
from opgen.native.cache import cached_build
from opgen.native.compiler import library_flags
from opgen.plan.library import Library
from opgen.schedules.lanes import half_lanes, summed_lanes, widest_lanes
from opgen.schema.catalog import builtin_catalog
from opgen.schema.project import Project


def lane_formats(target):
    dtypes = builtin_catalog().dtypes.values()
    formats = [widest_lanes(target, d, indexed) for d in dtypes for indexed in (False, True)]
    formats += [summed_lanes(target, dtype) for dtype in dtypes]
    whole = [lanes for lanes in formats if lanes.is_vector]
    return whole + [half for lanes in whole if (half := half_lanes(target, lanes))]


def build_checks(target, compiler):
    """The program prints the name of each format that passes, and exits with 1 at a mismatch."""
    catalog = builtin_catalog()
    catalog = replace(catalog, template_dirs=(*catalog.template_dirs, Path(__file__).parent))
    project = Project(catalog, target)
    formats = lane_formats(target)
    files = {
        "main.c": render(project, "main.c.j2", formats=formats),
        "opgen.h": "#include <stdint.h>\n",
        "opgen_ieee.h": render(project, "library/ieee.h.j2"),
        "opgen_shape.h": render(project, "library/shape.h.j2", library=Library(project, ())),
    }
    headers = primitive_headers(project, [lanes.dtype for lanes in formats], formats)
    files |= {f"opgen_{name}.h": source.render() for name, source in headers.items()}
    for lanes in formats:
        context = {"lanes": lanes, "dtype": lanes.dtype, "edges": _edges(lanes.dtype)}
        files[f"{lanes.name}.c"] = render(project, "check.c.j2", **context)
    flags = library_flags(project)

    def build(folder):
        sources = [path for path in files if path.endswith(".c")]
        objects = compiler.compile_each(sources, flags, folder)
        compiler.run([*flags, *objects, "-o", "checks"], folder)

    return cached_build("checks", files, [compiler.identity, flags], build)


def _edges(dtype):
    """As bits: zeros, subnormals, the largest numbers, infinities and NaNs, or their like."""
    magnitudes = [0, 1, dtype.sign_mask - 1]
    if dtype.is_float:
        normal = dtype.sign_mask >> dtype.exponent_bits
        infinity = dtype.infinity_bits
        magnitudes += [normal - 1, normal, infinity - 1, infinity, infinity + 1]
    return [magnitude | sign for magnitude in magnitudes for sign in (0, dtype.sign_mask)]
