"""Tell a model file's format by its content, and read it."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator

from quboard.core.model import Model
from quboard.errors import InputError
from quboard.formats.files import PathLike, read_input, shown_name
from quboard.formats.models import lp_tokens, mps_lines, size
from quboard.formats.models.boolean import dimacs, opb
from quboard.formats.models.draft import Draft
from quboard.formats.models.helper_columns import folded
from quboard.formats.models.lp import read_lp
from quboard.formats.models.mof import read_mof
from quboard.formats.models.mps import read_mps
from quboard.formats.models.names import with_original_names
from quboard.formats.models.qplib import is_qplib, read_qplib
from quboard.formats.models.words import blocks

_LP_START = re.compile(
    rb"\s*((min|max)(imi[sz]e|imum)?\b|(subject\s+to|such\s+that|s\.?t\.?)\s)", re.IGNORECASE
)
_QUBO_FILE = re.compile(rb"^(?:#[ \t]*ObjectiveOffset|p[ \t]+qubo)\b", re.MULTILINE)
_HEAD_BYTES = 1 << 20
_MPS_ROWS = re.compile(rb"^[ \t]*+ROWS[ \t]*$", re.MULTILINE | re.IGNORECASE)


def read_model(path: PathLike) -> Model:
    """The model in the file at ``path``, which may be compressed. ``-`` is standard input."""
    return parse_model(read_input(path, size.capacity), shown_name(path))


def parse_model(data: bytes, name: str) -> Model:
    """The model that ``data`` states, in any of the formats. Messages call it ``name``."""
    if dimacs.is_dimacs(_head(dimacs.without_comments(data, name))):
        return dimacs.read_dimacs(data, name)
    if opb.is_opb(_head(blocks(data, name)), _head(opb.without_comments(data, name)), name):
        return opb.read_opb(data, name)
    return _draft(data, name).model(name)


def _draft(data: bytes, name: str) -> Draft:
    head = _head(blocks(data, name))
    if not head:
        raise InputError(f"{name} is empty. Give a model file.")
    if head.lstrip().startswith(b"{"):
        size.require_small_mof(data, name)
        return read_mof(data, name)
    if is_qplib(head):
        return read_qplib(data, name)
    if _LP_START.match(_head(lp_tokens.without_comments(data, name))):
        size.require_small_lp(data, name)
        return with_original_names(folded(read_lp(data, name), is_lp=True), data, name)
    if _MPS_ROWS.search(_head(mps_lines.without_comments(data, name))):
        size.require_small_mps(data, name)
        return with_original_names(folded(read_mps(data, name), is_lp=False), data, name)
    if _QUBO_FILE.search(head):
        raise InputError(f"{name} is a QUBO's file. Read it as qubo, not as model.")
    raise InputError(
        f"{name} is neither MPS, which has a ROWS section, nor LP, which begins with "
        "Minimize or Maximize, nor QPLIB, MathOptFormat, OPB, CNF or WCNF. "
        "Check the file's first lines."
    )


def _head(text: Iterator[bytes]) -> bytes:
    """The start of the first two blocks that hold anything."""
    filled = (block[:_HEAD_BYTES] for block in text if not block.isspace())
    return b"".join(itertools.islice(filled, 2))
