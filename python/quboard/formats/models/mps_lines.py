"""Cut an MPS file into sections, and those into lines of words."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from quboard.core.exact import Array
from quboard.errors import InputError
from quboard.formats.models.draft import unsupported
from quboard.formats.models.words import Words, blocks, to_floats

_SECTIONS = {
    **{name: name for name in ("NAME", "ROWS", "COLUMNS", "RHS", "RANGES", "BOUNDS", "ENDATA")},
    **{name: name for name in ("OBJNAME", "QUADOBJ", "QMATRIX", "INDICATORS")},
    **dict.fromkeys(("OBJSENSE", "OBJSENS", "SENSE"), "OBJSENSE"),
    **dict.fromkeys(("QCMATRIX", "QSECTION"), "ROW PRODUCTS"),
    **dict.fromkeys(("SOS", "SETS"), "SOS"),
    **dict.fromkeys(("LAZYCONS", "USERCUTS"), "ROWS"),
}
_UNSUPPORTED = {
    "CSECTION": "conic constraints",
    "GENCONS": "general constraints",
    "PWLOBJ": "piecewise-linear objectives",
    "SCENARIOS": "scenarios",
}
_TAKES_WORD = ("OBJSENSE", "OBJSENS", "SENSE", "OBJNAME", "QSECTION", "QCMATRIX")
_AFTER_END = "{word} stands after ENDATA. Move ENDATA to the end."
_HEADINGS = (*_SECTIONS, *_UNSUPPORTED)
_COMMENT_LINE = re.compile(rb"\n\*[^\n]*")
_COMMENT_FIELD = re.compile(rb"[ \t]\$[^\n]*")
_SPACED_COMMENT_FIELD = re.compile(rb"[ \t]\$(?=\s)[^\n]*")
# A row, a column or a set is declared as a line's first word, or as the word after a type.
_DOLLAR_NAME = re.compile(rb"[\r\n][ \t]*+(?:(?:[NLGE]|[A-Z]{2})[ \t]++)?\$\S")
_FIXED_LINE = re.compile(r" (..) (.{8})  (.{8})  (.{12})   (.{8})  (.{12}) *")
_FIXED_WIDTH = 61
_INNER_BLANK = "\0"


@dataclass(frozen=True)
class Lines:
    """Some lines of a file: the position of each one's first word, and its number of words."""

    words: Words
    start: Array
    count: Array

    def __getitem__(self, chosen: Array) -> Lines:
        return Lines(self.words, self.start[chosen], self.count[chosen])

    def holding(self, place: int, choices: list[str]) -> Array:
        """Which lines have one of the upper-case ``choices`` as their word at this place."""
        found = self.count > place
        found[found] = self.words.among(self.start[found] + place, choices) >= 0
        return found

    def require(self, counts: tuple[int, ...], message: str) -> None:
        """Refuse the first line that has some other number of words."""
        wrong = np.flatnonzero(~np.isin(self.count, counts))
        if len(wrong) and self.count[wrong[0]] == 1:
            message = "{word} is not a section that Quboard knows, nor a whole entry. Check it."
        self.words.refuse(self.start[wrong], message)


@dataclass(frozen=True)
class Index:
    """The rows or the columns: their names, and for each word of the file which it is, or -1."""

    words: Words
    ids: Array
    of_word: Array
    unknown: str

    @classmethod
    def of(cls, words: Words, ids: Array, unknown: str) -> Index:
        of_word = np.full(len(words.vocabulary), -1, np.int32)
        of_word[ids] = np.arange(len(ids))
        return cls(words, ids, of_word, unknown)

    def __len__(self) -> int:
        return len(self.ids)

    def has(self, positions: Array) -> Array:
        return self.of_word[self.words.ids[positions]] >= 0

    def at(self, positions: Array) -> Array:
        found = self.of_word[self.words.ids[positions]]
        self.words.refuse(positions[found < 0], self.unknown)
        return found


Sections = dict[str, Lines]


def without_comments(data: bytes, name: str) -> Iterator[bytes]:
    """An MPS file's blocks of lines, with the comments blanked out.

    ``$note`` is a comment, unless the file has names that begin with a dollar sign.
    """
    has_dollar_names = b"$" in data and _DOLLAR_NAME.search(data)
    comment_field = _SPACED_COMMENT_FIELD if has_dollar_names else _COMMENT_FIELD
    for block in blocks(data, name):
        if b"*" in block:
            block = _COMMENT_LINE.sub(b"\n", b"\n" + block)[1:]
        if b"$" in block:
            block = comment_field.sub(b"", block)
        yield block


def free_words(data: bytes, name: str) -> Words:
    """The file's words, as blanks separate them."""
    return Words.of(without_comments(data, name), name)


