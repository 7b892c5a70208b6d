"""Cut an LP file into tokens and sections."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from quboard.core.exact import Array
from quboard.errors import InputError
from quboard.formats.models.draft import unsupported
from quboard.formats.models.words import Words, blocks, looked_up, numbering, to_floats

NOTHING, NAME, NUMBER, LABEL, SIGN, AT_MOST, AT_LEAST, EQUAL = range(8)
OPEN, CLOSE, TIMES, POWER, DIVIDE, COLON, ARROW, COMMA = range(8, 16)

_OPERATORS = {
    **dict.fromkeys(("+", "-"), SIGN),
    **dict.fromkeys(("<", "<=", "=<"), AT_MOST),
    **dict.fromkeys((">", ">=", "=>"), AT_LEAST),
    **dict.fromkeys(("=", "=="), EQUAL),
    **dict.fromkeys(("->", "<-", "<->", "-->"), ARROW),
    **{"[": OPEN, "]": CLOSE, "*": TIMES, "^": POWER, "/": DIVIDE, ":": COLON},
}
_COMMENT = re.compile(rb"\\[^\n]*")
_ANY_COMMENT = re.compile(rb"\\[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_SETS_HEADING = re.compile(rb"\n[ \t]*+sos[12]?:?\s", re.IGNORECASE)
_TYPESET = {"−": b"-", "–": b"-", "≤": b"<=", "≥": b">="}

_NUMBER = r"[+-]?+(?:[0-9]++\.?+[0-9]*+|\.[0-9]++)(?:[eE][+-]?[0-9]++)?+"
_LETTERS = r"[^\n+*^<>=:\[\]-]++"
_INDEX = r"\[(?:[^\n\[\]]++|\[[^\n\[\]]*+\])*+\]"
_LABEL = r"[^\n:<>=]++:"
_NAME = rf"(?![0-9./])(?:{_LETTERS})(?:{_LETTERS}|{_INDEX})*+"
_OPERATOR = r"<->|-?->|[<>=]=|=[<>]|[^\n]"
_TOKEN = rf"{_NUMBER}|{_NAME}:?|{_OPERATOR}"
_SINGLE_TOKEN = rf"{_TOKEN}|{_LABEL}|(?i:semi-continuous|[+-]inf(?:inity)?)"
_LOOSE_NAME = r"[^\n+*^<>=\[\]/-][^\n^<>=]*+"
"""Gurobi and SCIP put blanks between all tokens, and write names such as a-b or 2x as they are."""

_HEADINGS = {
    **dict.fromkeys(("min", "minimize", "minimise", "minimum"), "minimize"),
    **dict.fromkeys(("max", "maximize", "maximise", "maximum"), "maximize"),
    **dict.fromkeys(("subject to", "such that", "st", "st.", "s.t.", "s.t"), "rows"),
    **dict.fromkeys(("lazy constraints", "user cuts"), "rows"),
    **dict.fromkeys(("bound", "bounds"), "bounds"),
    **dict.fromkeys(("bin", "binary", "binaries"), "binary"),
    **dict.fromkeys(("gen", "general", "generals", "int", "integer", "integers"), "general"),
    **dict.fromkeys(("semi", "semis", "semi-continuous", "semi continuous"), "semi"),
    **dict.fromkeys(("semi integer", "semi integers"), "Xpress's section of semi-integers"),
    **dict.fromkeys(("sos", "sos1", "sos2"), "sets"),
    **dict.fromkeys(("general constraints", "gencons"), "general constraints"),
    "pwlobj": "piecewise-linear objectives",
    "scenario": "scenarios",
    "end": "end",
}
_TAKEN = ("minimize", "maximize", "rows", "bounds", "binary", "general", "semi", "sets", "end")
_FIRST_WORDS = [heading.split()[0].upper() + colon for heading in _HEADINGS for colon in ("", ":")]


def without_comments(data: bytes, name: str) -> Iterator[bytes]:
    """An LP file's blocks of lines, with the comments blanked out."""
    opening = b""
    for block in blocks(data, name):
        if opening or (b"/" in block and b"/*" in block):
            block = opening + block
            comments = _ANY_COMMENT.findall(block)
            unclosed = comments[-1].startswith(b"/*") and not comments[-1].endswith(b"*/")
            opening = b"/* " if unclosed else b""
            block = _ANY_COMMENT.sub(lambda found: b" " + b"\n" * found[0].count(b"\n"), block)
        elif b"\\" in block:
            block = _COMMENT.sub(b"", block)
        if not block.isascii():
            for typeset, plain in _TYPESET.items():
                block = block.replace(typeset.encode(), plain)
        yield block


