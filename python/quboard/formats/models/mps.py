"""Read the MPS format, free or fixed, with the habits of the programs that write it."""

from __future__ import annotations

import re
from dataclasses import replace

import numpy as np

from quboard.core.exact import Array
from quboard.errors import InputError, TooLarge
from quboard.formats.models import mps_kinds
from quboard.formats.models.draft import Draft, binary_bounds
from quboard.formats.models.mps_lines import Index, Lines, fixed_words, free_words, sections_of
from quboard.formats.models.rows import AnyRows
from quboard.formats.models.sums import Entries, exact_add, exact_sums, exact_total, sparse_matrix
from quboard.formats.models.words import Words, in_order_of_appearance, some
from quboard.runtime.events import Note, emit

NEGATED = "quboard-negated: this is a maximisation, written as the minimisation of its negative"
"""The comment by which Quboard's own export keeps its sense."""

_PULP_MAXIMISES = re.compile(rb"\*SENSE: *Max", re.IGNORECASE)
_PULP_3_NUMBER = re.compile(rb"\.[0-9]{12}e(?:\+|-0)")
_PULP_4_NUMBER = re.compile(rb"\.[0-9]{12}e(?:[0-9]|-[1-9]\s)")
_PULP_TINY_NUMBER = re.compile(rb"\.[0-9]{12}e-")
_GLPK_HEADER = re.compile(rb"\* Non-zeros: +[0-9]+\s+\* Format: +(Free|Fixed) MPS")
_SENSES = {
    **dict.fromkeys(("MAX", "MAXIMIZE", "MAXIMISE", "MAXIMUM", "-1"), True),
    **dict.fromkeys(("MIN", "MINIMIZE", "MINIMISE", "MINIMUM", "1", "+1"), False),
}
_ROW_TYPES = ("N", "L", "G", "E")
_FREE, _AT_MOST, _AT_LEAST, _EQUAL = range(4)
_BOUND_TYPES = ("UP", "LO", "FX", "LI", "UI", "FR", "MI", "PL", "BV", "SC", "SI")
_HEAD_BYTES = 4000


def read_mps(data: bytes, name: str) -> Draft:
    """The model that an MPS file states."""
    try:
        return _draft(free_words(data, name), data)
    except TooLarge:
        raise
    except InputError:
        # Only fixed MPS has blanks in names or leaves a name out, and free MPS cannot read those.
        words = fixed_words(data, name)
        if words is None:
            raise
    return _draft(words, data)


def _draft(words: Words, data: bytes) -> Draft:
    sections = sections_of(words)
    rows, types = _rows(sections["ROWS"])
    objective = _objective_row(sections["OBJNAME"], rows, types)
    columns, integer, (row, column, coefficients) = _columns(
        sections["COLUMNS"], rows, mps_kinds.bounded_factors(sections)
    )
    sides = _by_row(sections["RHS"], rows)
    row_lower, row_upper = _row_bounds(types, sides, _by_row(sections["RANGES"], rows))
    lower, upper, integer, semi = _bounds(sections["BOUNDS"], columns, integer)
    constant = -np.nan_to_num(sides[objective : objective + 1], posinf=np.inf, neginf=-np.inf)
    if np.isinf(constant).any():
        raise InputError(f"{words.name}: the objective's constant is infinite. Correct its RHS.")
    if not len(sections["OBJSENSE"].start) and _GLPK_HEADER.search(data[:_HEAD_BYTES]):
        # GLPK alone takes the objective's right-hand side for its constant, not for the negative.
        constant = -constant
        emit(Note(f"{words.name} is read as a minimisation: GLPK writes the sense in LP only."))
    constrains = types != _FREE
    is_entry, is_cost = constrains[row], row == objective
    renumbered = np.cumsum(constrains, dtype=np.int32) - 1
    entries = renumbered[row[is_entry]], column[is_entry], coefficients[is_entry]
    products, in_rows = mps_kinds.products(sections, columns, rows, objective)
    switch, when = mps_kinds.conditions(sections["INDICATORS"], columns, rows, objective)
    draft = Draft(
        names=words.spelt(columns.ids),
        lower=lower,
        upper=upper,
        integer=integer,
        rows=AnyRows(
            names=words.spelt(rows.ids[constrains]),
            lower=row_lower[constrains],
            upper=row_upper[constrains],
            matrix=sparse_matrix(entries, (int(constrains.sum()), len(columns))),
            products=in_rows.only(np.flatnonzero(constrains)),
            switch=switch[constrains],
            when=when[constrains],
        ),
        costs=exact_sums(column[is_cost], coefficients[is_cost], len(columns)),
        products=products,
        constant=exact_total(constant),
        maximise=_maximises(sections["OBJSENSE"], data),
        others=(mps_kinds.sets(sections["SOS"], columns),),
    ).with_semi_continuous(semi)
    if free := words.spelt(rows.ids[np.setdiff1d(np.flatnonzero(~constrains), [objective])]):
        emit(Note(f"{words.name}: {some(free)} left out, as a free row constrains nothing."))
    is_own_negation = NEGATED.encode() in data[:_HEAD_BYTES]
    if is_own_negation or _is_negated_by_pulp(sections["OBJSENSE"], data):
        first, second, coefficients = draft.products
        return replace(
            draft,
            costs=0 - draft.costs,
            products=(first, second, -coefficients),
            constant=-draft.constant,
            maximise=draft.maximise != is_own_negation,
        )
    return draft


