"""What every problem offers to the rest of Quboard."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any, ClassVar

import numpy as np

from quboard import limits
from quboard.errors import InputError
from quboard.model import Array, Model

Solution = Any
"""An integer array for a puzzle; a dict from variable name to 0 or 1 for a model."""

MOST_VIOLATIONS = 20
"""How many violations of one kind a check spells out."""


class Problem(ABC):
    """A 0/1 problem with rules of its own."""

    kind: ClassVar[str]
    n: int

    @property
    @abstractmethod
    def variables(self) -> int:
        """How many variables the whole model has, known without building it."""

    @property
    @abstractmethod
    def nonzeros(self) -> int:
        """How many nonzeros the whole model has at most, known without building it."""

    @abstractmethod
    def _build(self) -> Model: ...

    @abstractmethod
    def decode(self, point: Array) -> Solution:
        """The solution that a point of the whole model stands for, valid or not."""

    @abstractmethod
    def encode(self, solution: Solution) -> Array:
        """The point of the whole model that stands for a solution."""

    @abstractmethod
    def violations(self, solution: Solution) -> list[str]:
        """The rules that a solution breaks, found in integers and without the Model."""

    @abstractmethod
    def describe(self) -> dict[str, Any]:
        """The problem as it stands in a JSON result."""

    def require_whole(self) -> None:
        """Refuse a problem whose whole model would not fit in memory."""
        limits.within(
            f"Nonzeros in the whole model of {self}",
            self.nonzeros,
            limits.NONZEROS,
            "Use a smaller size, or solve a puzzle with a MILP solver and without --full.",
        )

    def model(self) -> Model:
        """The whole problem as a Model."""
        self.require_whole()
        return self._build()

    def solver_model(self) -> Model:
        """The whole model in the form that is safest to hand to a MILP solver."""
        return self.model()

    def objective(self, solution: Solution) -> float | None:
        """The solution's objective value, or None where the problem has no objective."""
        return None

    @property
    def optimises(self) -> bool:
        """Whether one valid solution can be better than another."""
        return False

    def contradiction(self) -> str | None:
        """Two givens that rule each other out, if there are any."""
        return None

    @property
    def known_solvable(self) -> bool:
        """Whether a theorem says that there is a solution."""
        return False


class Puzzle(Problem):
    """A problem on a square board."""

    pins: Array

    @property
    def plain(self) -> bool:
        """Whether the board has no givens."""
        return not len(self.pins)

    @abstractmethod
    def board_violations(self) -> list[str]:
        """The rules broken if the pins are taken as the finished board."""

    @abstractmethod
    def images(self, solutions: Array) -> Array:
        """A stack of solutions under each of the eight rotations and reflections."""

    def all_valid(self, solutions: Array) -> bool:
        """Whether every solution in a stack keeps the rules."""
        return not any(map(self.violations, solutions))

    def canonical(self, solutions: Array) -> Array:
        """For a stack of solutions, the least of each one's eight images."""
        images = self.images(solutions).reshape(8, len(solutions), -1)
        least, each = images[0], np.arange(len(solutions))
        for image in images[1:]:
            first = (image != least).argmax(axis=1)
            least = np.where((image[each, first] < least[each, first])[:, None], image, least)
        return least.reshape(solutions.shape)


def cell_name(cell: Array) -> str:
    return f"{cell[0]},{cell[1]}"


def read_cells(what: str, entries: Iterable[Any], n: int, fields: tuple[str, ...]) -> Array:
    """Entries that begin with a row and a column, as a sorted array without repeats."""
    try:
        cells = np.asarray(entries if isinstance(entries, np.ndarray) else list(entries))
    except (TypeError, ValueError):
        cells = np.empty((1, 0))
    if cells.shape[:1] == (0,):
        return np.empty((0, len(fields)), np.int64)
    if cells.shape[1:] != (len(fields),) or cells.dtype.kind not in "iu":
        raise InputError(f"Each {what} must be whole numbers in the form ({', '.join(fields)}).")
    off = ((cells[:, :2] < 1) | (cells[:, :2] > n)).any(axis=1)
    if off.any():
        raise InputError(
            f"The {what} at {cell_name(cells[off][0])} is off the board. "
            f"Rows and columns run from 1 to {n}."
        )
    return np.unique(cells.astype(np.int64), axis=0)


def first_repeat(keys: Array) -> tuple[int, int] | None:
    """The positions of two equal keys, if any."""
    order = np.argsort(keys, kind="stable")
    same = np.flatnonzero(np.diff(keys[order]) == 0)
    return (order[same[0]], order[same[0] + 1]) if len(same) else None


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