def _with_colons_apart(text: Iterator[bytes]) -> Iterator[bytes]:
    """The blocks, with each colon after the heading SOS as a word, so that ``x:2`` has an x."""
    for block in text:
        if heading := _SETS_HEADING.search(b"\n" + block):
            start = heading.end() - 1
            yield block[:start] + block[start:].replace(b":", b" : ")
            break
        yield block
    for block in text:
        yield block.replace(b":", b" : ")


@dataclass(frozen=True, eq=False)
class Tokens:
    """A run of tokens, in which each sign has become part of the token after it."""

    words: Words
    position: Array
    kind: Array
    value: Array
    """A number with its sign. For any other token, its sign as 1 or -1."""
    signed: Array
    opens_line: Array

    def __len__(self) -> int:
        return len(self.kind)

    def __getitem__(self, chosen: Array | slice) -> Tokens:
        return Tokens(
            words=self.words,
            position=self.position[chosen],
            kind=self.kind[chosen],
            value=self.value[chosen],
            signed=self.signed[chosen],
            opens_line=self.opens_line[chosen],
        )

    @cached_property
    def compares(self) -> Array:
        return (self.kind >= AT_MOST) & (self.kind <= EQUAL)

    def refuse(self, chosen: Array, message: str) -> None:
        """Raise the error for the first of the chosen tokens, if there is one."""
        self.words.refuse(self.position[chosen], message)

    def numbers(self, chosen: Array, *, bounds: bool = False) -> Array:
        """The values of the chosen tokens. Only ``bounds`` may be infinite."""
        return self.words.checked(self.value[chosen], self.position[chosen], bounds=bounds)


def shifted(values: Array, by: int) -> Array:
    """For each place, the value ``by`` places later, or zero beyond either end."""
    result = np.zeros_like(values)
    if by > 0:
        result[:-by] = values[by:]
    else:
        result[-by:] = values[:by]
    return result


