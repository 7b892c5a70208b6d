"""What a solve returns."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from quboard.problems.base import Problem, Solution

Status = Literal["solved", "feasible", "infeasible", "unknown"]
Stop = Literal["finished", "time_limit", "gave_up", "contradiction", "dry_run", "failed"]
Method = Literal["full", "reduced", "staged"]


class Shown:
    """A result that prints, and shows in a notebook, as the command line shows it."""

    def __str__(self) -> str:
        from quboard.report.terminal import as_text

        return as_text(self)

    def _repr_html_(self) -> str:
        from quboard.report.terminal import as_html

        return as_html(self)


@dataclass(frozen=True, eq=False)
class Result(Shown):
    """One answer, and how it was made.

    ``solution`` is each row's column for queens, the rows for a magic square, and a dict from
    variable name to 0 or 1 for a model. It has passed the problem's own rules.
    """

    problem: Problem
    solver: str
    method: Method
    status: Status
    stop: Stop
    seed: int
    solution: Solution | None = None
    objective: float | None = None
    seconds: float = 0.0
    startup_seconds: float = 0.0
    build_seconds: float | None = None
    solve_seconds: float | None = None
    detail: str = ""
    info: dict[str, Any] = field(default_factory=dict)

    @property
    def checked(self) -> bool:
        """Whether there is a solution; none is returned unless it passed the check."""
        return self.solution is not None

    def to_json(self) -> dict[str, Any]:
        return {
            "schema": 1,
            **vars(self),
            "problem": self.problem.describe(),
            "checked": self.checked,
        }
