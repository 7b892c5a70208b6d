"""Put a Qubo to a sampler: for all its reads, or for the best answer among them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from types import ModuleType
from typing import Any

import numpy as np

from quboard import limits
from quboard.engines.base import Clock, Draw, Outcome, Settings, merge_info
from quboard.engines.registry import Solver
from quboard.errors import SolverError
from quboard.qubo.qubo import Qubo
from quboard.result import Stop
from quboard.runtime.events import Progress, emit


def with_reads(settings: Settings, solver: Solver, qubo: Qubo, usual: int = 1000) -> Settings:
    """The settings with a number of reads that suits the solver and fits in memory."""
    reads = settings.reads or min(solver.reads or usual, max(10, 20_000_000 // max(1, qubo.size)))
    limits.within(
        "Reads times variables", reads * qubo.size, limits.SAMPLE_BITS, "Ask for fewer reads."
    )
    return replace(settings, reads=reads)


def draws(qubo: Qubo, engine: ModuleType, settings: Settings) -> Iterator[Draw]:
    """The sampler's batches of reads, each checked to be states of this QUBO."""
    clock, wanted, drawn = Clock(settings.time_limit), settings.reads or 1, 0
    if not qubo.size:
        # Everything is pinned, so there is one state and nothing to ask.
        yield Draw(np.empty((wanted, 0), np.int8), 0.0)
        return
    if hasattr(engine, "sample"):
        batches = engine.sample(qubo, settings)
    else:
        batches = engine.sample_bqm(qubo.to_bqm(named=False), clock.rest(settings))
    for draw in batches:
        if draw.states.shape[1:] != (qubo.size,) or ((draw.states != 0) & (draw.states != 1)).any():
            raise SolverError("gave reads that are not states of the model. Try another solver.")
        drawn += len(draw.states)
        emit(Progress("sampling", drawn, wanted))
        yield draw


def best_read(qubo: Qubo, engine: ModuleType, settings: Settings) -> Outcome:
    """The best read that breaks no row. Where all such are equal, the first ends the search.

    The best so far is emitted too, so that it outlives a deadline.
    """
    clock, penalties = Clock(settings.time_limit), qubo.penalties
    best, lowest, reads, breaks = Outcome("unknown"), np.inf, 0, 0.0
    info: dict[str, Any] = {}
    for draw in draws(qubo, engine, settings):
        reads += len(draw.states)
        info = {**merge_info(info, draw.info), "formulation": qubo.formulation, "reads": reads}
        if draw.chain_breaks is not None:
            breaks += float(draw.chain_breaks.sum())
            info["chain_break_fraction"] = round(breaks / reads, 6)
        for states in qubo.batches(draw.states):
            valid = states[~penalties.misses(states).any(axis=1)]
            costs = valid[:, : len(qubo.linear)] @ qubo.linear
            if len(valid) and costs.min() < lowest:
                lowest = costs.min()
                best = Outcome("feasible", point=penalties.points(valid[[costs.argmin()]])[0])
        if best.point is not None and qubo.valid_energy is not None:
            return replace(best, info=info)
        emit(replace(best, stop="time_limit", info=info))
    if settings.dry_run:
        return Outcome("unknown", "dry_run", info=info)
    ended: Stop = "gave_up" if best.point is None else "finished"
    return replace(best, stop=ended if clock.left else "time_limit", info=info)