class Lexer:
    """An LP file's tokens, and where its sections lie."""

    def __init__(self, data: bytes, name: str) -> None:
        self.by_gurobi = b"\\ LP format - for model browsing" in data[:2000]
        loose = self.by_gurobi or data.startswith(b"\\ SCIP STATISTICS")
        text = without_comments(data, name)
        if b"::" in data:
            text = _with_colons_apart(text)
        self.words = _split_compounds(Words.of(text, name), loose)
        kinds, self._values, self._signed = _classified(self.words.vocabulary)
        if loose:
            names = np.isnan(self._values)
            kinds[names], self._values[names] = NAME, 1
        self.kind = kinds[self.words.ids]
        self._opens_line = np.zeros(len(self.words) + 1, bool)
        self._opens_line[self.words.line_starts] = True

    def tokens(self, spans: list[range]) -> Tokens:
        """The tokens at these spans of positions."""
        parts = [np.arange(span.start, span.stop, dtype=np.int32) for span in spans]
        every = np.concatenate([np.empty(0, np.int32), *parts])
        is_sign = self.kind[every] == SIGN
        for span in spans:
            if span and self.kind[span[-1]] == SIGN:
                raise self.words.error(span[-1], "nothing follows the sign {word}. Remove it.")
        position = every[~is_sign]
        ids = self.words.ids[position]
        value, signed, opens_line = self._values[ids], self._signed[ids], self._opens_line[position]
        # Signs may pile up, as in "+ - 3". Each round takes one more of them.
        after_sign = np.flatnonzero(shifted(is_sign, -1)[~is_sign])
        signed[after_sign] = True
        sign = position[after_sign] - 1
        for _ in range(3):
            value[after_sign] *= self._values[self.words.ids[sign]]
            opens_line[after_sign] |= self._opens_line[sign]
            more = self.kind[sign - 1] == SIGN
            after_sign, sign = after_sign[more], sign[more] - 1
        self.words.refuse(sign, "there are too many signs in a row. Write one.")
        tokens = Tokens(self.words, position, self.kind[position], value, signed, opens_line)
        tokens.refuse(
            tokens.kind == COMMA,
            "{word} has a stray comma. Write numbers as in 1000.5, and put blanks between names.",
        )
        takes_sign = (tokens.kind == NAME) | (tokens.kind == NUMBER) | (tokens.kind == OPEN)
        tokens.refuse(signed & ~takes_sign, "a term is missing before {word}. Add it.")
        return tokens

    def sections(self) -> dict[str, list[range]]:
        """For each kind of section, the spans of positions that its contents take."""
        headings = list(self._headings())
        if not headings or headings[0][1] > 0:
            raise self.words.error(0, "{word} is no heading. Begin with Minimize or Maximize.")
        ends = [start for _, start, _ in headings[1:]] + [len(self.words)]
        found: dict[str, list[range]] = {kind: [] for kind in _TAKEN}
        for (kind, start, contents), end in zip(headings, ends, strict=True):
            if kind in _TAKEN:
                found[kind].append(range(contents, end))
            elif contents < end:
                raise self.words.error(start, unsupported(kind))
            if kind == "end" and (end < len(self.words) or self._goes_on(contents)):
                raise self.words.error(contents, "{word} stands after End. Remove it or End.")
            if kind in ("minimize", "maximize") and start > 0:
                raise self.words.error(start, "an objective must come first, and only one.")
        if not found["end"]:
            raise InputError(
                f"{self.words.name} stops without the word End, so it may be cut short. "
                "Get the whole file, or end it with End."
            )
        return found

    def _goes_on(self, start: int) -> bool:
        """Whether the words after End may be more of the model, and not a note or a signature."""
        rest, ids = self.kind[start:], self.words.ids
        if not len(rest):
            return False
        compares = (rest >= AT_MOST) & (rest <= EQUAL)
        return bool(compares.any() or ids[start] in ids[:start])

    def _headings(self) -> Iterator[tuple[str, int, int]]:
        """Each section's kind, the position of its heading, and that of its contents."""
        words = self.words
        names = np.flatnonzero((self.kind == NAME) | (self.kind == LABEL))
        keywords = names[words.among(names, _FIRST_WORDS) >= 0]
        before, after = self.kind[keywords - 1], self.kind[np.minimum(keywords + 1, len(words) - 1)]
        in_term = (keywords > 0) & np.isin(before, (SIGN, TIMES, AT_MOST, AT_LEAST, EQUAL))
        in_term |= ~self._opens_line[keywords] | np.isin(after, (TIMES, POWER, COLON))
        in_term |= np.isin(after, (AT_MOST, AT_LEAST, EQUAL))
        variables = set(words.ids[keywords[in_term]].tolist())
        current = ""
        for start in keywords[~in_term].tolist():
            kind, contents = self._heading_at(start)
            if kind and not self._is_variable(start, contents, current, variables):
                current = kind
                yield kind, start, contents

    def _heading_at(self, start: int) -> tuple[str, int]:
        first, second = self.words.text(start).lower(), self.words.text(start + 1).lower()
        pair = f"{first} {second.removesuffix(':')}"
        if pair in _HEADINGS and not self._opens_line[start + 1]:
            # Gurobi may add how lazy the constraints are.
            has_level = first == "lazy" and self.words.text(start + 2) in ("1", "2", "3")
            return _HEADINGS[pair], start + (
                3 if has_level and not self._opens_line[start + 2] else 2
            )
        # With more on its line, a word with a colon is a constraint's name.
        if start == 0 or (self._opens_line[start + 1] and first[:3] not in ("min", "max")):
            first = first.removesuffix(":")
        return _HEADINGS.get(first, ""), start + 1

    def _is_variable(self, start: int, contents: int, current: str, variables: set[int]) -> bool:
        """Whether a keyword that opens a line is a variable's name, such as ``bin`` or ``end``."""
        words = self.words
        if start == 0 or contents > start + 1 or contents == len(words):
            return False
        alone = self._opens_line[contents]
        if not alone and current == "bounds" and words.text(contents).lower() == "free":
            return True
        indented = words.indented[words.line(start)]
        if words.ids[start] not in variables:
            # A line that goes on with a sign is a constraint, once the constraints have begun.
            return bool(current == "rows" and not alone and self.kind[contents] == SIGN)
        if current in ("binary", "general", "semi"):
            return bool(indented or not words.indented[words.line(start - 1)])
        return bool(indented or not alone)


