"""Read a square matrix from a table, a NumPy file, Matrix Market or a Python object."""

from __future__ import annotations

import io
import math
import re
from typing import Any

import numpy as np

from quboard import limits
from quboard.core.exact import Array
from quboard.errors import InputError, counted, naming_file, one_line
from quboard.formats.capacity import NUMBER_CELLS, SPARE, Capacity
from quboard.formats.libraries import is_instance, is_sparse
from quboard.formats.pairs import (
    Labels,
    Pairs,
    indexed_pairs,
    labels_from,
    real_numbers,
    require_count,
    require_size,
)
from quboard.formats.tables import Numbers, Row, Table, is_number, quoted, whole_number

_NUMPY, _MARKET = b"\x93NUMPY", b"%%matrixmarket"
_MARKET_ARRAY = re.compile(rb"(?i)(?:\xef\xbb\xbf)?%%matrixmarket\s+matrix\s+array")


def is_matrix(given: Any) -> bool:
    """Whether an object is a NumPy or SciPy matrix, a DataFrame, or a list of rows."""
    if isinstance(given, list | tuple):
        return all(isinstance(row, list | tuple | np.ndarray) for row in given)
    return (
        isinstance(given, np.ndarray)
        or is_sparse(given)
        or is_instance(given, "pandas", "DataFrame")
    )


def matrix_entries(given: Any) -> Pairs:
    """The nonzero entries of anything that ``is_matrix``, labelled from 0 or by a frame."""
    if is_sparse(given):
        require_square(given.shape)
        require_size(given.shape[0], given.nnz)
        entries = given.tocoo(copy=True)
        return Pairs.of(range(given.shape[0]), entries.row, entries.col, entries.data)
    matrix = square_matrix(given)
    if is_instance(given, "pandas", "DataFrame"):
        return _labelled(matrix, tuple(given.index.tolist()), tuple(given.columns.tolist()))
    return _entries(matrix, range(len(matrix)))


def square_matrix(given: Any) -> Array:
    """A dense square matrix of floats."""
    if isinstance(given, np.ndarray):
        require_square(given.shape)
        _require_side(len(given), "the matrix")
        # Before it takes up to eight times the memory, as floats.
        require_size(len(given), int(np.count_nonzero(given)))
    matrix = real_numbers(given)
    require_square(matrix.shape)
    return matrix


def require_square(shape: tuple[int, ...]) -> None:
    if not math.prod(shape):
        raise InputError("The matrix is empty. Give one with at least one entry.")
    if len(shape) != 2 or shape[0] != shape[1]:
        raise InputError(f"The matrix has the shape {shape}. Give a square one.")


def _require_side(side: int, name: str) -> None:
    remedy = "Give a sparse matrix, or a list of its entries."
    limits.within(f"Columns of {name}", side, limits.MATRIX_SIDE, remedy)


def _entries(matrix: Array, labels: Labels) -> Pairs:
    require_size(len(matrix), int(np.count_nonzero(matrix)))
    first, second = np.nonzero(matrix)
    return Pairs.of(labels, first, second, matrix[first, second])


def _is_counter(labels: Labels) -> bool:
    return any(list(labels) == list(range(start, start + len(labels))) for start in (0, 1))


def _labelled(matrix: Array, down: Labels | None, across: Labels | None) -> Pairs:
    """A matrix's entries under the labels down its side and across its top, which must agree."""
    for labels in (down or (), across or ()):
        seen = set()
        for label in labels:
            if label in seen or label == "":
                raise InputError(
                    f"The matrix has the label {quoted(label)} twice or empty. "
                    "Give each line and column a name of its own."
                )
            seen.add(label)
    if not down or not across:
        return _entries(matrix, down or across or range(len(matrix)))
    if set(down) == set(across):
        position = {label: k for k, label in enumerate(down)}
        return _entries(matrix[[position[label] for label in across]], across)
    if _is_counter(down) or _is_counter(across):
        return _entries(matrix, across if _is_counter(down) else down)
    stray = next(label for label in down if label not in across)
    raise InputError(
        f"The matrix has {quoted(stray)} down its side but not across its top. "
        "Use the same labels for both."
    )


def pairs_capacity(head: bytes) -> Capacity:
    """The most that a file of edges, entries or a matrix holds, by its first bytes."""
    lines, side = limits.EDGES, limits.MATRIX_SIDE
    if _MARKET_ARRAY.match(head):
        lines = side * side
    return Capacity.of_table("a graph or a QUBO", lines, NUMBER_CELLS * side)


def read_marked_matrix(data: bytes, name: str) -> Pairs | None:
    """The entries of a NumPy or Matrix Market file, or None if the file is neither."""
    if (array := read_numpy(data, name)) is not None:
        with naming_file(name):
            return matrix_entries(array)
    if data[:20].lstrip(b"\xef\xbb\xbf").lower().startswith(_MARKET):
        return _read_market(Table.of(data, name))
    return None


def read_numpy(data: bytes, name: str) -> Array | None:
    """The array in a NumPy file, or None if the file is not one. Nothing is unpickled."""
    if not data.startswith(_NUMPY):
        return None
    try:
        return np.asarray(np.load(io.BytesIO(data), allow_pickle=False))
    except Exception as error:
        # A damaged header makes NumPy raise anything from TokenError to MemoryError.
        raise InputError(
            f"{name} is not a whole NumPy file of numbers ({one_line(error, 100)}). Save it again."
        ) from None


