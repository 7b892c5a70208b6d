"""Independent reads of plain annealing, the same for a seed on any number of cores."""

from __future__ import annotations

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from quboard.core.model import Array
from quboard.engines.anneal.spins.ising import Ising
from quboard.engines.anneal.spins.replicas import Annealer
from quboard.engines.anneal.spins.temperatures import Temperatures
from quboard.errors import InputError


def sample(
    ising: Ising,
    *,
    reads: int,
    sweeps: int,
    seed: int,
    threads: int,
    first_read: int = 0,
    deadline: float | None = None,
    betas: Array | None = None,
    initial_states: Array | None = None,
) -> Array:
    """Anneal independent reads, and return them as int8 rows of ±1.

    Args:
        ising: The model.
        reads: How many reads to draw.
        sweeps: How often each read tries to flip each spin.
        seed: With the number of a read, this decides the read.
        threads: How many cores to use.
        first_read: The number of the first read. Multiples of `LANES` waste no work.
        deadline: A value of `time.monotonic`. Once it passes, the reads before the first
            unfinished one are returned, or else the first read as far as it has come.
        betas: Inverse temperatures, over which the sweeps are spread evenly. Without it the
            temperatures are fitted to the model, and each read ends in a local minimum.
        initial_states: A row of ±1 for each read. Without it the reads start at random.
    """
    if initial_states is not None:
        initial_states = _checked_states(initial_states, (reads, ising.size))
    ising, unit = ising.normalised
    if betas is None:
        annealer = Annealer(ising)
        temperatures = annealer.temperatures.falling(sweeps)
    else:
        temperatures = _temperatures_of(betas, unit)
        annealer = Annealer(ising, Temperatures(hot=temperatures.max(), cold=temperatures.min()))

    width = annealer.width
    states = np.empty((reads, ising.size), np.int8)
    starts = range(-(first_read % width), reads, width)
    abandoned = threading.Event()

    def halted() -> bool:
        return abandoned.is_set() or (deadline is not None and time.monotonic() >= deadline)

    def draw(start: int) -> bool:
        """Fill the rows of one set of replicas, and tell whether its reads are complete."""
        rows = slice(max(start, 0), min(start + width, reads))
        lanes = slice(rows.start - start, rows.stop - start)
        random = np.random.default_rng([seed, (first_read + start) // width])
        if initial_states is None:
            replicas = annealer.random_replicas(random)
        else:
            given = np.ones((width, ising.size), np.int8)
            given[lanes] = initial_states[rows]
            replicas = annealer.replicas(random, given)
        complete = replicas.anneal(temperatures, sweeps, halted)
        if complete and betas is None:
            complete = replicas.descend(halted)
        states[rows] = replicas.states(lanes)
        return complete

    def draw_share(thread: int) -> int:
        """Draw this thread's reads, and return the row at which it had to stop."""
        for start in starts[thread::threads]:
            if not draw(start):
                return start
        return reads

    with ThreadPoolExecutor(threads) as pool:
        try:
            finished = min(pool.map(draw_share, range(min(threads, len(starts)))), default=0)
        finally:
            abandoned.set()
    if finished <= 0 < reads and betas is None:
        states[0] = ising.descend(states[0])
    return states[: max(finished, 1)]


def _checked_states(states: Array, shape: tuple[int, ...]) -> Array:
    """The states as int8, refused unless they have the shape and hold only ±1."""
    states = np.asarray(states)
    if states.shape != shape:
        raise InputError(f"The initial states have the shape {states.shape}. Give {shape}.")
    if not (np.abs(states) == 1).all():
        raise InputError("An initial state has a value that is not a spin. Give only 1 and -1.")
    return states.astype(np.int8)


def _temperatures_of(betas: Array, unit: float) -> Array:
    betas = np.asarray(betas, dtype=np.float64)
    if betas.ndim != 1 or len(betas) == 0 or not (betas >= 0).all():
        raise InputError(
            "The schedule is not a list of inverse temperatures. "
            "Give one or more numbers, none of them negative."
        )
    with np.errstate(divide="ignore", over="ignore"):
        return 1 / np.abs(betas * unit)
