"""Cut a table of any size into rows and numbers, as a program or a spreadsheet saved it."""

from __future__ import annotations

import array
import csv
import io
import itertools
import re
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from quboard.core.exact import EXACT, Array
from quboard.errors import InputError, counted, printable, shown
from quboard.formats.files import PathLike, plain_text

_NUMBER = re.compile(r"[-+−]?(?:[0-9]+(?:[.,][0-9]*)?|[.,][0-9]+)(?:[eE][-+]?[0-9]+)?")
_THOUSANDS = re.compile(r"[-+−]?[1-9][0-9]{0,2},[0-9]{3}")
_WITH_COMMA = r"[-+]?\d+,\d+(?:[eE][-+]?\d+)?"
_DECIMAL_COMMA = re.compile(rf'(?<=\s){_WITH_COMMA}(?=\s|$)|^{_WITH_COMMA}(?=\s+[-+\d"])')
_QUOTED = re.compile(r'"[^"]*"')
_COMMENTS = ("#", "%", '"# ', "```")
CELL_ERROR = re.compile(r"#(?:N/A|[A-Z/0]+[!?])")
"""What a spreadsheet writes for a formula that failed, such as #REF!."""
_SAMPLE_LINES = 30
_PART_BYTES = 2_000_000


class Row(NamedTuple):
    """A line's cells. A table leaves out the empty ones at its end."""

    line: int
    cells: list[str]
    end: int = 0
    """Where in the file's bytes the next line starts."""


