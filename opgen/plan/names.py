"""The names that a library declares. A prefix or a layer that would repeat one is refused."""

import re
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import PurePosixPath

from opgen.base.resources import TEMPLATE_DIR, YAML_DIR
from opgen.base.status import Status
from opgen.plan.function import Function
from opgen.plan.model import ModelPlan
from opgen.schema.document import Document, FileModel
from opgen.schema.project import Project
from opgen.schema.runtimes import NODE_DTYPES, NODE_OPS, RUNTIMES
from opgen.schema.targets import Target

# <prefix>.h is on the include path, where it would hide a system header of that name.
_SYSTEM_HEADERS = re.compile(
    r"std\w+|assert|ctype|errno|fenv|float|inttypes|limits|locale|math|setjmp|signal|strings?|"
    r"time|wchar|features|endian|alloca|malloc|mm_malloc|unistd|newlib|picolibc|\w+intrin|"
    r"arm_\w+|riscv_vector"
)
# What C, C++ and the headers that the library includes define, with an underscore inside.
_SYSTEM_NAMES = re.compile(
    r"\w+_t|u?int\w*_(min|max|c|width)|(size|ptrdiff|wchar|wint|sig_atomic|rand)_(min|max)|"
    r"exit_(success|failure)|(static|const|dynamic|reinterpret)_cast|static_assert|thread_local|"
    r"co_(await|return|yield)|(and|or|xor|not)_eq|posix_memalign|aligned_alloc|quick_exit|"
    r"(str|rand)\w*_[rl]|explicit_bzero"
)
_PER_STRUCT = ("", "_params", "_output_size", "_measure", "_measure_window")
_LONGEST_OWNER = 20


class CNames(FileModel):
    """yaml/c_names.yaml, which explains each key."""

    public: dict[str, list[str]]
    private: dict[str, list[str]]
    for_type: list[str]
    for_lanes: dict[str, list[str]]

    def of_lanes(self, target: Target) -> list[str]:
        """No name of a pack's primitives is redefined: the pack may have made it a macro."""
        templates = [each.template for each in (target.vectors, target.sums) if each]
        if not templates or not all((TEMPLATE_DIR / each).is_file() for each in templates):
            return []
        folders = {"all", *(PurePosixPath(each).parent.name for each in templates)}
        return [name for key, names in self.for_lanes.items() if key in folders for name in names]


@cache
def c_names() -> CNames:
    return Document.read(YAML_DIR / "c_names.yaml").parse(CNames)


def check_names(
    project: Project, functions: Sequence[Function], models: Sequence[ModelPlan] = ()
) -> None:
    """Case is ignored, as macros are upper case and some file systems ignore it."""
    prefix = project.prefix
    prefix_line = project.key_line("prefix")
    if prefix.startswith("_"):
        raise project.error(prefix_line, f"prefix {prefix!r}: C reserves names that start with _")
    if _SYSTEM_HEADERS.fullmatch(prefix.lower()):
        raise project.error(prefix_line, f"prefix {prefix!r} collides with the header <{prefix}.h>")

    private = set(private_names(project, functions))
    owners = dict.fromkeys(map(str.lower, shared_names(project, functions)), "a generated name")
    if clash := next((name for name in owners if name in private), None):
        cause = f"prefix {prefix!r} gives {clash}, which collides with a generated name"
        raise project.error(prefix_line, cause)
    for owner, line, names in _claims(functions, models):
        # A model's name may come from its file, and so be written nowhere.
        advice = "; give it another `name`, or rename its file" * owner.startswith("model ")
        for name in names:
            key = name.lower()
            if name in private or _SYSTEM_NAMES.fullmatch(key):
                cause = f"{owner} gives {name}, which collides with a name that the C uses"
                raise project.error(line, cause + advice)
            if key in owners:
                repeated = owners[key].startswith(f"{owner} ")
                kind = "is a repeated name: it collides" if repeated else "collides"
                raise project.error(line, f"{owner} {kind} with {owners[key]} ({name}){advice}")
            owners[key] = f"{owner} on line {line}" if line else owner


def _claims(
    functions: Sequence[Function], models: Sequence[ModelPlan]
) -> Iterator[tuple[str, int | None, Iterable[str]]]:
    """What a message calls each owner of names, its line, and those names."""
    for model in models:
        yield f"model {model.model.file.name!r}", model.model.file.line, model.names()
    for function in functions:
        layer = function.layer
        owner = f"layer {layer.name!r}" if layer else f"kernel {function.symbol}"
        yield owner, layer.line if layer else None, own_names(function)


def private_headers(functions: Iterable[Function]) -> set[str]:
    """Those that only some libraries have. Each `x` is src/<prefix>_x.h."""
    names = set()
    for f in functions:
        needed = {"ieee": f.has_floats, "requantize": f.operator.requantizes}
        names |= {*f.includes, *filter(needed.get, needed)}
    return names


def private_names(project: Project, functions: Sequence[Function]) -> Iterator[str]:
    """What the library declares without its prefix, besides each file's own names."""
    names = c_names()
    for part in (*_parts(project), *private_headers(functions)):
        yield from names.private.get(part, ())
    yield from names.for_type
    if any(f.vector_lanes for f in functions):
        yield from names.of_lanes(project.target)


def shared_names(project: Project, functions: Sequence[Function]) -> Iterator[str]:
    """What the library declares with its prefix, besides each function's own names."""
    ends = [end for part in _parts(project) for end in c_names().public.get(part, ())]
    ends += [status.name for status in Status]
    if project.routes:
        ends += [f"{stem}_{op.name}" for op in NODE_OPS for stem in ("node", "register")]
        ends += [*RUNTIMES, *(f"node_{dtype}" for dtype in NODE_DTYPES)]
    yield from (f"{project.prefix}_{end}" for end in ends)
    yield from (f.params.stem + end for f in functions if f.params for end in _PER_STRUCT)


def _parts(project: Project) -> list[str]:
    return ["always", *["self_test"] * project.self_test, *["runtimes"] * bool(project.routes)]


def own_names(function: Function) -> Iterable[str]:
    shared = [f"{function.symbol}_shared"] if function.layer and function.shared_template else []
    return (function.symbol, *filter(None, [function.part_symbol]), *shared, *function.counts)


def owner_names(functions: Iterable[Function]) -> dict[Function, str]:
    """What ends the private names of each function's file. A long name gives its last word and
    a checksum, so that a further layer changes no other's file."""
    names = {f: f.symbol.removeprefix(f"{f.project.prefix}_") for f in functions}
    short = {f: _shortened(name) for f, name in names.items()}
    uses = Counter(short.values())
    return {f: name if uses[name] == 1 else names[f] for f, name in short.items()}


def _shortened(name: str) -> str:
    if len(name) <= _LONGEST_OWNER:
        return name
    word = (re.findall("[A-Za-z][A-Za-z0-9]*", name) or ["layer"])[-1]
    return f"{word[:10]}_{zlib.crc32(name.encode()) % 2**16:04x}"
