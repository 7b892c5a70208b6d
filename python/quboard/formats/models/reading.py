"""Tell a model file's format by its content, and read it."""

from __future__ import annotations

import re

from quboard.core.model import Model
from quboard.errors import InputError
from quboard.formats.files import PathLike, read_input, shown_name
from quboard.formats.models import lp_tokens
from quboard.formats.models.helper_columns import folded
from quboard.formats.models.lp import read_lp
from quboard.formats.models.mps import read_mps
from quboard.formats.models.names import with_original_names
from quboard.formats.models.words import blocks

_LP_START = re.compile(
    rb"\s*((min|max)(imi[sz]e|imum)?\b|(subject\s+to|such\s+that|s\.?t\.?)\s)", re.IGNORECASE
)
_MPS_ROWS = re.compile(rb"^[ \t]*ROWS[ \t]*$", re.MULTILINE | re.IGNORECASE)


def read_model(path: PathLike) -> Model:
    """The model in the file at ``path``, which may be gzipped. ``-`` is standard input."""
    return parse_model(read_input(path), shown_name(path))


def parse_model(data: bytes, name: str) -> Model:
    """The model that ``data`` states, in any of the formats. Messages call it ``name``."""
    head = next((block for block in blocks(data, name) if not block.isspace()), b"")
    if not head:
        raise InputError(f"{name} is empty. Give a model file.")
    uncommented = (block for block in lp_tokens.without_comments(data, name) if block.strip())
    if _LP_START.match(next(uncommented, b"")):
        draft = folded(read_lp(data, name), is_lp=True)
    elif _MPS_ROWS.search(head):
        draft = folded(read_mps(data, name), is_lp=False)
    else:
        raise InputError(
            f"{name} is neither MPS, which has a ROWS section, nor LP, which begins with "
            "Minimize or Maximize, nor QPLIB or MathOptFormat. Check the file's first lines."
        )
    return with_original_names(draft, data, name).model(name)
