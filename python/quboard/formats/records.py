"""JSON that Quboard reads back: strict parsing, format versions, and problems as data."""

from __future__ import annotations

import contextlib
import json
import math
from collections.abc import Iterator
from typing import Any

from quboard.errors import InputError, TooLarge, one_line, unknown_name
from quboard.formats.files import PathLike, decode, read_bytes, shown_name
from quboard.problems.base import Problem, Puzzle
from quboard.problems.magic import Magic
from quboard.problems.own import Constraint, OwnModel
from quboard.problems.queens import Queens


def parse_json(text: str, name: str) -> Any:
    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for key, value in pairs:
            if key in found:
                raise InputError(f"{name} has the key {one_line(key, 40)!r} twice. Merge the two.")
            found[key] = value
        return found

    def number(literal: str) -> float | int:
        # Some writers give every number a decimal point.
        value = float(literal)
        return int(value) if value.is_integer() and abs(value) < 2**53 else value

    try:
        return json.loads(text, object_pairs_hook=unique, parse_float=number)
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


def read_record(path: PathLike, format: str, version: int) -> dict[str, Any]:
    """A file that Quboard wrote in this format."""
    name = shown_name(path)
    record = parse_json(decode(read_bytes(path), name), name)
    if not isinstance(record, dict) or record.get("format") != format:
        raise InputError(f"{name} is not a {format} file. Give one that Quboard wrote.")
    if record.get("version") != version:
        found = one_line(repr(record.get("version")), 20)
        raise InputError(
            f"{name} is version {found} of its format, and this Quboard reads {version}. "
            "Upgrade Quboard."
        )
    return record


@contextlib.contextmanager
def damaged(path: PathLike) -> Iterator[None]:
    """Report anything unexpected in a record's contents as damage to its file."""
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else one_line(error, 120)
        raise InputError(
            f"{shown_name(path)} is damaged: {cause.rstrip('.')}. Use another copy."
        ) from None


def puzzle_from(record: Any, kind: str) -> Puzzle:
    """A puzzle from its JSON form. A key that is not understood is refused, not passed over."""
    if not isinstance(record, dict) or "n" not in record:
        raise InputError(f'A board in JSON is an object such as {{"kind": "{kind}", "n": 8}}.')
    if record.get("kind", kind) != kind:
        found = one_line(repr(record["kind"]), 20)
        raise InputError(
            f"This is a board for {found}, not {kind}. Change its kind or the command."
        )
    lists = ("pins", "blocked") if kind == "queens" else ("pins",)
    for key, value in record.items():
        if key not in ("kind", "n", *lists):
            raise unknown_name("key", one_line(key, 40), ("kind", "n", *lists))
        if key in lists and not (isinstance(value, list) and all(map(whole_numbers, value))):
            raise InputError(f'"{key}" must be a list of lists of whole numbers, such as [[1, 2]].')
    givens = [record.get(key, ()) for key in lists]
    return (Queens if kind == "queens" else Magic)(record["n"], *givens)


def whole_numbers(value: Any) -> bool:
    return isinstance(value, list) and all(type(number) is int for number in value)


def problem_record(problem: Problem) -> dict[str, Any]:
    """Everything that it takes to build the problem again. An infinite bound is null."""
    if not isinstance(problem, OwnModel):
        return problem.describe()
    fields = ("kind", "name", "constraints", "costs", "constant", "maximise")
    # Stored reads rely on the order of the variables, which a JSON object need not keep.
    variables = list(problem.domains.items())
    return {**{field: getattr(problem, field) for field in fields}, "variables": variables}


def problem_from(record: dict[str, Any]) -> Problem:
    if record["kind"] in ("queens", "magic"):
        return puzzle_from(record, record["kind"])
    constraints = [
        Constraint(
            row["name"],
            row["terms"],
            -math.inf if row["lower"] is None else row["lower"],
            math.inf if row["upper"] is None else row["upper"],
        )
        for row in record["constraints"]
    ]
    goal = record["costs"], record["constant"], record["maximise"]
    return OwnModel(record["name"], dict(record["variables"]), constraints, *goal)
