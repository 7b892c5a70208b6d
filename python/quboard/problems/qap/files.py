"""Read QAPLIB's instances, and assignments in the forms in which people keep them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from quboard import limits
from quboard.core.exact import Array, rational
from quboard.errors import InputError, counted
from quboard.formats.capacity import NUMBER_CELLS, Capacity, solution_capacity
from quboard.formats.files import PathLike, decode, read_input, shown_name
from quboard.formats.records import parse_json
from quboard.formats.tables import Numbers, Row, Table, is_number, quoted, whole_number
from quboard.runtime.events import Note, emit

_FACILITY = re.compile(r"facility|department|item|i", re.IGNORECASE)
_PLACE = re.compile(r"location|place|site|position|p", re.IGNORECASE)
_NO_SOLUTION = re.compile(rb"\s*# qap [^\n]*: (?:infeasible|unknown) ")


def require_facilities(count: int, name: str) -> None:
    limits.within(f"Facilities in {name}", count, limits.FACILITIES, "Give a smaller problem.")


def read_matrices(source: PathLike) -> tuple[Array, Array]:
    """The two matrices that follow n in a file. Their lines may be broken anywhere."""
    name = shown_name(source)
    numbers_at_most = 2 * limits.FACILITIES**2
    cells = NUMBER_CELLS * numbers_at_most
    what = f"{limits.FACILITIES:,} facilities"
    capacity = Capacity(what, numbers_at_most, cells, cells, takes_json=False)
    table = Table.of(read_input(source, capacity), name)
    rows = (row for row in table.rows() if len(row.cells) > 1 or not _is_title(row))
    header = next(rows, None)
    size = whole_number(header.cells[0]) if header else None
    if header is None or size is None or size < 1:
        found = f"starts with {quoted(header.cells[0])}" if header else "has no numbers"
        raise InputError(
            f"{name} {found}. Write the number of facilities, at least 1, and then both matrices."
        )
    require_facilities(size, name)
    numbers = Numbers(table)
    numbers.extend(header.cells[1:], header.line)
    for row in rows:
        numbers.extend(row.cells, row.line)
    values, expected = numbers.array(), 2 * size * size
    if len(header.cells) == 2 and len(values) == expected + 1:
        # Some copies of QAPLIB put the best known cost beside n.
        values = values[1:]
    if len(values) != expected:
        remedy = "Check that the file is whole, and that it has no labels."
        if len(values) == 3 * size * size:
            remedy = "A third matrix, of linear costs, is not read: state the problem as a model."
        raise table.fault(
            header.line,
            f"the header says {counted(size, 'facility', 'facilities')}, which takes {expected:,} "
            f"numbers in two matrices, but the file has {len(values):,}. {remedy}",
        )
    flow, distance = values.reshape(2, size, size)
    return flow, distance


def _is_title(row: Row) -> bool:
    """Whether a line of one cell is a word, such as Flow above a matrix."""
    return row.cells[0][0].isalpha()


def read_assignment(path: PathLike, size: int) -> tuple[list[Any], Fraction | None]:
    """Each facility's location, and the cost if the file is one of QAPLIB's, which state it."""
    places, cost = _read_places(path, size)
    if _counts_from_zero(places, size):
        emit(Note(f"{shown_name(path)} counts its locations from 0, so 1 is added to each."))
        places = [place + 1 for place in places]
    return places, cost


def _counts_from_zero(numbers: Sequence[Any], size: int) -> bool:
    return len(numbers) == size and all(number in numbers for number in range(size))


def _read_places(path: PathLike, size: int) -> tuple[list[Any], Fraction | None]:
    capacity = solution_capacity(size)
    data, name = read_input(path, capacity), shown_name(path)
    text = decode(data, name).strip()
    if text.startswith("{") or (text.startswith("[") and "," in text):
        return _from_json(text, name), None
    if _NO_SOLUTION.match(data):
        raise InputError(f"{name} is a result with no solution in it. Give an assignment.")
    # NumPy and Julia print a list in brackets.
    table = Table.of(data.replace(b"[", b" ").replace(b"]", b" "), name)
    rows = [_split_further(row) for row in table.rows()]
    heading: list[str] = []
    while rows and _is_heading(rows[0]):
        heading = rows.pop(0).cells
    if not rows:
        raise InputError(f"{name} has no numbers. Give each facility's location, counted from 1.")
    if columns := _named_columns(table, heading, rows):
        return _by_facility(table, rows, columns, size), None
    if heading[:1] == [""]:
        rows = [row._replace(cells=row.cells[1:]) for row in rows]
    listed = [_number(table, row, cell) for row in rows for cell in row.cells]
    if len(listed) == size or len(rows[0].cells) != 2:
        return listed, None
    # With n = 2, QAPLIB's layout is two lines of two numbers, and so is a table.
    is_table = len(rows) > 2 or sorted(listed[1::2]) == list(range(1, size + 1))
    is_table |= _counts_from_zero(listed[::2], size) and _counts_from_zero(listed[1::2], size)
    if is_table and all(len(row.cells) == 2 for row in rows):
        return _by_facility(table, rows, (0, 1), size), None
    if len(rows) == 1:
        return listed, None
    if listed[0] != size:
        raise table.fault(
            rows[0].line,
            f"the header says that n is {listed[0]}, but the problem's is {size}. "
            "Give a solution of this problem.",
        )
    return listed[2:], rational(listed[1])


def _split_further(row: Row) -> Row:
    """Some of QAPLIB's solutions have commas in the list, but spaces in the header."""
    words = row.cells[0].split()
    return (
        row._replace(cells=words + row.cells[1:]) if words and all(map(is_number, words)) else row
    )


