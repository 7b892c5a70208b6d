"""The board's full symmetry: one placement of the border queens for each class of eight."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

import numpy as np

from quboard.core.model import Array


@lru_cache(maxsize=1)
def border_cases(n: int) -> Array:
    """Lines of (top's column, bottom's column, left's row, right's row, size of the class).

    Every solution has one queen on each side of the board, a corner queen serving two. Placements
    that are images of each other have equally many completions, so one of them is enough.
    """
    last = n - 1
    top, bottom, left, right = np.indices((n, n, n, n), np.int8).reshape(4, -1)
    queens: list[tuple[Any, Any]] = [(0, top), (last, bottom), (left, 0), (right, last)]
    peaceful = np.ones(len(top), bool)
    for k, (row, column) in enumerate(queens):
        for other_row, other_column in queens[:k]:
            down, across = np.abs(row - other_row), np.abs(column - other_column)
            peaceful &= ((down == 0) & (across == 0)) | (
                (down != 0) & (across != 0) & (down != across)
            )
    cases = np.stack([top, bottom, left, right])[:, peaceful]

    def key(image: Array) -> Array:
        return np.ravel_multi_index(tuple(image), (n,) * 4)

    image, own = cases, key(cases)
    least, fixed_by = own, np.zeros(len(own), np.int8)
    for step in range(8):
        # Mirroring and transposing in turn goes through all eight symmetries.
        top, bottom, left, right = image
        if step % 2:
            image = np.stack([left, right, top, bottom])
        else:
            image = np.stack([last - top, last - bottom, right, left])
        least = np.minimum(least, key(image))
        fixed_by += key(image) == own
    return np.vstack([cases, 8 // fixed_by]).T[least == own].astype(np.int64)
