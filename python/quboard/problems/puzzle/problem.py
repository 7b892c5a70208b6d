"""A problem on a square board, with givens and no objective."""

from __future__ import annotations

import re
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from quboard.core.model import Array, Model
from quboard.core.problem import Problem, Solution
from quboard.errors import InputError, naming_file, one_line, unknown_name
from quboard.formats.files import decode, read_input, shown_name
from quboard.formats.records import parse_json
from quboard.problems.puzzle.grid import Notation, read_grid

_SIZE = re.compile(r"[+-]?\d{1,4000}")
_NO_SOLUTION = re.compile(r"\s*# \w+ [^\n]*: (?:infeasible|unknown) ")


class Puzzle(Problem):
    """A subclass is built from its size and, by keyword, a list for each of its ``arguments``."""

    notation: ClassVar[Notation]
    count_limit: ClassVar[int]
    """The largest ``n`` whose solutions can be counted."""
    has_picture = True
    optimises = False
    maximise = False
    # The defaults of these two would build the model, which a large board cannot afford.
    product_count = 0
    has_continuous = False
    n: int
    pins: Array

    @abstractmethod
    def __init__(self, n: int, **givens: Iterable[Any]) -> None: ...

    @classmethod
    @abstractmethod
    def from_grid(cls, grid: Array) -> Self:
        """The puzzle whose givens a grid of the family's notation shows."""

    @abstractmethod
    def pins_as_solution(self) -> Array:
        """The solution, valid or not, that the pins make up."""

    @abstractmethod
    def solution_violations(self, solution: Any) -> list[str]:
        """The rules that a solution breaks."""

    def board_violations(self) -> list[str]:
        """The rules broken if the pins are taken as the finished board."""
        return self.solution_violations(self.pins_as_solution())

    @abstractmethod
    def images(self, solutions: Array) -> Array:
        """A stack of solutions under each of the eight rotations and reflections."""

    @property
    @abstractmethod
    def cheap_to_count(self) -> bool:
        """Whether all its solutions can be counted within seconds."""

    @property
    @abstractmethod
    def suits_search(self) -> bool:
        """Whether a search written for it does better than a MILP solver."""

    @property
    def givens(self) -> dict[str, Array]:
        return {name: getattr(self, name) for name in self.arguments}

    @property
    def plain(self) -> bool:
        """Whether the board has no givens."""
        return not any(map(len, self.givens.values()))

    @property
    def given_count(self) -> int:
        return sum(map(len, self.givens.values()))

    def places(self, cells: Array) -> Array:
        """Cells as positions on the board read row by row from 0."""
        return (cells[:, 0] - 1) * self.n + cells[:, 1] - 1

    def keeping(self, givens: Array) -> Self:
        kept, start, chosen = np.zeros(self.given_count, bool), 0, {}
        kept[givens] = True
        for name, cells in self.givens.items():
            chosen[name] = cells[kept[start : start + len(cells)]]
            start += len(cells)
        return type(self)(self.n, **chosen)

    def model(self) -> Model:
        # Not kept: a board's model is quick to build and far larger than the board.
        self.require_whole()
        return self.build()

    def violations(self, solution: Solution) -> list[str]:
        return self.board_violations() if solution is None else self.solution_violations(solution)

    def all_valid(self, solutions: Array) -> bool:
        """Whether every solution in a stack keeps the rules."""
        return not any(map(self.violations, solutions))

    def canonical(self, solutions: Any) -> Array:
        solutions = np.asarray(solutions)
        images = self.images(solutions).reshape(8, len(solutions), -1)
        least, each = images[0], np.arange(len(solutions))
        for image in images[1:]:
            first = (image != least).argmax(axis=1)
            least = np.where((image[each, first] < least[each, first])[:, None], image, least)
        return least.reshape(solutions.shape)

    def as_board(self, solution: Solution) -> Array:
        """A solution as an array, also one that gives the Pyomo model's variables by name."""
        if not isinstance(solution, Mapping):
            return np.asarray(solution)
        names = self.model().variables.names()
        return np.asarray(self.decode(np.array([solution[name] for name in names])))

    @property
    def title(self) -> str:
        return f"{self.kind} {self.n}"

    def describe(self) -> dict[str, Any]:
        return {"kind": self.kind, "n": self.n, **self.givens}

    def record(self) -> dict[str, Any]:
        return self.describe()

    def defining_arrays(self) -> Iterator[Array]:
        yield np.array([self.n])
        yield from self.givens.values()

    def command_line(self) -> list[str]:
        flags = [self.kind, str(self.n)]
        for name, cells in self.givens.items():
            flag = "--pin" if name == "pins" else "--block"
            for row, column, *value in cells.tolist():
                flags.append(f"{flag}={row},{column}" + "".join(f"={v}" for v in value))
        return flags

    @classmethod
    def from_record(cls, record: Any) -> Self:
        """A puzzle from its JSON form. A key that is not understood is refused, not passed over."""
        if not isinstance(record, dict) or "n" not in record:
            example = f'{{"kind": "{cls.kind}", "n": 8}}'
            raise InputError(f"A board in JSON is an object such as {example}.")
        if record.get("kind", cls.kind) != cls.kind:
            found = one_line(repr(record["kind"]), 20)
            raise InputError(
                f"This is a board for {found}, not {cls.kind}. Change its kind or the command."
            )
        for key, value in record.items():
            if key not in ("kind", "n", *cls.arguments):
                raise unknown_name("key", one_line(key, 40), ("kind", "n", *cls.arguments))
            if key in cls.arguments and not (isinstance(value, list) and all(map(_whole, value))):
                raise InputError(
                    f'"{key}" must be a list of lists of whole numbers, such as [[1, 2]].'
                )
        return cls(record["n"], **{key: record.get(key, ()) for key in cls.arguments})

    @classmethod
    def read(cls, source: str, **arguments: Any) -> Self:
        if _SIZE.fullmatch(source):
            return cls(int(source), **arguments)
        puzzle = cls.parse_puzzle(*cls._text_and_name(source))
        if not arguments:
            return puzzle
        givens = {k: [*cells.tolist(), *arguments.get(k, ())] for k, cells in puzzle.givens.items()}
        return cls(puzzle.n, **givens)

    @classmethod
    def read_finished(cls, path: str) -> tuple[Self, Solution | None]:
        if _SIZE.fullmatch(path) and not Path(path).exists():
            raise InputError(f"A size is no finished board. Give its file: verify {cls.kind} FILE")
        text, name = cls._text_and_name(path)
        puzzle, solution = cls.parse(text, name)
        if (
            solution is None
            and text.lstrip().startswith("{")
            and "problem" in parse_json(text, name)
        ):
            raise InputError(
                f"{name} is a result with no solution in it. There is nothing to verify."
            )
        return puzzle, solution

    @classmethod
    def _text_and_name(cls, path: str) -> tuple[str, str]:
        name = shown_name(path)
        return decode(read_input(path, cls.notation.capacity), name), name

    def read_solution(self, path: str) -> Solution:
        board, solution = self.read_finished(path)
        return board.pins_as_solution() if solution is None else solution

    @classmethod
    def parse_puzzle(cls, text: str, name: str) -> Self:
        """The puzzle that a file's text sets."""
        return cls.parse(text, name)[0]

    @classmethod
    def parse(cls, text: str, name: str) -> tuple[Self, Solution | None]:
        """A file's puzzle and, if the file is a result, its solution. A grid's cells are pins."""
        if text.lstrip().startswith("{"):
            record = parse_json(text, name)
            with naming_file(name):
                return cls._from_json(record)
        if _NO_SOLUTION.match(text):
            raise InputError(f"{name} is a result with no solution in it. Give a board.")
        return cls.from_grid(read_grid(cls.notation, text, name)), None

    @classmethod
    def _from_json(cls, record: dict[str, Any]) -> tuple[Self, Solution | None]:
        if "problem" not in record:
            return cls.from_record(record), None
        puzzle, solution = cls.from_record(record["problem"]), record.get("solution")
        lines: Any = (
            solution if cls.notation.numbered and isinstance(solution, list) else [solution]
        )
        if solution is not None and not all(_whole(x) and len(x) == puzzle.n for x in lines):
            raise InputError(f"the solution does not have the shape of {puzzle}. Check the file.")
        return puzzle, solution


def abridged(what: str, solution: Array) -> Iterator[str]:
    """The start of a solution that would flood a screen."""
    yield f"{what}: {' '.join(map(str, solution.ravel()[:12]))} ..."
    yield "The board is too large to show. Use solve with --output FILE or --json."


def _whole(value: Any) -> bool:
    return isinstance(value, list) and all(type(number) is int for number in value)