@dataclass(frozen=True)
class Table:
    """The lines of a file from some line on, without blank lines and comments (# or %)."""

    name: str
    data: bytes
    separator: str = " "
    margin: int = 0
    """How many empty columns stand to the left of the table."""
    start: int = 0
    lines_before: int = 0

    @classmethod
    def of(cls, data: bytes, name: str) -> Table:
        """The table in a file's bytes. Its first lines show what separates the cells."""
        if data.startswith(b"PK\x03\x04"):
            raise InputError(f"{name} is a workbook or a zip archive. Save the table as CSV UTF-8.")
        table = cls(name, plain_text(data, name))
        table = replace(table, separator=separator_of(text for _, text, _ in table._lines()))
        rows = table.head(_SAMPLE_LINES)
        if not rows:
            raise InputError(f"{name} is empty, or has only comments. Check the file.")
        margin = min(next(k for k, cell in enumerate(row.cells) if cell) for row in rows)
        return replace(table, margin=margin)

    def _lines(self) -> Iterator[tuple[int, str, int]]:
        stream, end = io.BytesIO(self.data), self.start
        stream.seek(self.start)
        for line, raw in enumerate(stream, self.lines_before + 1):
            end += len(raw)
            text = raw.decode().rstrip("\n")
            content = text.lstrip()
            is_comment = content.startswith(_COMMENTS) and not CELL_ERROR.match(content)
            if content and not is_comment:
                yield line, text, end

    def rows(self) -> Iterator[Row]:
        """Every row that has something in it."""
        for line, text, end in self._lines():
            cells = self._cells(line, text)
            if self.margin:
                if any(cells[: self.margin]):
                    raise self.fault(line, "it starts left of the lines above it. Line them up.")
                del cells[: self.margin]
            if cells:
                yield Row(line, cells, end)

    def _cells(self, line: int, text: str) -> list[str]:
        if '"' not in text:
            text = text.partition(" # ")[0] if self.separator == " " else text
        elif text.count('"') % 2:
            raise self.fault(line, "a quotation mark is not closed. Keep each cell on one line.")
        try:
            cells = split_cells(text, self.separator)
        except InputError as error:
            raise self.fault(line, str(error)) from None
        return cells if cells and cells[-1] else trimmed(cells)

    def comment_cells(self, line: bytes) -> list[str]:
        """The cells that a comment would have without its first mark, if it could be a row."""
        try:
            return self._cells(0, line.decode(errors="ignore").lstrip()[1:])
        except InputError:
            return []

    def head(self, count: int) -> list[Row]:
        """The first rows."""
        return list(itertools.islice(self.rows(), count))

    def count(self, most: int) -> int:
        """The number of rows, counted no further than ``most``."""
        filled = (text for _, text, _ in self._lines() if text.strip(f' \t"{self.separator}'))
        return sum(1 for _ in itertools.islice(filled, most))

    def line_of(self, index: int) -> int:
        """The line in the file on which a row stands."""
        return next(itertools.islice(self.rows(), index, None)).line

    def after(self, row: Row) -> Table:
        """The part of the table below a row."""
        return replace(self, start=row.end, lines_before=row.line)

    def without_titles(self) -> Table:
        """The table without the lines above it that hold one cell of text."""
        table = self
        for row in self.head(_SAMPLE_LINES):
            if len(row.cells) > 1:
                return table
            if is_number(row.cells[0]):
                break
            table = self.after(row)
        return self

    def without_letter_comments(self) -> Table:
        """The table without the lines that start with c, the comments of DIMACS and qbsolv."""
        return Table.of(re.sub(rb"(?m)^[ \t]*c.*", b"", self.data), self.name)

    def plain(self, dtype: Any) -> Array | None:
        """All rows at NumPy's speed, or None unless each is bare cells of this type."""
        if self.margin or not (top := self.head(1)):
            return None
        stream = io.BytesIO(self.data)
        # NumPy would stop at a comment above the first row.
        stream.seek(self.data.rfind(b"\n", 0, top[0].end - 1) + 1)
        delimiter = None if self.separator == " " else self.separator
        try:
            # Below NumPy 2.3, reading 1.5 as the integer 1 is only deprecated.
            with warnings.catch_warnings(action="error", category=DeprecationWarning):
                found = np.loadtxt(
                    stream, dtype, delimiter=delimiter, comments=None, ndmin=2, encoding="utf-8"
                )
        except ValueError:
            return None
        columns = [found[field] for field in found.dtype.names] if found.dtype.names else [found]
        numeric = (column for column in columns if column.dtype != object)
        if all(column.min() > -EXACT and column.max() < EXACT for column in numeric):
            return found
        return None

    def parts(self) -> Iterator[Table]:
        """The table in parts of whole lines, each small enough to hold its cells as strings."""
        start = self.start
        while start < len(self.data):
            end = self.data.find(b"\n", start + _PART_BYTES) + 1 or len(self.data)
            yield replace(self, data=self.data[start:end], start=0)
            start = end

    def numbers(self, width: int, expected: str) -> Array:
        """All rows as numbers. ``expected`` says what the ``width`` cells of a row are."""
        found = self.plain(float)
        if found is not None and found.shape[1] == width:
            return found
        reader = Numbers(self)
        for row in self.rows():
            self.require_width(row, width, expected)
            reader.extend(row.cells, row.line)
        return reader.array().reshape(-1, width)

    def require_width(self, row: Row, width: int, expected: str) -> None:
        """Refuse a row that has another number of cells."""
        if len(row.cells) != width:
            raise self.fault(
                row.line,
                f"{quoted(' '.join(row.cells))} has {counted(len(row.cells), 'cell')}, where "
                f"{expected} should be. Correct it, or make it a comment with #.",
            )

    def counts(self, row: Row, *meanings: str) -> list[int]:
        """The whole numbers on a line that states sizes."""
        expected = " and ".join(f"the number of {meaning}" for meaning in meanings)
        self.require_width(row, len(meanings), expected)
        counts = [whole_number(cell) for cell in row.cells]
        if any(count is None or count < 0 for count in counts):
            found = quoted(" ".join(row.cells))
            raise self.fault(row.line, f"{found} should be {expected}. Correct it.")
        return [count or 0 for count in counts]

    def fault(self, line: int, message: str) -> InputError:
        """The error for something wrong on a line."""
        return InputError(f"{self.name}, line {line}: {message}")


