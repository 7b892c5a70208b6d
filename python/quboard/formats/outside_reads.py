"""Read what a sampler elsewhere drew from an exported QUBO: a SampleSet, counts or a table."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from quboard import limits
from quboard.core.model import Array
from quboard.errors import InputError, counted, unknown_name
from quboard.formats.bit_strings import (
    BIT_ORDERS,
    COUNT_HEADINGS,
    are_bit_strings,
    is_bit_string,
    strings_and_counts,
    table_of_strings,
)
from quboard.formats.capacity import NUMBER_CELLS, Capacity
from quboard.formats.files import PathLike, decode, read_input
from quboard.formats.matrices import read_numpy
from quboard.formats.records import parse_json
from quboard.formats.tables import Table, is_number, quoted
from quboard.runtime.events import Note, emit

_ENERGY = "energy"
_PASSED_OVER = ("", "chain_break_fraction")
"""pandas writes its index under an empty heading."""
_OTHER_COLUMNS = 10


@dataclass(frozen=True)
class OutsideReads:
    """Reads in the order of the QUBO's variables, and what their file says of them."""

    states: Array
    energies: Array | None
    info: dict[str, Any]


@dataclass(frozen=True)
class Columns:
    """Reads as their source has them: a row each, under the columns' labels if there are any."""

    labels: list[str] | None
    values: Array
    counts: Array | None = None
    energies: Array | None = None
    info: dict[str, Any] | None = None
    needs_order: bool = False
    """Whether they come from a program that may put the first variable at either end."""


def bytes_of_reads(path: PathLike, size: int) -> bytes:
    """The contents of a file with reads of up to so many variables."""
    return read_input(path, _capacity(size))


def columns_in(data: bytes, name: str, names: list[str], bit_order: str | None) -> Columns:
    """Those contents, as reads of the QUBO that has these variables."""
    if (array := read_numpy(data, name)) is not None:
        return _from_numpy(array, name)
    if data.lstrip(b"\xef\xbb\xbf \t\r\n")[:1] in (b"{", b"["):
        return _from_json(parse_json(decode(data, name), name), name)
    return _from_table(Table.of(data, name), names, bit_order)


def ordered_reads(
    columns: Columns, names: list[str], name: str, bit_order: str | None
) -> OutsideReads:
    """The reads in these columns, once they are checked against the QUBO's variables.

    Columns without names are in the QUBO's order, or in Qiskit's, which is the reverse.
    """
    _require_usable_order(columns, name, bit_order)
    if not len(columns.values):
        raise InputError(f"{name} holds no reads. Give a file with at least one.")
    order = _order(columns.labels, columns.values.shape[1:], names, name)
    counts = _checked_counts(columns, len(names), name)
    states = _bits(columns.values[:, order[::-1] if bit_order == "qiskit" else order], name)
    energies = None if columns.energies is None else np.repeat(columns.energies, counts)
    return OutsideReads(np.repeat(states, counts, axis=0), energies, columns.info or {})


def _require_usable_order(columns: Columns, name: str, bit_order: str | None) -> None:
    if bit_order is None and columns.needs_order:
        raise InputError(
            f"The bit strings in {name} do not say at which end the first variable is. Give "
            "--bit-order qiskit if it is the last character, as in Qiskit, or --bit-order export "
            "if it is the first."
        )
    if bit_order not in (None, *BIT_ORDERS):
        raise unknown_name("bit order", bit_order, BIT_ORDERS)
    if bit_order is not None and columns.labels is not None:
        raise InputError(f"The reads in {name} name their variables. Leave out --bit-order.")


def _capacity(size: int) -> Capacity:
    reads = min(limits.READS, limits.SAMPLE_BITS // max(size, 1))
    width = NUMBER_CELLS * size + _OTHER_COLUMNS
    what = f"reads of {counted(size, 'variable')}"
    # A SampleSet has lists as long as its reads, and a label may be a list or count as ten cells.
    return Capacity(what, reads + size, max(reads, 10 * width), (reads + 10) * width)


def _from_numpy(array: Array, name: str) -> Columns:
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} does not hold real numbers. Save the reads as 0s and 1s.")
    return Columns(None, np.atleast_2d(array))


def _from_json(record: Any, name: str) -> Columns:
    if are_bit_strings(record, ()):
        return Columns(None, *strings_and_counts(record, name), needs_order=True)
    import dimod

    try:
        if isinstance(record, dict) and record.get("type") == "SampleSet":
            sampleset = dimod.SampleSet.from_serializable(record)
            found, labels = sampleset.record, [str(label) for label in sampleset.variables]
            info = sampleset.info if isinstance(sampleset.info, dict) else {}
            return Columns(labels, found.sample, found.num_occurrences, found.energy, info)
        if all(isinstance(read, dict) for read in record):
            labels = list(record[0])
            if all(len(read) == len(labels) for read in record):
                return Columns(labels, np.array([[r[k] for k in labels] for r in record], float))
        return Columns(None, np.array(record, float).reshape(len(record), -1))
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError):
        raise InputError(
            f"{name} is neither a dimod SampleSet, counts by bit string, nor a list of reads of "
            "one length. Save sampleset.to_serializable(), or Qiskit's get_counts(), as JSON."
        ) from None


