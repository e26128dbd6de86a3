"""Indents and wraps rendered C, so that templates can indent by their own logic."""

import re
import textwrap

WIDTH = 100
_INDENT = "    "
_NOT_CODE = re.compile(r"""/\*.*?\*/|//.*|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'""")
_BREAK = re.compile(r",(?= )| (?:&&|\|\||[=?:+|-])(?= )")
_LAST_RESORT = re.compile(r" \*(?= )")
# A line of assembly in a string, which keeps a line of its own.
_ASSEMBLY = re.compile(r'"[^"]*\\n"')
_FLAT_BLOCK = re.compile(r'(extern "C"|namespace\b.*) \{$')


def lay_out(text: str) -> str:
    """Expects a statement a line, and comments that end on their line or start one."""
    lines: list[str] = []
    blocks: list[bool] = []  # for each open brace, whether it indents
    for line in _logical_lines(text):
        code = _NOT_CODE.sub(lambda match: "_" * len(match[0]), line)
        if line.startswith("#") or (lines and lines[-1].endswith("\\")):
            lines.append(line if line.startswith("#") else _INDENT + line)
            continue
        if not line:
            if not any(blocks) and lines and lines[-1]:
                lines.append("")
            continue
        closing = min(len(code) - len(code.lstrip("}")), len(blocks))
        del blocks[len(blocks) - closing :]
        indent = _INDENT * (sum(blocks) + (line[0] in '":'))
        if line.startswith("/*") and line.endswith("*/") and not code.strip("_"):
            if indent and not lines[-1].endswith("{"):
                lines.append("")
            lines += _wrap_comment(line, indent)
        else:
            lines += _wrap_code(line, code, indent)
        for brace in re.findall(r"[{}]", code[closing:]):
            if brace == "{":
                blocks.append(not _FLAT_BLOCK.match(line))
            elif blocks:
                blocks.pop()
    return "\n".join(lines).strip() + "\n"


def _logical_lines(text: str) -> list[str]:
    """Joins what a template spread over lines: comments, and whatever is inside parentheses."""
    lines: list[str] = []
    unfinished, code = False, ""
    for line in map(str.strip, text.splitlines()):
        if _ASSEMBLY.fullmatch(line):
            unfinished = False
        if unfinished and ("/*" in code or not line.startswith("#")):
            tight = not line or lines[-1].endswith("(") or line[0] in "),"
            line = lines.pop() + ("" if tight else " ") + line
        lines.append(line)
        code = _NOT_CODE.sub("", line)
        # In a pack's C, a directive, a // comment or a backslash may end a line that goes on.
        must_end = line.startswith("#") or line.endswith("\\") or "//" in line
        unfinished = "/*" in code or (code.count("(") > code.count(")") and not must_end)
    return lines


def _wrap_comment(line: str, indent: str) -> list[str]:
    lines = textwrap.wrap(
        " ".join(line.removesuffix("*/").split()),
        WIDTH - 3,
        initial_indent=indent,
        subsequent_indent=f"{indent} * ",
        break_long_words=False,
        break_on_hyphens=False,
    )
    return [*lines[:-1], f"{lines[-1]} */"]


def _wrap_code(line: str, code: str, indent: str) -> list[str]:
    """Breaks after the last comma or operator that fits, among the least nested."""
    lines = []
    margin = indent
    while len(margin) + len(line) > WIDTH:
        room = WIDTH - len(margin)
        ends = [match.end() for match in _BREAK.finditer(code[: room + 1])]
        ends = ends or [match.end() for match in _LAST_RESORT.finditer(code[: room + 1])]
        if not ends:
            break
        late = [end for end in ends if end > room // 2] or ends
        cut = max(late, key=lambda end: (-_nesting(code[:end]), code[end - 1] in ",&|?:", end))
        lines.append(margin + line[:cut])
        line, code = line[cut + 1 :], code[cut + 1 :]
        margin = indent + _INDENT * 2
    return [*lines, margin + line]


def _nesting(code: str) -> int:
    return code.count("(") + code.count("[") - code.count(")") - code.count("]")
