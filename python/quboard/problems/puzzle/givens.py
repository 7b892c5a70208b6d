"""A board's givens as arrays: pins, blocked cells and clues."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from quboard.core.model import Array
from quboard.errors import InputError


def cell_name(cell: Array) -> str:
    return f"{cell[0]},{cell[1]}"


def read_cells(what: str, entries: Iterable[Any], n: int, fields: tuple[str, ...]) -> Array:
    """Entries that begin with a row and a column, as a sorted array without repeats."""
    try:
        cells = np.asarray(entries if isinstance(entries, np.ndarray) else list(entries))
    except (TypeError, ValueError):
        cells = np.empty((1, 0))
    if cells.shape[:1] == (0,):
        return np.empty((0, len(fields)), np.int64)
    if cells.shape[1:] != (len(fields),) or cells.dtype.kind not in "iu":
        raise InputError(f"Each {what} must be whole numbers in the form ({', '.join(fields)}).")
    off = ((cells[:, :2] < 1) | (cells[:, :2] > n)).any(axis=1)
    if off.any():
        raise InputError(
            f"The {what} at {cell_name(cells[off][0])} is off the board. "
            f"Rows and columns run from 1 to {n}."
        )
    return np.unique(cells.astype(np.int64), axis=0)


def first_repeat(keys: Array) -> tuple[int, int] | None:
    """The positions of two equal keys, if any."""
    order = np.argsort(keys, kind="stable")
    same = np.flatnonzero(np.diff(keys[order]) == 0)
    return (order[same[0]], order[same[0] + 1]) if len(same) else None