def _maximises(lines: Lines, data: bytes) -> bool:
    words = lines.words
    lines.require((1,), "a sense is one word. Write MAX or MIN.")
    senses = set()
    for position in lines.start.tolist():
        if words.text(position).upper() not in _SENSES:
            raise words.error(position, "{word} is not a sense. Write MAX or MIN.")
        senses.add(_SENSES[words.text(position).upper()])
        if len(senses) > 1:
            raise words.error(position, "the file gives both senses. Keep one.")
    return senses.pop() if senses else bool(_PULP_MAXIMISES.search(data[:_HEAD_BYTES]))


def _is_negated_by_pulp(senses: Lines, data: bytes) -> bool:
    """Under ``*SENSE:Maximize``, PuLP 4 negates the costs and PuLP 3 does not.

    Only their exponents tell the two apart: PuLP 3 writes e+00 and e-02, and PuLP 4 e0 and e-2.
    """
    if len(senses.start) or not _PULP_MAXIMISES.search(data[:_HEAD_BYTES]):
        return False
    if _PULP_4_NUMBER.search(data):
        return True
    if not _PULP_3_NUMBER.search(data) and _PULP_TINY_NUMBER.search(data):
        raise InputError(
            f"{senses.words.name} does not show whether PuLP negated its costs. "
            "Write it with writeMPS(path, with_objsense=True)."
        )
    return False


def _rows(lines: Lines) -> tuple[Index, Array]:
    words = lines.words
    types = words.among(lines.start, _ROW_TYPES)
    words.refuse(
        lines.start[(types == _FREE) & (lines.count == 6)],
        "Quboard does not take several objectives. Keep one.",
    )
    lines.require((2,), "a line of ROWS has a type and a name. Check it.")
    words.refuse(lines.start[types < 0], "{word} is no type of row. Write N, L, G or E.")
    names = lines.start + 1
    rows = Index.of(words, words.ids[names], "the row {word} is not in ROWS. Add it there.")
    words.refuse(
        names[rows.at(names) != np.arange(len(rows))], "two rows are called {word}. Rename one."
    )
    return rows, types


def _objective_row(named: Lines, rows: Index, types: Array) -> int:
    """The row that OBJNAME names, or the first free one, or a row past the last."""
    named.require((1,), "OBJNAME takes one name. Check it.")
    named.words.refuse(named.start[1:], "OBJNAME names a second row, {word}. Keep one.")
    chosen = rows.at(named.start)
    named.words.refuse(
        named.start[types[chosen] != _FREE], "the objective {word} is not of type N. Make it so."
    )
    return int(np.concatenate([chosen, np.flatnonzero(types == _FREE), [len(rows)]])[0])


def _columns(lines: Lines, rows: Index, more: Array) -> tuple[Index, Array, Entries]:
    """The columns, with those at the positions ``more``, their integer marks, and the entries."""
    words = lines.words
    by_marker = "Quboard does not take SOS constraints as markers. List them in a section SOS."
    typed = lines[lines.count == 4]
    words.refuse(typed.start[typed.holding(3, ["'SOSORG'"])], by_marker)
    lines.require((3, 5), "a line of COLUMNS has a column, then one or two rows with values.")
    is_marker = words.among(lines.start + 1, ["'MARKER'"]) == 0
    markers = lines.start[is_marker] + 2
    kinds = words.among(markers, ["'INTEND'", "'INTORG'", "'SOSORG'"])
    words.refuse(markers[kinds == 2], by_marker)
    words.refuse(markers[kinds < 0], "{word} is no marker. Write 'INTORG' or 'INTEND'.")
    marked = np.append(0, kinds).astype(bool)[np.cumsum(is_marker)][~is_marker]
    lines = lines[~is_marker]
    ids = in_order_of_appearance(words.ids[np.append(lines.start, more)], len(words.vocabulary))
    columns = Index.of(words, ids, "the column {word} is not in COLUMNS. Add it there.")
    column = columns.at(lines.start)
    integer = np.zeros(len(columns), bool)
    integer[column[marked]] = True
    words.refuse(
        lines.start[integer[column] & ~marked],
        "{word} stands both inside and outside the integer markers. Keep its lines together.",
    )
    double = lines.count == 5
    pairs = np.concatenate([lines.start + 1, lines.start[double] + 3])
    entries = rows.at(pairs), np.concatenate([column, column[double]]), words.numbers(pairs + 1)
    return columns, integer, entries


