"""Count a large file's nonzeros cheaply, so that one past the limit is refused unread."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable, Iterator

import numpy as np

from quboard import limits
from quboard.formats.models import lp_tokens, mps_lines
from quboard.formats.models.draft import require_size
from quboard.formats.models.words import pieces, word_starts, words_a_line

_LP_HEADING = re.compile(
    rb"\n[ \t]*+(?:(?P<rows>subject[ \t]+to|such[ \t]+that|s\.?t\.?)\s"
    rb"|(?:bounds?|bin(?:ary|aries)?|gen(?:erals?)?|integers?|end)[ \t]*\n)",
    re.IGNORECASE,
)
_MPS_HEADING = re.compile(rb"\n(?=\S)([A-Za-z]++)[ \t]*\n")
_MPS_FREE_ROW = re.compile(rb"\n[ \t]*+[Nn][ \t]+(\S+)")
_MOF_CONSTRAINTS = re.compile(rb'"constraints"\s*:')
_MOF_OBJECTIVE = re.compile(rb'"objective"\s*:')


def require_small_lp(data: bytes, name: str) -> None:
    """Refuse an LP file whose constraints and products hold too many terms."""
    if len(data) < 2 * limits.NONZEROS:
        return
    products = terms = 0
    for heading, text in _by_section(lp_tokens.without_comments(data, name), _LP_HEADING):
        if heading is None:
            products += text.count(b"*") + text.count(b"^")
        elif heading["rows"]:
            terms += _lp_terms(text)
        require_size(name, products + terms)


def _lp_terms(text: bytes) -> int:
    """At most as many terms as the text has: its names, or else its signs, less the rows."""
    characters = np.frombuffer(text, np.uint8)
    lowered = characters | 0x20
    letter = (lowered - ord("a") < 26) | (characters == ord("_")) | (characters > 127)
    names = np.count_nonzero(word_starts(characters) & letter) - text.count(b":")
    is_sign = (characters == ord("+")) | (characters == ord("-"))
    # The sign of an exponent or within a name starts no term, nor does that of a right-hand side.
    digit = characters - ord("0") < 10
    inside = (lowered[1:-2] == ord("e")) & digit[:-3] | letter[3:] & letter[1:-2]
    signs = np.count_nonzero(is_sign[2:-1] & ~inside & ~is_sign[3:])
    return max(int(names), int(signs) - text.count(b"="))


def require_small_mps(data: bytes, name: str) -> None:
    """Refuse an MPS file whose columns and products hold too many entries."""
    if len(data) < 4 * limits.NONZEROS:
        return
    entries, objective = 0, b""
    for heading, text in _by_section(mps_lines.without_comments(data, name), _MPS_HEADING):
        title = heading[1].upper() if heading else b""
        if title == b"ROWS" and not objective and (free_row := _MPS_FREE_ROW.search(b"\n" + text)):
            objective = free_row[1]
        elif title in (b"COLUMNS", b"QUADOBJ"):
            entries += int((np.maximum(words_a_line(text) - 1, 0) // 2).sum())
            entries -= text.count(b"'MARKER'") + text.replace(b"\t", b" ").count(
                b" %s " % objective
            )
        require_size(name, entries)


def require_small_mof(data: bytes, name: str) -> None:
    """Refuse a MathOptFormat file whose constraints and products hold too many terms."""
    if len(data) < 20 * limits.NONZEROS or not (constraints := _MOF_CONSTRAINTS.search(data)):
        return
    objective = _MOF_OBJECTIVE.search(data, constraints.end())
    end = objective.start() if objective else len(data)
    require_size(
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