def _read_market(table: Table) -> Pairs:
    # SciPy's reader stops a number at its first stray character, so it takes 1,5 for 1.
    banner = table.data.partition(b"\n")[0].decode().lower().split()
    storage, field, symmetry = [*banner[2:], "", "", ""][:3]
    if (
        storage not in ("coordinate", "array")
        or field not in ("real", "double", "integer", "pattern")
        or symmetry not in ("general", "symmetric")
    ):
        raise table.fault(
            1,
            f"a matrix that is {quoted(' '.join(banner[2:]))} cannot be read. "
            "Give a real, integer or pattern matrix that is general or symmetric.",
        )
    header = table.head(1)[0]
    meanings = ("lines", "columns") if storage == "array" else ("lines", "columns", "entries")
    size, columns, *stated = table.counts(header, *meanings)
    if size != columns:
        raise table.fault(header.line, f"the matrix is {size} by {columns}. Give a square one.")
    body = table.after(header)
    if storage == "array":
        _require_side(size, table.name)
        _require_few_entries(body)
        values = body.numbers(1, "one number").ravel()
        expected = size * size if symmetry == "general" else size * (size + 1) // 2
        require_count(table, header, expected, len(values), "entry", "entries")
        if symmetry == "general":
            return _entries(values.reshape(size, size).T, range(1, size + 1))
        pairs = Pairs.of(range(1, size + 1), *np.triu_indices(size), values)
    else:
        require_size(size, stated[0], table.name)
        pairs = indexed_pairs(body, size, first_index=1, valued=field != "pattern")
        require_count(table, header, stated[0], len(pairs.values), "entry", "entries")
        if symmetry == "general":
            return pairs
        pairs.require_once(body, "A symmetric matrix lists one triangle only.")
    mirrored = pairs.first != pairs.second
    return Pairs.of(
        pairs.labels,
        np.concatenate([pairs.first, pairs.second[mirrored]]),
        np.concatenate([pairs.second, pairs.first[mirrored]]),
        np.concatenate([pairs.values, pairs.values[mirrored]]),
    )


def read_matrix(table: Table) -> Pairs:
    """The entries of a square table of numbers, perhaps with labels on top and down the side."""
    top = table.head(1)[0]
    _require_side(len(top.cells) - 1, table.name)
    _require_few_entries(table)
    plain = table.plain(float)
    if plain is not None and plain.shape[0] == plain.shape[1]:
        return _entries(plain, range(len(plain)))
    # Only the first cell and the width of each line are kept, as a large matrix has many cells.
    firsts, widths = zip(*((row.cells[0], len(row.cells)) for row in table.rows()), strict=True)
    width = max(widths[1:] or widths)
    headed = _is_heading(top, width, len(firsts))
    size = len(firsts) - headed
    side = labels_from(firsts[headed:])
    named = not any(map(is_number, firsts[headed:])) or (headed and not top.cells[0])
    indexed = named or (width == size + 1 and (headed or _is_counter(side)))
    if not size or (width != size + indexed and len(set(widths[headed:])) == 1):
        shape = f"{counted(size, 'line')} of {counted(width - indexed, 'cell')}"
        if headed or indexed:
            shape += " beside its labels"
        raise InputError(
            f"{table.name} has {shape}, which is not a square matrix. "
            "Check that it is whole, and has no totals or notes."
        )
    across = None
    if headed:
        if len(top.cells) not in (size, size + indexed):
            table.require_width(top, size + indexed, f"{counted(size, 'label')}")
        across = labels_from(top.cells[-size:])
    body = table.after(top) if headed else table
    matrix = _numbers(body, size, skipped=int(indexed))
    with naming_file(table.name):
        return _labelled(matrix, side if indexed else None, across)


def _require_few_entries(table: Table) -> None:
    """Refuse a matrix with its zeros written out that has far too many other numbers."""
    if len(table.data) < 2 * limits.EDGES:
        return
    entries, marks = 0, b"0.,+-eE".replace(table.separator.encode(), b"")
    for part in table.parts():
        text = np.frombuffer(part.data.translate(None, marks), np.uint8)
        is_digit = (text > ord("0")) & (text <= ord("9"))
        entries += int(np.count_nonzero(is_digit[1:] > is_digit[:-1]))
        require_size(0, entries - SPARE, table.name)


def _is_heading(top: Row, width: int, lines: int) -> bool:
    if not top.cells[0] or not any(map(is_number, top.cells)):
        return True
    # pandas numbers the columns, and may put a name in the corner.
    numbers = [whole_number(cell) for cell in top.cells]
    if is_number(top.cells[0]):
        return lines == len(top.cells) + 1 and _is_counter(numbers)
    return lines == width and _is_counter(numbers[1:])


def _numbers(body: Table, size: int, skipped: int) -> Array:
    plain = body.plain(float)
    if plain is not None and plain.shape == (size, size + skipped):
        return plain[:, skipped:]
    numbers = Numbers(body)
    for row in body.rows():
        body.require_width(row, size + skipped, f"{size + skipped:,}, with any zeros written out,")
        numbers.extend(row.cells[skipped:], row.line)
    return numbers.array().reshape(size, size)
