"""What a worker does for a run: load the solver, put the transforms in between, and report."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from types import ModuleType

from quboard import limits
from quboard.core.abilities import SolvedInParts
from quboard.core.clock import Clock
from quboard.core.solver import ModelSolver, Outcome, Settings, ignore, voided, without_bounds
from quboard.errors import some_names
from quboard.runs.run import Route, Run
from quboard.runtime.events import Progress, Started, emit


@dataclass(frozen=True)
class Update:
    """A better point or bound, and the seconds after which it came."""

    outcome: Outcome
    seconds: float


def begin(run: Run) -> tuple[ModuleType, Settings]:
    """Load the solver and start the clock. Gives its module, and settings with its options."""
    emit(Progress(f"starting {run.solver.name}"))
    engine = run.solver.load()
    options = run.options or run.solver.parse_options({})
    # Loading these is start-up too. The caller, which imports this module, needs neither.
    if run.solver.kind == "milp":
        import quboard.runs.exact
    if run.solver.takes_qubo:
        import quboard.runs.sampling  # noqa: F401
    emit(Progress(f"running {run.solver.name}"))
    emit(Started())
    clock = Clock()

    def report(outcome: Outcome) -> None:
        emit(Update(outcome, clock.spent))

    return engine, replace(run.settings, options=options, report=report)


def work(run: Run) -> Outcome:
    """The job that finds one answer."""
    engine, settings = begin(run)
    if not (names := settings.options.voiding):
        return solve_run(run, engine, settings)
    outcome = voided(solve_run(run, engine, without_bounds(settings)))
    detail = f"{run.solver.name} proves nothing with {some_names(names)} set."
    return replace(outcome, detail=detail)


def model_solver(run: Run, engine: ModuleType) -> ModelSolver:
    """The run's MILP solver behind the transforms that make its verdicts hold for any Model."""
    from quboard.runs.exact import solve_exactly

    return partial(solve_exactly, engine.solve, run.solver.takes)


def solve_run(run: Run, engine: ModuleType, settings: Settings) -> Outcome:
    """Solve by the run's method. Only the whole model can prove that there is no solution."""
    if run.method == "full" or not isinstance(run.problem, SolvedInParts):
        return _solve_whole(run, engine, settings)
    clock = Clock(settings.time_limit)
    for_parts = replace(settings, read_back=False, gap=0.0, report=ignore)
    outcome = run.problem.solve_in_parts(model_solver(run, engine), for_parts)
    if outcome.status != "solved" and clock.left:
        if run.problem.nonzeros <= limits.NONZEROS:
            return _solve_whole(run, engine, settings.within(clock))
        detail = "No part could be completed, and the whole model is too large to build."
        return replace(outcome, detail=detail)
    if settings.read_back:
        settings.report(outcome)
        unsolved = _solve_whole(run, engine, replace(settings, time_limit=0))
        return replace(outcome, built=unsolved.built)
    return outcome


def _solve_whole(run: Run, engine: ModuleType, settings: Settings) -> Outcome:
    return _ROUTES[run.route](run, engine, settings)


def _solve_problem(run: Run, engine: ModuleType, settings: Settings) -> Outcome:
    clock = Clock(settings.time_limit)
    outcome: Outcome = engine.solve_problem(run.problem, settings)
    if outcome.status == "infeasible" and not clock.left:
        # At the time limit this may only mean that a step was cut short.
        return replace(outcome, status="unknown", stop="time_limit")
    return outcome


def _solve_model(run: Run, engine: ModuleType, settings: Settings) -> Outcome:
    from quboard.transforms.plan import planned, solve_through

    clock, model, solver = Clock(settings.time_limit), run.problem.model(), run.solver
    if solver.kind == "milp":
        return model_solver(run, engine)(model, settings.within(clock))
    chain = planned(model, replace(solver.takes, products=True), solver.name)
    if solver.kind == "heuristic":
        found = solve_through(chain, engine.solve, model, without_bounds(settings.within(clock)))
        return replace(found, bound=None)

    from quboard.runs.mixed import search_model

    search = partial(search_model, engine.solve, run.recipe.steps)
    return solve_through(chain, search, model, settings.within(clock))


def _solve_qubo(run: Run, engine: ModuleType, settings: Settings) -> Outcome:
    from quboard.runs.sampling import best_read, ground_state

    return (ground_state if run.solver.proves else best_read)(run, engine, settings)


_ROUTES: dict[Route, Callable[[Run, ModuleType, Settings], Outcome]] = {
    "problem": _solve_problem,
    "model": _solve_model,
    "qubo": _solve_qubo,
}
