"""Check a finished board by the puzzle's rules."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from quboard.errors import InputError
from quboard.formats.boards import read_board
from quboard.formats.files import PathLike
from quboard.problems.adopt import as_problem
from quboard.problems.base import Problem, Puzzle
from quboard.result import Shown


@dataclass(frozen=True)
class Verification(Shown):
    problem: Problem
    violations: list[str]

    @property
    def valid(self) -> bool:
        return not self.violations

    def to_json(self) -> dict[str, Any]:
        return {"schema": 1, "valid": self.valid, "violations": self.violations}


def verify(problem: Any, solution: Any = None) -> Verification:
    """Check a solution of a problem; without one, the puzzle's pins are the finished board.

    ``verify("queens", path)`` checks a file, as the command does.

    >>> import quboard
    >>> verify(quboard.Queens(4), [1, 3, 4, 2]).violations
    ['the diagonal through 2,3 has 2 queens: 2,3 3,4']
    """
    if isinstance(problem, str):
        return _verify_file(problem, solution)
    problem = as_problem(problem)
    if solution is None and isinstance(problem, Puzzle):
        return Verification(problem, problem.board_violations())
    try:
        return Verification(problem, problem.violations(solution))
    except (ValueError, AttributeError):
        raise InputError(
            f"That is not in the form of a solution of {problem}. Give one as solve does."
        ) from None


def _verify_file(kind: str, path: PathLike) -> Verification:
    board = read_board(kind, path)
    if board.is_result and board.solution is None:
        raise InputError(f"{path} is a result with no solution in it. There is nothing to verify.")
    return verify(board.puzzle, board.solution)
