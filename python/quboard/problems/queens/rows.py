"""The rules of N-Queens as rows of a Model, for a whole board or a part of one."""

from __future__ import annotations

import numpy as np

from quboard.core.model import Array, Family, Rows


def placement_rows(rows: Array, columns: Array, i: Array, j: Array) -> list[Rows]:
    """The rules for queens on some rows and columns of a board.

    Variable k is a queen at ``rows[i[k]]``, ``columns[j[k]]``.
    """
    each, width = np.arange(len(i)), len(i)
    groups = [
        Rows.of(Family("row", (len(rows),)), i, each, width, (1, 1)),
        Rows.of(Family("column", (len(columns),)), j, each, width, (1, 1)),
    ]
    for name, key in (("diagonal", rows[i] - columns[j]), ("antidiagonal", rows[i] + columns[j])):
        _, line, cells = np.unique(key, return_inverse=True, return_counts=True)
        long = cells > 1
        kept, number = long[line], np.cumsum(long) - 1
        family = Family(name, (int(long.sum()),))
        groups.append(Rows.of(family, number[line[kept]], each[kept], width, (-np.inf, 1)))
    return groups
