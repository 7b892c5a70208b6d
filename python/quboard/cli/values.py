"""Read the values of flags: cells of a board, NAME=VALUE pairs and solvers' options."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable
from typing import Any, TypeVar

from quboard.api.keywords import literal
from quboard.errors import InputError, one_line

T = TypeVar("T")

_WHOLE = r"\s*(-?[0-9]{1,18})\s*"
_CELL = re.compile(f"{_WHOLE},{_WHOLE}(?:={_WHOLE})?")


def cells(flag: str, texts: list[str] | None) -> list[list[int]] | None:
    """Each ROW,COL or ROW,COL=VALUE as a list of numbers."""
    found = []
    for text in texts or ():
        if not (match := _CELL.fullmatch(unicodedata.normalize("NFKC", text))):
            raise InputError(
                f"Cannot read {flag} {one_line(text, 40)}. Write it as ROW,COL, such as 1,2, "
                "or for a clue as ROW,COL=VALUE."
            )
        found.append([int(part) for part in match.groups() if part is not None])
    return found or None


def by_name(
    flag: str, texts: list[str] | None, convert: Callable[[str], T], example: str, *, bare: bool
) -> dict[str, T]:
    """NAME=VALUE pairs as a dict. With ``bare``, a value alone is for ``all``."""
    values: dict[str, T] = {}
    for text in texts or ():
        name, equals, written = (part.strip() for part in text.rpartition("="))
        if bare and not equals:
            name = "all"
        unreadable = InputError(f"Cannot read {flag} {text}. Write it as {example}.")
        if not name:
            raise unreadable
        try:
            value = convert(written)
        except ValueError:
            raise unreadable from None
        if values.setdefault(name, value) != value:
            raise InputError(f"{flag} is given twice for {name}. Keep one.")
    return values


def solver_options(texts: list[str] | None, flags: dict[str, Any]) -> dict[str, Any]:
    """The options of --option, and those that have flags of their own and were given."""
    options = {
        name: value for name, value in flags.items() if value is not None and value is not False
    }
    for text in texts or ():
        key, equals, written = (part.strip() for part in text.partition("="))
        if not (key and equals):
            raise InputError(
                f"Cannot read --option {text}. Write it as KEY=VALUE, such as sweeps=50."
            )
        owner, dot, name = key.rpartition(".")
        key = owner + dot + name.replace("-", "_")
        if key.rpartition(".")[2] == "paid_jobs":
            # A report's command leaves out the flag, so that whoever repeats it pays nothing.
            raise InputError("The paid jobs are counted for the whole command. Use --paid-jobs N.")
        if key in options:
            raise InputError(f"The option {key} is given twice. Keep one.")
        options[key] = literal(written)
    return options
