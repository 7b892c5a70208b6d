"""Read a puzzle from a grid, a list of columns or JSON, and write a solution as text."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from quboard.errors import InputError, unknown_name
from quboard.formats.files import PathLike, decode, json_bytes, read_bytes, shown_name
from quboard.formats.grid import BLOCKED, read_grid
from quboard.formats.records import parse_json, puzzle_from, whole_numbers
from quboard.model import Array
from quboard.problems.base import Problem, Puzzle
from quboard.problems.magic import Magic
from quboard.problems.queens import Queens

GRID_QUEENS = 100
"""Past this size, a solution is written as a list of columns."""

_COLUMNS = re.compile(r"(?:\s*#[^\n]*\n)*+\s*columns:")
_NO_SOLUTION = re.compile(r"\s*# (?:queens|magic) [^\n]*: (?:infeasible|unknown) ")


@dataclass(frozen=True)
class Board:
    """A file's puzzle. In a grid the queens or numbers are its pins; a result has a solution."""

    puzzle: Puzzle
    solution: Any = None
    is_result: bool = False


def read(kind: str, path: PathLike) -> Problem:
    """A problem from a file: ``kind`` is queens, magic, or model for LP and MPS. ``-`` is stdin."""
    if kind == "model":
        from quboard.formats.model_file import read_model

        return read_model(path)
    if kind not in ("queens", "magic"):
        raise unknown_name("problem", kind, ("queens", "magic", "model"))
    board = read_board(kind, path)
    if board.solution is None or board.is_result:
        return board.puzzle
    return Queens(board.puzzle.n, np.column_stack([np.arange(board.puzzle.n) + 1, board.solution]))


def read_board(kind: str, path: PathLike) -> Board:
    if kind not in ("queens", "magic"):
        raise unknown_name("puzzle", kind, ("queens", "magic"))
    name = shown_name(path)
    return parse_board(kind, decode(read_bytes(path), name), name)


def parse_board(kind: str, text: str, name: str) -> Board:
    if text.lstrip().startswith("{"):
        return _from_json(kind, parse_json(text, name), name)
    if _NO_SOLUTION.match(text):
        raise InputError(f"{name} is a result with no solution in it. Give a board.")
    if kind == "queens" and (heading := _COLUMNS.match(text)):
        return _from_columns(text[heading.end() :], name)
    grid = read_grid(kind, text, name)
    cells = np.argwhere(grid > 0) + 1
    if kind == "queens":
        return Board(Queens(len(grid), cells, np.argwhere(grid == BLOCKED) + 1))
    return Board(Magic(len(grid), np.column_stack([cells, grid[grid > 0]])))


def _from_json(kind: str, record: dict[str, Any], name: str) -> Board:
    try:
        if "problem" not in record:
            return Board(puzzle_from(record, kind))
        puzzle, solution = puzzle_from(record["problem"], kind), record.get("solution")
    except InputError as error:
        raise type(error)(f"{name}: {error}") from None
    lines: Any = solution if kind == "magic" and isinstance(solution, list) else [solution]
    if solution is not None and not all(
        whole_numbers(line) and len(line) == puzzle.n for line in lines
    ):
        raise InputError(
            f"{name}: the solution does not have the shape of {puzzle}. Check the file."
        )
    return Board(puzzle, solution, is_result=True)


def _from_columns(text: str, name: str) -> Board:
    if not re.fullmatch(r"(?:[ \t\r\n]*+[0-9]{1,9}+(?![0-9]))++[ \t\r\n]*", text):
        raise InputError(
            f'{name}: "columns:" must be followed by whole numbers only. Check the file.'
        )
    columns = np.fromstring(text, np.int64, sep=" ")
    return Board(Queens(len(columns)), columns)


def solution_lines(puzzle: Puzzle, solution: Array) -> Iterator[str]:
    """A solution as the lines of a file that ``read_board`` takes back."""
    if isinstance(puzzle, Magic):
        width = len(str(puzzle.n**2))
        yield from (" ".join(f"{value:{width}}" for value in row) for row in solution.tolist())
    elif puzzle.n > GRID_QUEENS:
        yield "columns:"
        for start in range(0, puzzle.n, 100_000):
            yield "\n".join(map(str, solution[start : start + 100_000].tolist()))
    else:
        assert isinstance(puzzle, Queens)
        board = np.full((puzzle.n, puzzle.n), ".")
        board.flat[puzzle.places(puzzle.blocked)] = "x"
        board[np.arange(puzzle.n), solution - 1] = "Q"
        yield from map(" ".join, board)


def listed_lines(solutions: Array, as_json: bool) -> bytes:
    """A stack of solutions, one a line: numbers apart by spaces, or a JSON array."""
    if as_json:
        return b"".join(map(json_bytes, solutions.tolist()))
    return "".join(" ".join(map(str, each.ravel().tolist())) + "\n" for each in solutions).encode()
