"""Split a large text into numbered words, so that a reader can work on arrays of them."""

from __future__ import annotations

import itertools
import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from quboard.core.exact import Array
from quboard.errors import InputError, shown
from quboard.formats.files import plain_text
from quboard.formats.models.vocabulary import Vocabulary
from quboard.limits import INFINITE, LARGEST

_DIMOD_UNBOUNDED = 2**53 - 1
"""What dimod writes as the bound of an integer that was given none."""
_BLOCK_BYTES = 1 << 19
_BLANK = re.compile(rb"\s")


def blocks(data: bytes, name: str) -> Iterator[bytes]:
    """UTF-8 text in blocks of whole lines, each ended by a line feed, with no byte-order mark."""
    start = 0
    while start < len(data):
        end = _after_line(data, start + _BLOCK_BYTES)
        block = plain_text(data, name, slice(start, end))
        yield block if block.endswith(b"\n") else block + b"\n"
        start = end


def _after_line(data: bytes, position: int) -> int:
    """Where the first line after this position begins."""
    for start in range(position, len(data), _BLOCK_BYTES):
        ends = [data.find(end, start, start + _BLOCK_BYTES) for end in (b"\r", b"\n")]
        if max(ends) >= 0:
            end = min(end for end in ends if end >= 0)
            return end + 1 + data.startswith(b"\r\n", end)
    return len(data)


def pieces(block: bytes) -> Iterator[bytes]:
    """A block in pieces that end between words. One line may hold a whole model."""
    start = 0
    while start < len(block):
        blank = _BLANK.search(block, start + 2 * _BLOCK_BYTES)
        end = blank.end() if blank else len(block)
        yield block[start:end]
        start = end


def _is_blank(characters: Array) -> Array:
    return (characters == ord(" ")) | (characters - ord("\t") <= ord("\r") - ord("\t"))


def word_starts(characters: Array) -> Array:
    """Which of these bytes begin a word."""
    blank = _is_blank(characters)
    starts = ~blank
    starts[1:] &= blank[:-1]
    return starts


def words_a_line(text: bytes) -> Array:
    """The number of words in each line that a line feed ends."""
    characters = np.frombuffer(text, np.uint8)
    line_ends = np.flatnonzero(characters == ord("\n"))
    return np.diff(np.searchsorted(np.flatnonzero(word_starts(characters)), line_ends), prepend=0)


def numbering() -> defaultdict:
    """A dictionary that gives each new key the next number, without a step in Python."""
    return defaultdict(itertools.count().__next__)


def looked_up(keys: Sequence[object], numbers: dict) -> Array:
    """The number that a dictionary holds for each key."""
    return np.fromiter(map(numbers.__getitem__, keys), np.int32, len(keys))


def in_order_of_appearance(ids: Array, size: int) -> Array:
    """The distinct values of ``ids``, all below ``size``, in the order in which they first come."""
    first = np.full(size, len(ids))
    np.minimum.at(first, ids, np.arange(len(ids)))
    used = np.flatnonzero(first < len(ids))
    return used[np.argsort(first[used], kind="stable")]


def some(names: Sequence[str]) -> str:
    """Names as the subject of a message: ``x is``, or ``x and 2 more are``."""
    others = len(names) - 1
    return f"{shown(names[0])} and {others:,} more are" if others else f"{shown(names[0])} is"


def to_float(text: str) -> float:
    """The number that a word spells, or NaN."""
    try:
        return math.nan if "_" in text else float(text)
    except ValueError:
        return math.nan


def to_floats(texts: Sequence[str]) -> Array:
    """The number that each word spells, or NaN."""
    try:
        if "_" not in "".join(texts):
            return np.fromiter(map(float, texts), float, len(texts))
    except ValueError:
        pass
    return np.array([to_float(text) for text in texts], float)


def fortran_floats(texts: Sequence[str]) -> Array:
    """The number that each word spells, also with an exponent as in 1.0D3, or NaN."""
    numbers = to_floats(texts)
    for k in np.flatnonzero(np.isnan(numbers)).tolist():
        numbers[k] = to_float(texts[k].lower().replace("d", "e"))
    return numbers


def as_bounds(numbers: Array) -> Array:
    """The numbers, with those that stand for no bound made infinite."""
    unbounded = (np.abs(numbers) >= INFINITE) | (np.abs(numbers) == _DIMOD_UNBOUNDED)
    return np.where(unbounded, np.copysign(np.inf, numbers), numbers)


