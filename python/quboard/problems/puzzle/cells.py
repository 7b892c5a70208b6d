"""Cut pasted or saved text into rows of cells, whatever separates them."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator

from quboard.errors import naming_file
from quboard.formats.tables import CELL_ERROR, Row, separator_of, split_cells

Lines = list[tuple[int, str]]

_INVISIBLE = dict.fromkeys(map(ord, "\ufe0e\ufe0f\u200b\ufeff"))
_COMMENT = re.compile(rf"""[ "]*(?:```|(?!{CELL_ERROR.pattern})#)""")
_OPENING = re.compile(r"^\s*(?:[A-Za-z]\w*\(?)?\[")


def content_lines(text: str) -> Lines:
    """The lines that are not blank or comments, with their numbers."""
    text = unicodedata.normalize("NFKC", text).translate(_INVISIBLE)
    numbered = enumerate(re.split(r"\r\n?|\n", text), 1)
    lines = [(k, line) for k, line in numbered if line.strip(" ") and not _COMMENT.match(line)]
    if not lines or not lines[-1][1].rstrip().endswith(("]", "])")):
        return lines
    # A matrix as NumPy, Python or Julia prints it: rows end at a closing bracket or a semicolon.
    start = next((i for i, (_, line) in enumerate(lines) if _OPENING.match(line)), len(lines))
    rows, pending = lines[:start], ""
    for k, line in lines[start:]:
        *complete, pending = re.split(r"[\];]", pending + " " + _OPENING.sub("", line))
        cleaned = (re.sub(r"[\[,']", " ", part) for part in complete)
        rows += [(k, part) for part in cleaned if part.strip()]
    return rows


def split(lines: Lines, run_together: bool, name: str) -> Iterator[Row]:
    """The lines' cells. With ``run_together``, a line of one word has a cell for each character."""
    # Free cells may be empty, so tabs at a line's ends count if every line has a whole row of them.
    is_tabbed = all(line.count("\t") + 1 >= max(len(lines), 2) for _, line in lines)
    separator = "\t" if is_tabbed else separator_of((line.strip() for _, line in lines), ";\t,")
    for number, line in lines:
        with naming_file(f"{name}, line {number}"):
            cells = split_cells(line, separator)
        if separator == " " and run_together and len(cells) == 1 < len(lines):
            cells = list(cells[0])
        if cells:
            yield Row(number, cells)
