"""Fold the columns that writers add for a constant, a range or products back into those."""

from __future__ import annotations

import re
from dataclasses import replace

import numpy as np

from quboard.core.exact import Array, rational
from quboard.formats.models.draft import Draft
from quboard.formats.models.sums import exact_add

ONE = "ONE_VAR_CONSTANT"
"""Pyomo's column for the number 1, which Quboard's exports use too."""
ONE_ROW = "c_e_ONE_VAR_CONSTANT"
"""The row that fixes it where no bound does."""

EPIGRAPHS = {"quadobj": "quadobjvar", "qmatrix": "qmatrixvar"}
"""The row in which SCIP keeps an objective's products, and the column that stands for them."""

_RANGE_PREFIXES = ("Rg", "MPS_Rg", "~r_")
_GLPK_RANGE = re.compile(r"~r_[0-9]+")


def is_helper_name(name: str) -> bool:
    """Whether some writer gives this name to a column of its own."""
    return name in (ONE, "Constant", "__dummy", *EPIGRAPHS.values()) or name.startswith(
        _RANGE_PREFIXES
    )


def folded(draft: Draft, *, is_lp: bool) -> Draft:
    """The draft without helper columns.

    A name alone makes no helper: the column must also be continuous, and be bounded and used
    just as its writer would have it.
    """
    for row_name, column_name in EPIGRAPHS.items():
        draft = _without_epigraph(draft, row_name, column_name)
    draft = _without_fixed(draft, ONE, value=1, row_name=ONE_ROW)
    draft = _without_fixed(draft, "__dummy", value=0, row_name="_dummy")
    if is_lp:
        # Gurobi and OR-Tools need no such column in MPS, and put it in the objective only.
        column = _continuous_column(draft, "Constant")
        if column is not None and column not in draft.rows.matrix.indices and draft.costs[column]:
            draft = _without_fixed(draft, "Constant", value=1, row_name=None)
    return _without_range_slacks(draft)


def _without_epigraph(draft: Draft, row_name: str, column_name: str) -> Draft:
    """Put the products of SCIP's row for them back into the objective.

    SCIP has linear objectives only. It minimises t with ``products - t <= 0`` instead.
    """
    rows = draft.rows
    if not rows.has_products.any() or rows.names.count(row_name) != 1:
        return draft
    column, at = _continuous_column(draft, column_name), np.array([rows.names.index(row_name)])
    row = rows.only(at)
    if not (
        column is not None
        and not row.is_indicator[0]
        and (row.matrix.indices.tolist(), row.matrix.data.tolist()) == ([column], [-1])
        and np.count_nonzero(rows.matrix.indices == column) == 1
        and (draft.lower[column], draft.upper[column], draft.costs[column]) == (-np.inf, np.inf, 1)
        and (row.lower[0], row.upper[0]) == ((0, np.inf) if draft.maximise else (-np.inf, 0))
    ):
        return draft
    factors = row.products.factors
    products = factors[::2], factors[1::2], row.products.coefficients
    first, second, coefficients = map(np.append, draft.products, products)
    draft = replace(draft, products=(first, second, coefficients))
    return draft.without_rows(at).without_columns(np.array([column]))


def _may_be_helpers(draft: Draft) -> Array:
    return ~draft.integer & draft.only_linear()


def _continuous_column(draft: Draft, name: str) -> int | None:
    if name not in draft.names:
        return None
    column = draft.names.index(name)
    return column if _may_be_helpers(draft)[column] else None


def _without_fixed(draft: Draft, name: str, *, value: int, row_name: str | None) -> Draft:
    """Put ``value`` in the place of a column that its bounds or the named row fix there."""
    column = _continuous_column(draft, name)
    if column is None or not draft.lower[column] <= value <= draft.upper[column]:
        return draft
    fixing_rows = [
        row
        for row, given in enumerate(draft.rows.names)
        if given == row_name and _fixes(draft, row, column, value)
    ]
    if not fixing_rows and draft.lower[column] != draft.upper[column]:
        return draft
    shift = -value * draft.rows.matrix[:, [column]].toarray().ravel()
    draft = draft.with_rows(
        lower=exact_add(draft.rows.lower, shift), upper=exact_add(draft.rows.upper, shift)
    )
    draft = replace(draft, constant=draft.constant + value * rational(draft.costs[column]))
    return draft.without_rows(np.array(fixing_rows, int)).without_columns(np.array([column]))


def _fixes(draft: Draft, row: int, column: int, value: int) -> bool:
    entries = draft.rows.matrix[[row]]
    alone = entries.indices.tolist() == [column] and entries.data[0] == 1
    alone = alone and draft.rows.is_linear[row]
    return alone and draft.rows.lower[row] == draft.rows.upper[row] == value


def _without_range_slacks(draft: Draft) -> Draft:
    """Turn ``terms + slack = side``, as Gurobi and GLPK write a range, back into the range."""
    uses = np.bincount(draft.rows.matrix.indices, minlength=len(draft.names))
    possible = _may_be_helpers(draft) & (uses == 1) & (draft.costs == 0) & (draft.lower == 0)
    named = [
        column
        for column in np.flatnonzero(possible).tolist()
        if draft.names[column].startswith(_RANGE_PREFIXES)
    ]
    if not named:
        return draft
    entries = draft.rows.matrix[:, named].tocsc()
    slack_of = {
        row: (column, sign)
        for column, row, sign in zip(named, entries.indices.tolist(), entries.data, strict=True)
        if draft.rows.lower[row] == draft.rows.upper[row]
        and _is_range_slack(draft.names[column], draft.rows.names[row], sign)
    }
    rows = np.array(list(slack_of), int)
    columns = np.array([column for column, _ in slack_of.values()], int)
    added = np.array([sign > 0 for _, sign in slack_of.values()], bool)
    lower, upper = draft.rows.lower.copy(), draft.rows.upper.copy()
    lower[rows[added]] = exact_add(lower[rows[added]], -draft.upper[columns[added]])
    upper[rows[~added]] = exact_add(upper[rows[~added]], draft.upper[columns[~added]])
    return draft.with_rows(lower=lower, upper=upper).without_columns(columns)


def _is_range_slack(name: str, row_name: str, coefficient: float) -> bool:
    if _GLPK_RANGE.fullmatch(name):
        return coefficient == -1
    return name in (f"Rg{row_name}", f"MPS_Rg{row_name}") and abs(coefficient) == 1
