"""Read QPLIB's format, in which a function is half of the listed products, plus linear terms."""

from __future__ import annotations

import re
from dataclasses import replace

import numpy as np

from quboard import limits
from quboard.core.exact import Array
from quboard.errors import InputError
from quboard.formats.models.draft import Draft, binary_bounds, require_model_size
from quboard.formats.models.rows import AnyRows
from quboard.formats.models.sums import Entries, Products, exact_total, product_terms, sparse_matrix
from quboard.formats.models.words import Words, blocks, fortran_floats, words_a_line

_COMMENT = re.compile(rb"(?<!\S)[#!%][^\n]*")
_START = re.compile(
    rb"\s*\S[^\n]*\n\s*(?P<type>[LDCQ][CBMIG][NBLDCQ])\s+(?:min|max)imi[sz]e\s", re.IGNORECASE
)
_CONTINUOUS, _INTEGER, _BINARY = range(3)


def is_qplib(head: bytes) -> bool:
    """Whether a file begins with a name, a problem type such as QBL, and a sense."""
    return bool(_START.match(_COMMENT.sub(b"", head[:10_000])))


class _Cursor:
    """Reads the file's lines in order. Words after a line's values describe them."""

    def __init__(self, words: Words) -> None:
        counts = np.diff(words.line_starts)
        self.words = words
        self._starts, self._counts = words.line_starts[:-1][counts > 0], counts[counts > 0]
        self._next = 0

    def lines(self, count: int, width: int = 1) -> Array:
        """The positions at which the next lines begin, each of which has ``width`` values."""
        span = slice(self._next, self._next + count)
        if span.stop > len(self._starts):
            raise InputError(f"{self.words.name} is cut short. Get the whole file.")
        self._next = span.stop
        self.words.refuse(
            self._starts[span][self._counts[span] < width],
            f"this line should hold {width} values. Check the count of entries before it.",
        )
        return self._starts[span]

    def word(self) -> str:
        return self.words.text(self.lines(1)[0])

    def count(self) -> int:
        return int(self.whole(self.lines(1), 0, 10**14)[0])

    def whole(self, positions: Array, least: int, most: int) -> Array:
        numbers = self.words.numbers(positions)
        wrong = (numbers != np.rint(numbers)) | (numbers < least) | (numbers > most)
        self.words.refuse(
            positions[wrong], f"{{word}} is not a whole number from {least} to {most:,}. Check it."
        )
        return numbers.astype(np.int64)

    def entries(self, shape: tuple[int, int]) -> Entries:
        rows, columns, values = self._table(shape)
        return rows, columns, values

    def products(self, height: int, width: int) -> Products:
        rows, first, second, values = self._table((height, width, width))
        return rows, values / 2, first, second

    def _table(self, shape: tuple[int, ...]) -> list[Array]:
        """A count, and as many lines of indices and a value."""
        count = self.count()
        require_model_size(self.words.name, count)
        starts = self.lines(count, width=len(shape) + 1)
        indices = [self.whole(starts + k, 1, size) - 1 for k, size in enumerate(shape)]
        return [*indices, self.words.numbers(starts + len(shape))]

    def vector(self, size: int) -> Array:
        """The position of each element's value: the default's, or that of its own."""
        positions = np.repeat(self.lines(1), size)
        places, own = self._listed(size)
        positions[places] = own
        return positions

    def names(self, size: int, prefix: str) -> list[str]:
        names = [f"{prefix}{k}" for k in range(1, size + 1)]
        for place, position in zip(*self._listed(size), strict=True):
            names[place] = self.words.text(position)
        return names

    def _listed(self, size: int) -> tuple[Array, Array]:
        starts = self.lines(self.count(), width=2)
        places = self.whole(starts, 1, size) - 1
        repeated = np.bincount(places, minlength=size)[places] > 1
        self.words.refuse(starts[repeated], "the index {word} is listed twice. Keep one.")
        return places, starts + 1

    def require_end(self) -> None:
        self.words.refuse(
            self._starts[self._next :], "{word} stands after the model's end. Check the counts."
        )


