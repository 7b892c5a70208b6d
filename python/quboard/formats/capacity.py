"""Count a file's lines and cells as it is unzipped, so that one past a limit is refused unread."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from quboard.core.exact import Array
from quboard.errors import TooLarge

SPARE = 100_000
"""The lines or cells that a file may have beside its data, for headings, comments and the like."""

NUMBER_CELLS = 3
"""As how many cells a number may count: -1,5e-3 has a decimal comma and a sign within it."""

_CELL_BYTES = 32
"""A long word, or a long gap, counts as a cell for each of so many bytes."""
_WORD_BYTES = 20_000_000
"""The longest word is a read as a string of bits."""
_JSON_START = re.compile(rb'(?:\xef\xbb\xbf)?\s*(?:\{\s*"|\[\s*[\[{"]|\[\s*[^\s,]+\s*,)')
_BINARY_STARTS = (b"\x93NUMPY", b"DIMOD")
"""These state their sizes in a header, which their readers check."""


def is_json(head: bytes) -> bool:
    return bool(_JSON_START.match(head))


@dataclass(frozen=True)
class Capacity:
    """The most that a file can hold, if what it states is within the limits.

    The counts are rough, and a reader still checks the limits themselves. In JSON, each list or
    object stands for a line.

    Attributes:
        what: What the file should be, for the message.
        lines: Its lines that are not empty.
        width: The cells on one line.
        cells: The cells in all.
        takes_json: Whether its reader would take it for JSON.
    """

    what: str
    lines: int
    width: int
    cells: int
    takes_json: bool = True

    @classmethod
    def of_table(cls, what: str, lines: int, width: int, *, takes_json: bool = False) -> Capacity:
        return cls(what, lines, width, lines * width, takes_json)

    def watched(self, chunks: Iterable[bytes], name: str) -> Iterator[bytes]:
        """A file's chunks, up to the one in which it passes this capacity."""
        chunks = iter(chunks)
        head = next(chunks, b"")
        chunks = itertools.chain([head], chunks)
        if head.startswith(_BINARY_STARTS):
            yield from chunks
            return
        as_json = self.takes_json and is_json(head)
        count, line = (_count_json, "list") if as_json else (_count_text, "line")
        lines = breaks = cells = width = word = 0
        for chunk in chunks:
            found = count(np.frombuffer(chunk, np.uint8))
            lines, breaks = lines + found.lines, breaks + found.breaks
            cells += max(found.cells, len(chunk) // _CELL_BYTES)
            # A line or a word is measured by the whole chunks that it fills.
            width = 0 if found.breaks else width + found.cells
            word = word + len(chunk) if found.is_one_word else 0
            self._require(name, lines, self.lines + SPARE, f"more than {{}} {line}s")
            self._require(name, breaks - lines, self.lines + SPARE, "more than {} empty lines")
            self._require(name, width, self.width + SPARE, f"a {line} longer than {{}} cells")
            self._require(name, cells, self.cells + SPARE, "more text than {} cells")
            self._require(name, word, _WORD_BYTES, "a word or a gap of more than {} bytes")
            yield chunk

    def _require(self, name: str, count: int, most: int, excess: str) -> None:
        if count > most:
            raise TooLarge(
                f"{name} is past the limit for {self.what}: it has {excess.format(f'{most:,}')}. "
                "Check that it is the right file, or give a smaller one."
            )


def solution_capacity(values: int) -> Capacity:
    """For a file about so many variables and constraints. A solver may list each four times."""
    return Capacity("a solution of this problem", 4 * values, 10 * values, 40 * values)


@dataclass(frozen=True)
class _Counts:
    lines: int
    breaks: int
    """The lines, with the empty ones."""
    cells: int
    is_one_word: bool = False


def _count_text(text: Array) -> _Counts:
    feeds, returns = text == ord("\n"), text == ord("\r")
    separators = (text == ord(",")) | (text == ord(";")) | (text == ord("|"))
    # In an LP file, signs alone may separate the terms.
    words = _runs(separators | (text <= ord(" ")) | (text == ord("+")) | (text == ord("-")))
    return _Counts(
        lines=_runs(feeds | returns),
        breaks=max(_count(feeds), _count(returns)),
        cells=max(words, _count(separators), len(text) // _CELL_BYTES),
        is_one_word=not words,
    )


def _count_json(text: Array) -> _Counts:
    lists = _count(text == ord("[")) + _count(text == ord("{"))
    return _Counts(lines=lists, breaks=lists, cells=_count(text == ord(",")))


def _runs(marked: Array) -> int:
    """How many runs of marked bytes begin after another byte."""
    return _count(marked[1:] > marked[:-1])


def _count(marked: Array) -> int:
    return int(np.count_nonzero(marked))