def _by_row(lines: Lines, rows: Index) -> Array:
    """The value that RHS or RANGES gives each row, or NaN."""
    lines.require((2, 3, 4, 5), "this line should hold one or two rows with their values.")
    # The name of the set may be left out.
    first = lines.start + lines.count % 2
    pairs = np.sort(np.concatenate([first, first[lines.count >= 4] + 2]))
    row, numbers = rows.at(pairs), lines.words.numbers(pairs + 1, bounds=True)
    values = np.full(len(rows), np.nan)
    values[row] = numbers
    lines.words.refuse(pairs[values[row] != numbers], "the row {word} gets two values. Keep one.")
    return values


def _row_bounds(types: Array, sides: Array, ranges: Array) -> tuple[Array, Array]:
    sides = np.where(np.isnan(sides), 0, sides)
    lower = np.where(types == _AT_MOST, -np.inf, sides)
    upper = np.where(types == _AT_LEAST, np.inf, sides)
    ranged = ~np.isnan(ranges) & np.isfinite(sides)
    downward = ranged & ((types == _AT_MOST) | ((types == _EQUAL) & (ranges < 0)))
    upward = ranged & ~downward
    lower[downward] = exact_add(sides[downward], -np.abs(ranges[downward]))
    upper[upward] = exact_add(sides[upward], np.abs(ranges[upward]))
    return lower, upper


def _bounds(lines: Lines, columns: Index, marked: Array) -> tuple[Array, Array, Array, Array]:
    """Each column's bounds and whether it is an integer, and the semi-continuous columns."""
    words = lines.words
    types = words.among(lines.start, _BOUND_TYPES)

    def of_type(*names: str) -> Array:
        return np.isin(types, [_BOUND_TYPES.index(name) for name in names])

    known = ", ".join(_BOUND_TYPES)
    words.refuse(lines.start[types < 0], f"{{word}} is no type of bound. Write one of {known}.")
    valued = of_type("UP", "LO", "FX", "LI", "UI")
    form = "a line of BOUNDS has a type, the name of a set, a column and a value."
    lines[valued].require((3, 4), form)
    lines.require((2, 3, 4), form)
    # The name of the set may be left out, and a type that needs no value may have one.
    last = lines.start + lines.count - 1
    ends_in_value = valued | (lines.count == 4)
    ends_in_value |= (lines.count == 3) & ~columns.has(last) & columns.has(last - 1)
    column = columns.at(last - ends_in_value)
    is_named = lines.count - ends_in_value == 3
    _require_one_set(
        words, lines.start[is_named], column[is_named] * len(_BOUND_TYPES) + types[is_named]
    )
    value = np.zeros(len(column))
    value[ends_in_value] = words.numbers(last[ends_in_value], bounds=True)

    lower, upper = np.zeros(len(columns)), np.full(len(columns), np.inf)
    # By the format's old rule, a marked integer with no bound at all is binary.
    upper[marked] = 1
    upper[column] = np.inf
    valued |= of_type("SC", "SI") & ends_in_value
    sets_lower = of_type("LO", "LI", "FX", "FR", "MI")
    sets_upper = of_type("UP", "UI", "FX", "FR", "PL") | (of_type("SC", "SI") & valued)
    upper[column[sets_upper]] = np.where(valued, value, np.inf)[sets_upper]
    lower[upper < 0] = -np.inf
    lower[column[sets_lower]] = np.where(valued, value, -np.inf)[sets_lower]
    binary = column[of_type("BV")]
    lower[binary], upper[binary] = binary_bounds(lower[binary], upper[binary])
    lifted = np.setdiff1d(np.flatnonzero(upper < 0), np.append(column[sets_lower], binary))
    if names := words.spelt(columns.ids[lifted]):
        cause = "with a negative upper bound and no lower one"
        emit(Note(f"{words.name}: {cause}, {some(names)} taken to be unbounded below."))
    integer = marked.copy()
    integer[column[of_type("LI", "UI", "BV", "SI")]] = True
    return lower, upper, integer, column[of_type("SC", "SI")]


def _require_one_set(words: Words, starts: Array, bounds: Array) -> None:
    """Refuse a bound that two sets give, since they are alternatives."""
    sets = words.ids[starts + 1]
    last_set = np.zeros(bounds.max(initial=0) + 1, sets.dtype)
    last_set[bounds] = sets
    words.refuse(starts[last_set[bounds] != sets] + 2, "{word} is bounded in two sets. Keep one.")
