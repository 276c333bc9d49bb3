"""Tables as text. The first row is the header; the first column is set to the left, and the others to the right."""

import re
from collections.abc import Sequence

_MARKUP = re.compile(
    r"[\\|*`\[\]<>$~&]"
    r"|(?<![^\W_])_|_(?![^\W_])"  # an underscore, unless it has a letter or digit on both sides
)
_FORMULA_STARTS = ("=", "+", "-", "@")


def markdown_table(rows: Sequence[Sequence[str]]) -> str:
    """A table for a report. Its cells are Markdown, so pass any text of the user's through `plain` first."""
    header, *body = rows
    rule = ["---"] + ["---:"] * (len(header) - 1)
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *body))


def console_table(rows: Sequence[Sequence[str]]) -> str:
    """A table to print, with each column as wide as its longest cell. All rows must have the same length."""
    name_width, *widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = []
    for name, *cells in rows:
        padded = [cell.rjust(width) for cell, width in zip(cells, widths, strict=True)]
        lines.append("  ".join([name.ljust(name_width), *padded]))
    return "\n".join(lines)


def plain(value: object) -> str:
    """One line of text that Markdown shows as it is. An underscore inside a word is no markup, and is left readable."""
    one_line = " ".join(str(value).split())
    return _MARKUP.sub(r"\\\g<0>", one_line)


def as_text(cell: object) -> object:
    """A cell that is safe in a CSV file: a spreadsheet would run text that starts like a formula."""
    if isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_STARTS):
        return f"'{cell}"
    return cell
