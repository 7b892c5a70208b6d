"""The frame and the colours of a board's picture."""

from __future__ import annotations

from typing import Any

from quboard.core.model import Array

GIVEN, WRONG = "#0b63c5", "#d62728"
LETTERED = 40
"""Up to this size, a cell has room for its text."""


def frame(axes: Any, n: int) -> float:
    """Set the axes to the board, and return a cell's width in points."""
    axes.set(xlim=(-0.5, n - 0.5), ylim=(n - 0.5, -0.5), xticks=[], yticks=[], aspect="equal")
    axes.apply_aspect()
    return float(axes.bbox.width / axes.figure.dpi * 72 / n)


def mark(axes: Any, n: int, cells: Array) -> None:
    """Shade cells, which are counted from 1, in red."""
    side = max(frame(axes, n), 4)
    rows, columns = cells[:, 0] - 1, cells[:, 1] - 1
    axes.scatter(columns, rows, s=side**2, c=WRONG, marker="s", alpha=0.55, linewidths=0)
