"""Read a square grid as people save or paste it, and refuse what could be read two ways."""

from __future__ import annotations

import re
from decimal import Decimal
from functools import lru_cache

import numpy as np

from quboard import limits
from quboard.errors import InputError, one_line
from quboard.formats.cells import Lines, Row, content_lines, split
from quboard.model import Array

BLOCKED = -1
_MARKS = {**dict.fromkeys("Qq+♛♕", 1), **dict.fromkeys("xX×", BLOCKED)}
_FREE = frozenset([*".-_·・⋅–—−ー", ""])
_NUMBER = re.compile(r"[+-]?[0-9]{1,20}([.,][0-9]{0,30})?([eE][+-]?[0-9]{1,2})?")
_THOUSANDS = re.compile(r"[1-9][0-9]{0,2}[.,]000")
_LEGEND = {
    "queens": "Write Q for a queen, . for a free cell and x for a blocked one.",
    "magic": "Write a whole number for a clue and . for a free cell.",
}


def read_grid(kind: str, text: str, name: str) -> Array:
    """The grid's values: 0 for a free cell, 1 or a clue's value, or BLOCKED."""
    lines = content_lines(text)
    start = _title_length(kind, lines)
    rows = split(lines[start:], kind == "queens", name)
    if not rows:
        raise InputError(f"{name} has no board in it. {_LEGEND[kind]}")
    try:
        width = max(len(row.cells) for row in rows)
        # Spreadsheets pad the blank line under a title with separators.
        while start and len(rows) > width and not any(rows[0].cells):
            rows.pop(0)
        _refuse_labels(rows, name)
        for row in rows:
            if (cell := next((c for c in row.cells if _value(kind, c) is None), None)) is not None:
                raise _error(name, row, f"{one_line(cell, 20)!r} is not a cell. {_LEGEND[kind]}")
        return _values(kind, _square(_unpadded(rows, name), name), name)
    except InputError as error:
        if not start:
            raise
        raise type(error)(f"{error} (Line {lines[start - 1][0]} was taken as a title.)") from None


def _error(name: str, row: Row, message: str) -> InputError:
    return InputError(f"{name}, line {row.line}: {message}")


@lru_cache(maxsize=4096)
def _value(kind: str, cell: str) -> int | None:
    if cell in _FREE:
        return 0
    if kind == "queens" and cell in _MARKS:
        return _MARKS[cell]
    if _NUMBER.fullmatch(cell):
        number = Decimal(cell.replace(",", "."))
        if number == int(number) and 0 <= number <= (1 if kind == "queens" else 10**9):
            return int(number)
    return None


def _title_length(kind: str, lines: Lines) -> int:
    """How many lines stand before the board: those with a word in them, or its size alone."""
    start = 0
    while start + 1 < len(lines):
        line, following = lines[start][1], len(lines) - start - 1
        words = re.findall(r"[^\W\d_]{2,}|[^\W\d_](?=\s*[=:])", line)
        worded = any(kind == "magic" or set(word) - set("QqxX") for word in words)
        if not worded and not (following > 1 and line.strip() == str(following)):
            break
        # A line that completes a square of separated cells is a row with a bad cell, such as NaN.
        if any(line.count(mark) == lines[-1][1].count(mark) == following for mark in ",;\t"):
            break
        start += 1
    return start


def _refuse_labels(rows: list[Row], name: str) -> None:
    for first in (0, 1) if len(rows) > 2 else ():
        labels = [str(first + k) for k in range(len(rows) - 1)]
        across = [cell for cell in rows[0].cells if cell] == labels
        if across and [row.cells[0] for row in rows[1:] if row.cells] == labels:
            message = "this looks like a header, with an index down the first column."
            raise _error(name, rows[0], f"{message} Save the board without them.")


def _unpadded(rows: list[Row], name: str) -> list[Row]:
    """The rows without the empty ones that cannot be part of the board."""
    filled = [row.trimmed() for row in rows if any(row.cells)]
    size, width = len(filled), max(len(row.cells) for row in rows)
    marked = any(cell in (".", "0") for row in filled for cell in row.cells)
    if marked and size < len(rows) and all(len(r.cells) == size and all(r.cells) for r in filled):
        # Free cells are marked, and the rows that have cells make a complete square.
        if width != len(rows):
            return filled
        empty = next(row for row in rows if not any(row.cells))
        message = (
            f"with this empty row the board is {width} by {width}, and without it {size} by {size}."
        )
        raise _error(name, empty, f"{message} Delete the row, or mark its cells with dots.")
    anchored = any(rows[0].cells) and any(len(row.cells) == width for row in filled)
    return rows[:width] if anchored and not any(any(row.cells) for row in rows[width:]) else rows


def _square(rows: list[Row], name: str) -> list[Row]:
    """The rows with one cell for each row, once trailing separators are gone."""
    n, width = len(rows), min(len(row.cells) for row in rows)
    for row in rows:
        used = len(row.trimmed().cells)
        if used > n or len(row.cells) < n:
            empty = " (empty ones count)" * (not all(any(each.cells) for each in rows))
            cells = used if used > n else len(row.cells)
            message = f"this row has {cells} cells and the board has {n} rows{empty}."
            raise _error(
                name, row, f"{message} Make the grid square, with a dot in each free cell."
            )
    # One spare cell is a trailing separator, unless a blank line may be the missing row.
    spare = width > n + 1 or width == n + 1 == rows[-1].line - rows[0].line + 1
    if spare and not all(all(row.cells[:n]) for row in rows):
        message = f"there are {n} rows of {width} cells, so empty rows may be missing."
        raise _error(name, rows[0], f"{message} Mark a cell in each row with a dot.")
    return [Row(row.line, row.cells[:n]) for row in rows]


def _values(kind: str, rows: list[Row], name: str) -> Array:
    n = len(rows)
    if kind == "magic":
        limits.within(f"The order of {name}", n, limits.MAGIC, "Give a smaller square.")
    grid = np.array([[_value(kind, cell) for cell in row.cells] for row in rows], np.int64)
    for r, c in np.argwhere(grid > 0) if kind == "magic" else ():
        cell, value = rows[r].cells[c], grid[r, c]
        if value > n * n:
            raise _error(name, rows[r], f"{cell!r} is past {n * n}, the largest value. Correct it.")
        if value * 1000 <= n * n and _THOUSANDS.fullmatch(cell):
            raise _error(
                name, rows[r], f"{cell} may be {value} or {value * 1000}. Write digits only."
            )
    return grid
