"""Many solvers on one problem, cross-checked."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from quboard.engines import registry
from quboard.engines.base import Settings
from quboard.engines.registry import Solver
from quboard.errors import InputError, NoVerdict, SolverError, SolverUnavailable, TooLarge
from quboard.model import Model
from quboard.problems.adopt import as_problem
from quboard.problems.base import Problem, Puzzle
from quboard.qubo.formulations import formulate
from quboard.qubo.qubo import Qubo
from quboard.result import Result, Shown, Stop
from quboard.studies.checks import Check, answer_checks, energy_checks, model_checks
from quboard.studies.options import configure
from quboard.studies.solve import Attempt, choose_solver

_READ_BACK_NONZEROS = 1_100_000
_ENERGY_VARIABLES = 4096


@dataclass(frozen=True)
class Skipped:
    solver: str
    why: str


@dataclass(frozen=True)
class Comparison(Shown):
    """``agree`` is None where fewer than two solvers gave a verdict, so nothing was compared."""

    problem: Problem
    agree: bool | None
    results: list[Result]
    checks: list[Check]
    skipped: list[Skipped]

    @property
    def failures(self) -> list[Result]:
        """The solvers that crashed, answered wrongly, or were asked for and could not run."""
        return [result for result in self.results if result.stop == "failed"]

    def to_json(self) -> dict[str, Any]:
        return {
            "schema": 1,
            "problem": self.problem.describe(),
            "agree": self.agree,
            "results": [result.to_json() for result in self.results],
            "checks": [asdict(check) for check in self.checks],
            "skipped": [asdict(skipped) for skipped in self.skipped],
        }


def compare(
    problem: Any,
    solvers: Sequence[str] | str | None = None,
    *,
    full: bool = False,
    time_limit: float = 60,
    seed: int = 0,
    formulation: str | None = None,
    weights: Mapping[str, float] | None = None,
) -> Comparison:
    """Run solvers one after another, each with the time limit, and cross-check what they say.

    By default these are all that are ready, local and suited to the size.

    >>> import quboard
    >>> compare(quboard.Queens(3), ["highs", "pyomo-highs"]).agree
    True
    """
    problem = as_problem(problem)
    settings = Settings(time_limit, seed).checked()
    if full:
        problem.require_whole()
    contradiction = problem.contradiction()
    # The strategies assume that the givens are at peace, and only the whole model can refute them.
    full = full or contradiction is not None
    named = [solvers] if isinstance(solvers, str) else list(solvers or ())
    names = dict.fromkeys(
        choose_solver(problem, full) if name == "auto" else name for name in named
    )
    wanted = [registry.find(name) for name in names] or registry.registered()
    qubo = _qubo_to_check(problem, formulation, weights)
    reasons = {s.name: s.missing() if named else _why_not(s, problem) for s in wanted}
    sides = {_side(solver) for solver in wanted if not reasons[solver.name]}
    read_back = {"jump", "pyomo"} <= sides and isinstance(problem, Puzzle)

    results, skipped, built = [], [], {}
    for solver in wanted:
        if why := reasons[solver.name]:
            skipped.append(Skipped(solver.name, why))
        if why and not named:
            continue
        keep = read_back and _side(solver) is not None and problem.nonzeros <= _READ_BACK_NONZEROS
        attempt = Attempt(problem, solver, settings, full, formulation, weights)
        try:
            own = replace(configure(solver, time_limit, seed, {}), read_back=keep)
            result, model = replace(attempt, settings=own).run()
        except (SolverError, InputError, NoVerdict) as error:
            if not named and isinstance(error, SolverUnavailable | TooLarge):
                skipped.append(Skipped(solver.name, str(error).removeprefix(f"{solver.name} ")))
                continue
            result, model = _no_verdict(attempt, error), None
        if contradiction and result.status == "infeasible":
            result = replace(result, detail=contradiction)
        results.append(result)
        if model is not None:
            built[result] = model
    if read_back and not {"jump", "pyomo"} <= {_side(registry.find(r.solver)) for r in built}:
        why = f"it needs both models built in time, with at most {_READ_BACK_NONZEROS:,} nonzeros"
        skipped.append(Skipped("model check", why))

    checks = list(_checks(results, built, qubo))
    compared = sum(result.status != "unknown" for result in results) > 1
    agree = False if not all(check.ok for check in checks) else compared or None
    return Comparison(problem, agree, _with_gaps(results), checks, skipped)


def _qubo_to_check(
    problem: Problem, formulation: str | None, weights: Mapping[str, float] | None
) -> Qubo | None:
    """The Qubo for the energy checks, if it is small. A bad formulation is refused at any size."""
    small = problem.variables <= _ENERGY_VARIABLES
    with contextlib.suppress(TooLarge):
        qubo = formulate(problem, formulation, weights) if small or formulation or weights else None
        return qubo if small else None
    return None


def _no_verdict(attempt: Attempt, error: Exception) -> Result:
    stop: Stop = "time_limit" if isinstance(error, NoVerdict) else "failed"
    how = attempt.solver.name, attempt.method
    return Result(attempt.problem, *how, "unknown", stop, attempt.settings.seed, detail=str(error))


def _why_not(solver: Solver, problem: Problem) -> str | None:
    if solver.paid:
        return "it costs money, so it runs only when named"
    if solver.kind in ("search", "ising") and not isinstance(problem, Puzzle):
        return "it is meant for the puzzles"
    least, most = solver.suited
    unsuited = not least <= problem.variables <= most
    return solver.missing() or (
        "it is not suited to this size; name it to run it" if unsuited else None
    )


def _side(solver: Solver) -> str | None:
    side = solver.name.partition("-")[0]
    return side if side in ("jump", "pyomo") else None


def _checks(
    results: list[Result], built: dict[Result, Model], qubo: Qubo | None
) -> Iterator[Check]:
    yield from answer_checks(results)
    proved = [r for r in results if r.status == "solved" and registry.find(r.solver).proves]
    if qubo is not None and proved:
        yield from energy_checks(qubo, proved)
    jump, pyomo = (
        [r for r in built if _side(registry.find(r.solver)) == side] for side in ("jump", "pyomo")
    )
    if jump and pyomo:
        for pair in [*((jump[0], r) for r in pyomo), *((r, pyomo[0]) for r in jump[1:])]:
            yield from model_checks({result: built[result] for result in pair})


def _with_gaps(results: list[Result]) -> list[Result]:
    """Give each answer that is not proved best its distance from one that is."""
    best = next(
        (r.objective for r in results if r.status == "solved" and r.problem.optimises), None
    )

    def with_gap(result: Result) -> Result:
        if best is None or result.objective is None or result.status == "solved":
            return result
        gap = abs(result.objective - best)
        return replace(
            result,
            info={**result.info, "gap": gap, "relative_gap": gap / abs(best) if best else None},
        )

    return [with_gap(result) for result in results]
