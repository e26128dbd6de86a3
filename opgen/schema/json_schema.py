"""The JSON Schema of project files: their models, with the names that the catalog knows."""

from typing import Any

from opgen.schema.catalog import NATIVE, builtin_catalog
from opgen.schema.fields import any_case, one_or_list
from opgen.schema.project_file import ProjectFile
from opgen.schema.types import LAYOUT_NAMES

_NULL = {"type": "null"}


def project_schema() -> dict[str, Any]:
    """It accepts every file that opgen does. Only opgen checks how the values fit together."""
    catalog, schema = builtin_catalog(), ProjectFile.model_json_schema()
    definitions = schema["$defs"]
    formats = {index.name for op in catalog.operators.values() for index in op.index_formats}
    names = {
        "dtype": list(catalog.dtypes),
        "layout": list(LAYOUT_NAMES),
        "index": sorted(formats),
        "op": sorted(catalog.operators),
        "target": [NATIVE, *sorted(catalog.targets)],
    }
    definitions |= {key: any_case(words) for key, words in names.items()}
    one = {key: {"$ref": f"#/$defs/{key}"} for key in names}
    for key in ("dtype", "layout", "index"):
        for entry, allowed in (("KernelEntry", one_or_list(one[key])), ("LayerEntry", one[key])):
            properties = definitions[entry]["properties"]
            facts = {k: v for k, v in properties[key].items() if k in ("default", "description")}
            properties[key] = facts | ({"anyOf": [allowed, _NULL]} if key == "index" else allowed)
    for key in ("kernels", "layers"):
        schema["properties"][key]["type"] = ["array", "null"]
    entries = {"items": {"properties": {"op": one["op"]}}}
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **schema,
        "title": "An opgen project file",
        # Packs bring operators and targets of their own.
        "if": {"required": ["packs"]},
        "else": {"properties": {"target": one["target"], "kernels": entries, "layers": entries}},
    }
