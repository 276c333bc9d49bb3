"""What a script's text tells of its constants, beyond their values: how each was typed, and its comment."""

import ast
import codecs
import functools
from typing import NamedTuple


class ConstantLine(NamedTuple):
    """A statement such as `GAMMA = 0.9  # the discount`."""

    typed: str  # what follows the equals sign
    comment: str  # without its #
    has_caret: bool  # as in 10^2, which is no power in Python


def constant_in(statement: ast.stmt) -> str | None:
    """The name, if the statement is like `GAMMA = 0.9` or `GAMMA: float = 0.9`."""
    match statement:
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name), value=ast.expr()):
            return name if name.isupper() and not name.startswith("_") else None
    return None


@functools.lru_cache
def constant_lines(script: bytes) -> dict[str, ConstantLine]:
    """Each constant that a script sets at its top level, by name, in the script's order."""
    text_lines = script.removeprefix(codecs.BOM_UTF8).splitlines()
    lines = {}
    for statement in ast.parse(script).body:
        name = constant_in(statement)
        if name and isinstance(statement, ast.Assign | ast.AnnAssign) and statement.value:
            last_line = text_lines[(statement.end_lineno or statement.lineno) - 1]
            code = last_line[: statement.end_col_offset].decode(errors="replace")
            after_code = last_line[statement.end_col_offset :].decode(errors="replace")
            lines[name] = ConstantLine(
                typed=code.rpartition("=")[2].strip(),
                comment=after_code.partition("#")[2].strip(),
                has_caret=any(isinstance(node, ast.BitXor) for node in ast.walk(statement.value)),
            )
    return lines
