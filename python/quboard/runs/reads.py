"""Draw all of a sampler's reads, and keep them with the settings that gave them."""

from __future__ import annotations

import functools
import threading
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from quboard.core.clock import Clock
from quboard.core.model import Array
from quboard.core.qubo import Qubo
from quboard.core.solver import Batch, merge_info
from quboard.runs.execute import launch
from quboard.runs.run import Run, read_count, software_versions
from quboard.runs.sampling import batches
from quboard.runs.work import begin
from quboard.runtime.events import emit, listening


@dataclass
class Reads:
    """The raw reads of one QUBO from one sampler."""

    qubo: Qubo
    solver: str
    seed: int
    time_limit: float
    options: dict[str, Any]
    versions: dict[str, str]
    qubo_flags: list[str] = field(default_factory=list)
    """The flags for the encodings and grids that were asked for."""
    batches: list[Batch] = field(default_factory=list)
    complete: bool = False
    """Whether the sampler drew all that it was asked for."""
    source: str | None = None
    """The file that they came from, if they were drawn elsewhere."""

    @property
    def count(self) -> int:
        return sum(len(batch.states) for batch in self.batches)

    @property
    def states(self) -> Array:
        return np.concatenate([batch.states for batch in self.batches])

    @property
    def seconds(self) -> float:
        return sum(batch.seconds for batch in self.batches)

    @property
    def info(self) -> dict[str, Any]:
        return functools.reduce(merge_info, (batch.info for batch in self.batches), {})

    @property
    def chain_breaks(self) -> Array | None:
        return _joined([batch.chain_breaks for batch in self.batches])

    @property
    def chip_energies(self) -> Array | None:
        return _joined([batch.chip_energies for batch in self.batches])

    def sampleset(self) -> Any:
        """A dimod SampleSet in the problem's labels and vartype, with the QUBO's energies."""
        import dimod

        qubo, states, spins = self.qubo, self.states, self.qubo.spins
        # As for dimod's constrained models, INTEGER holds spins beside bits.
        vartype = "BINARY" if not spins.any() else "SPIN" if spins.all() else "INTEGER"
        samples = np.where(spins, 2 * states - 1, states), qubo.labels()
        return dimod.SampleSet.from_samples(
            samples, vartype, qubo.energies(states), info=self.info, sort_labels=False
        )


def _joined(parts: list[Any]) -> Array | None:
    return None if any(part is None for part in parts) else np.concatenate(parts)


def for_sampling(run: Run, qubo: Qubo, usual_reads: int) -> Run:
    """The run on this QUBO, with its number of reads settled."""
    settings = replace(run.settings, reads=read_count(run, qubo, usual_reads))
    return replace(run, qubo=qubo, settings=settings)


def no_reads_yet(run: Run) -> Reads:
    """Where the reads of a run from ``for_sampling`` go."""
    assert run.qubo is not None
    return Reads(
        qubo=run.qubo,
        solver=run.solver.name,
        seed=run.settings.seed,
        time_limit=run.settings.time_limit,
        options={**run.given, "reads": run.settings.reads},
        versions=software_versions(run.solver.packages),
        qubo_flags=run.recipe.variable_flags(),
    )


def draw_reads(
    run: Run,
    reads: Reads,
    on_batch: Callable[[], None] = lambda: None,
    cancel: threading.Event | None = None,
) -> None:
    """Add each batch to ``reads`` as it comes, so that a failure or a stop loses none."""

    def keep(batch: Batch) -> None:
        reads.batches.append(batch)
        on_batch()

    with listening(keep, Batch):
        had_time = launch(run, _draw, cancel=cancel).value
    reads.complete = bool(had_time) or reads.count >= (run.settings.reads or 1)


def _draw(run: Run) -> bool:
    """The job that draws reads. Tells whether time was left."""
    assert run.qubo is not None
    engine, settings = begin(run)
    clock = Clock(settings.time_limit)
    for batch in batches(run, run.qubo, engine, settings):
        emit(batch)
    return clock.left > 0
