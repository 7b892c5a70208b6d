"""Hand a QUBO to Leap's hybrid solver."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

from dwave.system import LeapHybridSampler

from quboard.core.clock import Clock
from quboard.core.solver import Batch, Settings
from quboard.engines.batches import states_of
from quboard.engines.dwave import hybrid_job
from quboard.engines.dwave.chains import nothing_drawn
from quboard.engines.dwave.options import JobOptions as Options
from quboard.engines.dwave.remote import connected
from quboard.errors import InputError

__all__ = ["Options", "sample_bqm"]


def sample_bqm(bqm: Any, settings: Settings) -> Iterator[Batch]:
    clock = Clock(settings.time_limit)
    with connected(LeapHybridSampler, "bqm") as sampler:
        yield from _on_hybrid(sampler, bqm, settings, clock)


def _on_hybrid(sampler: Any, bqm: Any, settings: Settings, clock: Clock) -> Iterator[Batch]:
    if settings.reads not in (None, 1):
        raise InputError("dwave-hybrid takes no --reads: a job gives one. Leave it out.")
    seconds = float(sampler.min_time_limit(bqm))
    plan = hybrid_job.plan(sampler, seconds)
    if settings.options.dry_run:
        yield nothing_drawn(bqm, **plan)
        return
    # Through the solver: for a large model the sampler's own method hides the id until the end.
    with bqm.to_file(version=2) as file:
        upload, submit = partial(sampler.solver.upload_bqm, file), sampler.solver.sample_bqm
        with hybrid_job.sent(upload, submit, seconds, clock) as (sampleset, charge):
            yield Batch(states_of(sampleset, bqm), charge["access_seconds"], info=plan | charge)
