"""Read the sections that extend MPS beyond linear models: products, indicators and ordered sets."""

from __future__ import annotations

import numpy as np

from quboard.core.exact import Array
from quboard.core.kinds import OrderedSets, Terms
from quboard.formats.models.draft import ordered_sets
from quboard.formats.models.mps_lines import Index, Lines, Sections
from quboard.formats.models.rows import NO_SWITCH
from quboard.formats.models.sums import Entries, product_terms, sparse_matrix
from quboard.formats.models.words import fortran_floats, some
from quboard.runtime.events import Note, emit


def bounded_factors(sections: Sections) -> Array:
    """Where BOUNDS names a variable of a product or a set. Pyomo leaves such out of COLUMNS."""
    bounds = sections["BOUNDS"]
    words, used = bounds.words, np.zeros(len(bounds.words.vocabulary), bool)
    used[words.ids[sections["SOS"].start]] = True
    for title in ("QUADOBJ", "QMATRIX", "ROW PRODUCTS"):
        starts = sections[title].start[sections[title].count == 3]
        used[words.ids[starts]] = used[words.ids[starts + 1]] = True
    names = bounds.start[bounds.count >= 3] + 2
    return names[used[words.ids[names]]]


def products(
    sections: Sections, columns: Index, rows: Index, objective: int
) -> tuple[Entries, Terms]:
    """The products in the objective, and those in each of the ROWS.

    QCMATRIX lists all of Q for x'Qx. QSECTION lists one triangle, for half of x'Qx.
    """
    lines, words = sections["ROW PRODUCTS"], columns.words
    is_heading = lines.holding(0, ["QCMATRIX", "QSECTION"]) & (lines.count < 3)
    headings, entries = lines[is_heading], lines[~is_heading]
    is_full, is_named = headings.holding(0, ["QCMATRIX"]), headings.count == 2
    owner = np.full(len(is_full), objective)
    owner[is_named] = rows.at(headings.start[is_named] + 1)
    words.refuse(
        headings.start[is_full & (owner == objective)],
        "QCMATRIX needs the name of a constraint. Put the objective's products under QUADOBJ.",
    )
    for each in (entries, sections["QUADOBJ"], sections["QMATRIX"]):
        each.require((3,), "a quadratic entry has two columns and a value. Check it.")
    section = np.cumsum(is_heading)[~is_heading] - 1
    in_objective = owner[section] == objective
    triangle = np.append(sections["QUADOBJ"].start, entries.start[in_objective])
    starts, section = entries.start[~in_objective], section[~in_objective]

    row, first, second = owner[section], columns.at(starts), columns.at(starts + 1)
    values = words.numbers(starts + 2) / np.where((first == second) & ~is_full[section], 2, 1)
    above, below = (
        np.bincount(section, side, len(owner)) for side in (first < second, first > second)
    )
    if lopsided := words.spelt(rows.ids[owner[is_full & ((above == 0) != (below == 0))]]):
        emit(
            Note(
                f"{words.name}: {some(lopsided)} given one triangle in QCMATRIX. Each entry counts "
                "once, as for Gurobi and SCIP. If it is meant to be mirrored, list both."
            )
        )
    return (
        _in_objective(triangle, sections["QMATRIX"].start, columns),
        product_terms(len(rows), [(row, values, first, second)]),
    )


def _in_objective(triangle: Array, full: Array, columns: Index) -> Entries:
    """Half of x'Qx, from the lines that list one triangle of Q and those that list all of it."""
    starts = np.concatenate([triangle, full])
    first, second = columns.at(starts), columns.at(starts + 1)
    values, in_full = columns.words.numbers(starts + 2), np.arange(len(starts)) >= len(triangle)
    listed = first[in_full], second[in_full], values[in_full]
    matrix = sparse_matrix(listed, (len(columns), len(columns)))
    if (matrix != matrix.T).nnz:
        return first, second, values / np.where((first == second) | in_full, 2, 1)
    # One triangle of a symmetric matrix says it all, and keeps each number as it was written.
    kept = ~in_full | (first <= second)
    return first[kept], second[kept], (values / np.where(first == second, 2, 1))[kept]


def conditions(lines: Lines, columns: Index, rows: Index, objective: int) -> tuple[Array, Array]:
    """For each of the ROWS, the column that switches it, and the value at which that is on."""
    words, form = lines.words, "a line of INDICATORS is IF, a row, a column, and 0 or 1. Check it."
    lines.require((4,), form)
    row, values = rows.at(lines.start + 1), words.numbers(lines.start + 3)
    is_formed = lines.holding(0, ["IF"]) & ((values == 0) | (values == 1)) & (row != objective)
    words.refuse(lines.start[~is_formed], form)
    words.refuse(
        lines.start[np.bincount(row)[row] > 1] + 1, "the row {word} has two indicators. Keep one."
    )
    switch, when = np.full(len(rows), NO_SWITCH), np.zeros(len(rows), np.int8)
    switch[row], when[row] = columns.at(lines.start + 2), values
    return switch, when


def sets(lines: Lines, columns: Index) -> OrderedSets:
    """Sets that open with ``S1 [SOS] [name] [priority]``, and members as ``[set] column [weight]``.

    A member without a weight has its place in the set for one.
    """
    words = lines.words
    opens = lines.holding(0, ["S1", "S2"])
    # A column or a set may itself be called S1.
    doubtful = np.flatnonzero(opens & np.isin(lines.count, (2, 3)))
    last = (lines.start + lines.count - 1)[doubtful]
    doubtful, last = doubtful[columns.has(last - 1)], last[columns.has(last - 1)]
    opens[doubtful] = np.isnan(words.mapped(last, fortran_floats))
    heads, members, of_set = lines[opens], lines[~opens], np.cumsum(opens)[~opens] - 1
    words.refuse(members.start[of_set < 0], "{word} does not open a set. Write S1 or S2.")
    heads.require((1, 2, 3, 4), "a set opens with S1 or S2 and its name. Check the line.")
    members.require((1, 2, 3), "a member of a set is a column and its weight. Check the line.")

    place = np.where(heads.holding(1, ["SOS"]) & (heads.count > 2), 2, 1)
    name_ids = words.ids[heads.start + np.minimum(place, heads.count - 1)]
    names = np.where(heads.count > 1, np.array(words.spelt(name_ids), object), "")
    names_set, has_weight = members.count == 3, members.count > 1
    words.refuse(
        members.start[names_set & (words.ids[members.start] != name_ids[of_set])],
        "{word} is not the set that this line stands under. Give a column and its weight.",
    )
    weights = np.arange(len(of_set)) - np.searchsorted(of_set, of_set) + 1.0
    weights[has_weight] = words.numbers((members.start + members.count - 1)[has_weight])
    order = heads.holding(0, ["S2"]) + 1
    return ordered_sets(
        names.tolist(), order, (of_set, weights, columns.at(members.start + names_set))
    )
