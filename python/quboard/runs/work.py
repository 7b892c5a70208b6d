"""What a worker does for a run: load the solver, put the transforms in between, and report."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from types import ModuleType

from quboard import limits
from quboard.core.abilities import SolvedInParts
from quboard.core.clock import Clock
from quboard.core.model import Model
from quboard.core.solver import Kind, ModelSolver, Outcome, Settings, ignore
from quboard.runs.run import Run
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
    return _DRIVERS[run.solver.kind](run, engine, settings)


def model_solver(run: Run, engine: ModuleType) -> ModelSolver:
    """The run's MILP solver behind the transforms that make its verdicts hold for any Model."""
    from quboard.runs.exact import solve_exactly

    return partial(solve_exactly, engine.solve, run.solver.takes)


def solve_by_milp(run: Run, engine: ModuleType, settings: Settings) -> Outcome:
    """Solve by the run's method. Only the whole model can prove that there is no solution."""
    if run.method == "full" or not isinstance(run.problem, SolvedInParts):
        return _solve_whole(run, engine, settings)
    clock = Clock(settings.time_limit)
    for_parts = replace(settings, read_back=False, report=ignore)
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
    clock = Clock(settings.time_limit)
    if not run.takes_problem:
        model = run.problem.model()
        return model_solver(run, engine)(model, settings.within(clock))
    outcome: Outcome = engine.solve_problem(run.problem, settings)
    if outcome.status == "infeasible" and not clock.left:
        # At the time limit this may only mean that a step was cut short.
        return replace(outcome, status="unknown", stop="time_limit")
    return outcome


def _solve_by_heuristic(run: Run, engine: ModuleType, settings: Settings) -> Outcome:
    outcome: Outcome = engine.solve(run.problem.model(), settings)
    return outcome


def _solve_by_search(run: Run, engine: ModuleType, settings: Settings) -> Outcome:
    outcome: Outcome = engine.solve_problem(run.problem, settings)
    return outcome


def _solve_as_ising(run: Run, engine: ModuleType, settings: Settings) -> Outcome:
    from quboard.runs.formulation import qubo_of

    clock = Clock(settings.time_limit)
    formulation = run.recipe.formulation or run.problem.spin_formulation
    qubo = qubo_of(run.problem, replace(run.recipe, formulation=formulation))

    def valued(found: Outcome) -> Outcome:
        if found.point is None or not run.problem.optimises:
            return found
        value = run.problem.objective(run.problem.decode(found.point))
        return replace(found, value=None if value is None else float(value))

    inner = replace(settings.within(clock), report=lambda found: settings.report(valued(found)))
    return valued(engine.minimise(qubo, inner))


def _solve_by_sampler(run: Run, engine: ModuleType, settings: Settings) -> Outcome:
    from quboard.runs.sampling import best_read

    if run.takes_problem:
        return _solve_by_search(run, engine, settings)
    if run.skips_qubo:
        return _search_model(run, engine.solve, settings)
    return best_read(run, engine, settings)


def _search_model(run: Run, solve: ModelSolver, settings: Settings) -> Outcome:
    """Hand a heuristic the presolved model, which is minimised over integers."""
    from quboard.transforms.presolve import integer_program

    clock = Clock(settings.time_limit)
    model: Model = run.problem.model()
    program = integer_program(model, run.recipe.steps, need_bounds=False)
    sign = model.objective.sign

    def restored(found: Outcome) -> Outcome:
        if found.point is None:
            return found
        point = model.variables.rounded(program.decoding.points(found.point[None])[0])
        return replace(found, point=point, value=sign * (found.value or 0.0))

    inner = replace(
        settings.within(clock),
        target=None if settings.target is None else sign * settings.target,
        report=lambda found: settings.report(restored(found)),
    )
    outcome = replace(restored(solve(program.model, inner)), detail=" ".join(program.notes))
    if outcome.has_answer and not len(program.model.variables):
        return replace(outcome, info={"found_by": "presolve"})
    return outcome


_DRIVERS: dict[Kind, Callable[[Run, ModuleType, Settings], Outcome]] = {
    "milp": solve_by_milp,
    "heuristic": _solve_by_heuristic,
    "search": _solve_by_search,
    "ising": _solve_as_ising,
    "sampler": _solve_by_sampler,
}
