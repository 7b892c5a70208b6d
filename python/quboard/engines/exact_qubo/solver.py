"""The solver's entry: a Qubo in, and out what its least energy shows of the model."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from quboard.core import options
from quboard.core.clock import Clock
from quboard.core.exact import rational
from quboard.core.incumbent import Number
from quboard.core.model import Array
from quboard.core.qubo import Qubo
from quboard.core.solver import Outcome, Settings
from quboard.engines.compiled import count_compiling_as_start_up
from quboard.engines.exact_qubo.energy import bits_of, graph_of, sides_of
from quboard.engines.exact_qubo.search import GraphSearch
from quboard.runtime.tasks import workers

_TOO_LARGE = "The graph is too large for the search to go further."
_PENALISED = "Penalties can make a proof slow. The solver highs takes constraints as they are."


@dataclass(frozen=True)
class Options(options.Options):
    scheduler: str | None = None
    """The address of a Dask scheduler, whose workers take the open subtrees."""


def start(backend: str) -> None:
    count_compiling_as_start_up()


def minimise(qubo: Qubo, settings: Settings) -> Outcome:
    """Find a ground state and prove it, or bound its energy."""
    clock, reported = Clock(settings.time_limit), None

    def report(search: GraphSearch) -> None:
        nonlocal reported
        is_new, reported = search.best.answer is not reported, search.best.answer
        settings.report(_so_far(qubo, search, with_point=is_new))

    graph = graph_of(qubo)
    build_seconds = clock.spent
    with workers(settings.cores, settings.options.scheduler) as team:
        search = GraphSearch(graph, settings.within(clock), _target(qubo, settings), report)
        search.run(_start(qubo, settings.start), team)
    outcome = _verdict(qubo, search)
    return replace(outcome, build_seconds=build_seconds, solve_seconds=clock.spent - build_seconds)


def _target(qubo: Qubo, settings: Settings) -> Number:
    """The energy at which to end. With penalties, a state could reach the user's and be invalid."""
    if qubo.safe and qubo.valid_energy is not None:
        return rational(qubo.valid_energy)
    if settings.target is None or len(qubo.penalties.source):
        return -math.inf
    return rational(settings.target)


def _start(qubo: Qubo, point: Array | None) -> Array | None:
    bits = None if point is None else qubo.forward(point)
    if bits is None:
        return None
    padded = np.pad(bits, (0, qubo.penalties.bits - len(bits))).astype(np.int8)
    return sides_of(qubo.penalties.with_slack(padded[None])[0])


def _so_far(qubo: Qubo, search: GraphSearch, *, with_point: bool = True) -> Outcome:
    """The best state if it is a solution, and the bound if the QUBO has all solutions."""
    assert search.best.answer is not None
    bits = bits_of(search.best.answer)
    is_valid = with_point and not qubo.penalties.misses(bits[None]).any()
    return Outcome(
        "feasible" if is_valid else "unknown",
        "time_limit",
        qubo.back(bits) if is_valid else None,
        bound=None if qubo.notes else _float_below(search.best.bound),
        detail=" ".join(qubo.notes),
        info={"methods": ", ".join(search.methods) or None, "nodes": search.visited},
    )


def _float_below(bound: Number) -> float | None:
    if bound == -math.inf:
        return None
    near = float(bound)
    return near if Fraction(near) <= bound else math.nextafter(near, -math.inf)


def _verdict(qubo: Qubo, search: GraphSearch) -> Outcome:
    found, best = _so_far(qubo, search), search.best
    all_are_equal = qubo.objective.is_constant or qubo.valid_energy is not None
    if found.has_answer and not qubo.notes and (best.is_proved or all_are_equal):
        return replace(found, status="solved", stop="finished")
    if not best.is_proved:
        if found.has_answer and best.has_reached_target:
            return replace(found, stop="target")
        if search.clock.left:
            return replace(found, stop="gave_up", detail=_TOO_LARGE)
        return replace(found, detail=found.detail or _PENALISED) if len(qubo.price) else found
    if qubo.notes:
        detail = f"The QUBO's minimum proves nothing about the model. {found.detail}"
        return replace(found, stop="precision", detail=detail)
    if qubo.safe:
        detail = "The weights are safe, and the proved ground state breaks a constraint."
        return replace(found, status="infeasible", stop="finished", bound=None, detail=detail)
    detail = "The ground state is no solution. Check the weights with audit."
    return replace(found, stop="finished", detail=detail)
