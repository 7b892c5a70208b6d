"""Prove that a QUBO's ground states are the true answers, or show one that is not."""

from __future__ import annotations

import decimal
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from types import ModuleType
from typing import Any, Literal

import numpy as np

from quboard.core.model import Array
from quboard.engines.base import Clock, Settings
from quboard.engines.registry import Solver
from quboard.errors import InputError, NoVerdict, blaming
from quboard.problems.adopt import as_problem
from quboard.problems.base import Problem
from quboard.qubo.formulations import formulate
from quboard.qubo.qubo import Qubo
from quboard.result import Shown
from quboard.runtime import process
from quboard.runtime.events import Progress, Started, emit
from quboard.strategies.critical import exact_dot, threats
from quboard.strategies.milp import solve_milp
from quboard.studies.options import configure, find_kind
from quboard.studies.solve import Attempt

UNITS = (
    "one weight for every row, on the row scaled to coprime integers; a miss by k costs "
    "k² for an equality and k(k+1)/2 for an inequality"
)


@dataclass(frozen=True)
class Counterexample:
    """A point that breaks rows, and whose energy ties or beats the optimum's."""

    ones: list[str]
    energy: float
    broken: list[str]


@dataclass(frozen=True)
class Audit(Shown):
    """Any single weight strictly above ``smallest_safe_weight`` is safe, and no other is."""

    problem: Problem
    solver: str
    seed: int
    qubo: dict[str, Any]
    verdict: Literal["safe", "unsafe", "unknown"] = "unknown"
    counterexample: Counterexample | None = None
    smallest_safe_weight: float | None = None
    optimum_energy: float | None = None
    detail: str = "The time limit came before the proof."
    seconds: float = 0.0

    @property
    def weights(self) -> dict[str, float]:
        return dict(self.qubo["weights"])

    @property
    def units(self) -> str:
        return (
            UNITS
            if self.problem.kind == "model"
            else "one weight for all of the formulation's penalty groups"
        )

    def to_json(self) -> dict[str, Any]:
        named = {"problem": self.problem.describe(), "weights": self.weights, "units": self.units}
        return {"schema": 1, **vars(self), **named}


def audit(
    problem: Any,
    solver: str = "auto",
    *,
    formulation: str | None = None,
    weights: Mapping[str, float] | None = None,
    time_limit: float = 60,
    seed: int = 0,
) -> Audit:
    """Judge the weights with a MILP solver, and find the smallest weight that is safe.

    >>> import quboard
    >>> audit(quboard.Queens(4), formulation="reward", weights={"all": 0.4}).verdict
    'unsafe'
    """
    problem = as_problem(problem)
    chosen = find_kind(solver, "milp", "highs")
    settings = configure(chosen, time_limit, seed, {})
    qubo = formulate(problem, formulation, weights)
    so_far = [Audit(problem, chosen.name, seed, qubo.describe())]
    job = partial(_work, so_far[0], qubo, chosen, settings)
    with blaming(chosen.name):
        finished = process.run(job, time_limit, chosen.runtime, so_far.append)
    return replace(so_far[-1], problem=problem, seconds=finished.seconds)


def _work(state: Audit, qubo: Qubo, solver: Solver, settings: Settings) -> None:
    engine = solver.load()
    emit(Started())
    try:
        for state in _findings(state, qubo, solver, engine, settings):  # noqa: B020
            emit(state)
    except NoVerdict as error:
        lacking = "" if state.verdict == "unknown" else "The smallest safe weight is not known. "
        emit(replace(state, detail=f"{lacking}{error}"))


def _findings(
    state: Audit, qubo: Qubo, solver: Solver, engine: ModuleType, settings: Settings
) -> Iterator[Audit]:
    """The audit, again each time that more of it is known."""
    clock, problem, penalties = Clock(settings.time_limit), state.problem, qubo.penalties
    attempt = Attempt(problem, solver, settings, full=problem.contradiction() is not None)
    result = attempt.judge(solve_milp(problem, engine, settings, attempt.method), 0, 0)
    if result.status == "infeasible":
        yield replace(
            state,
            verdict="unsafe",
            detail="There is no solution, so under any weights every ground state breaks a row.",
        )
        return
    if result.checked and qubo.safe:
        yield (state := replace(state, verdict="safe"))
    if result.status != "solved":
        raise NoVerdict("The time limit came before the optimum was proved.")
    optimum = exact_dot(qubo.linear, problem.encode(result.solution)[penalties.free])
    yield (state := replace(state, optimum_energy=round(float(optimum) + qubo.offset, 9)))

    def climb(prices: Array, ratio: Fraction) -> Any:
        return threats(penalties, qubo.linear, prices, optimum, ratio, engine, clock.rest(settings))

    if not qubo.safe:
        emit(Progress("looking for a point that beats the optimum"))
        # Starting a little below 1 turns an exact tie into a clear gain.
        worst = next((t for t in climb(qubo.price, Fraction(99, 100)) if t.ratio >= 1), None)
        example = None if worst is None else _counterexample(qubo, worst.state)
        yield (
            state := replace(state, verdict="unsafe" if example else "safe", counterexample=example)
        )
    smallest = Fraction()
    for threat in climb(qubo.row_unit, smallest):
        smallest = threat.ratio
        emit(Progress(f"the smallest safe weight is at least {float(smallest):g}"))
    yield replace(state, smallest_safe_weight=float(smallest), detail="")


def _counterexample(qubo: Qubo, state: Array) -> Counterexample:
    penalties, states = qubo.penalties, state[None]
    names, rows = penalties.model.variables.names(), penalties.model.row_names()
    broken = penalties.source[np.flatnonzero(penalties.misses(states)[0])]
    return Counterexample(
        [names[k] for k in np.flatnonzero(penalties.points(states)[0])],
        round(float(qubo.energies(penalties.with_slack(states))[0]), 9),
        [rows[r] for r in broken],
    )


def tight_weights(
    problem: Any, formulation: str | None = None, *, time_limit: float = 60
) -> dict[str, float]:
    """Weights about 1% above the smallest that are safe, or none where any weight is safe."""
    found = audit(problem, formulation=formulation, time_limit=time_limit)
    if found.smallest_safe_weight is None:
        raise NoVerdict(f"Cannot give tight weights. {found.detail}")
    if not found.smallest_safe_weight:
        return {}
    rounding_up = decimal.Context(prec=3, rounding=decimal.ROUND_UP)
    return {"all": float(rounding_up.create_decimal(f"{found.smallest_safe_weight * 1.01:.9g}"))}


def chosen_weights(
    problem: Problem,
    formulation: str | None,
    weights: Mapping[str, float] | None,
    tight: bool,
    time_limit: float,
) -> Mapping[str, float] | None:
    """The weights given, or the tight ones if those are asked for."""
    if tight and weights:
        raise InputError("Give weights or ask for tight ones, not both.")
    return tight_weights(problem, formulation, time_limit=time_limit) if tight else weights
