"""Spread a kernel's reads over the cores, with results that do not depend on how many."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np

from quboard.engines.base import Clock, Draw, Settings
from quboard.engines.batches import batch_sizes
from quboard.model import Array

Kernel = Callable[[Array, Array, Array], int]
"""Fills a state for each seed, until its stop flag is set, and says how many it filled."""


def in_lanes(kernel: Kernel, size: int, settings: Settings, clock: Clock) -> Iterator[Draw]:
    """Batches of reads. At the time limit, the reads that are under way are dropped."""
    stop, begun = np.zeros(1, np.int8), 0.0
    with ThreadPoolExecutor(settings.cores) as pool:
        try:
            for reads, seed in batch_sizes(settings, first=4):
                seeds = np.random.SeedSequence(seed).generate_state(reads, np.uint64)
                states = np.zeros((reads, size), np.int8)
                streams, lanes = (
                    np.array_split(a, min(reads, settings.cores)) for a in (seeds, states)
                )
                jobs = [
                    pool.submit(kernel, own, lane, stop)
                    for own, lane in zip(streams, lanes, strict=True)
                ]
                if wait(jobs, clock.left).not_done:
                    stop[0] = 1
                filled = [lane[: job.result()] for lane, job in zip(lanes, jobs, strict=True)]
                yield Draw(np.concatenate(filled), clock.spent - begun)
                begun = clock.spent
                if stop[0]:
                    return
        finally:
            stop[0] = 1
