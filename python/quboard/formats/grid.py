"""Read a square grid as people save or paste it, and refuse what could be read two ways."""

from __future__ import annotations

import csv
import re
import unicodedata
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache

import numpy as np

from quboard import limits
from quboard.errors import InputError, one_line
from quboard.model import Array

BLOCKED = -1
_FREE = frozenset([*".-_·・⋅–—−ー", ""])
_QUEENS = {**dict.fromkeys("Qq+♛♕", 1), **dict.fromkeys("xX×", BLOCKED)}
_NUMBER = re.compile(r"[+-]?[0-9]{1,20}([.,][0-9]{0,30})?([eE][+-]?[0-9]{1,2})?")
_THOUSANDS = re.compile(r"[1-9][0-9]{0,2}[.,]000")
_OPENING = re.compile(r"^\s*(?:[A-Za-z]\w*\(?)?\[")
_INVISIBLE = dict.fromkeys(map(ord, "\ufe0e\ufe0f\u200b\ufeff"))
_LEGEND = {
    "queens": "Write Q for a queen, . for a free cell and x for a blocked one.",
    "magic": "Write a whole number for a clue and . for a free cell.",
}


@dataclass(frozen=True)
class _Row:
    line: int
    cells: list[str]


@lru_cache(maxsize=4096)
def _value(kind: str, cell: str) -> int | None:
    """0 for a free cell, 1 or a clue's value, BLOCKED, or None for something else."""
    if cell in _FREE:
        return 0
    if kind == "queens" and cell in _QUEENS:
        return _QUEENS[cell]
    if _NUMBER.fullmatch(cell):
        number = Decimal(cell.replace(",", "."))
        if number == int(number) and 0 <= number <= (1 if kind == "queens" else 10**9):
            return int(number)
    return None


def read_grid(kind: str, text: str, name: str) -> Array:
    """The grid's values. Lines that begin with # are comments, and a title may come first."""
    lines = _lines(text)
    if not lines:
        raise InputError(f"{name} has no board in it. {_LEGEND[kind]}")
    title = []
    while len(lines) > 1 and _is_title(kind, lines[0][1]):
        title.append(lines.pop(0))
    try:
        rows = _split(kind, lines, name)
        rows = rows[1:] if _is_size(rows) else rows
        if title:
            # Spreadsheets pad the blank line under a title with separators.
            width = max(len(row.cells) for row in rows)
            while len(rows) > width and not any(rows[0].cells):
                rows.pop(0)
        _refuse_labels(rows, name)
        return _values(kind, _square(rows, name), name)
    except InputError as error:
        if not title:
            raise
        raise type(error)(f"{error} (Line {title[-1][0]} was taken as a title.)") from None


def _lines(text: str) -> list[tuple[int, str]]:
    """The lines that are not blank or comments, with their numbers."""
    text = unicodedata.normalize("NFKC", text).translate(_INVISIBLE)
    numbered = enumerate(re.split(r"\r\n?|\n", text), 1)
    lines = [
        (k, line)
        for k, line in numbered
        if line.strip(" ") and not line.lstrip(' "').startswith("#")
    ]
    if not lines or not lines[-1][1].rstrip().endswith(("]", "])")):
        return lines
    # A matrix as NumPy, Python or Julia prints it: rows end at a closing bracket or a semicolon.
    start = next((i for i, (_, line) in enumerate(lines) if _OPENING.match(line)), len(lines))
    rows, pending = lines[:start], ""
    for k, line in lines[start:]:
        *complete, pending = re.split(r"[\];]", pending + " " + _OPENING.sub("", line))
        cleaned = (re.sub(r"[\[,']", " ", part) for part in complete)
        rows += [(k, part) for part in cleaned if part.strip()]
    return rows


def _is_title(kind: str, line: str) -> bool:
    """A title has a word in it. A row with one mistyped cell does not, and is reported."""
    words = re.findall(r"[^\W\d_]{2,}|[^\W\d_](?=\s*[=:])", line)
    return any(kind == "magic" or set(word) - set("QqxX") for word in words)


