"""Find the distinct words of a text with arrays, several times faster than a dictionary can."""

from __future__ import annotations

from collections import defaultdict

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from quboard.core.exact import Array

_ROWS_A_PART = 1 << 16
_LINE_FEED = ord("\n")
_BLANKS = np.frombuffer(b" " * 8, "<u8")[0]
_FIRST_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], "<u8")
"""The masks that keep the first 0 to 8 bytes of a cell."""


class Vocabulary:
    """Gathers words as rows of 8-byte cells, filled up with blanks, in a table for each width."""

    def __init__(self) -> None:
        self.total = 0
        self._cells: defaultdict[int, list[Array]] = defaultdict(list)
        self._positions: defaultdict[int, list[Array]] = defaultdict(list)

    def add(self, text: bytes, starts: Array, lengths: Array) -> None:
        """Add the words that begin at ``starts`` in the text."""
        characters = np.frombuffer(text + b" " * 8, np.uint8)
        widths = (lengths + 7) // 8
        for width in np.flatnonzero(np.bincount(widths)).tolist():
            chosen = np.flatnonzero(widths == width)
            windows = sliding_window_view(characters, 8 * width).view(f"V{8 * width}")[:, 0]
            cells = windows[starts[chosen]].view("<u8").reshape(-1, width)
            kept = _FIRST_BYTES[lengths[chosen] - 8 * (width - 1)]
            cells[:, -1] = (cells[:, -1] & kept) | (_BLANKS & ~kept)
            self._cells[width].append(cells)
            self._positions[width].append((self.total + chosen).astype(np.int32))
        self.total += len(starts)

    def numbered(self) -> tuple[list[str], Array]:
        """The distinct words, and for each word that was added its place among them."""
        words: list[str] = []
        ids = np.empty(self.total, np.int32)
        for width in sorted(self._cells):
            cells = np.concatenate(self._cells.pop(width))
            chosen = _representatives(cells)
            distinct = chosen == np.arange(len(cells), dtype=np.int32)
            places = np.cumsum(distinct, dtype=np.int32) + (len(words) - 1)
            ids[np.concatenate(self._positions.pop(width))] = places[chosen]
            lines = np.pad(
                cells.compress(distinct, axis=0).view(np.uint8),
                ((0, 0), (0, 1)),
                constant_values=_LINE_FEED,
            )
            words += lines.tobytes().translate(None, b" ").decode().split("\n")[:-1]
        return words, ids


def _representatives(cells: Array) -> Array:
    """For each row, the one row that stands for all that equal it.

    Rows are hashed into a table, where one row wins each slot and stands for its equals. Rows that
    lost to a different one try again under another hash.
    """
    generator = np.random.default_rng(0)
    chosen = np.empty(len(cells), np.int32)
    waiting = np.arange(len(cells), dtype=np.int32)
    while len(waiting):
        winners = _winners(cells, generator)
        chosen[waiting] = waiting[winners]
        lost = [
            (cells.take(winners[part], axis=0) != cells[part]).any(axis=1) for part in _parts(cells)
        ]
        losers = np.flatnonzero(np.concatenate(lost))
        waiting, cells = waiting[losers], cells.take(losers, axis=0)
    return chosen


def _winners(cells: Array, generator: np.random.Generator) -> Array:
    """For each row, the one row that holds its slot under a random hash."""
    bits = len(cells).bit_length()
    # With whole cells, a difference in their last bytes could be multiplied away.
    halves = cells.view("<u4")
    factors = generator.integers(2**64, size=halves.shape[1], dtype=np.uint64)
    table, slots = np.empty(1 << bits, np.int32), np.empty(len(cells), np.int32)
    for part in _parts(cells):
        hashes = ((halves[part] @ factors) >> np.uint64(64 - bits)).view(np.int64)
        table[hashes] = np.arange(part.start, part.start + len(hashes), dtype=np.int32)
        slots[part] = hashes
    for part in _parts(cells):
        slots[part] = table.take(slots[part])
    return slots


def _parts(cells: Array) -> list[slice]:
    """Stretches of rows, few enough that what is computed from one takes little memory."""
    return [slice(start, start + _ROWS_A_PART) for start in range(0, len(cells), _ROWS_A_PART)]
