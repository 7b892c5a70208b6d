"""One checked answer."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from quboard import limits
from quboard.engines import registry
from quboard.engines.base import OUT_OF_TIME, Clock, Outcome, Settings
from quboard.engines.registry import Solver
from quboard.errors import InputError, NoVerdict, SolverError, blaming
from quboard.model import Model
from quboard.problems.adopt import as_problem
from quboard.problems.base import Problem, Puzzle
from quboard.problems.magic import Magic
from quboard.problems.queens import Queens
from quboard.result import Method, Result
from quboard.runtime import process
from quboard.runtime.events import Started, emit
from quboard.strategies.milp import method_for, solve_milp
from quboard.strategies.whole import solve_whole
from quboard.studies.options import configure

_WRONG = "gave a wrong answer: {}. Try another solver."


def solve(
    problem: Any,
    solver: str = "auto",
    *,
    full: bool = False,
    time_limit: float = 60,
    seed: int = 0,
    formulation: str | None = None,
    weights: Mapping[str, float] | None = None,
    **options: Any,
) -> Result:
    """Solve a problem, and check the answer by the problem's own rules.

    ``full`` forces the whole model. ``formulation`` and ``weights`` are for the solvers that work
    on a QUBO, and ``options`` are the solver's own, such as ``reads``.

    >>> import quboard
    >>> solve(quboard.Queens(4, pins=[(1, 2)])).solution.tolist()
    [2, 4, 1, 3]
    """
    problem = as_problem(problem)
    chosen = registry.find(choose_solver(problem, full) if solver == "auto" else solver)
    if (formulation or weights) and chosen.kind in ("milp", "search"):
        raise InputError(
            f"{chosen.name} uses no QUBO. Drop the formulation and weights, or use anneal."
        )
    settings = configure(chosen, time_limit, seed, options)
    if contradiction := problem.contradiction():
        return Result(
            problem, "rules", "full", "infeasible", "contradiction", seed, detail=contradiction
        )
    result, _ = Attempt(problem, chosen, settings, full, formulation, weights).run()
    if result.status == "infeasible" and problem.known_solvable:
        raise SolverError(f"{chosen.name} " + _WRONG.format(f"{problem} is not infeasible"))
    return result


def choose_solver(problem: Problem, full: bool) -> str:
    """Search where the givens make a puzzle hard, and HiGHS everywhere else."""
    if full or not isinstance(problem, Puzzle) or problem.plain:
        return "highs"
    if isinstance(problem, Magic):
        return "search" if problem.n > 3 else "highs"
    if isinstance(problem, Queens) and problem.n > 12 and problem.variables <= limits.SEARCH_CELLS:
        return (
            "search" if problem.n <= 64 or problem.open_cells().sum() <= 20 * problem.n else "highs"
        )
    return "highs"


@dataclass(frozen=True)
class Attempt:
    """One solver on one problem."""

    problem: Problem
    solver: Solver
    settings: Settings
    full: bool = False
    formulation: str | None = None
    weights: Mapping[str, float] | None = None

    @property
    def method(self) -> Method:
        return "full" if self.full or self.solver.kind != "milp" else method_for(self.problem)

    def run(self) -> tuple[Result, Model | None]:
        """The checked result, and the model that the solver built if the settings ask for it."""
        if self.solver.kind == "search":
            if not isinstance(self.problem, Puzzle):
                raise InputError("search solves only the puzzles. Use highs for a model.")
        elif self.method == "full":
            self.problem.require_whole()
        so_far, clock = [replace(OUT_OF_TIME, method=self.method)], Clock()
        with blaming(self.solver.name):
            limit, runtime = self.settings.time_limit, self.solver.runtime
            try:
                finished = process.run(self._work, limit, runtime, so_far.append)
            except (SolverError, NoVerdict) as error:
                if not (self.solver.paid and so_far[-1].point is not None):
                    raise
                # An answer that was paid for outlives a later job's failure.
                kept = replace(so_far[-1], stop="failed", detail=f"{self.solver.name} {error}")
                finished = process.Finished(kept, 0.0, clock.spent)
            outcome = finished.value or so_far[-1]
            return self.judge(outcome, finished.seconds, finished.startup_seconds), outcome.built

    def _work(self) -> Outcome:
        """What runs in the worker process."""
        problem, settings, engine = self.problem, self.settings, self.solver.load()
        if self.solver.kind in ("sampler", "ising"):
            return self._work_on_qubo(engine)
        emit(Started())
        if self.solver.kind == "search":
            return engine.solve_puzzle(problem, settings)
        outcome = solve_milp(problem, engine, settings, self.method)
        if settings.read_back and outcome.built is None:
            emit(outcome)
            outcome = replace(
                outcome, built=solve_whole(problem, engine, replace(settings, time_limit=0)).built
            )
        return outcome

    def _work_on_qubo(self, engine: Any) -> Outcome:
        from quboard.qubo.formulations import formulate
        from quboard.strategies.sampling import best_read, with_reads

        emit(Started())
        clock, ising = Clock(self.settings.time_limit), self.solver.kind == "ising"
        default = "spin" if ising and isinstance(self.problem, Queens) else None
        qubo = formulate(self.problem, self.formulation or default, self.weights)
        if ising:
            return engine.minimise(qubo, clock.rest(self.settings))
        # A tiny model shows all that it has in few reads.
        usual = min(256, 16 * max(qubo.size, 1))
        return best_read(
            qubo, engine, with_reads(clock.rest(self.settings), self.solver, qubo, usual)
        )

    def judge(self, outcome: Outcome, seconds: float, startup_seconds: float) -> Result:
        """Hold a solver's claim against the problem's own rules."""
        problem, clock = self.problem, Clock()
        status, solution, objective = outcome.status, None, None
        if status == "infeasible" and not self.solver.proves:
            raise SolverError(_WRONG.format("a sampler cannot prove that there is no solution"))
        if status in ("solved", "feasible"):
            solution = outcome.solution if outcome.point is None else self._decode(outcome.point)
            if solution is None:
                raise SolverError(_WRONG.format("no solution came with it"))
            if broken := problem.violations(solution):
                raise SolverError(_WRONG.format(broken[0]))
            objective = problem.objective(solution)
            if not problem.optimises and (self.solver.proves or isinstance(problem, Puzzle)):
                status = "solved"
        simulated = {"simulated": True} if self.solver.simulated else {}
        return Result(
            problem,
            self.solver.name,
            outcome.method,
            status,
            outcome.stop,
            self.settings.seed,
            solution,
            objective,
            seconds + clock.spent,
            startup_seconds,
            outcome.build_seconds,
            outcome.solve_seconds,
            outcome.detail,
            {**outcome.info, **simulated},
        )

    def _decode(self, point: Any) -> Any:
        if np.shape(point) != (self.problem.variables,) or ((point != 0) & (point != 1)).any():
            raise SolverError(_WRONG.format("its values are not one 0 or 1 for each variable"))
        return self.problem.decode(point)
