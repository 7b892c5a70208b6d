"""Pairs of labelled things, each with a number: the edges of a graph or the entries of a matrix."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from quboard import limits
from quboard.core.exact import EXACT, Array
from quboard.core.objective import pair_keys
from quboard.errors import InputError, counted
from quboard.formats.model_record import labels_from_record, labels_record, packed, unpacked
from quboard.formats.tables import Row, Table, quoted, whole_number

Labels = Sequence[Hashable]


@dataclass(frozen=True, eq=False)
class Pairs:
    """Pair k joins ``labels[first[k]]`` and ``labels[second[k]]``, and has ``values[k]``."""

    labels: Labels
    first: Array
    second: Array
    values: Array

    @classmethod
    def of(cls, labels: Labels, first: Any, second: Any, values: Any) -> Pairs:
        """Pairs in compact arrays, refused if they are past the limits."""
        require_size(len(labels), len(values))
        first, second = (np.ascontiguousarray(ends, np.int32) for ends in (first, second))
        return cls(labels, first, second, np.ascontiguousarray(real_numbers(values)))

    def repeated(self) -> tuple[int, int] | None:
        """The positions of two pairs that join the same two things, in either order."""
        keys = pair_keys(self.first, self.second, len(self.labels))
        ordered = np.sort(keys)
        twice = np.flatnonzero(ordered[1:] == ordered[:-1])
        if not len(twice):
            return None
        earlier, later = np.flatnonzero(keys == ordered[twice[0]])[:2].tolist()
        return earlier, later

    def require_once(self, table: Table, remedy: str) -> None:
        """Refuse a pair that the table lists twice."""
        if repeated := self.repeated():
            earlier, later = repeated
            ends = (quoted(self.labels[end[later]]) for end in (self.first, self.second))
            raise table.fault(
                table.line_of(later),
                f"the pair {' and '.join(ends)} is on line {table.line_of(earlier)} too. {remedy}",
            )


def require_size(labels: int, pairs: int, name: str = "the problem") -> None:
    """Refuse a graph or a QUBO that is, or claims to be, past the limits."""
    remedy = "Give a smaller problem."
    limits.within(f"Variables or nodes in {name}", labels, limits.NODES, remedy)
    limits.within(f"Entries or edges in {name}", pairs, limits.EDGES, remedy)


def real_numbers(given: Any) -> Array:
    """Coefficients as floats, refused unless they are real, finite and small enough to be exact."""
    try:
        values = np.asarray(given)
    except ValueError:
        raise InputError("The coefficients do not form a regular array. Check them.") from None
    if values.dtype.kind not in "biuf":
        for value in given if isinstance(given, list) and values.ndim == 1 else values.flat:
            if isinstance(value, str | bytes | complex) or not hasattr(value, "__float__"):
                raise InputError(
                    f"The coefficient {quoted(value)} is not a real number. Change it."
                )
    with np.errstate(invalid="ignore"):
        if values.dtype.kind == "O":
            wrong = ~(np.abs(values) < EXACT)
        else:
            wrong = ~(np.abs(values.astype(float, copy=False)) < EXACT)
    if wrong.any():
        raise InputError(
            f"The coefficient {quoted(values[wrong][0])} cannot be held exactly. "
            "Give finite numbers below 9e15."
        )
    return values.astype(float, copy=False)


def labels_from(cells: Sequence[str]) -> Labels:
    """A file's labels: integers if all are written as such, and otherwise the text."""
    if any(re.match(r"-?0[0-9]|\+", cell) or whole_number(cell) is None for cell in cells):
        return tuple(cells)
    return tuple(whole_number(cell) for cell in cells)


def indexed_pairs(table: Table, size: int, first_index: int, *, valued: bool = True) -> Pairs:
    """The lines ``i j value``, or ``i j``, of a file that has stated its size."""
    if valued:
        numbers = table.numbers(3, "two indices and a value")
    else:
        numbers = table.numbers(2, "two indices")
    ends, last = numbers[:, :2], first_index + size - 1
    wrong = (ends < first_index) | (ends > last) | (ends != np.rint(ends))
    if wrong.any():
        row, column = np.argwhere(wrong)[0].tolist()
        raise table.fault(
            table.line_of(row),
            f"{ends[row, column]:.15g} is not among the indices {first_index} to {last} that the "
            "header allows. Correct it, or the header.",
        )
    values = numbers[:, 2] if valued else np.ones(len(numbers))
    labels = range(first_index, last + 1)
    return Pairs.of(labels, ends[:, 0] - first_index, ends[:, 1] - first_index, values)


def counted_pairs(
    table: Table, things: str, nouns: tuple[str, str], once: str, *, valued: bool = True
) -> Pairs:
    """The line ``n m``, then m different pairs counted from 1. ``once`` is a repeat's remedy."""
    header = table.head(1)[0]
    size, count = table.counts(header, things, nouns[1])
    require_size(size, count, table.name)
    body = table.after(header)
    pairs = indexed_pairs(body, size, first_index=1, valued=valued)
    require_count(table, header, count, len(pairs.values), *nouns)
    pairs.require_once(body, once)
    return pairs


def require_count(table: Table, header: Row, stated: int, found: int, *nouns: str) -> None:
    """Refuse a file whose header states another count than the file has."""
    if stated != found:
        raise table.fault(
            header.line,
            f"the header says {counted(stated, *nouns)}, but the file has {found:,}. "
            "Check that the file is whole, or correct the header.",
        )


def numbered(ends: Iterable[Hashable], labels: Iterable[Hashable] = ()) -> tuple[tuple, Array]:
    """The labels, followed by any others among ``ends``, and each end's position in them."""
    position = {label: k for k, label in enumerate(labels)}
    positions = np.array([position.setdefault(end, len(position)) for end in ends], np.int32)
    return tuple(position), positions


def pairs_record(pairs: Pairs) -> dict[str, Any]:
    """Pairs as JSON data. Labels that count up are stored as their range."""
    labels: Any = pairs.labels
    if isinstance(labels, range):
        labels = {"start": labels.start, "stop": labels.stop}
    else:
        labels = labels_record(labels)
    arrays = {key: packed(getattr(pairs, key)) for key in ("first", "second", "values")}
    return {"labels": labels, **arrays}


def pairs_from_record(record: dict[str, Any]) -> Pairs:
    """The pairs that ``pairs_record`` gave. A record that does not add up raises ValueError."""
    stored = record["labels"]
    if isinstance(stored, dict):
        labels: Any = range(stored["start"], stored["stop"])
    else:
        labels = labels_from_record(stored)
    first, second, values = (unpacked(record[key]) for key in ("first", "second", "values"))
    if not first.shape == second.shape == values.shape == (values.size,):
        raise ValueError("its arrays differ in length")
    if not all(((ends >= 0) & (ends < len(labels))).all() for ends in (first, second)):
        raise ValueError("a pair names a label that it does not have")
    return Pairs.of(labels, first, second, values)
