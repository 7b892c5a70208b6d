"""Read OPB: sums of products of literals, as in ``+2 x1 ~x2 -3 x3 >= -1 ;``."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from quboard.core.kinds import Terms
from quboard.core.kinds.terms import starts
from quboard.core.model import Array, Family, Model, Variables
from quboard.formats.files import without_compression
from quboard.formats.models.boolean.literals import (
    numbered_variables,
    require_declared,
    require_few_terms,
)
from quboard.formats.models.boolean.sums import Sums, model_of_sums
from quboard.formats.models.words import (
    Words,
    blocks,
    in_order_of_appearance,
    looked_up,
    numbering,
    to_floats,
)

_COMMENT = re.compile(rb"\n[ \t]*+\*[^\n]*+")
_CLOSING_COMMENT = re.compile(rb";[ \t]*+\*[^\n]*+")
_HEADER = re.compile(rb"\*[ \t]*#variable= *([0-9]{1,18})[ \t]+#constraint= *([0-9]{1,18})")
_START = re.compile(
    rb"\s*+(?:(?:min|max|soft)\s*+:|[-+0-9~x])[-+0-9~x.*<>=\s]*+(?:;|\Z)", re.IGNORECASE
)
_SPACINGS = (
    ("\N{GREATER-THAN OR EQUAL TO}", ">="),
    ("\N{LESS-THAN OR EQUAL TO}", "<="),
    ("\N{MINUS SIGN}", "-"),
    (";", " ; "),
    (":", " : "),
    ("+", " +"),
    ("-", " -"),
    ("~", " ~"),
    ("==", "="),
    ("=", " = "),
    ("> =", " >="),
    ("< =", " <="),
)
"""Replacements, in order, that give each sign of punctuation a word of its own."""
_TIMES = re.compile(rb"\*(?=\s*+[~A-Za-z_])")
_LONE_SIGN = re.compile(rb"([-+])[ \t]++")
_EXPONENT = re.compile(rb"([eE])(?<=[0-9.][eE]) ([-+][0-9])")
_NAME = r"[A-Za-z_](?:[A-Za-z0-9_\[\]{}]++|\^(?![0-9]))*+"
"""A name may have a caret, but x1^2 is more likely meant as a power."""
_WORD = re.compile(
    rf"(?P<sign>[-+]?)(?P<number>[0-9]++(?:\.[0-9]*+)?)?(?P<literal>~?{_NAME})?",
)
_LITERALS = re.compile(rf"(?:~?{_NAME}\n)*+")
_NUMBERED = re.compile(r"(?:x[1-9][0-9]{0,17}+\n)*+")
_MARKS = (";", ">=", "<=", "=", ":")
_END, _AT_LEAST, _AT_MOST, _EQUAL, _COLON = range(len(_MARKS))
_SENSES = ("MIN", "MAX", "SOFT")


def without_comments(data: bytes, name: str) -> Iterator[bytes]:
    for block in blocks(data, name):
        block = _COMMENT.sub(b"\n", b"\n" + block)[1:]
        yield _CLOSING_COMMENT.sub(b";", block) if b"*" in block else block


def is_opb(head: bytes, text: bytes, name: str) -> bool:
    """Whether a file is OPB, given its start with comments and without.

    lp_solve's files can look the same, and their variables are continuous.
    """
    name = without_compression(name).lower()
    if _HEADER.match(head.lstrip()) or (name.endswith(".opb") and b";" in text):
        return True
    return not name.endswith(".lp") and bool(_START.match(text))


def read_opb(data: bytes, name: str) -> Model:
    require_few_terms(name, len(data), without_comments(data, name), _terms_at_least)
    header = _HEADER.search(data[:10_000])
    declared, constraints = map(int, header.groups()) if header else (None, None)
    words = Words.of(map(_spaced, without_comments(data, name)), name)
    statements = _statements(words)
    require_declared(name, "constraint", len(statements.relations), constraints)
    sums, variables = _sums(words, statements, declared)
    return model_of_sums(sums, variables, name)


def _terms_at_least(piece: bytes) -> int:
    return piece.count(b"+") + piece.count(b"-") - piece.count(b";")


def _spaced(block: bytes) -> bytes:
    if b"*" in block:
        block = _TIMES.sub(b" ", block)
    for old, new in _SPACINGS:
        if old.encode()[:1] in block:
            block = block.replace(old.encode(), new.encode())
    characters = np.frombuffer(block, np.uint8)
    is_sign = (characters == ord("+")) | (characters == ord("-"))
    if (is_sign[:-1] & (characters[1:] <= ord(" "))).any():
        block = _LONE_SIGN.sub(rb"\1", block)
    return _EXPONENT.sub(rb"\1\2", block) if b"e" in block or b"E" in block else block


@dataclass(frozen=True, eq=False)
class _Statements:
    """The objective, which is statement 0 and may be empty, and then the constraints."""

    maximise: bool
    positions: Array
    """Those of the words in the sums."""
    owner: Array
    """Each such word's statement."""
    relations: Array
    sides: Array


