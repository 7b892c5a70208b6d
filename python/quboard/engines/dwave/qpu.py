"""Sample on a real D-Wave chip."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from dwave.system import DWaveSampler

from quboard.core.clock import Clock
from quboard.core.solver import Batch, Settings
from quboard.engines.dwave.chains import Embedded, nothing_drawn
from quboard.engines.dwave.embedding import Chip, cached_embedding
from quboard.engines.dwave.options import ChipOptions as Options
from quboard.engines.dwave.remote import LABEL, connected, finished, require_time
from quboard.errors import InputError
from quboard.runtime.events import Progress, emit

__all__ = ["Options", "sample_bqm"]


def sample_bqm(bqm: Any, settings: Settings) -> Iterator[Batch]:
    clock = Clock(settings.time_limit)
    with connected(DWaveSampler, "ising", settings.options.chip) as sampler:
        yield from _on_chip(sampler, bqm, settings, clock)


def _chip(sampler: Any) -> Chip:
    return Chip(sampler.solver.name, str(sampler.solver.graph_id), sampler.to_networkx_graph())


def real_chip(name: str | None) -> Chip:
    """A real chip's working graph. Asking for it costs nothing."""
    with connected(DWaveSampler, "ising", name) as sampler:
        return _chip(sampler)


def _on_chip(sampler: Any, bqm: Any, settings: Settings, clock: Clock) -> Iterator[Batch]:
    embedded = Embedded(bqm, _chip(sampler), settings.within(clock), cached_embedding)
    timing = {}
    if settings.options.annealing_time is not None:
        timing["annealing_time"] = settings.options.annealing_time
    shortest, longest = sampler.properties["annealing_time_range"]
    if not shortest <= timing.get("annealing_time", shortest) <= longest:
        raise InputError(
            f"This chip anneals for {shortest:g} to {longest:g} µs. Change --annealing-time."
        )

    def estimate(reads: int) -> float:
        return (
            float(sampler.solver.estimate_qpu_access_time(len(embedded.bqm), reads, **timing)) / 1e6
        )

    per_read = estimate(2) - estimate(1)
    # The estimate is typical, not exact, so a job keeps a twentieth of the limit in hand.
    allowed = 0.95 * sampler.properties["problem_run_duration_range"][1] / 1e6 - estimate(1)
    most = max(1, min(sampler.properties["num_reads_range"][1], int(allowed / per_read)))
    wanted = settings.reads or 1
    jobs = [min(most, wanted - drawn) for drawn in range(0, wanted, most)]
    plan = {"jobs": len(jobs), "estimated_access_seconds": sum(map(estimate, jobs))}
    if settings.options.dry_run:
        yield nothing_drawn(bqm, **embedded.info, **plan)
        return
    for number, reads in enumerate(jobs):
        require_time(clock, estimate(reads))
        emit(Progress(f"waiting for {sampler.solver.name}", number, len(jobs)))
        # Through the solver, whose future can be cancelled.
        future = sampler.solver.sample_bqm(
            embedded.bqm, num_reads=reads, answer_mode="raw", label=LABEL, **timing
        )
        with finished(future, clock) as sampleset:
            seconds = sampleset.info["timing"]["qpu_access_time"] / 1e6
            facts = {**plan, "problem_ids": [future.id], "access_seconds": seconds}
            yield embedded.unembed(sampleset, seconds, settings.seed + number, **facts)
