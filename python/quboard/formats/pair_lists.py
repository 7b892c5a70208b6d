"""Read a list of labelled pairs, such as edges, with or without a heading and an index column."""

from __future__ import annotations

import array
import itertools
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from quboard import limits
from quboard.core.exact import Array
from quboard.errors import InputError, counted
from quboard.formats.pairs import Pairs, labels_from, require_size
from quboard.formats.tables import CELL_ERROR, Numbers, Row, Table, is_number, number_in, quoted
from quboard.runtime.events import Note, emit

_FIRST = re.compile(r"source|src|from|tail|start|origin|row|u|i|(node|vertex|var(iable)?)[1aiu]")
_SECOND = re.compile(
    r"target|dst|dest(ination)?|to|head|end|col(umn)?|v|j|(node|vertex|var(iable)?)[2bjv]"
)
_VALUE = re.compile(r"(edge)?weights?|w|value|bias|coefficient|cost")
_MEASURE = re.compile(r"(weight|value|cost|dist|distance|length|km|mile|capacity|strength|score)s?")
_FIRST_MARK = re.compile(rf"{_FIRST.pattern}|1|a|x|first|left")
_SECOND_MARK = re.compile(rf"{_SECOND.pattern}|2|b|y|second|right")
_HEADING_WORD = re.compile(r"[0-9]+|[A-Z]+(?![a-z])|[^\W\d_][^\W\d_A-Z]*")
_COMMENT_OR_NAME = re.compile(rb"\n[ \t]*+(([#%])[^\s#%][^\n]{0,1000})")
_IGNORED = re.compile(
    r"|id|index|no|nr|unnamed0|edge(id)?|key|label|type|name|(note|comment|remark)s?"
)
_NOT_PLAIN = re.compile(rb'["#%]')
# 007 and +7 are names of their own, which NumPy would read as 7.
_PADDED = re.compile(rb"0(?<![0-9.eE+]0)(?<![eE]-0)[0-9]"), re.compile(rb"\+(?<![eE]\+)")


@dataclass(frozen=True)
class _PairColumns:
    """Which cells of a line hold the two labels and the value."""

    width: int
    first: int = 0
    second: int = 1
    value: int | None = None

    @classmethod
    def in_order(cls, width: int, skipped: int = 0) -> _PairColumns:
        return cls(width, skipped, skipped + 1, skipped + 2 if width > skipped + 2 else None)


def listed_pairs(
    table: Table, *, certain: bool = False, valued: bool = False
) -> tuple[Pairs, Table]:
    """Lines of two labels and perhaps a value, and the table from the first such line on.

    Args:
        table: The lines, perhaps under a heading and beside an index column.
        certain: Take a first line that could be a heading or a pair for a pair.
        valued: Refuse pairs without a value. Otherwise such have the value 1.
    """
    pairs, body = _listed_pairs(table, certain, valued)
    _refuse_commented_names(body, pairs)
    return pairs, body


def _listed_pairs(table: Table, certain: bool, valued: bool) -> tuple[Pairs, Table]:
    top, *below = table.head(2)
    # R leaves the index column without a heading.
    cells = top.cells
    if below and len(below[0].cells) == len(cells) + 1:
        cells = ["", *cells]
    body = table.after(top)
    if not cells[0] or not any(map(is_number, cells)):
        named, skipped = _columns_by_heading(cells), 0 if cells[0] else 1
        evident = named or _columns_by_kind(cells)
        columns = evident or _PairColumns.in_order(len(cells), skipped)
        if len(cells) < 2 + skipped or (not evident and len(cells) > 3 + skipped):
            raise _unclear_columns(table, top)
        if valued and columns.value is None:
            table.require_width(top, columns.width + 1, "two labels and a number")
        pairs = _pairs(body, columns)
        if _is_heading(table, top, pairs, columns, named=named is not None, certain=certain):
            if not evident and not certain and columns.value is not None:
                _refuse_doubtful_order(table, top, pairs)
            return pairs, body
    if valued:
        table.require_width(top, 3, "two labels and a number")
    if len(top.cells) not in (2, 3):
        raise _unclear_columns(table, top)
    columns = _columns_by_comment(table, top) or _PairColumns.in_order(len(top.cells))
    return _pairs(table, columns), table


