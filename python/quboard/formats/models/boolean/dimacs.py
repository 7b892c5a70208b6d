"""Read DIMACS CNF, and WCNF with a ``p`` line or, as since 2022, with ``h`` for a hard clause.

A clause is the row ``sum(plain) - sum(negated) >= 1 - len(negated)``, which is missed by 1 at most.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from quboard import limits
from quboard.core.arrays import repeated
from quboard.core.kinds import SoftConstraints, Terms
from quboard.core.model import Array, Model, Rows
from quboard.formats.files import without_compression
from quboard.formats.models.boolean.literals import (
    distinct_literals,
    numbered_constraints,
    numbered_variables,
    require_declared,
    require_few_terms,
)
from quboard.formats.models.draft import require_model_size
from quboard.formats.models.sums import sparse_matrix
from quboard.formats.models.words import Words, blocks, to_floats, word_starts

_COMMENT = re.compile(rb"\n[ \t]*+(?:%\s++0(?=\s*+\Z)|[cC%][^\n]*+)")
"""SATLIB's files close with % and then a 0, which is no empty clause."""
_START = re.compile(
    rb"\s*+(?:p[ \t]++w?cnf\b"
    rb"|(?:h|[-+]?[0-9.]++)(?:[ \t]++[-+]?[0-9]++)++(?:(?<=\s0)[ \t]*+\n|\Z))",
    re.IGNORECASE,
)
_HEADER = re.compile(r"p (cnf [0-9]{1,18} [0-9]{1,18}|wcnf [0-9]{1,18} [0-9]{1,18}( [0-9]{1,99})?)")


def without_comments(data: bytes, name: str) -> Iterator[bytes]:
    return (_COMMENT.sub(b"\n", b"\n" + block)[1:] for block in blocks(data, name))


def is_dimacs(head: bytes) -> bool:
    """Whether a text without comments begins with a ``p`` line or a clause."""
    return bool(_START.match(head))


@dataclass(frozen=True)
class _Header:
    words: int = 0
    weighted: bool = True
    variables: int | None = None
    clauses: int | None = None
    top: int | None = None
    """The least weight of a hard clause."""


@dataclass(frozen=True, eq=False)
class _Clauses:
    weights: Array
    """Infinite for a hard clause."""
    literals: Array
    owner: Array
    """Each literal's clause."""


def read_dimacs(data: bytes, name: str) -> Model:
    require_few_terms(name, len(data), without_comments(data, name), _literals_at_least)
    words = Words.of(without_comments(data, name), name)
    header = _header(words)
    if header.weighted:
        clauses = _weighted_clauses(words, header)
    else:
        clauses = _plain_clauses(words, header, ends_a_line=data.endswith((b"\n", b"\r")))
    require_model_size(name, len(clauses.literals))
    require_declared(name, "clause", len(clauses.weights), header.clauses)
    return _model(clauses, name, header.variables)


def _literals_at_least(piece: bytes) -> int:
    """Each clause has its 0, and may have a weight."""
    words = np.count_nonzero(word_starts(np.frombuffer(piece, np.uint8)))
    return int(words) - 2 * piece.count(b" 0")


def _header(words: Words) -> _Header:
    if words.text(0).lower() != "p":
        if without_compression(words.name).lower().endswith(".cnf"):
            raise words.error(0, "a CNF begins with 'p cnf VARIABLES CLAUSES'. Add that line.")
        return _Header()
    length = int(words.line_starts[words.line(0) + 1])
    parts = [word.lower() for word in words.spelt(words.ids[: min(length, 6)])]
    if not _HEADER.fullmatch(" ".join(parts)):
        raise words.error(
            0, "write the header as 'p cnf VARIABLES CLAUSES' or 'p wcnf VARIABLES CLAUSES TOP'."
        )
    return _Header(length, parts[1] == "wcnf", *map(int, parts[2:]))


