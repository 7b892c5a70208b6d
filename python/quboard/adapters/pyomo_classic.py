"""``SolverFactory("quboard")`` of ``pyomo.environ``."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import pyomo.environ as pyo
from pyomo.opt import OptSolver, Solution, SolutionStatus, SolverResults, SolverStatus
from pyomo.opt import TerminationCondition as Condition

from quboard.adapters.calls import ending, keywords_of, log_streams
from quboard.adapters.pyomo_answer import (
    LOGGER,
    PyomoAnswer,
    clear_import_suffixes,
    solve_pyomo,
    version,
)
from quboard.adapters.pyomo_registration import NAME
from quboard.formats.libraries import is_pyomo_kernel
from quboard.runs.result import Result

_ENDINGS = {
    "solved": (SolverStatus.ok, Condition.optimal, SolutionStatus.optimal),
    "gap": (SolverStatus.ok, Condition.optimal, SolutionStatus.feasible),
    "infeasible": (SolverStatus.warning, Condition.infeasible, SolutionStatus.infeasible),
    "unbounded": (SolverStatus.warning, Condition.unbounded, SolutionStatus.unbounded),
    "time_limit": (SolverStatus.aborted, Condition.maxTimeLimit, SolutionStatus.stoppedByLimit),
    "target": (SolverStatus.aborted, Condition.minFunctionValue, SolutionStatus.stoppedByLimit),
    "on_solution": (SolverStatus.aborted, Condition.userInterrupt, SolutionStatus.stoppedByLimit),
}
_UNPROVED = SolverStatus.ok, Condition.feasible, SolutionStatus.feasible
_NO_ANSWER = SolverStatus.warning, Condition.noSolution, SolutionStatus.unknown

_ABOUT_FILES = {
    *("executable", "file_determinism", "io_options", "keepfiles", "report_timing", "solnfile"),
    *("solver_io", "suffixes", "symbolic_solver_labels", "validate"),
}
"""Pyomo's keywords for a solver that it calls through files. They change no answer."""


class ClassicPyomoSolver(OptSolver):
    """``options`` are the keywords of ``quboard.solve``, and ``result`` is what that last gave."""

    def __init__(self, options: Mapping[str, Any] | None = None, **keywords: Any) -> None:
        super().__init__(type=NAME, options={**(options or {}), **_for_quboard(keywords)})
        self.result: Result | None = None
        for capability in ("linear", "integer", "sos1", "sos2"):
            self._capabilities[capability] = True
        self._capabilities.quadratic_objective = self._capabilities.quadratic_constraint = True

    def warm_start_capable(self) -> bool:
        return True

    def _get_version(self) -> tuple[int, ...]:
        return version()

    def solve(
        self,
        model: Any,
        *,
        tee: bool = False,
        logfile: str | None = None,
        load_solutions: bool = True,
        warmstart: bool = False,
        options: Mapping[str, Any] | None = None,
        options_string: str = "",
        **more: Any,
    ) -> SolverResults:
        """Solve a model. The options given here, and ``timelimit``, hold for this call alone."""
        written = self._options_string_to_dict(options_string)
        keywords = keywords_of(self.options, options or {}, written, _for_quboard(more))
        with log_streams(tee, logfile) as streams:
            answer = solve_pyomo(model, keywords, streams, warm=warmstart)
        self.result = answer.result
        results = _results(answer)
        if load_solutions:
            _load(model, results)
        return results


def _for_quboard(keywords: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in keywords.items() if name not in _ABOUT_FILES}


def _results(answer: PyomoAnswer) -> SolverResults:
    result, results = answer.result, SolverResults()
    solver, problem, model = results.solver, results.problem, result.problem.model()
    otherwise = _UNPROVED if result.checked else _NO_ANSWER
    solver.status, solver.termination_condition, status = _ENDINGS.get(ending(result), otherwise)
    solver.name = f"{NAME} ({result.solver})"
    solver.message = solver.termination_message = result.detail or result.status
    solver.time = solver.wallclock_time = result.seconds

    facts, sign = result.problem.describe(), result.problem.sign
    problem.name, problem.sense = facts["name"], pyo.minimize if sign > 0 else pyo.maximize
    problem.number_of_constraints, problem.number_of_nonzeros = facts["rows"], model.matrix.nnz
    problem.number_of_variables = len(answer.variables)
    reached = sign * float("inf") if result.objective is None else result.objective
    problem.lower_bound, problem.upper_bound = (answer.bound, reached)[::sign]

    symbols = results._smap = pyo.SymbolMap()
    results._smap_id = None
    # A Boolean variable has the name of its binary in a solution, but not here.
    symbols.addSymbols((variable, variable.name) for _, variable in answer.variables)
    ranked = list(enumerate(answer.solutions))
    # Pyomo loads ``results.solution(0)`` as the best, and that is the last one to be inserted.
    for rank, (values, objective) in ranked[1:] + ranked[:1]:
        solution = Solution()
        solution.status = SolutionStatus.feasible if rank else status
        solution.gap = None if objective is None else abs(objective - answer.bound)
        solution.symbol_map, solution.default_variable_value = symbols, None
        for variable, value in answer.values(values):
            solution.variable[symbols.getSymbol(variable)] = {"Value": value}
        results.solution.insert(solution)
    return results


def _load(model: Any, results: SolverResults) -> None:
    if not len(results.solution):
        condition = results.solver.termination_condition
        LOGGER.warning("Quboard has no solution to load into %s: %s.", model.name, condition)
        return
    clear_import_suffixes(model)
    if is_pyomo_kernel(model):
        model.load_solution(results.solution(0))
    else:
        # Only a whole model keeps its solutions.
        model.model().solutions.load_from(results)
    results.solution.clear()
