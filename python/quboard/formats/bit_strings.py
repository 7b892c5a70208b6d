"""Reads as strings of bits, each perhaps with its count, as gate machines report them."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from numbers import Real
from typing import Any

import numpy as np

from quboard.core.model import Array
from quboard.errors import InputError, counted
from quboard.formats.tables import Row, Table, is_number, quoted, whole_number

BIT_ORDERS = ("qiskit", "export")
COUNT_HEADINGS = ("num_occurrences", "occurrences", "count", "counts", "shots", "frequency")
_NO_COUNTS = ("", "index", "shot", "read", "energy", "cost", "objective", "value")
"""The headings of whole numbers that are not counts. pandas writes its index under an empty one."""


def are_bit_strings(given: Any, names: Collection[str]) -> bool:
    """Whether it is counts by bit string, or a list of strings, and not a read of ``names``."""
    if not isinstance(given, Mapping | list | tuple) or not given:
        return False
    if isinstance(given, Mapping) and given.keys() == set(names):
        return False
    return all(isinstance(each, str) and not each.strip("01 ") for each in given)


def strings_and_counts(given: Any, name: str) -> tuple[Array, Array]:
    """The bits of each string, and how often it came. Spaces only mark where registers end."""
    strings = [each.replace(" ", "") for each in given]
    counts = list(given.values()) if isinstance(given, Mapping) else [1] * len(strings)
    if not all(isinstance(count, Real) for count in counts):
        raise InputError(f"{name} has a count of reads that is not a number. Correct it.")
    if odd := [each for each in strings if len(each) != len(strings[0])]:
        raise InputError(
            f"{name} has bit strings of two lengths: {quoted(strings[0])} and {quoted(odd[0])}. "
            "Give the reads of one circuit, with their leading zeros."
        )
    return _bits(strings), np.array(counts, float)


def table_of_strings(table: Table, size: int) -> tuple[Array, Array | None]:
    """The same for a string a line. There are counts only if the table has them."""
    rows, headings = list(table.rows()), list[str]()
    if len(rows) > 1 and _is_heading(rows[0]):
        headings = [cell.lower().replace(" ", "_") for cell in rows.pop(0).cells]
    if columns := _string_and_count_columns(table, rows, headings, size):
        width = len(rows[0].cells)
        for row in rows:
            table.require_width(row, width, counted(width, "cell"))
        rows = [Row(row.line, [row.cells[k] for k in columns]) for row in rows]
    is_counted = len("".join(rows[0].cells).replace(" ", "")) > size
    # Without its leading zeros, a string and its count may be as long as a whole string.
    is_counted |= any(heading in COUNT_HEADINGS for heading in headings[1:]) and not columns
    strings, counts = [], []
    for row in rows:
        string = "".join(row.cells[:-1] if is_counted else row.cells).replace(" ", "")
        count = whole_number(row.cells[-1]) if is_counted else 1
        if len(string) != size or string.strip("01") or count is None:
            then = ", and then its count" if is_counted else ""
            raise table.fault(
                row.line,
                f"a read should be {size:,} digits, each 0 or 1{then}. Keep any leading zeros.",
            )
        strings.append(string)
        counts.append(count)
    return _bits(strings), np.array(counts, float) if is_counted else None


def is_bit_string(cell: str, size: int) -> bool:
    return len(cell.replace(" ", "")) == size and not cell.strip("01 ")


def _is_heading(top: Row) -> bool:
    """pandas leaves the corner empty, and numbers the columns that have no names."""
    return not top.cells[0] or not any(is_number(cell.replace(" ", "")) for cell in top.cells)


def _string_and_count_columns(
    table: Table, rows: list[Row], headings: list[str], size: int
) -> list[int]:
    """Which column has the strings, and which any counts. Empty if none has whole strings."""
    first = rows[0].cells
    names = headings if len(headings) == len(first) else ["?"] * len(first)
    counts = [k for k, name in enumerate(names) if name in COUNT_HEADINGS]
    others = [k for k, name in enumerate(names) if name not in (*COUNT_HEADINGS, *_NO_COUNTS)]
    matching = {
        k: sum(is_bit_string(cell, size) for row in rows for cell in row.cells[k : k + 1])
        for k in range(len(first))
        if k not in counts and is_bit_string(first[k], size)
    }
    if not matching:
        return []
    strings = max(matching, key=lambda k: (k in others, matching[k]))
    if not counts:
        counts = [k for k in others if k != strings]
        # Without a heading, numbers that go up by one in front of the strings may number the lines.
        leading = [whole_number(row.cells[0]) for row in rows]
        if counts == [0] and len(rows) > 1 and leading in _numberings(len(rows)):
            raise table.fault(
                rows[0].line,
                "the first column may number the reads or count them. Head it index or count.",
            )
    if len(counts) > 1:
        raise table.fault(
            rows[0].line, "several columns may hold the counts. Head only the right one count."
        )
    return [strings, *counts]


def _numberings(count: int) -> tuple[list[int], list[int]]:
    return list(range(count)), list(range(1, count + 1))


def _bits(strings: list[str]) -> Array:
    digits = np.frombuffer("".join(strings).encode(), np.uint8)
    return (digits - ord("0")).reshape(len(strings), -1)
