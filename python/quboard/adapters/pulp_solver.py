"""``problem.solve(quboard.PulpSolver())``, for PuLP 3 and 4."""

from __future__ import annotations

import copy
import math
import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

from quboard.adapters.calls import ending, keywords_of, log_streams, solve_for_tool
from quboard.api.keywords import literal
from quboard.errors import InputError, SolverError, SolverUnavailable, shown
from quboard.formats.from_pulp import model_of_pulp, named_constraints, pulp_variables
from quboard.problems.model import ModelProblem

if TYPE_CHECKING:
    from quboard.runs.result import Result

try:
    import pulp
    from pulp import LpSolver, PulpSolverError
except ModuleNotFoundError:
    # PuLP is optional, and help(quboard) reads every public name.
    pulp, LpSolver, PulpSolverError = None, object, Exception

_SOLVE_STATUSES = {
    "solved": "Optimal",
    "infeasible": "Infeasible",
    "unbounded": "Unbounded",
    "time_limit": "TimeLimit",
    "gap": "GapLimit",
    "target": "GapLimit",
    "on_solution": "Interrupted",
    "precision": "NumericalError",
}
"""The members of PuLP 4's ``LpSolveStatus``."""


class _PulpInputError(InputError, PulpSolverError):
    """A refusal that a script for PuLP catches too."""


class _PulpSolveError(SolverError, PulpSolverError):
    """A failure that a script for PuLP catches too."""


class PulpSolver(LpSolver):
    """Quboard as a solver for PuLP. After a solve, ``result`` is Quboard's own Result.

    Args:
        solver: A name from ``solvers()``.
        mip: With False, integer variables are taken as continuous.
        msg: Print the solver's log and the result.
        timeLimit: Seconds. By default an exact solver has no limit.
        gapRel: Stop once the bound is within this share of the objective.
        gapAbs: Never stops a run, so the answer is at least as close as that.
        threads: How many cores to use.
        warmStart: Start from the values that the variables have.
        logPath: A file for what ``msg`` prints.
        keepFiles: Has no effect, as no files are written.
        options: Keywords of ``solve``, as a dict or as a list of ``"name=value"``.
        **keywords: The same, such as ``seed``, ``pool``, ``on_solution`` or a solver's own option.
    """

    name = "QUBOARD"

    def __init__(
        self,
        solver: Any = "auto",
        *,
        mip: bool = True,
        msg: bool = True,
        timeLimit: float | None = None,
        gapRel: float | None = None,
        gapAbs: float | None = None,
        threads: int | None = None,
        warmStart: bool = False,
        logPath: str | None = None,
        keepFiles: bool = False,
        options: Mapping[str, Any] | Sequence[str] | None = None,
        **keywords: Any,
    ) -> None:
        if pulp is None:
            raise SolverUnavailable("PuLP is not installed. Run: pip install pulp")
        own = {"gapRel": gapRel, "gapAbs": gapAbs, "warmStart": warmStart, "logPath": logPath}
        super().__init__(mip, msg, options, timeLimit, threads=threads, **own, **keywords)
        self.solver = solver
        self.result: Result | None = None

    def available(self) -> bool:
        return True

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin.optionsDict = dict(self.optionsDict)
        return twin

    def toDict(self) -> dict[str, Any]:
        """PuLP's key ``solver`` names this class, so Quboard's solver is among the options."""
        return {**super().toDict(), "options": {"solver": self.solver, **_named(self.options)}}

    to_dict = toDict

    def actualSolve(self, lp: Any, **keywords: Any) -> Any:
        """Solve, and set the values. Gives PuLP 3's status, or PuLP 4's statistics."""
        is_pulp_4 = hasattr(self, "buildStats")
        began = pulp.apis.core.clocks() if is_pulp_4 else None
        try:
            result = self.result = self._solve(lp, keywords)
        except InputError as error:
            raise _PulpInputError(*error.args) from None
        except SolverError as error:
            raise _PulpSolveError(*error.args) from error
        if result.solution is not None:
            _load(lp, result.solution)
        if is_pulp_4:
            status = pulp.LpSolveStatus[_SOLVE_STATUSES.get(ending(result), "Stopped")]
            return self.buildStats(lp, status, result.checked, start=began, best_bound=result.bound)
        lp.assignStatus(*_statuses(result))
        return lp.status

    def _solve(self, lp: Any, of_this_call: Mapping[str, Any]) -> Result:
        declared = {"solver": self.solver, "time_limit": self.timeLimit}
        keywords = keywords_of(declared, _named(self.options), self.optionsDict, of_this_call)
        keywords.pop("gapAbs", None)
        if "gapRel" in keywords:
            keywords["gap"] = keywords.pop("gapRel")
        if keywords.pop("warmStart", False):
            values = {v.name: v.varValue for v in pulp_variables(lp) if v.varValue is not None}
            keywords.setdefault("start", values or None)
        problem = ModelProblem(lp.name, model_of_pulp(lp, relaxed=not self.mip, may_be_empty=True))
        with log_streams(self.msg, keywords.pop("logPath", None)) as streams:
            return solve_for_tool(problem, keywords, streams)


if pulp is not None and hasattr(pulp.apis, "addSolver"):
    pulp.apis.addSolver(PulpSolver)


def _named(options: Mapping[str, Any] | Sequence[str]) -> Mapping[str, Any]:
    """PuLP's solvers take their options as texts, with a space or ``=`` before the value."""
    if isinstance(options, Mapping):
        return options
    named = {}
    for text in options:
        if not (found := re.fullmatch(r"\s*([\w.:/-]+)[\s=]+(\S.*)", str(text))):
            raise InputError(f"The option {shown(text)} has no value. Write it as name=value.")
        named[found[1]] = literal(found[2].rstrip())
    return named


def _load(lp: Any, solution: Mapping[str, Any]) -> None:
    """Set the values and slacks. There are no duals, and another solver's must not remain."""
    for variable in pulp_variables(lp):
        variable.varValue, variable.dj = float(solution[variable.name]), None
        # PuLP 4 ignores None here, and has no other way to clear a dual.
        if variable.dj is not None:
            variable.dj = math.nan
    for _, row in named_constraints(lp):
        row.slack, row.pi = -row.valueOrDefault(), None
        if row.pi is not None:
            row.pi = math.nan


def _statuses(result: Result) -> tuple[int, int]:
    """PuLP 3's ``status``, which is Optimal for any solution, and its ``sol_status``."""
    if ending(result) in ("solved", "gap"):
        return pulp.LpStatusOptimal, pulp.LpSolutionOptimal
    return {
        "feasible": (pulp.LpStatusOptimal, pulp.LpSolutionIntegerFeasible),
        "infeasible": (pulp.LpStatusInfeasible, pulp.LpSolutionInfeasible),
        "unbounded": (pulp.LpStatusUnbounded, pulp.LpSolutionUnbounded),
        "unknown": (pulp.LpStatusNotSolved, pulp.LpSolutionNoSolutionFound),
    }[result.status]
