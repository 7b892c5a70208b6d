"""Draw a QUBO's matrix, sorted so that the variables at 1 form a block."""

from __future__ import annotations

from typing import Any

import numpy as np

from quboard.core.exact import Array
from quboard.formats.pairs import Pairs
from quboard.problems.drawing import INK, label_ticks, show_matrix


def draw_qubo(axes: Any, entries: Pairs, ones: Array, *, doubled: bool, spin: bool) -> None:
    """Draw the symmetric matrix, with a frame round the variables that ``ones`` flags."""
    size, count = len(ones), int(ones.sum())
    order = np.argsort(~ones, kind="stable")
    place = np.argsort(order)
    first, second = place[entries.first], place[entries.second]
    share = np.where(doubled & (first != second), 1, 0.5)
    show_matrix(axes, size, first, second, entries.values * share, "entry of Q")
    label_ticks(axes, entries.labels, order)
    corners = np.array([0, count, count, 0, 0]), np.array([0, 0, count, count, 0])
    if count:
        axes.plot(*corners, color=INK, linewidth=2, clip_on=False)
    high, low = ("+1", "−1") if spin else ("1", "0")
    axes.set_xlabel(f"{count:,} at {high} (framed), then {size - count:,} at {low}")
