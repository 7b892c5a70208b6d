"""A program as the flat arrays that the kernels read."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from quboard.core.kinds.terms import starts
from quboard.core.model import Array
from quboard.engines.anneal.constrained.followers import Followers
from quboard.engines.anneal.constrained.groups import HOLE, Assignment
from quboard.engines.anneal.constrained.products import product_entries, with_empty_rows
from quboard.engines.anneal.constrained.program import Program

_ALWAYS_DENSE = 512
"""Up to this many variables, a full table of the couplers fits in the cache."""


class Layout(NamedTuple):
    """What no move changes. An entry is a variable's place in a constraint, counted by column."""

    lower: Array
    upper: Array
    has_objective: bool
    curvature: Array
    """The cost of each variable's square."""
    column_start: Array
    entry_row: Array
    entry_value: Array
    entry_variable: Array
    factors: Array
    """Those of the program's products, term by term."""
    factor_start: Array
    own_factors: Array
    """The same by variable, as positions in ``factors``."""
    coupler_start: Array
    coupler_variable: Array
    coupler_value: Array
    """The objective's matrix of second derivatives, row by row."""
    dense_couplers: Array
    """The same as a full table where that is worth its memory, and otherwise empty."""
    table: Array
    """An assignment's variables. Swaps keep its constraints, so they are not among the rows."""
    loose: Array
    """The variables that are neither in the table nor followers."""
    changes_sides: Array
    """Which variables are loose and have two values. See ``Walker.slot_entry``."""
    followers: Followers
    defining_start: Array
    defining_entry: Array
    """Each follower's entries in its defining constraints."""


def lay_out(
    program: Program, table: Array | None = None, followers: Followers | None = None
) -> Layout:
    """The kernels' form of a program, and of the assignment that was taken out of it."""
    columns, factors = product_entries(program)
    couplers = sparse.csr_array(program.quadratic + program.quadratic.T)
    couplers.sum_duplicates()
    is_dense = couplers.nnz and program.size**2 <= max(_ALWAYS_DENSE**2, 8 * couplers.nnz)
    if table is None:
        table = np.zeros((0, 0), np.int32)
    if followers is None:
        followers = Followers.none()
    is_loose = np.ones(program.size, bool)
    is_loose[table] = False
    # Only chains and followers go from an entry to its variable.
    lengths = np.diff(columns.indptr) if is_loose.any() else 0
    entry_variable = np.repeat(np.arange(program.size, dtype=np.uint32), lengths)
    is_loose[followers.variables], defining = False, np.zeros(0, int)
    if len(followers.variables):
        defined = followers.definitions["follower"][columns.indices]
        defining = np.flatnonzero(defined == entry_variable)
    return Layout(
        lower=_floats(program.lower),
        upper=_floats(program.upper),
        has_objective=bool(program.is_costly.any()),
        curvature=_floats(program.quadratic.diagonal()),
        column_start=_indices(columns.indptr),
        entry_row=_indices(columns.indices),
        entry_value=_floats(columns.data),
        entry_variable=entry_variable,
        factors=factors,
        factor_start=_indices(starts(np.bincount(factors["variable"], minlength=program.size))),
        own_factors=_indices(np.argsort(factors["variable"], kind="stable")),
        coupler_start=_indices(couplers.indptr),
        coupler_variable=_indices(couplers.indices),
        coupler_value=_floats(couplers.data),
        dense_couplers=_floats(couplers.toarray() if is_dense else np.zeros((0, 0))),
        table=_indices(table),
        loose=_indices(np.flatnonzero(is_loose)),
        changes_sides=is_loose & (program.upper - program.lower == 1),
        followers=followers,
        defining_start=_indices(np.searchsorted(defining, columns.indptr)),
        defining_entry=_indices(defining),
    )


def _indices(values: Array) -> Array:
    # Unsigned, so that the compiled code need not test for negative indices.
    return values.astype(np.uint32)


def _floats(values: Array) -> Array:
    # Any other kind of array would have the kernels compiled again.
    return np.require(values, np.float64, ["C", "W"])


def without_assignment(program: Program, assignment: Assignment) -> tuple[Program, Array, Array]:
    """Take out the constraints that swaps keep.

    Every hole gets a new variable. A group that takes one is really left empty, so a constraint
    that forbids the group's holes stands in for the group's own.

    Returns:
        The program, the table without holes, and the original of each constraint. The objective
        differs by a constant on assignments, so that the cheapest choice in a group costs 0.
    """
    first, second, table = assignment.first, assignment.second, assignment.table.copy()
    cheapest = np.append(first.cheapest(program.linear), 0.0)
    kept = np.setdiff1d(
        np.arange(len(program.row_lower)), np.concatenate([first.rows, second.rows])
    )
    program = program.with_only(kept)
    if cheapest.any():
        program = replace(program, linear=program.linear - cheapest[first.owner])
    hole_first, hole_second = np.nonzero(table == HOLE)
    holes = len(hole_first)
    if not holes:
        return program, table, kept

    table[hole_first, hole_second] = program.size + np.arange(holes)
    emptied, row = np.unique(
        np.concatenate([first.rows[hole_first], second.rows[hole_second]]), return_inverse=True
    )
    forbidding = sparse.csr_array((np.ones(2 * holes), (row, np.tile(np.arange(holes), 2))))
    nothing = sparse.csr_array((holes, holes))
    extended = Program(
        lower=np.append(program.lower, np.zeros(holes)),
        upper=np.append(program.upper, np.ones(holes)),
        linear=np.append(program.linear, -cheapest[hole_first]),
        quadratic=sparse.block_diag([program.quadratic, nothing], format="csr"),
        matrix=sparse.block_diag([program.matrix, forbidding], format="csr"),
        row_lower=np.append(program.row_lower, np.zeros(len(emptied))),
        row_upper=np.append(program.row_upper, np.zeros(len(emptied))),
        products=program.products and with_empty_rows(program.products, len(emptied)),
    )
    return extended, table, np.concatenate([kept, emptied])
