"""A CSV file in which cells can be changed while all else keeps its bytes. The `csv` module forgets the quoting."""

import codecs
import locale
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from snakekit.storage.files import read_bytes
from snakekit.system.console import UserError

SEPARATORS = ",;\t"
_MOST_BYTES = 10_000_000  # a thousand students with a thousand marks each
_BOM = "\ufeff"
_UTF_16 = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
# What a spreadsheet's plain "CSV" means around the world. In none is a separator or a quote part of another character.
_CODE_PAGES = (
    "cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp1258", "cp874",
    "cp932", "gb18030", "cp949", "cp950", "mac-roman", "cp850",
)  # fmt: skip
_QUOTED = r' *"((?:[^"]|"")*+)" *'


@dataclass
class Line:
    """A row of the table. A line break within quotes does not end it."""

    number: int  # of the line in the file where it starts, counted from 1
    raw: list[str]  # each cell as it is written, with its quotes and spaces
    cells: list[str]  # each cell as it reads
    end: str

    def cell(self, column: int) -> str:
        """What that cell reads, or "" where the row is too short."""
        return self.cells[column] if column < len(self.cells) else ""

    def has_stray_quote(self) -> bool:
        """Whether a cell opens a quote and does not close it, so that nobody knows where it ends."""
        return any(cell.lstrip().startswith('"') and not re.fullmatch(_QUOTED, cell) for cell in self.raw)


class Text:
    """A file's content, held so that it turns back into the same bytes whatever its encoding."""

    def __init__(self, path: Path, expected: Iterable[str]) -> None:
        """`expected` are words that the file may hold. They tell how to read its letters, and never how to write."""
        content = read_bytes(path, _MOST_BYTES)
        self._codec = _UTF_16.get(content[:2], "utf-8")
        try:
            whole = content.decode(self._codec, "surrogateescape")
        except UnicodeDecodeError:
            raise UserError(f"{path} is damaged. Download it again.") from None
        if "\0" in whole:
            raise UserError(f"{path} is not a CSV file. In a spreadsheet, save it as CSV UTF-8.")
        self._bom = _BOM if whole.startswith(_BOM) else ""
        self.body = whole.removeprefix(_BOM)
        self.is_unicode = bool(self._bom) or not re.search("[\udc80-\udcff]", whole)
        self._letters = self._codec if self.is_unicode else _code_page_with(expected, content)

    def readable(self, part: str) -> str:
        """A part of `body`, to compare or to show."""
        return part.encode(self._codec, "surrogateescape").decode(self._letters, "replace")

    def with_body(self, body: str) -> bytes:
        """The file, with this in place of its `body`."""
        return (self._bom + body).encode(self._codec, "surrogateescape")


def _code_page_with(expected: Iterable[str], content: bytes) -> str:
    """The one in which most of the words appear. Among equals, this computer's own comes first."""
    words = {folded(word) for word in expected if not word.isascii()}

    def fit(code_page: str) -> tuple[int, int]:
        text = folded(content.decode(code_page, "replace"))
        return sum(word in text for word in words), -text.count("\ufffd")

    return max((locale.getencoding(), "utf-8", *_CODE_PAGES), key=fit)


def folded(text: str) -> str:
    """The same for texts that differ only in letter case, in spaces, or in how an accent is stored, as on a Mac."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


class Sheet:
    """A text, parted into rows and cells by one separator."""

    def __init__(self, text: Text, separator: str) -> None:
        self.text = text
        self.separator = separator
        self.lines: list[Line] = []
        cell_and_end = rf"(?P<raw>{_QUOTED}|[^{separator}\r\n]*)(?P<end>{separator}|\r\n?|\n|\Z)"
        number = 1
        raw: list[str] = []
        for found in re.finditer(cell_and_end, text.body):
            raw.append(found["raw"])
            if found["end"] != separator:
                self.lines.append(Line(number, raw, [self._read(cell) for cell in raw], found["end"]))
                number += 1 + sum(cell.count("\n") for cell in raw)
                raw = []

    def _read(self, raw: str) -> str:
        quoted = re.fullmatch(_QUOTED, raw)
        return self.text.readable(quoted[1].replace('""', '"') if quoted else raw).strip()

    def write(self, line: Line, column: int, value: str) -> None:
        """Change what `as_bytes` gives for a cell, which keeps its quotes. A row that is too short grows."""
        line.raw += [""] * (column + 1 - len(line.raw))
        if re.fullmatch(_QUOTED, line.raw[column]) or re.search(rf'["\r\n{self.separator}]', value):
            value = '"' + value.replace('"', '""') + '"'
        line.raw[column] = value

    def as_bytes(self) -> bytes:
        """The file as it was read, but for the cells that were written."""
        return self.text.with_body("".join(self.separator.join(line.raw) + line.end for line in self.lines))
