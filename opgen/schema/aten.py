"""A signature as the schema strings that PyTorch and ExecuTorch parse."""

from opgen.schema.signature import REQUIRED, Argument, Signature


def functional_schema(signature: Signature) -> str:
    results = _results(["Tensor"] * len(signature.results))
    return f"{signature.name}({_arguments(signature)}) -> {results}"


def out_schema(signature: Signature) -> str:
    types = [f"Tensor({chr(ord('a') + number)}!)" for number in range(len(signature.results))]
    outputs = ", ".join(map(" ".join, zip(types, out_names(signature), strict=True)))
    return f"{signature.name}.out({_arguments(signature)}, *, {outputs}) -> {_results(types)}"


def out_names(signature: Signature) -> list[str]:
    return ["out" if result.name == "output" else result.name for result in signature.results]


def _arguments(signature: Signature) -> str:
    # As in ATen. Unpooling's size comes from another tensor's shape, which may be dynamic.
    # Others stay `int[N]`, as only that takes one number for all axes.
    unpools = any(argument.name == "indices" for argument in signature.arguments)
    return ", ".join(
        _argument(argument, unpools and argument.name == "output_size")
        for argument in signature.arguments
    )


def _argument(argument: Argument, symbolic: bool) -> str:
    text = (
        f"{argument.type.replace('int', 'SymInt') if symbolic else argument.type} {argument.name}"
    )
    if argument.default is REQUIRED:
        return text
    default = list(argument.default) if isinstance(argument.default, tuple) else argument.default
    return f"{text}={default}"


def _results(types: list[str]) -> str:
    return types[0] if len(types) == 1 else f"({', '.join(types)})"
