"""``anneal`` as a sampler of the QUBO: which annealer draws the reads, and in what batches."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from quboard.core.clock import Clock
from quboard.core.model import Array
from quboard.core.qubo import Qubo
from quboard.core.solver import Batch, Settings
from quboard.core.units import in_units
from quboard.engines.anneal import constrained, spins
from quboard.engines.batches import DEFAULT_SWEEPS, SweepOptions
from quboard.engines.compiled import NOTICEABLE_SECONDS

RAN = "sampler of the QUBO"
_BATCH_SECONDS = 0.5


@dataclass(frozen=True)
class Options(SweepOptions):
    moves: Literal["auto", "single"] = "auto"
    """With ``single``, a read flips one bit at a time even where the weights are proved safe."""


def sample(qubo: Qubo, settings: Settings) -> Iterator[Batch]:
    """Independent reads. Read k depends on the seed and on k, and not on the cores."""
    clock, penalties = Clock(settings.time_limit), qubo.penalties
    if not len(penalties.source):
        return _sample_spins(spins.Ising.of(qubo.objective), settings, clock)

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
    return _batches(draw, settings, clock, settings.cores, moves)


def sample_bqm(bqm: Any, settings: Settings) -> Iterator[Batch]:
    """Independent reads of a dimod model, such as a part that ``decompose`` has cut out."""
    from quboard.engines.anneal.sampler import ising_of

    return _sample_spins(ising_of(bqm), settings, Clock(settings.time_limit))


def _sample_spins(ising: spins.Ising, settings: Settings, clock: Clock) -> Iterator[Batch]:
    def draw(**which: Any) -> Array:
        sweeps = settings.options.sweeps or DEFAULT_SWEEPS
        return (spins.sample(ising, sweeps=sweeps, **which) + 1) // 2

    return _batches(draw, settings, clock, spins.LANES * settings.cores, "single flips")


def _batches(
    draw: Callable[..., Array], settings: Settings, clock: Clock, size: int, moves: str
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
        if met_deadline and clock.left >= NOTICEABLE_SECONDS:
            # Compiling cut these reads short.
            continue
        if met_deadline and drawn and len(states) == 1:
            # A lone read at the deadline may be unfinished, and is kept only for want of any other.
            return
        yield Batch(states, timer.spent, info={"ran": RAN, "moves": moves})
        drawn += len(states)
        if timer.spent < _BATCH_SECONDS / 2:
            size *= 2