def _unclear_columns(table: Table, top: Row) -> InputError:
    return table.fault(
        top.line,
        f"{quoted(' '.join(top.cells))} has {counted(len(top.cells), 'cell')}, where two labels "
        "and perhaps a number should be. Keep only those, under the heading source, target, "
        "weight if you like, and start any comment with #.",
    )


def is_pair_heading(cells: list[str]) -> bool:
    """Whether a line names the columns of a list of pairs, as source, target, weight does."""
    return _columns_by_heading(cells) is not None


def _columns_by_heading(cells: list[str]) -> _PairColumns | None:
    words = [re.sub(r"[\W_]", "", cell.lower()) for cell in cells]
    first, second, value = (
        [k for k, word in enumerate(words) if pattern.fullmatch(word)]
        for pattern in (_FIRST, _SECOND, _VALUE)
    )
    if len(first) != 1 or len(second) != 1:
        return None
    others = [k for k, word in enumerate(words) if not _IGNORED.fullmatch(word)]
    values = value or [k for k in others if k not in first + second]
    if len(values) > 1:
        return None
    return _PairColumns(len(cells), first[0], second[0], values[0] if values else None)


def _columns_by_kind(cells: list[str]) -> _PairColumns | None:
    """The columns under headings of the user's own, such as km, city1, city2."""
    words = [[word.lower() for word in _HEADING_WORD.findall(cell)] for cell in cells]
    used = [k for k, each in enumerate(words) if not _IGNORED.fullmatch("".join(each))]
    if len(used) not in (2, 3) or len(cells) < 3:
        return None
    for first, second in itertools.permutations(used, 2):
        rest = [k for k in used if k not in (first, second)]
        # In col0, col1, col2 the numbers only count the columns.
        is_series = any(_differences(words[first], words[k]) for k in rest)
        marks = _differences(words[first], words[second])
        are_ends = marks and _FIRST_MARK.fullmatch(marks[0]) and _SECOND_MARK.fullmatch(marks[1])
        if are_ends and not is_series:
            return _PairColumns(len(cells), first, second, rest[0] if rest else None)
    measures = [k for k in used if _is_measure(cells[k])]
    if len(used) == 3 and len(measures) == 1:
        first, second = (k for k in used if k not in measures)
        return _PairColumns(len(cells), first, second, measures[0])
    return None


def _is_measure(heading: str) -> bool:
    """Whether a heading is like Total cost (EUR), and not like cost centre."""
    words = _HEADING_WORD.findall(heading.partition("(")[0])
    return bool(words and _MEASURE.fullmatch(words[-1].lower()))


def _differences(one: list[str], other: list[str]) -> tuple[str, str] | None:
    """The one word in which two headings of several words differ, if they are so alike."""
    if len(one) != len(other) or len(one) < 2:
        return None
    differing = [pair for pair in zip(one, other, strict=True) if pair[0] != pair[1]]
    return differing[0] if len(differing) == 1 else None


def _columns_by_comment(table: Table, top: Row) -> _PairColumns | None:
    """The columns that a comment just above the first line names, as NumPy's savetxt has it."""
    above = table.data[table.start : top.end].rstrip(b"\n").rpartition(b"\n")[0]
    cells = table.comment_cells(above.rpartition(b"\n")[2])
    if len(cells) != len(top.cells) or len(cells) != 3:
        return None
    # Prose may have a word such as cost in it, so both ends must be named.
    named = _columns_by_heading(cells)
    return named if named and named.value is not None else None