def _literals(words: Words, positions: Array) -> Array:
    numbers = words.mapped(positions, to_floats)
    words.refuse(
        positions[~np.isfinite(numbers) | (numbers != np.rint(numbers))],
        "{word} is not a literal. Give a variable's number, with a minus if it is negated.",
    )
    words.refuse(
        positions[np.abs(numbers) > limits.NONZEROS],
        f"the variable {{word}} is past the limit of {limits.NONZEROS:,}. Renumber the variables.",
    )
    return numbers.astype(np.int64)


def _plain_clauses(words: Words, header: _Header, *, ends_a_line: bool) -> _Clauses:
    """A clause ends at its 0, wherever the lines end. The last one may end with the file."""
    numbers = _literals(words, np.arange(header.words, len(words)))
    is_end = numbers == 0
    count, owner = int(is_end.sum()), np.cumsum(is_end)[~is_end]
    filled = int(owner.max(initial=-1)) + 1
    if filled > count and not (ends_a_line and filled == header.clauses):
        raise words.error(len(words), "the clause has no 0 at its end. End each clause with 0.")
    # A spare 0 after the last clause that is declared is no empty clause.
    count = max(filled, min(count, header.clauses or 0))
    return _Clauses(np.full(count, np.inf), numbers[~is_end], owner)


def _weighted_clauses(words: Words, header: _Header) -> _Clauses:
    """Each clause has a line, which begins with its weight and ends with 0."""
    lengths = np.diff(words.line_starts)
    used = (lengths > 0) & (words.line_starts[:-1] >= header.words)
    first, lengths = words.line_starts[:-1][used], lengths[used]
    weights = _weights(words, first, header)
    owner, rank = repeated(lengths - 1)
    positions = first[owner] + rank + 1
    numbers, is_last = _literals(words, positions), rank == lengths[owner] - 2
    words.refuse(
        np.append(first[lengths == 1], positions[is_last != (numbers == 0)]),
        "a line must hold one clause. Give its weight, its literals and then 0.",
    )
    return _Clauses(weights, numbers[~is_last], owner[~is_last])


def _weights(words: Words, positions: Array, header: _Header) -> Array:
    def meanings(texts: list[str]) -> Array:
        weights = to_floats(texts)
        weights[np.isinf(weights)] = np.nan
        weights[[text in ("h", "H") for text in texts]] = np.inf
        if header.top is not None:
            # Floats cannot tell a top near 2^63 from the weights just below it.
            for k in np.flatnonzero(weights >= float(header.top)).tolist():
                if not texts[k].isdecimal() or int(texts[k]) >= header.top:
                    weights[k] = np.inf
        return weights

    weights = words.mapped(positions, meanings)
    remedy = "Give h or a number from 0" + ("." if header.words else ", or add a CNF's p line.")
    words.refuse(positions[~(weights >= 0)], f"{{word}} is not a clause's weight. {remedy}")
    soft = np.isfinite(weights)
    words.checked(weights[soft], positions[soft])
    return weights


def _model(clauses: _Clauses, name: str, declared: int | None) -> Model:
    weights, numbers = clauses.weights, np.abs(clauses.literals)
    variables = numbered_variables(name, int(numbers.max(initial=0)), declared)
    size = len(variables)
    # A literal counts once in its clause. With its negation it adds up to a constant.
    row, column, negated = distinct_literals(clauses.owner, numbers - 1, clauses.literals < 0, size)
    matrix = sparse_matrix((row, column, 1.0 - 2 * negated), (len(weights), size))
    lower = 1.0 - np.bincount(row, negated, len(weights))
    hard = np.isinf(weights)
    soft = ~hard & (weights > 0)
    rows = Rows(numbered_constraints("all", hard), matrix[hard], lower[hard], np.inf)
    soft_clauses = SoftConstraints(
        family=numbered_constraints("soft", soft),
        terms=Terms.linear(matrix[soft]),
        lower=lower[soft],
        upper=np.full(soft.sum(), np.inf),
        weight=weights[soft],
        squared=np.zeros(soft.sum(), bool),
    )
    return Model.of(variables, [rows], others=[soft_clauses])