def fixed_words(data: bytes, name: str) -> Words | None:
    """The file's words by the columns of fixed MPS, or None if it does not keep to them."""
    rewritten, section, previous = [], "", ""
    for block in without_comments(data, name):
        lines = block.decode().split("\n")
        for k, line in enumerate(lines):
            if not line.startswith(" ") or not line.strip():
                section = line.strip().upper() or section
            elif fields := _FIXED_LINE.fullmatch(line.ljust(_FIXED_WIDTH)):
                texts = [field.strip().replace(" ", _INNER_BLANK) for field in fields.groups()]
                if section == "COLUMNS":
                    previous = texts[1] = texts[1] or previous
                lines[k] = " " + " ".join(texts)
            elif len(line.split()) > 1:
                return None
        rewritten.append("\n".join(lines).encode())
    words = Words.of(rewritten, name)
    return replace(words, vocabulary=[w.replace(_INNER_BLANK, " ") for w in words.vocabulary])


def sections_of(words: Words) -> Sections:
    """The lines of each kind of section.

    A word beside OBJSENSE or OBJNAME is a line of it. ROW PRODUCTS has its headings among its
    lines, since there may be one for each row.
    """
    counts = np.diff(words.line_starts)
    lines = Lines(words, words.line_starts[:-1], counts)[counts > 0]
    headings = _headings(lines, words.indented[counts > 0])
    if not len(headings) or headings[0] > 0:
        raise words.error(0, "{word} stands before the first section. Begin a comment with *.")
    parts: dict[str, list[Lines]] = {kind: [] for kind in _SECTIONS.values()}
    for heading, end in zip(headings, [*headings[1:], len(lines.start)], strict=True):
        start, contents = int(lines.start[heading]), lines[np.arange(heading + 1, end)]
        title = words.text(start).upper()
        beside = Lines(words, np.array([start + 1]), np.array([lines.count[heading] - 1]))
        beside = beside[beside.count > 0]
        if parts["ENDATA"]:
            # What follows may be priorities, a log or a signature, but no part of the model.
            is_section = len(contents.start) if not len(beside.start) else title in _TAKES_WORD
            if is_section and title not in ("NAME", "ENDATA"):
                raise words.error(start, _AFTER_END)
            continue
        if title in _UNSUPPORTED:
            if len(contents.start):
                raise words.error(start, unsupported(_UNSUPPORTED[title]))
            continue
        kind = _SECTIONS[title]
        if kind in ("OBJSENSE", "OBJNAME"):
            if not len(beside.start) and not len(contents.start):
                raise words.error(start, "{word} has no value. Give one, or remove it.")
            parts[kind].append(beside)
        if kind == "ROW PRODUCTS":
            contents = lines[np.arange(heading, end)]
        if kind == "ENDATA":
            _refuse_entry_after(start, contents)
        if kind == "NAME":
            words.refuse(contents.start, "{word} is not a section that Quboard knows. Check it.")
        parts[kind].append(contents)
    if not parts["ENDATA"]:
        raise InputError(
            f"{words.name} stops without the word ENDATA, so it may be cut short. "
            "Get the whole file, or end it with ENDATA."
        )
    return {kind: _joined(words, found) for kind, found in parts.items()}


def _refuse_entry_after(end: int, rest: Lines) -> None:
    """Refuse a line that goes on with the section before ENDATA, as a bound added by hand does."""
    if not len(rest.start):
        return
    words, start, count = rest.words, int(rest.start[0]), int(rest.count[0])
    is_aligned = words.indented[words.line(start)] >= words.indented[words.line(end - 1)]
    last_two = words.ids[start + count - 2 : start + count]
    names = last_two[np.isnan(to_floats(words.spelt(last_two)))]
    if is_aligned and 3 <= count <= 5 and np.isin(words.ids[:end], names).any():
        raise words.error(start, _AFTER_END)


def _headings(lines: Lines, indented: Array) -> list[int]:
    """The lines that open a section. A column may be called NAME or RHS too."""
    may_open = (lines.count <= 2) | (np.arange(len(indented)) == 0)
    may_open[~indented] |= lines[~indented].holding(0, ["CSECTION"])
    short = np.flatnonzero(may_open)
    found = lines.words.among(lines.start[short], _HEADINGS)
    short, found = short[found >= 0], found[found >= 0]
    of_row = np.isin(found, [_HEADINGS.index("QCMATRIX"), _HEADINGS.index("QSECTION")])
    opens = ~(of_row & np.append(False, of_row[:-1]))
    headings: list[int] = []
    awaits_name = False
    for line, title in zip(short[opens].tolist(), found[opens].tolist(), strict=True):
        kind, alone = _SECTIONS.get(_HEADINGS[title]), lines.count[line] == 1
        if awaits_name and headings[-1] == line - 1 and indented[line]:
            continue
        takes_word = kind in ("OBJSENSE", "OBJNAME")
        if alone or line == 0 or not indented[line] or takes_word:
            headings.append(line)
            awaits_name = kind == "OBJNAME" and alone
    return headings


def _joined(words: Words, parts: list[Lines]) -> Lines:
    nothing = np.empty(0, np.int64)
    start = np.concatenate([nothing, *(part.start for part in parts)])
    return Lines(words, start, np.concatenate([nothing, *(part.count for part in parts)]))