def _refuse_doubtful_order(table: Table, top: Row, pairs: Pairs) -> None:
    """Refuse unknown headings where the last column shares far more with another than they do."""
    labels: Any = pairs.labels
    if not labels or _VALUE.fullmatch(top.cells[-1].lower()) or _is_measure(top.cells[-1]):
        return
    if isinstance(labels[0], str):
        if not all(map(is_number, labels)):
            return
        labels = list(map(number_in, labels))
    first, second = (np.take(labels, np.unique(ends)) for ends in (pairs.first, pairs.second))
    with_last = max(np.isin(ends, pairs.values).sum() for ends in (first, second))
    if with_last > 2 * np.isin(first, second).sum():
        raise table.fault(
            top.line,
            f"{quoted(' '.join(top.cells))} does not say which column is the weight, and the last "
            "one looks like labels. Call the columns source, target and weight, in their order.",
        )


def _refuse_commented_names(body: Table, pairs: Pairs) -> None:
    """A line such as ``#a,b`` may be a pair as well as a comment."""
    if not len(pairs.values) or not any(mark in body.data for mark in b"#%"):
        return
    top, are_named = body.head(1)[0], isinstance(pairs.labels[0], str)
    data = b"\n" + body.data
    for found in _COMMENT_OR_NAME.finditer(data, body.start):
        cells, mark = body.comment_cells(found[1]), found[2].decode()
        if len(cells) != len(top.cells) or is_pair_heading(cells):
            continue
        is_alike = any(map(is_number, cells[1:])) or not any(map(is_number, top.cells[2:]))
        # Among numbered nodes, #1 2 is a pair that someone has commented out.
        if is_alike and (are_named or cells[1].startswith(("#", "%"))):
            raise body.fault(
                data.count(b"\n", 0, found.start(1)),
                f"{mark} may start a comment or a node's name here. Put a name in "
                f"double quotes, or a space after the {mark} of a comment.",
            )


def _is_heading(
    table: Table, top: Row, below: Pairs, columns: _PairColumns, *, named: bool, certain: bool
) -> bool:
    """Whether a first line without numbers names the columns, and is not a pair itself."""
    if columns.width > 3 or not top.cells[0] or columns.width != len(top.cells):
        return True
    if named and columns.width == 3:
        return True
    if not len(below.values):
        return named
    if not isinstance(below.labels[0], str):
        return True
    if top.cells[0] in below.labels or top.cells[1] in below.labels:
        return False
    if named or columns.width == 3:
        return True
    if certain:
        return False
    raise table.fault(
        top.line,
        f"{quoted(top.cells[0])} and {quoted(top.cells[1])} appear nowhere else, so this may be a "
        "heading or an edge. Make the heading source, target; or give --layout edges if it is "
        "an edge.",
    )


def _pairs(table: Table, columns: _PairColumns) -> Pairs:
    return (
        _numbered_pairs(table, columns)
        or _plainly_named_pairs(table, columns)
        or _pairs_line_by_line(table, columns)
    )


def _numbered_pairs(table: Table, columns: _PairColumns) -> Pairs | None:
    """The pairs at NumPy's speed, if all labels are plain integers."""
    kinds = [float if k == columns.value else np.int64 for k in range(columns.width)]
    found = table.plain([(str(k), kind) for k, kind in enumerate(kinds)])
    if found is None or any(pattern.search(table.data, table.start) for pattern in _PADDED):
        return None
    found = found.ravel()
    values = np.ones(len(found)) if columns.value is None else found[str(columns.value)].copy()
    ends = np.concatenate([found[str(columns.first)], found[str(columns.second)]])
    del found
    return _with_sorted_labels(ends, values)


def _with_sorted_labels(ends: Array, values: Array) -> Pairs:
    """Pairs from the integer labels of all first ends and then all second ends."""
    positions: Array
    least, span = int(ends.min()), int(np.ptp(ends)) + 1
    if span <= 2 * limits.NODES:
        # A table of the labels takes a fraction of the time and memory of sorting them.
        ends -= least
        used = np.zeros(span, bool)
        used[ends] = True
        distinct = np.flatnonzero(used) + least
        positions = (np.cumsum(used, dtype=np.int32) - 1)[ends]
    else:
        distinct, positions = np.unique(ends, return_inverse=True)
    labels = range(least, least + span) if len(distinct) == span else tuple(distinct.tolist())
    return Pairs.of(labels, positions[: len(values)], positions[len(values) :], values)