@dataclass(frozen=True, eq=False)
class Words:
    """A file's words. A position counts words from the start of the file."""

    name: str
    vocabulary: list[str]
    """The distinct words."""
    ids: Array
    """For each position, its word's place in the vocabulary."""
    line_starts: Array
    """For each line, the position of its first word, and last the number of words."""
    indented: Array
    """For each line, whether it begins with a blank."""

    @classmethod
    def of(cls, text: Iterable[bytes], name: str) -> Words:
        """The words of a text that comes in blocks of whole lines."""
        vocabulary, at_line_start = Vocabulary(), True
        line_starts, indented = [np.zeros(1, np.int64)], [np.empty(0, bool)]
        for piece in itertools.chain.from_iterable(map(pieces, text)):
            characters = np.frombuffer(piece, np.uint8)
            blank = _is_blank(characters)
            # Every piece ends in a blank, so each word has both of its edges.
            edges = np.flatnonzero(np.diff(blank, prepend=True))
            starts, ends = edges[::2], edges[1::2]
            line_ends = np.flatnonzero(characters == ord("\n"))
            line_starts.append(vocabulary.total + np.searchsorted(starts, line_ends))
            if at_line_start:
                indented.append(blank[:1].copy())
            indented.append(blank[line_ends[line_ends < len(piece) - 1] + 1])
            vocabulary.add(piece, starts, ends - starts)
            at_line_start = piece.endswith(b"\n")
        distinct, ids = vocabulary.numbered()
        return cls(
            name=name,
            vocabulary=distinct,
            ids=ids,
            line_starts=np.concatenate(line_starts),
            indented=np.concatenate(indented),
        )

    def __len__(self) -> int:
        return len(self.ids)

    def text(self, position: int) -> str:
        """The word at a position, or nothing past the end."""
        return self.vocabulary[self.ids[position]] if position < len(self) else ""

    def spelt(self, ids: Array) -> list[str]:
        """The words at these places of the vocabulary."""
        return list(map(self.vocabulary.__getitem__, ids.tolist()))

    def line(self, position: int) -> int:
        """The line of a position, counted from 0."""
        last = min(position, len(self) - 1)
        return int(np.searchsorted(self.line_starts, last, side="right")) - 1

    def mapped(self, positions: Array, meaning: Callable[[list[str]], object]) -> Array:
        """What the word at each position means. ``meaning`` gets each distinct word once."""
        ids = self.ids[positions]
        used = np.zeros(len(self.vocabulary), bool)
        used[ids] = True
        distinct = np.flatnonzero(used)
        meanings = np.asarray(meaning(self.spelt(distinct)))
        table = np.zeros(len(used), meanings.dtype)
        table[distinct] = meanings
        return table[ids]

    def among(self, positions: Array, choices: Sequence[str]) -> Array:
        """Which of the upper-case ``choices`` stands at each position, in any case, or -1."""
        place = {choice: k for k, choice in enumerate(choices)}

        def places(texts: list[str]) -> Array:
            upper = "\n".join(texts).upper().split("\n")
            return np.fromiter(map(place.get, upper, itertools.repeat(-1)), np.int8, len(texts))

        return self.mapped(positions, places)

    def error(self, position: int, message: str) -> InputError:
        """The error for a position. ``{word}`` in the message stands for the word there."""
        message = message.replace("{word}", shown(self.text(position)))
        return InputError(f"{self.name}, line {self.line(position) + 1}: {message}")

    def refuse(self, positions: Array, message: str) -> None:
        """Raise the error for the first of these positions, if there is one."""
        if len(positions):
            raise self.error(int(positions.min()), message)

    def checked(self, numbers: Array, positions: Array, *, bounds: bool = False) -> Array:
        """Numbers that a model may hold. Only ``bounds`` may be infinite."""
        self.refuse(positions[np.isnan(numbers)], "{word} is not a number. Correct it.")
        too_large = np.abs(numbers) >= LARGEST
        if bounds:
            numbers = as_bounds(numbers)
            too_large &= np.isfinite(numbers)
        remedy = "Scale the model down" + (", or write 1e30 for no bound." if bounds else ".")
        self.refuse(positions[too_large], f"{{word}} is not below {LARGEST:g}. {remedy}")
        return numbers

    def numbers(self, positions: Array, *, bounds: bool = False) -> Array:
        """The numbers at these positions. Only ``bounds`` may be infinite."""
        return self.checked(self.mapped(positions, fortran_floats), positions, bounds=bounds)