class Numbers:
    """Collects a table's numbers, and makes sure that a comma in them has one meaning."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._values = array.array("d")
        self._comma: tuple[int, str] | None = None
        self._point: tuple[int, str] | None = None
        # Spreadsheets separate by semicolons just where the comma is the decimal mark.
        self._comma_is_decimal = table.separator == ";"

    def extend(self, cells: list[str], line: int) -> None:
        """Add the numbers in some cells of a line."""
        for cell in cells:
            self.add(cell, line)

    def add(self, cell: str, line: int) -> None:
        """Add the number in a cell."""
        if not cell:
            raise self._table.fault(line, "a cell is empty. Write its number, also if that is 0.")
        if not _NUMBER.fullmatch(cell):
            raise self._table.fault(
                line, f"{quoted(cell)} is not a number. Write it plainly, as in -1234.5."
            )
        if "," in cell:
            self._comma = self._comma or (line, cell)
            self._comma_is_decimal = self._comma_is_decimal or not _THOUSANDS.fullmatch(cell)
        elif "." in cell:
            self._point = self._point or (line, cell)
        value = number_in(cell)
        if abs(value) >= EXACT:
            raise self._table.fault(
                line, f"{quoted(cell)} is too large to hold exactly. Scale the numbers below 9e15."
            )
        self._values.append(value)

    def array(self) -> Array:
        """The numbers, in the order in which they came."""
        if self._comma and self._point:
            raise self._table.fault(
                self._comma[0],
                f"{quoted(self._comma[1])} has a comma, but {quoted(self._point[1])} on line "
                f"{self._point[0]} has a point. Use one decimal mark, and none for thousands.",
            )
        if self._comma and not self._comma_is_decimal:
            raise self._table.fault(
                self._comma[0],
                f"the comma in {quoted(self._comma[1])} may mark decimals or thousands. "
                "Use a decimal point, and no mark for thousands.",
            )
        return np.array(self._values, float)


def separator_of(lines: Iterable[str], marks: str = ";\t,|") -> str:
    """The first of the marks that stands between the cells in most of the first lines.

    Without one it is a space, which means any white space.
    """
    lines = [_QUOTED.sub('""', line) for line in itertools.islice(lines, _SAMPLE_LINES)]
    tabbed = [cell.split() for line in lines for cell in line.split("\t")]
    tabs_are_spaces = any(len(words) > 1 and all(map(is_number, words)) for words in tabbed)
    without_other_uses = {
        "\t": [] if tabs_are_spaces else [line.strip() for line in lines],
        ",": [_DECIMAL_COMMA.sub("", line) for line in lines],
    }
    for mark in marks:
        searched = without_other_uses.get(mark, lines)
        if searched and 2 * sum(mark in line for line in searched) >= len(searched):
            return mark
    return " "


def split_cells(text: str, separator: str) -> list[str]:
    """A line's cells, without their quotation marks and the blanks around them."""
    if '"' not in text:
        return text.split() if separator == " " else [c.strip() for c in text.split(separator)]
    if separator == " ":
        text = text.replace("\t", " ").strip()
    try:
        cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True))
    except csv.Error as error:
        raise InputError(f"it cannot be split into cells ({error}). Check it.") from None
    return [cell.strip() for cell in cells]


def trimmed(cells: list[str]) -> list[str]:
    """The cells without the empty ones at their end."""
    end = len(cells)
    while end and not cells[end - 1]:
        end -= 1
    return cells[:end]


def number_in(cell: str) -> float:
    return float(cell.replace(",", ".").replace("−", "-"))


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def whole_number(cell: str) -> int | None:
    """The whole number in a cell, also if it is written as 3.0, or None if there is none."""
    if not is_number(cell) or _THOUSANDS.fullmatch(cell):
        return None
    value = number_in(cell)
    return int(value) if value.is_integer() and abs(value) < EXACT else None


def short_name(path: PathLike) -> str | None:
    """What a problem is called after its file."""
    return None if str(path) == "-" else printable(Path(path).name)


def quoted(text: object) -> str:
    """A user's text, fit for a message."""
    return f"'{shown(text, 40)}'"