def _split_compounds(words: Words, loose: bool) -> Words:
    """The words, with those that run tokens together, such as ``3x+y<=4``, taken apart."""
    whole = f"{_SINGLE_TOKEN}|{_LOOSE_NAME}" if loose else _SINGLE_TOKEN
    lines = "\n" + "\n".join(words.vocabulary) + "\n"
    compounds = re.findall(rf"\n(?!(?:{whole})\n)([^\n]+)", lines)
    if not compounds:
        return words
    parts = re.findall(rf"{_TOKEN}|\n", "\n".join(compounds) + "\n")
    numbers = numbering()
    looked_up([*words.vocabulary, "\n"], numbers)
    compound_ids, part_ids = looked_up(compounds, numbers), looked_up(parts, numbers)

    # Each word of the vocabulary stands for a stretch of this table: itself, or its parts.
    size = len(words.vocabulary)
    table = np.concatenate([np.arange(size, dtype=np.int32), part_ids])
    ends = size + np.flatnonzero(part_ids == numbers["\n"])
    start, length = np.arange(size), np.ones(size, int)
    start[compound_ids] = np.append(size, ends[:-1] + 1)
    length[compound_ids] = ends - start[compound_ids]
    lengths = length[words.ids]
    moved = np.append(0, np.cumsum(lengths))
    ids = table[np.repeat(start[words.ids] - moved[:-1], lengths) + np.arange(moved[-1])]
    vocabulary = list(numbers)
    for unused in [*compound_ids.tolist(), size]:
        vocabulary[unused] = "?"
    return replace(words, vocabulary=vocabulary, ids=ids, line_starts=moved[words.line_starts])


def _classified(vocabulary: list[str]) -> tuple[Array, Array, Array]:
    """Each word's kind of token, its value, and whether it has a sign of its own."""
    characters = np.frombuffer(("\n".join(vocabulary) + "\n").encode(), np.uint8)
    ends = np.flatnonzero(characters == ord("\n"))
    starts = np.append(0, ends[:-1] + 1)
    first, last, length = characters[starts], characters[ends - 1], ends - starts
    signed = np.isin(first, list(b"+-"))
    kinds = np.full(len(starts), NAME, np.int8)
    kinds[signed | np.isin(first, list(b"0123456789."))] = NUMBER
    kinds[(first == ord(",")) | (last == ord(","))] = COMMA
    kinds[last == ord(":")] = LABEL
    for k in np.flatnonzero(np.isin(first, list(b"iI")) & np.isin(length, (3, 8))).tolist():
        if vocabulary[k].lower() in ("inf", "infinity"):
            kinds[k] = NUMBER
    for k in np.flatnonzero(np.isin(first, list(b"+-<>=[]*^/:")) & (length <= 3)).tolist():
        kinds[k] = _OPERATORS.get(vocabulary[k], kinds[k])
    values = np.where(first == ord("-"), -1.0, 1.0)
    numbers = np.flatnonzero(kinds == NUMBER)
    values[numbers] = to_floats(list(map(vocabulary.__getitem__, numbers.tolist())))
    return kinds, values, signed & (kinds == NUMBER)