def _plainly_named_pairs(table: Table, columns: _PairColumns) -> Pairs | None:
    """The pairs split at NumPy's speed, if no line needs cleaning."""
    fields = [(str(k), float if k == columns.value else object) for k in range(columns.width)]
    position: dict[str, int] = defaultdict(itertools.count().__next__)
    ends, values = [], []
    for part in table.parts():
        found = None if _NOT_PLAIN.search(part.data) else part.plain(fields)
        if found is None:
            return None
        names = np.hstack([found[str(columns.first)], found[str(columns.second)]]).ravel().tolist()
        ends.append(np.fromiter(map(position.__getitem__, names), np.int32))
        require_size(len(position), 0, table.name)
        if columns.value is not None:
            values.append(found[str(columns.value)].ravel().copy())
    if not ends or not all(name and name == name.strip() for name in position):
        return None
    first, second = np.concatenate(ends).reshape(-1, 2).T
    numbers = np.concatenate(values) if values else np.ones(len(first))
    return _with_names(table, list(position), first, second, numbers)


def _pairs_line_by_line(table: Table, columns: _PairColumns) -> Pairs:
    position: dict[str, int] = {}
    first, second, numbers = array.array("i"), array.array("i"), Numbers(table)
    needed = max(columns.first, columns.second, columns.value or 0) + 1
    expected = "two labels" if columns.value is None else "two labels and a number"
    for row in table.rows():
        cells = row.cells
        if not needed <= len(cells) <= columns.width:
            table.require_width(row, columns.width, expected)
        one, other = cells[columns.first], cells[columns.second]
        if not one or not other:
            raise table.fault(row.line, "a label is missing. Fill it in, or delete the line.")
        if CELL_ERROR.match(one) or CELL_ERROR.match(other):
            raise table.fault(row.line, "a label is a spreadsheet's error. Correct its formula.")
        first.append(position.setdefault(one, len(position)))
        second.append(position.setdefault(other, len(position)))
        if len(position) > limits.NODES:
            require_size(len(position), 0, table.name)
        if columns.value is not None:
            numbers.add(cells[columns.value], row.line)
    values = np.ones(len(first)) if columns.value is None else numbers.array()
    return _with_names(table, list(position), first, second, values)


def _with_names(table: Table, names: list[str], first: Any, second: Any, values: Array) -> Pairs:
    _refuse_lookalikes(table, names)
    labels = labels_from(names)
    if labels and not isinstance(labels[0], str):
        return _with_sorted_labels(np.array(labels)[np.concatenate([first, second])], values)
    _note_names_that_differ_in_case(table, names)
    return Pairs.of(labels, first, second, values)


def _refuse_lookalikes(table: Table, names: list[str]) -> None:
    """Refuse names that look the same, such as é as one character and as two."""
    if all(map(str.isascii, names)):
        return
    if both := _two_alike(names, partial(unicodedata.normalize, "NFKC")):
        raise InputError(
            f"{table.name} has {both}, which look alike but are different characters. "
            "Spell them the same, or rename one."
        )


def _note_names_that_differ_in_case(table: Table, names: list[str]) -> None:
    """They may be meant, as a and A on two sides of a graph, or be a slip of the keys."""
    if both := _two_alike(names, str.casefold):
        emit(Note(f"{table.name}: {both} are two different names."))


def _two_alike(names: list[str], plain: Callable[[str], str]) -> str | None:
    """The first two names with one plain form, as a message quotes them."""
    seen: dict[str, str] = {}
    for name in names:
        other = seen.setdefault(plain(name), name)
        if other != name:
            return f"{quoted(other)} and {quoted(name)}"
    return None