def read_qplib(data: bytes, name: str) -> Draft:
    """The model that a QPLIB file states. Where it gives no names, they are x1, x2 and c1, c2."""
    _require_few_entries(data, name)
    words = Words.of((_without_comments(block) for block in blocks(data, name)), name)
    cursor = _Cursor(words)
    cursor.word()
    objective_type, variable_type, row_type = tuple(cursor.word().upper())
    maximise = cursor.word().lower().startswith("max")
    has_rows = row_type not in "NB"
    size = cursor.count()
    rows = cursor.count() if has_rows else 0
    for what, count in (("Variables", size), ("Constraints", rows)):
        require_model_size(name, count, what)
    nothing = np.empty(0, int), np.empty(0, int), np.empty(0)
    first, second, products = nothing if objective_type == "L" else cursor.entries((size, size))
    costs, constant = words.numbers(cursor.vector(size)), words.numbers(cursor.lines(1))
    in_rows = [cursor.products(rows, size)] if row_type in "DCQ" else []
    entries = cursor.entries((rows, size)) if has_rows else nothing
    infinity = _infinity(words, cursor.lines(1))
    row_lower = row_upper = np.empty(0)
    if has_rows:
        row_lower, row_upper = (_bounds(words, cursor.vector(rows), infinity) for _ in range(2))
    lower, upper, integer = _domains(cursor, size, variable_type, infinity)
    # A starting point and its dual values are no part of the model.
    for length in (size, rows, size) if has_rows else (size, size):
        cursor.vector(length)
    names, row_names = cursor.names(size, "x"), cursor.names(rows, "c")
    cursor.require_end()
    linear = AnyRows.linear(row_names, row_lower, row_upper, sparse_matrix(entries, (rows, size)))
    return Draft(
        names=names,
        lower=lower,
        upper=upper,
        integer=integer,
        rows=replace(linear, products=product_terms(rows, in_rows)),
        costs=costs,
        products=(first, second, products / 2),
        constant=exact_total(constant),
        maximise=maximise,
    )


def _without_comments(block: bytes) -> bytes:
    return _COMMENT.sub(b"", block) if any(mark in block for mark in b"#!%") else block


def _require_few_entries(data: bytes, name: str) -> None:
    """A line of three or four values is a product, or an entry of a constraint."""
    if data.count(b"\n") <= limits.NONZEROS:
        return
    entries = 0
    for block in blocks(data, name):
        entries += int(np.count_nonzero(np.isin(words_a_line(_without_comments(block)), (3, 4))))
        require_model_size(name, entries)


def _infinity(words: Words, position: Array) -> float:
    """The size from which the file means a bound to be infinite."""
    number = words.mapped(position, fortran_floats)
    words.refuse(position[~(number > 0)], "{word} cannot stand for infinity. Write 1e30.")
    return float(number[0])


def _bounds(words: Words, positions: Array, infinity: float) -> Array:
    numbers = words.mapped(positions, fortran_floats)
    numbers = np.where(np.abs(numbers) >= infinity, np.copysign(np.inf, numbers), numbers)
    return words.checked(numbers, positions, bounds=True)


def _domains(
    cursor: _Cursor, size: int, variable_type: str, infinity: float
) -> tuple[Array, Array, Array]:
    if variable_type == "B":
        return np.zeros(size), np.ones(size), np.ones(size, bool)
    lower, upper = (_bounds(cursor.words, cursor.vector(size), infinity) for _ in range(2))
    if variable_type in "CI":
        return lower, upper, np.full(size, variable_type == "I")
    kinds = cursor.whole(cursor.vector(size), _CONTINUOUS, _BINARY)
    binary = kinds == _BINARY
    lower[binary], upper[binary] = binary_bounds(lower[binary], upper[binary])
    return lower, upper, kinds != _CONTINUOUS