def _split(kind: str, lines: list[tuple[int, str]], name: str) -> list[_Row]:
    # A tab that only indents or pads a line is not a separator.
    used = "".join(line.strip() for _, line in lines)
    separator = next((mark for mark in ";\t," if mark in used), None)
    if separator is None and all("\t" in line and " " not in line.strip() for _, line in lines):
        tabs = {line.count("\t") for _, line in lines}
        separator = "\t" if min(tabs) + 1 >= len(lines) else None
    if separator is not None:
        try:
            split = (
                (k, next(csv.reader([line], delimiter=separator, skipinitialspace=True)))
                for k, line in lines
            )
            return [_Row(k, [cell.strip() for cell in cells]) for k, cells in split]
        except csv.Error as error:
            raise InputError(
                f"{name} cannot be split into cells ({error}). Check the file."
            ) from None
    rows = [_Row(k, line.split()) for k, line in lines if line.strip()]
    if kind == "queens" and len(rows) > 1:
        sized = len(rows[0].cells) == 1 and rows[0].cells[0] == str(len(rows) - 1)
        return [
            _Row(row.line, list(row.cells[0]))
            if len(row.cells) == 1 and not (sized and row is rows[0])
            else row
            for row in rows
        ]
    return rows


def _is_size(rows: list[_Row]) -> bool:
    """Whether the first line only gives the number of lines that follow."""
    return len(rows) > 2 and rows[0].cells == [str(len(rows) - 1)]


def _refuse_labels(rows: list[_Row], name: str) -> None:
    for first in (0, 1) if len(rows) > 2 else ():
        labels = [str(first + k) for k in range(len(rows) - 1)]
        across = [cell for cell in rows[0].cells if cell] == labels
        if across and [row.cells[0] for row in rows[1:] if row.cells] == labels:
            raise InputError(
                f"{name}, line {rows[0].line}: this looks like a header, with an index down the "
                "first column. Save the board without them."
            )


def _square(rows: list[_Row], name: str) -> list[_Row]:
    """The rows with one cell for each row, once trailing separators are gone."""
    if not rows:
        raise InputError(f"{name} has no board in it. Give a square grid.")
    filled = [_Row(row.line, _trimmed(row.cells)) for row in rows if any(row.cells)]
    n, width = len(rows), max(len(row.cells) for row in rows)
    marked = any(cell in (".", "0") for row in filled for cell in row.cells)
    if (
        marked
        and len(filled) < n
        and all(len(row.cells) == len(filled) and all(row.cells) for row in filled)
    ):
        # Free cells are marked, so the empty rows around a complete square may be padding.
        if width != n:
            return filled
        line = next(row.line for row in rows if not any(row.cells))
        raise InputError(
            f"{name}, line {line}: with this empty row the board is {n} by {n}, and without it "
            f"{len(filled)} by {len(filled)}. Delete the row, or mark its cells with dots."
        )
    for row in rows:
        cells = len(_trimmed(row.cells))
        if cells > n or len(row.cells) < n:
            raise InputError(
                f"{name}, line {row.line}: this row has "
                f"{cells if cells > n else len(row.cells)} cells and "
                f"the board has {n} rows. Make the grid square, with a dot in each free cell."
            )
    if min(len(row.cells) for row in rows) > n + 1 and not all(all(row.cells[:n]) for row in rows):
        raise InputError(
            f"{name}, line {rows[0].line}: the rows have {width} cells and there are {n} of "
            "them, so "
            "empty rows may be missing. Mark a cell in each row with a dot."
        )
    return [_Row(row.line, row.cells[:n]) for row in rows]


def _trimmed(cells: list[str]) -> list[str]:
    last = max((k for k, cell in enumerate(cells) if cell), default=-1)
    return cells[: last + 1]


def _values(kind: str, rows: list[_Row], name: str) -> Array:
    n = len(rows)
    if kind == "magic":
        limits.within(f"The order of {name}", n, limits.MAGIC, "Give a smaller square.")
    grid = np.zeros((n, n), np.int64)
    for r, row in enumerate(rows):
        values = [_value(kind, cell) for cell in row.cells]
        for cell, value in zip(row.cells, values, strict=True):
            if value is None or value > n * n:
                what = f"is past {n * n}, the largest value" if value else "is not a cell"
                raise InputError(
                    f"{name}, line {row.line}: {one_line(cell, 20)!r} {what}. {_LEGEND[kind]}"
                )
            if kind == "magic" and value and value * 1000 <= n * n and _THOUSANDS.fullmatch(cell):
                raise InputError(
                    f"{name}, line {row.line}: {cell} may be {value} or {value * 1000}. Write "
                    "digits only."
                )
        grid[r] = np.array(values)
    return grid
