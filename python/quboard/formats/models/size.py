"""Count a large file's nonzeros cheaply, so that one past the limit is refused unread."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable, Iterator

import numpy as np

from quboard import limits
from quboard.formats.capacity import SPARE, Capacity, is_json
from quboard.formats.models import lp_tokens, mps_lines
from quboard.formats.models.draft import require_model_size
from quboard.formats.models.words import pieces, word_starts, words_a_line

_LP_HEADING = re.compile(
    rb"\n[ \t]*+(?:(?P<rows>subject[ \t]+to|such[ \t]+that|s\.?t\.?)\s"
    rb"|(?:(?P<list>bin(?:ary|aries)?|gen(?:erals?)?|integers?)|bounds?|end"
    rb"|semis?|semi-continuous|(?P<sets>sos))[ \t]*\n)",
    re.IGNORECASE,
)
_SIGNS_TO_BLANKS = bytes.maketrans(b"+-", b"  ")
_MPS_HEADING = re.compile(rb"\n(?=\S)(?=([A-Za-z]++))(?:\1[ \t]*|QCMATRIX [^\n]*)\n")
_MPS_FREE_ROW = re.compile(rb"\n[ \t]*+[Nn][ \t]+(\S+)")
_MOF_CONSTRAINTS = re.compile(rb'"constraints"\s*:')
_MOF_OBJECTIVE = re.compile(rb'"objective"\s*:')


def capacity(head: bytes) -> Capacity:
    """The most that a model's file holds, with room for the bounds and names of its nonzeros."""
    most = limits.NONZEROS
    if is_json(head):
        return Capacity("a model", lines=2 * most, width=most, cells=5 * most)
    return Capacity("a model", lines=4 * most, width=3 * most, cells=8 * most, takes_json=False)


def require_small_lp(data: bytes, name: str) -> None:
    """Refuse an LP file whose constraints and products hold too many terms."""
    if len(data) < 2 * limits.NONZEROS:
        return
    products = terms = costs = integers = 0
    for heading, text in _by_section(lp_tokens.without_comments(data, name), _LP_HEADING):
        if heading is None:
            pairs = text.count(b"*")
            products += pairs + text.count(b"^")
            costs += _lp_terms(text) - 2 * pairs - text.count(b"^")
        elif heading["rows"]:
            terms += _lp_terms(text) - text.count(b"*") - text.count(b"->")
        elif heading["sets"]:
            # A set's label and its type have three colons, and a member has one.
            terms += text.count(b":") - 3 * text.count(b"::")
        elif heading["list"]:
            integers += _words_from_a_letter(text)
        require_model_size(name, products + terms)
        require_model_size(name, max(costs, integers) - SPARE, "Variables")


def _lp_terms(text: bytes) -> int:
    """The names in some constraints, less their labels."""
    if b" + " not in text and b" - " not in text:
        text = text.translate(_SIGNS_TO_BLANKS).replace(b":", b": ")
    # With the numbers gone, "3x1" too is a word that begins with a letter.
    without_digits = text.translate(None, b"0123456789.eE")
    return max(_words_from_a_letter(text), _words_from_a_letter(without_digits)) - text.count(b":")


def _words_from_a_letter(text: bytes) -> int:
    characters = np.frombuffer(text, np.uint8)
    letter = ((characters | 0x20) - ord("a") < 26) | (characters == ord("_")) | (characters > 127)
    return int(np.count_nonzero(word_starts(characters) & letter))


def require_small_mps(data: bytes, name: str) -> None:
    """Refuse an MPS file whose columns and products hold too many entries."""
    if len(data) < 4 * limits.NONZEROS:
        return
    entries, rows, objective = 0, 0, b""
    for heading, text in _by_section(mps_lines.without_comments(data, name), _MPS_HEADING):
        title = heading[1].upper() if heading else b""
        if title == b"ROWS":
            rows += int(np.count_nonzero(words_a_line(text)))
            if not objective and (free_row := _MPS_FREE_ROW.search(b"\n" + text)):
                objective = free_row[1]
        elif title in (b"COLUMNS", b"QUADOBJ"):
            entries += int((np.maximum(words_a_line(text) - 1, 0) // 2).sum())
            entries -= text.count(b"'MARKER'") + text.replace(b"\t", b" ").count(
                b" %s " % objective
            )
        require_model_size(name, entries)
        require_model_size(name, rows - SPARE, "Constraints")


def require_small_mof(data: bytes, name: str) -> None:
    """Refuse a MathOptFormat file whose constraints and products hold too many terms."""
    if len(data) < 20 * limits.NONZEROS or not (constraints := _MOF_CONSTRAINTS.search(data)):
        return
    objective = _MOF_OBJECTIVE.search(data, constraints.end())
    end = objective.start() if objective else len(data)
    require_model_size(
        name, data.count(b'"variable"', constraints.end(), end) + data.count(b'"variable_1"')
    )


def _by_section(
    text: Iterable[bytes], headings: re.Pattern[bytes]
) -> Iterator[tuple[re.Match[bytes] | None, bytes]]:
    """The text in pieces, each with the last heading before it."""
    heading = None
    for piece in itertools.chain.from_iterable(map(pieces, text)):
        piece, start = b"\n" + piece, 0
        while found := headings.search(piece, start):
            yield heading, piece[start : found.start() + 1]
            heading, start = found, found.end() - 1
        yield heading, piece[start:]
