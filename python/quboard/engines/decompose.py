"""A dwave-hybrid workflow that solves a large QUBO in parts, in the manner of qbsolv.

Only the part sampler ever changes the state: nothing works on the whole model behind it.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import dimod
import hybrid
import numpy as np
from scipy import sparse

from quboard import limits
from quboard.core import options
from quboard.core.clock import Clock
from quboard.core.model import Array
from quboard.core.qubo import Qubo
from quboard.core.solver import Batch, Settings, Solver, merge_info
from quboard.engines import registry
from quboard.engines.batches import biases_and_couplers
from quboard.errors import InputError
from quboard.runtime import leap_gate
from quboard.runtime.events import Progress, emit

_PATIENCE = 2
"""A read ends after this many parts without gain for each variable that there is."""
_PART_READS, _EMBEDDED_READS = 2, 20


@dataclass(frozen=True)
class Options(options.Options):
    """Any option that is not named here goes to the sampler of the parts."""

    part_solver: Solver
    part_options: options.Options
    part_size: int = 50
    parts: int | None = None
    """The most parts to sample."""

    @classmethod
    def parse(cls, solver: str, given: Mapping[str, Any]) -> Self:
        rest = dict(given)
        part = registry.find(rest.pop("part_solver", "ocean-tabu"))
        size = limits.whole_number("--part-size", rest.pop("part_size", 50), 1, 100_000)
        parts = rest.pop("parts", None)
        if part.kind != "sampler" or part.module == __name__:
            raise InputError(
                f"{part.name} cannot sample the parts. Choose a sampler, such as ocean-tabu."
            )
        if "dry_run" in rest:
            raise options.unknown_option(solver, "dry_run", [])
        if parts is not None:
            limits.whole_number("--parts", parts, 1, limits.READS)
        elif part.paid:
            raise _parts_needed(part)
        return cls(part.require(), part.parse_options(rest), size, parts)

    @property
    def paid(self) -> bool:
        return self.part_solver.paid

    def paid_jobs(self) -> int | None:
        if self.parts is None:
            raise _parts_needed(self.part_solver)
        each = self.part_options.paid_jobs()
        return None if each is None else each * self.parts


def _parts_needed(part: Solver) -> InputError:
    return InputError(
        f"Each part sent to {part.name} is paid for. Give the most to send with --parts."
    )


class _Split(hybrid.traits.ProblemDecomposer, hybrid.traits.SISO, hybrid.Runnable):
    """Cut out a part that can move together, and hold the other variables still.

    It frees the ones that are cheapest to give up, and adds the zeros that they make room for.
    """

    def __init__(self, bqm: Any, size: int, rng: np.random.Generator) -> None:
        super().__init__()
        self.bias, self.couplers = biases_and_couplers(bqm)
        self.size, self.rng = size, rng
        self.noise = np.abs(self.couplers.data).mean() if self.couplers.nnz else 1.0

    def next(self, state: Any, **_: Any) -> Any:
        x = _bits(state.samples, len(self.bias))
        field = self.bias + self.couplers @ x
        cost = (1 - 2 * x) * field + self.noise * self.rng.random(len(x))
        ones = np.flatnonzero(x)
        order = np.argsort(cost[ones] + self.noise * self.rng.standard_normal(len(ones)) / 2)
        freed = ones[order[: max(self.size // 5, self.size - int((x == 0).sum()))]]
        rest = x.copy()
        rest[freed] = 0
        held_field = self.bias + self.couplers @ rest
        welcome = held_field + self.noise * self.rng.random(len(x))
        zeros = np.flatnonzero(x == 0)
        part = np.concatenate([freed, zeros[np.argsort(welcome[zeros])[: self.size - len(freed)]]])
        inside = sparse.triu(self.couplers[part][:, part], format="coo")
        subproblem = dimod.BinaryQuadraticModel.from_numpy_vectors(
            held_field[part],
            (inside.row, inside.col, inside.data),
            0,
            dimod.BINARY,
            variable_order=part.tolist(),
        )
        return state.updated(subproblem=subproblem)


class _SamplePart(hybrid.traits.SubproblemSampler, hybrid.traits.SISO, hybrid.Runnable):
    """Give the part to the user's sampler, and keep its lowest read."""

    def __init__(self, settings: Settings, clock: Clock, rng: np.random.Generator) -> None:
        super().__init__()
        self.settings, self.clock, self.rng = settings, clock, rng
        self.count = 0
        self.info: dict[str, Any] = {}

    @property
    def may_go_on(self) -> bool:
        return self.clock.left > 0 and self.count != self.settings.options.parts

    def _sample(self, part: Any, seed: int) -> Iterator[Batch]:
        solver, own = self.settings.options.part_solver, self.settings.options.part_options
        free_reads = _EMBEDDED_READS if solver.simulated else _PART_READS
        reads = solver.reads or (registry.PAID_READS if leap_gate.is_paid_run() else free_reads)
        settings = replace(
            self.settings.within(self.clock),
            seed=seed,
            reads=reads,
            backend=solver.backend,
            options=own,
        )
        yield from solver.load().sample_bqm(part, settings)

    def next(self, state: Any, **_: Any) -> Any:
        labels = list(state.subproblem.variables)
        part = state.subproblem.relabel_variables_as_integers(inplace=False)[0]
        seed = int(self.rng.integers(limits.SEED))
        batches = list(self._sample(part, seed))
        self.count += 1
        for batch in batches:
            self.info = merge_info(self.info, batch.info)
        reads = np.concatenate([batch.states for batch in batches])
        if not len(reads):
            reads = _bits(state.samples, len(state.problem))[None, labels]
        lowest = reads[[part.energies((reads, list(part.variables))).argmin()]]
        return state.updated(
            subsamples=hybrid.SampleSet.from_samples_bqm((lowest, labels), state.subproblem)
        )


def _bits(samples: Any, size: int) -> Array:
    bits = np.zeros(size, np.int8)
    bits[list(samples.variables)] = samples.record.sample[0]
    return bits


def sample(qubo: Qubo, settings: Settings) -> Iterator[Batch]:
    clock, rng = Clock(settings.time_limit), np.random.default_rng(settings.seed)
    bqm = qubo.to_bqm(named=False)
    sampler = _SamplePart(settings, clock, rng)
    workflow = _Split(bqm, settings.options.part_size, rng) | sampler | hybrid.SplatComposer()
    floor = qubo.valid_energy + 1e-6 if qubo.safe and qubo.valid_energy is not None else -np.inf
    for _ in range(settings.reads or 1):
        if not sampler.may_go_on:
            return
        timer, before = Clock(), sampler.count
        state = hybrid.State.from_sample(dict.fromkeys(bqm.variables, 0), bqm)
        best, idle, patience = state, 0, 20 + _PATIENCE * len(bqm)
        try:
            while sampler.may_go_on and idle < patience and _energy(best) > floor:
                state = workflow.run(state, executor=hybrid.immediate_executor).result()
                idle = 0 if _energy(state) < _energy(best) - 1e-9 else idle + 1
                best = best if idle else state
                emit(Progress(f"part {sampler.count}, lowest energy {_energy(best):g}"))
        finally:
            # Also when a part fails: the parts before it may have been paid for.
            if sampler.count > before:
                info, sampler.info = {**sampler.info, "parts": sampler.count - before}, {}
                yield Batch(_bits(best.samples, len(bqm))[None], timer.spent, info=info)


def _energy(state: Any) -> float:
    return float(state.samples.record.energy[0])