def _from_table(table: Table, names: list[str], bit_order: str | None) -> Columns:
    if len(names) > 1:
        table = table.without_titles()
    first, size = table.head(1)[0], len(names)
    if table.data.count(b"\n") > limits.READS:
        # One row may be the heading.
        reads = table.count(most=limits.READS + 2) - 1
        limits.within(f"Reads counted in {table.name}", reads, limits.READS, "Give fewer reads.")
    has_other_heading = bit_order is not None and not all(map(is_number, first.cells))
    if (has_other_heading or _has_bit_strings(table, size)) and not set(names) <= set(first.cells):
        strings, counts = table_of_strings(table, size)
        if counts is None and bit_order is None:
            remedy = "Qiskit's strings are reversed: for those, give the bit order qiskit."
            emit(Note(f"Each line of {table.name} is read as first variable first. {remedy}"))
        return Columns(None, strings, counts, needs_order=counts is not None)
    is_read = all(is_number(cell) for cell in first.cells) and not (
        size > 2 and set(names) <= set(first.cells)
    )
    if is_read:
        _order(None, (len(first.cells),), names, table.name)
        return Columns(None, table.numbers(len(first.cells), counted(len(first.cells), "value")))
    headings = first.cells
    known = set(names)
    extra = {h.lower().replace(" ", "_"): k for k, h in enumerate(headings) if h not in known}
    about_reads = {extra[h] for h in (_ENERGY, *COUNT_HEADINGS, *_PASSED_OVER) if h in extra}
    kept = [k for k in range(len(headings)) if k not in about_reads]
    labels = [headings[k] for k in kept]
    # The headings show a wrong file sooner than its numbers can be read.
    _order(labels, (len(kept),), names, table.name)
    values = table.after(first).numbers(len(headings), f"{len(headings):,} values")
    counts = next((values[:, extra[h]] for h in COUNT_HEADINGS if h in extra), None)
    energies = values[:, extra[_ENERGY]] if _ENERGY in extra else None
    return Columns(labels, values[:, kept], counts, energies)


def _has_bit_strings(table: Table, size: int) -> bool:
    """Whether its first line, or the one under a heading, has the bits of a read run together."""
    rows = table.head(2)
    narrow = (row for row in rows if len(row.cells) < size)
    if any(is_bit_string(cell, size) for row in narrow for cell in row.cells):
        return True
    for row in rows:
        digits = "".join(row.cells).replace(" ", "")
        is_run_together = any(len(cell) > 1 for cell in row.cells[:-1] or row.cells)
        if digits[:size].isdecimal():
            are_bits = len(digits) >= size > 1 and not digits[:size].strip("01")
            return are_bits and (is_run_together or len(row.cells) < size)
    return False


def _order(
    labels: list[str] | None, shape: tuple[int, ...], names: list[str], name: str
) -> list[int]:
    """For each of the QUBO's variables, its column in reads of this shape."""
    remedy = "Give the problem and the QUBO's flags as they were given to export."
    if labels is None:
        if shape != (len(names),):
            raise InputError(
                f"A read in {name} has {counted(shape[0], 'value')}, and the QUBO "
                f"has {counted(len(names), 'variable')}. {remedy}"
            )
        return list(range(len(names)))
    position = {label: k for k, label in enumerate(labels)}
    if len(position) < len(labels):
        twice = Counter(labels).most_common(1)[0][0]
        raise InputError(f"{name} has two columns named {quoted(twice)}. Keep one.")
    numbered = [str(k) for k in range(len(names))]
    if position.keys() == set(numbered) and position.keys().isdisjoint(names):
        return [position[number] for number in numbered]
    if absent := [variable for variable in names if variable not in position]:
        raise InputError(f"{name} lacks the QUBO's variable {quoted(absent[0])}. {remedy}")
    if foreign := sorted(position.keys() - set(names)):
        raise InputError(f"{name} has {quoted(foreign[0])}, which the QUBO does not. {remedy}")
    return [position[variable] for variable in names]


def _bits(values: Array, name: str) -> Array:
    found = set(np.unique(values).tolist())
    if not (found <= {0, 1} or found <= {-1, 1}):
        shown = ", ".join(f"{value:g}" for value in sorted(found)[:6])
        raise InputError(
            f"{name} holds the values {shown}. Reads are all 0 and 1, or all -1 and 1."
        )
    return (values > 0).astype(np.int8)


def _checked_counts(columns: Columns, size: int, name: str) -> Array:
    remedy = "Give fewer reads."
    limits.within(f"Reads in {name}", len(columns.values), limits.READS, remedy)
    counts = np.ones(len(columns.values)) if columns.counts is None else columns.counts
    if ((counts < 0) | np.isinf(counts) | (counts != np.rint(counts))).any() or not counts.any():
        raise InputError(f"{name} has a count of reads that is not a whole number. Correct it.")
    total = int(counts.sum(dtype=float))
    limits.within(f"Reads in {name}", total, limits.READS, remedy)
    limits.within("Reads times variables", total * size, limits.SAMPLE_BITS, remedy)
    return counts.astype(int)