def _is_heading(row: Row) -> bool:
    """Whether a line is words, or the numbers that pandas gives to columns without names."""
    return not any(map(is_number, row.cells)) or row.cells in (["", "0"], ["", "0", "1"])


def _named_columns(table: Table, heading: list[str], rows: list[Row]) -> tuple[int, int] | None:
    """The columns of the facility and of the location, if the heading names both."""
    facility, place = (
        next((k for k, cell in enumerate(heading) if pattern.fullmatch(cell)), None)
        for pattern in (_FACILITY, _PLACE)
    )
    if facility is not None and len(heading) == 1:
        raise InputError(f"{table.name} lists facilities, but no locations. Add their column.")
    if facility is None or place is None:
        return None
    for row in rows:
        if len(row.cells) <= max(facility, place):
            table.require_width(row, len(heading), "a facility and its location")
    return facility, place


def _number(table: Table, row: Row, cell: str) -> int | float:
    numbers = Numbers(table)
    numbers.add(cell, row.line)
    value = float(numbers.array()[0])
    return int(value) if value.is_integer() else value


def _by_facility(table: Table, rows: list[Row], columns: tuple[int, int], size: int) -> list[Any]:
    places: dict[float, Any] = {}
    listed = [[_number(table, row, row.cells[k]) for k in columns] for row in rows]
    first = 0 if all(_counts_from_zero(column, size) for column in zip(*listed, strict=True)) else 1
    for row, (facility, place) in zip(rows, listed, strict=True):
        if facility not in range(first, size + first):
            raise table.fault(
                row.line, f"there is no facility {facility}. Count them from 1 to {size}."
            )
        if facility in places:
            raise table.fault(row.line, f"facility {facility} is listed twice. Keep one line.")
        places[facility] = place
    return [places.get(facility, 0) for facility in range(first, size + first)]


def _from_json(text: str, name: str) -> list[Any]:
    found = parse_json(text, name)
    if isinstance(found, dict) and "solution" in found:
        found = found["solution"]
        if found is None:
            raise InputError(f"{name} is a result with no solution in it. Give an assignment.")
    if isinstance(found, dict):
        first = 0 if "0" in found else 1
        facilities = [str(first + k) for k in range(len(found))]
        if set(found) == set(facilities):
            return [found[facility] for facility in facilities]
    if not isinstance(found, list):
        raise InputError(f"{name} has no list of locations. Write it as in [2, 3, 1].")
    return found