def _statements(words: Words) -> _Statements:
    every = np.arange(len(words))
    mark_of = np.full(len(words.vocabulary), -1, np.int8)
    for mark, text in enumerate(_MARKS):
        with contextlib.suppress(ValueError):
            mark_of[words.vocabulary.index(text)] = mark
    marks = mark_of[words.ids]
    ends = np.flatnonzero(marks == _END)
    if len(words) and marks[-1] != _END:
        raise words.error(len(words), "there is no ; at the end. Add it, or get the whole file.")
    first = np.append(0, ends[:-1] + 1)[: len(ends)]
    first, ends = first[first < ends], ends[first < ends]
    in_sums, sense = marks != _END, -1
    if len(first) and marks[first[0] + 1] == _COLON:
        sense = int(words.among(first[:1], _SENSES)[0])
        if sense == _SENSES.index("SOFT"):
            raise words.error(0, "this is WBO, which Quboard does not read. Give OPB or WCNF.")
    if sense >= 0:
        in_sums[first[0] : first[0] + 2] = False
        first, ends = first[1:], ends[1:]
    relations = marks[ends - 2]
    lacking = ends[(relations < _AT_LEAST) | (relations > _EQUAL) | (ends - first < 2)]
    in_sums[ends - 1] = in_sums[ends - 2] = False
    words.refuse(
        every[in_sums & (marks == _COLON)],
        "only the first statement may have a colon, after min or max. Correct it.",
    )
    words.refuse(lacking, "a constraint ends with >=, <= or =, then a number and ;. Correct it.")
    words.refuse(every[in_sums & (marks > _END)], "a ; is missing before or after {word}. Add it.")
    positions = np.flatnonzero(in_sums)
    owner = np.searchsorted(first, positions, side="right")
    maximise = sense == _SENSES.index("MAX")
    return _Statements(maximise, positions, owner, relations, words.numbers(ends - 1))


def _sums(words: Words, statements: _Statements, declared: int | None) -> tuple[Sums, Variables]:
    positions, owner = statements.positions, statements.owner
    meanings, word = _meanings(words.vocabulary), words.ids[positions]
    has_number, has_literal = ~np.isnan(meanings.numbers)[word], meanings.has_literal[word]
    words.refuse(
        positions[~has_number & ~has_literal],
        "{word} is neither a number nor a literal such as x1 or ~x1. Correct it.",
    )
    is_first = np.diff(owner, prepend=-1) > 0
    words.refuse(
        positions[has_number & ~meanings.signed[word] & ~is_first & ~np.roll(has_literal, 1)],
        "the number {word} follows another. Give each term one coefficient.",
    )
    continues = ~has_number & ~is_first
    words.refuse(
        positions[meanings.lone_sign[word] & ~np.append(continues[1:], False)],
        "the sign {word} has no term on its line. Correct it.",
    )
    begins, factors = np.flatnonzero(~continues), word[has_literal]
    coefficients = np.where(has_number[begins], meanings.numbers[word[begins]], 1)
    used = in_order_of_appearance(factors, len(words.vocabulary))
    literals = meanings.literals[used].tolist()
    variable, negated = np.zeros(len(words.vocabulary), int), np.zeros(len(words.vocabulary), bool)
    variables, variable[used] = _variables(literals, words.name, declared)
    negated[used] = np.array(literals, "U1") == "~"
    terms = Terms(
        starts(np.bincount(owner[begins], minlength=len(statements.relations) + 1)),
        words.checked(coefficients, positions[begins]),
        starts(has_literal)[np.append(begins, len(word))],
        variable[factors],
    )
    lower = np.where(statements.relations == _AT_MOST, -np.inf, statements.sides)
    upper = np.where(statements.relations == _AT_LEAST, np.inf, statements.sides)
    return Sums(terms, negated[factors], lower, upper, statements.maximise), variables


@dataclass(frozen=True, eq=False)
class _Meanings:
    """What each distinct word holds. One such as ``-x1`` has both a number and a literal."""

    numbers: Array
    """NaN where it has none."""
    literals: Array
    has_literal: Array
    signed: Array
    lone_sign: Array


def _meanings(texts: list[str]) -> _Meanings:
    literals, initials = np.array(texts, object), np.array(texts, "U1")
    signed = (initials == "+") | (initials == "-")
    is_numeric, has_literal = signed | (initials >= "0") & (initials <= "9"), initials >= "A"
    numbers, lone_sign = np.full(len(texts), np.nan), np.zeros(len(texts), bool)
    numbers[is_numeric] = to_floats(literals[is_numeric].tolist())
    unsure = is_numeric & np.isnan(numbers)
    if not _LITERALS.fullmatch("\n".join([*literals[has_literal].tolist(), ""])):
        unsure |= has_literal
    for k in np.flatnonzero(unsure).tolist():
        found = _WORD.fullmatch(texts[k])
        sign, number, literals[k] = found.groups("") if found else ("", "", "")
        has_literal[k], lone_sign[k] = bool(literals[k]), texts[k] == sign
        if sign or number:
            numbers[k] = float(sign + (number or "1"))
    return _Meanings(numbers, literals, has_literal, signed, lone_sign)


def _variables(literals: list[str], name: str, declared: int | None) -> tuple[Variables, Array]:
    """The variables, and each literal's position among them."""
    names = "\n".join([*literals, ""]).replace("~", "")
    if _NUMBERED.fullmatch(names):
        numbers = np.array(names.replace("x", "").split(), np.int64)
        return numbered_variables(name, int(numbers.max(initial=0)), declared), numbers - 1
    known = numbering()
    positions = looked_up(names.split(), known)
    return Variables.binaries(Family.named("x", list(known))), positions
