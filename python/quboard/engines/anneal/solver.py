"""The solver ``anneal``: which search a model gets, and how a QUBO's reads are drawn."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from scipy import sparse

from quboard.core.clock import Clock
from quboard.core.model import Array, Model, Objective
from quboard.core.qubo import Qubo
from quboard.core.solver import Batch, Outcome, Settings, Stop
from quboard.core.units import in_units
from quboard.engines.anneal import assignment, constrained, spins
from quboard.engines.batches import DEFAULT_SWEEPS, SweepOptions
from quboard.engines.compiled import count_compiling_as_start_up
from quboard.problems.qap import Qap

_WIDEST_BOUND = 1e9
"""How far from zero an integer without bounds is searched."""
_BATCH_SECONDS = 0.5
_NOTICEABLE_SECONDS = 0.2

Search = Callable[[dict[str, Any], Callable[[Array, float], None]], str]
"""Runs with these limits, reports each better point, and names the method that found the best."""


@dataclass(frozen=True)
class Options(SweepOptions):
    moves: Literal["auto", "single"] = "auto"
    """With ``single``, a read flips one bit at a time even where the weights are proved safe."""


def start(backend: str) -> None:
    count_compiling_as_start_up()


def solve(model: Model, settings: Settings) -> Outcome:
    """Search a model to minimise over integers, with rows in whole numbers."""
    objective, variables = model.objective, model.variables
    constant = float(objective.constant)
    rows = np.flatnonzero(np.isfinite(model.lower) | np.isfinite(model.upper))
    if not len(rows) and variables.binary.all():
        ising = _ising(objective)

        def search_spins(limits: dict[str, Any], report: Any) -> str:
            def on_improvement(state: Array, energy: float) -> None:
                report((state + 1) // 2, energy)

            return spins.minimise(ising, on_improvement=on_improvement, **limits).method

        return _anytime(search_spins, settings, constant)

    unit, (linear, products) = in_units(objective.linear, objective.products)
    program = constrained.Program(
        lower=np.maximum(variables.lower, np.minimum(variables.upper, 0) - _WIDEST_BOUND),
        upper=np.minimum(variables.upper, np.maximum(variables.lower, 0) + _WIDEST_BOUND),
        linear=linear,
        quadratic=replace(objective, products=products).quadratic,
        matrix=model.matrix[rows],
        row_lower=model.lower[rows],
        row_upper=model.upper[rows],
    )

    def search_program(limits: dict[str, Any], report: Any) -> str:
        # A cover or a packing has an answer at a corner, long before a large search is set up.
        for corner in (variables.lower, variables.upper):
            if np.isfinite(corner).all() and program.is_feasible(corner):
                report(corner, program.value(corner))
        return constrained.minimise(program, on_improvement=report, **limits).method

    return _anytime(search_program, settings, constant, unit)


def solve_problem(problem: Qap, settings: Settings) -> Outcome:
    """Search a quadratic assignment from its two matrices, which are far smaller than its model."""
    flow_unit, [flow] = in_units(problem.flow)
    distance_unit, [distance] = in_units(problem.distance)

    def search(limits: dict[str, Any], report: Any) -> str:
        best = assignment.minimise(flow, distance, on_improvement=report, **limits)
        return best.method

    def as_solution(found: Outcome) -> Outcome:
        return (
            found if found.point is None else replace(found, point=None, solution=found.point + 1)
        )

    reporting = replace(settings, report=lambda found: settings.report(as_solution(found)))
    return as_solution(_anytime(search, reporting, 0.0, flow_unit * distance_unit))


def _ising(objective: Objective) -> spins.Ising:
    """The objective over binaries, less its constant."""
    size = len(objective.linear)
    squares = objective.first == objective.second
    linear = objective.linear + np.bincount(
        objective.first[squares], objective.products[squares], size
    )
    products = np.where(squares, 0.0, objective.products)
    upper = sparse.csr_array((products, (objective.first, objective.second)), (size, size))
    upper.eliminate_zeros()
    return spins.Ising.from_qubo(linear, upper)


def _anytime(search: Search, settings: Settings, constant: float, unit: float = 1.0) -> Outcome:
    """Run a search, and again for the time that compiling took from it."""
    clock, best, lowest, method = Clock(settings.time_limit), Outcome("unknown"), np.inf, ""

    def report(point: Array, value: float) -> None:
        nonlocal best, lowest
        if value < lowest:
            lowest = value
            best = Outcome("feasible", "time_limit", point.copy(), value=unit * value + constant)
            settings.report(best)

    while True:
        attempt, before = Clock(clock.left), lowest
        deadline = attempt.deadline
        limits = {
            "seed": settings.seed,
            "threads": settings.cores,
            "deadline": deadline,
            "patient": settings.use_all_time,
            "target": None if settings.target is None else (settings.target - constant) / unit,
        }
        found_by = search(limits, report)
        method = found_by if lowest < before else method
        met_deadline = attempt.spent + attempt.excluded >= attempt.limit
        if not met_deadline or clock.left < _NOTICEABLE_SECONDS:
            break
    ended: Stop = "finished" if best.has_answer else "gave_up"
    stop: Stop = "time_limit" if met_deadline else ended
    return replace(best, stop=stop, info={"found_by": method} if method else {})


def sample(qubo: Qubo, settings: Settings) -> Iterator[Batch]:
    """Independent reads. Read k depends on the seed and on k, and not on the cores."""
    clock, penalties = Clock(settings.time_limit), qubo.penalties
    if not len(penalties.source):
        return _sample_spins(_ising(qubo.objective), settings, clock)

    # Moves that keep constraints would hide weights that are too small.
    structured = qubo.safe and settings.options.moves == "auto"
    objective = qubo.objective
    _, (linear, products, prices) = in_units(objective.linear, objective.products, qubo.price)
    program = constrained.Program(
        lower=np.zeros(penalties.bits),
        upper=np.ones(penalties.bits),
        linear=linear,
        quadratic=replace(objective, products=products).quadratic,
        matrix=penalties.rows,
        row_lower=penalties.low,
        row_upper=penalties.high,
    )

    def draw(**which: Any) -> Array:
        sweeps = settings.options.sweeps
        bits = constrained.sample(program, prices, sweeps=sweeps, structured=structured, **which)
        return penalties.with_slack(bits)

    moves = "structured, as the weights are proved safe" if structured else "single flips"
    return _batches(draw, settings, clock, settings.cores, {"moves": moves})


def sample_bqm(bqm: Any, settings: Settings) -> Iterator[Batch]:
    """Independent reads of a dimod model, such as a part that ``decompose`` has cut out."""
    from quboard.engines.anneal.sampler import ising_of

    return _sample_spins(ising_of(bqm), settings, Clock(settings.time_limit))


def _sample_spins(ising: spins.Ising, settings: Settings, clock: Clock) -> Iterator[Batch]:
    def draw(**which: Any) -> Array:
        sweeps = settings.options.sweeps or DEFAULT_SWEEPS
        return (spins.sample(ising, sweeps=sweeps, **which) + 1) // 2

    return _batches(draw, settings, clock, spins.LANES * settings.cores, {})


def _batches(
    draw: Callable[..., Array], settings: Settings, clock: Clock, size: int, info: dict[str, Any]
) -> Iterator[Batch]:
    """Batches that grow from ``size`` reads until each takes about half a second."""
    wanted, drawn = settings.reads or 1, 0
    while drawn < wanted and (clock.left or not drawn):
        timer, reads = Clock(clock.left), min(size, wanted - drawn)
        states = draw(
            reads=reads,
            first_read=drawn,
            seed=settings.seed,
            threads=settings.cores,
            deadline=timer.deadline,
        )
        met_deadline = timer.spent + timer.excluded >= timer.limit
        if met_deadline and clock.left >= _NOTICEABLE_SECONDS:
            # Compiling cut these reads short.
            continue
        if met_deadline and drawn and len(states) == 1:
            # A lone read at the deadline may be unfinished, and is kept only for want of any other.
            return
        yield Batch(states, timer.spent, info=info)
        drawn += len(states)
        if timer.spent < _BATCH_SECONDS / 2:
            size *= 2
