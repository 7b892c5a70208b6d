"""Cut pasted or saved text into rows of cells, whatever separates them."""

from __future__ import annotations

import csv
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

from quboard.errors import InputError

Lines = list[tuple[int, str]]

_INVISIBLE = dict.fromkeys(map(ord, "\ufe0e\ufe0f\u200b\ufeff"))
# A spreadsheet's #N/A or #REF! is a cell, not a comment.
_COMMENT = re.compile(r"""[ "]*(?:```|#(?!N/A|[A-Z/0]+[!?]))""")
_OPENING = re.compile(r"^\s*(?:[A-Za-z]\w*\(?)?\[")


@dataclass(frozen=True)
class Row:
    line: int
    cells: list[str]

    def trimmed(self) -> Row:
        """The row without the empty cells at its end."""
        last = max((k for k, cell in enumerate(self.cells) if cell), default=-1)
        return Row(self.line, self.cells[: last + 1])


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


def _separator(lines: Lines) -> str | None:
    # A tab at the end of a line separates only if every line has a whole row of them.
    if all(line.count("\t") + 1 >= max(len(lines), 2) for _, line in lines):
        return "\t"
    inside = "".join(line.strip() for _, line in lines)
    return next((mark for mark in ";\t," if mark in inside), None)


def split(lines: Lines, run_together: bool, name: str) -> Iterator[Row]:
    """The lines' cells. With ``run_together``, a line of one word has a cell for each character."""
    separator = _separator(lines)
    for number, line in lines:
        if separator:
            try:
                cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            except csv.Error as error:
                raise InputError(
                    f"{name} cannot be split into cells ({error}). Check it."
                ) from None
            yield Row(number, [cell.strip() for cell in cells])
        elif words := line.split():
            is_run = run_together and len(words) == 1 and len(lines) > 1
            yield Row(number, list(words[0]) if is_run else words)
