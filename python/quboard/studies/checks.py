"""Hold results against each other: their verdicts, their objectives and their energies."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from quboard.core.model import Array
from quboard.core.problem import Problem
from quboard.core.qubo import Qubo
from quboard.core.recipe import Recipe
from quboard.core.tolerance import TOLERANCE
from quboard.errors import InputError, counted
from quboard.problems.registry import as_problem
from quboard.runs import auto
from quboard.runs.check import beats, passes_bound
from quboard.runs.execute import execute
from quboard.runs.formulation import qubo_of
from quboard.runs.result import Result
from quboard.runs.run import Run

_ENERGY_VARIABLES = 4096
_COMPLETION_SECONDS = 10


@dataclass(frozen=True)
class Check:
    name: str
    ok: bool
    detail: str


@dataclass(frozen=True)
class Skipped:
    """A solver, or a check, that was not run."""

    solver: str
    why: str


def _names(results: Sequence[Result]) -> str:
    return ", ".join(result.solver for result in results)


def answer_checks(results: Sequence[Result]) -> Iterator[Check]:
    """Compare the verdicts, and the objectives and bounds where there are any."""
    yield from _verdict_check(results)
    valued = [r for r in results if r.exact_objective is not None and r.problem.optimises]
    if valued and len(results) > 1:
        best = min(valued, key=lambda r: r.problem.sign * (r.exact_objective or 0))
        yield from _objective_check(valued, best)
        yield from _bound_check(results, best)


def _verdict_check(results: Sequence[Result]) -> Iterator[Check]:
    """``unknown`` has no say."""
    found = [r for r in results if r.checked]
    refuted = [r for r in results if r.status == "infeasible"]
    endless = [r for r in results if r.status == "unbounded"]
    bounded = [r for r in results if r.status == "solved" or r.bound is not None]
    if refuted and (found or endless):
        others = f"solved by {_names(found)}" if found else f"unbounded by {_names(endless)}"
        yield Check("verdicts", False, f"infeasible by {_names(refuted)}, yet {others}")
    elif endless and bounded:
        detail = f"unbounded by {_names(endless)}, yet bounded by {_names(bounded)}"
        yield Check("verdicts", False, detail)
    elif len(found + refuted + endless) > 1:
        what = "proved that there is no solution" if refuted else "found a valid solution"
        agreeing = endless or refuted or found
        what = "proved the objective unbounded" if endless else what
        yield Check("verdicts", True, f"{counted(len(agreeing), 'solver')} {what}")


def _objective_check(valued: list[Result], best: Result) -> Iterator[Check]:
    proved = [r for r in valued if r.status == "solved"]
    if not proved or len(valued) < 2:
        return
    value = best.exact_objective or 0
    beaten = [r for r in proved if beats(r.problem, value, r.exact_objective or 0)]
    if beaten:
        claim = f"{beaten[0].solver} calls {beaten[0].objective:.15g} best"
        yield Check("objectives", False, f"{claim}, yet {best.solver} found {best.objective:.15g}")
    else:
        yield Check("objectives", True, f"{best.objective:.15g} is proved best by {_names(proved)}")


def _bound_check(results: Sequence[Result], best: Result) -> Iterator[Check]:
    bounding = [r for r in results if r.bound is not None and r.status != "solved"]
    for result in bounding:
        if passes_bound(best.problem, best.objective or 0.0, result.bound or 0.0):
            claim = f"{result.solver} gives the bound {result.bound:.15g}"
            yield Check("bounds", False, f"{claim}, yet {best.solver} found {best.objective:.15g}")
            return
    if bounding:
        yield Check("bounds", True, f"no solution passes the bound of {_names(bounding)}")


def energy_checks(
    problem: Problem, recipe: Recipe, solved: Sequence[Result]
) -> Iterator[Check | Skipped]:
    """Each proved solution must have the ground energy in dimod's QUBO and Ising models."""
    if not solved:
        yield Skipped("energy check", "no exact solver proved a solution")
        return
    if problem.variable_count > _ENERGY_VARIABLES:
        yield Skipped("energy check", f"it takes up to {_ENERGY_VARIABLES:,} variables")
        return
    try:
        qubo = qubo_of(problem, recipe)
        if qubo.notes:
            yield Skipped("energy check", "the QUBO is on a grid, rounded or slack-free")
            return
        bits = [_state(qubo, problem.encode(result.solution)) for result in solved]
        if any(each is None for each in bits):
            yield Skipped("energy check", "no state in the QUBO was found for a solution")
            return
        states = qubo.penalties.with_slack(np.array(bits)).astype(np.int64)
        yield _energy_check(qubo, solved, states, spin=False)
        yield _energy_check(qubo, solved, 2 * states - 1, spin=True)
    except InputError as error:
        yield Skipped("energy check", str(error))


def _state(qubo: Qubo, point: Array) -> Array | None:
    """A valid point's bits, with the auxiliary ones that an exact solver proves best for it."""
    bits = qubo.forward(point)
    if bits is None or not qubo.auxiliary_bits:
        return bits
    completion = as_problem(qubo.completion(bits))
    found = execute(Run.of(completion, auto.EXACT, time_limit=_COMPLETION_SECONDS))
    return completion.encode(found.solution) if found.status == "solved" else None


def _energy_check(
    qubo: Qubo, solved: Sequence[Result], states: Array, *, spin: bool
) -> Check | Skipped:
    name, bqm = "Ising energy" if spin else "QUBO energy", qubo.to_bqm(spin=spin, named=False)
    if qubo.valid_energy is None:
        expected = np.array([r.problem.sign * (r.objective or 0) for r in solved])
    else:
        expected = np.full(len(solved), qubo.valid_energy)
    biases, (_, _, couplers), offset = bqm.to_numpy_vectors()
    # The most that adding up this many floats can lose.
    sizes = np.abs(np.concatenate([biases, couplers, [offset]]))
    rounding = np.finfo(float).eps * (len(sizes) + 8) * sizes.sum()
    if solved[0].problem.optimises and solved[0].problem.has_continuous:
        rounding += TOLERANCE * max(1, np.abs(expected).max())
    if len(qubo.price) and rounding > qubo.price.min() / 4:
        return Skipped(name, "a whole penalty could hide in the rounding of its coefficients")
    energies = (
        bqm.energies((states, range(qubo.size))) if qubo.size else np.full(len(solved), offset)
    )
    wrong = np.flatnonzero(np.abs(energies - expected) > rounding)
    if len(wrong):
        k = wrong[0]
        detail = f"{solved[k].solver}'s solution has {energies[k]:.12g}, not {expected[k]:.12g}"
        return Check(name, False, detail)
    what = "the ground energy" if qubo.safe else "a solution's energy"
    return Check(
        name, True, f"every proved solution has {what}, {expected[0]:.12g} ({qubo.formulation})"
    )
