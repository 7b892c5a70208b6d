"""JSON that Quboard reads back: strict parsing, and format versions."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Callable, Iterator
from typing import Any

from quboard import limits
from quboard.errors import InputError, TooLarge, one_line
from quboard.formats.capacity import Capacity
from quboard.formats.files import PathLike, decode, read_input, shown_name

_CAPACITY = Capacity("a stored file", 4 * limits.NODES, limits.EDGES, 6 * limits.EDGES)
"""Stored reads may hold each label three times, and each as a list."""


def _number(literal: str) -> float | int:
    # Some writers give every number a decimal point.
    value = float(literal)
    return int(value) if value.is_integer() and abs(value) < 2**53 else value


def parse_json(text: str, name: str, parse_float: Callable[[str], object] = _number) -> Any:
    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for key, value in pairs:
            if key in found:
                raise InputError(f"{name} has the key {one_line(key, 40)!r} twice. Merge the two.")
            found[key] = value
        return found

    try:
        return json.loads(text, object_pairs_hook=unique, parse_float=parse_float)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{name}, line {error.lineno}: this is not JSON ({error.msg}). Correct it."
        ) from None
    except RecursionError:
        raise TooLarge(
            f"{name} is nested too deeply to be one of Quboard's files. Check it."
        ) from None
    except InputError:
        raise
    except ValueError:
        raise TooLarge(f"{name} has a number with thousands of digits. Check it.") from None


def read_record(path: PathLike, format: str, newest: int) -> dict[str, Any]:
    """A file that Quboard wrote in this format, in any version up to the newest."""
    name = shown_name(path)
    record = parse_json(decode(read_input(path, _CAPACITY), name), name, parse_float=float)
    if not isinstance(record, dict) or record.get("format") != format:
        raise InputError(f"{name} is not a {format} file. Give one that Quboard wrote.")
    if record.get("version") not in range(1, newest + 1):
        found = one_line(repr(record.get("version")), 20)
        raise InputError(
            f"{name} is version {found} of its format, and this Quboard reads up to {newest}. "
            "Upgrade Quboard."
        )
    return record


@contextlib.contextmanager
def damaged(path: PathLike) -> Iterator[None]:
    """Report anything unexpected in a record's contents as damage to its file."""
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else one_line(error, 120)
        raise InputError(
            f"{shown_name(path)} is damaged: {cause.rstrip('.')}. Use another copy."
        ) from None
