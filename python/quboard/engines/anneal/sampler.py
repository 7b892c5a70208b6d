"""The annealer as a dimod sampler, for any BinaryQuadraticModel."""

from __future__ import annotations

import inspect
import math
import numbers
import time
from collections.abc import Sequence
from typing import Any

import dimod
import numpy as np
from scipy import sparse

from quboard import limits
from quboard.core.model import Array
from quboard.core.solver import usable_cores
from quboard.engines.anneal import spins
from quboard.engines.batches import DEFAULT_SWEEPS
from quboard.errors import InputError, shown

_MOST_THREADS = 1024
_MOST_SEED = 2**32 - 1
_SPACINGS: dict[str, Any] = {"geometric": np.geomspace, "linear": np.linspace}
_METHODS = {
    dimod.BinaryQuadraticModel: "sample",
    dimod.ConstrainedQuadraticModel: "sample_cqm",
    dimod.BinaryPolynomial: "sample_poly",
}


def require_kind(method: str, given: Any, kind: type) -> None:
    """Refuse a model that is not of the kind that a sampler's method takes."""
    if not isinstance(given, kind):
        right = [f"Use {name}." for other, name in _METHODS.items() if isinstance(given, other)]
        remedy = right[0] if right else "Give one, or use quboard.solve."
        raise InputError(
            f"{method} takes a {kind.__name__}, and not the type {type(given).__name__}. {remedy}"
        )


class BqmAnnealer(dimod.Sampler, dimod.Initialized):
    """Simulated annealing on all cores, with the same reads for the same seed on any number."""

    @property
    def parameters(self) -> dict[str, list[str]]:
        """The keywords that `sample` takes."""
        names = inspect.signature(self.sample).parameters
        return {name: [] for name in names if name not in ("bqm", "unknown")}

    @property
    def properties(self) -> dict[str, Any]:
        """The values that `beta_schedule_type` takes."""
        return {"beta_schedule_options": (*_SPACINGS, "custom")}

    def sample(
        self,
        bqm: Any,
        num_reads: int | None = None,
        num_sweeps: int | None = None,
        seed: int | None = None,
        threads: int | None = None,
        *,
        time_limit: float | None = None,
        beta_range: Sequence[float] | None = None,
        beta_schedule_type: str = "geometric",
        beta_schedule: Sequence[float] | None = None,
        num_sweeps_per_beta: int = 1,
        initial_states: Any = None,
        initial_states_generator: str = "random",
        **unknown: Any,
    ) -> dimod.SampleSet:
        """Draw independent reads.

        Args:
            bqm: The model.
            num_reads: How many reads to draw. By default one for each initial state, or else as
                many as the time limit allows, or else one.
            num_sweeps: How often each read tries to flip each variable. By default 1,000.
            seed: Decides the reads. Without it, each call draws its own.
            threads: How many cores to use. By default all.
            time_limit: Seconds after which to return the finished reads, and at least one sample.
            beta_range: The first and the last inverse temperature. Without it or a schedule, they
                are fitted to the model, and each read ends in a local minimum.
            beta_schedule_type: How to fill `beta_range`: "geometric" or "linear".
            beta_schedule: Every inverse temperature, for the type "custom".
            num_sweeps_per_beta: The sweeps at each given inverse temperature.
            initial_states: Samples to start from, in any form that dimod takes.
            initial_states_generator: How to make up for too few: "random", "tile" or "none".
            unknown: Ignored with a warning, as by Ocean's samplers, since composites pass on more.
        """
        require_kind("sample", bqm, dimod.BinaryQuadraticModel)
        self.remove_unknown_kwargs(**unknown)
        deadline = _deadline(time_limit)
        if seed is None:
            seed = int(np.random.default_rng().integers(_MOST_SEED))
        seed = _whole_number("seed", seed, 0, _MOST_SEED)
        threads = _whole_number(
            "threads", len(usable_cores()) if threads is None else threads, 1, _MOST_THREADS
        )
        sweeps, betas = _schedule(
            num_sweeps, num_sweeps_per_beta, beta_schedule_type, beta_range, beta_schedule
        )
        most_reads = max(1, min(limits.READS, limits.SAMPLE_BITS // max(bqm.num_variables, 1)))
        if num_reads is not None:
            num_reads = _whole_number("num_reads", num_reads, 1, most_reads)
        starts = None
        if initial_states is not None:
            starts = self._starts(bqm, initial_states, initial_states_generator, num_reads, seed)
            num_reads = len(starts)
        if num_reads is None:
            num_reads = 1 if deadline is None else most_reads

        states = spins.sample(
            ising_of(bqm),
            reads=num_reads,
            sweeps=sweeps,
            seed=seed,
            threads=threads,
            deadline=deadline,
            betas=betas,
            initial_states=starts,
        )
        values = states if bqm.vartype is dimod.SPIN else (states + 1) // 2
        return dimod.SampleSet.from_samples_bqm((values, list(bqm.variables)), bqm)

    def _starts(self, bqm: Any, given: Any, generator: str, reads: int | None, seed: int) -> Array:
        """A row of ±1 for each read, over the model's variables in order."""
        try:
            parsed = self.parse_initial_states(bqm, given, generator, reads, seed).initial_states
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            raise InputError(
                f"The initial states cannot be used: {error}. Give a value for every variable, "
                "and the generator 'random' or 'tile' if there are fewer states than reads."
            ) from None
        values = parsed.record.sample[:, [parsed.variables.index(name) for name in bqm.variables]]
        return values if bqm.vartype is dimod.SPIN else 2 * values - 1


def ising_of(bqm: Any) -> spins.Ising:
    """The Ising model with a BinaryQuadraticModel's energies, over its variables in order.

    Args:
        bqm: The model, of either vartype.
    """
    linear, (rows, columns, biases), offset = bqm.to_numpy_vectors(sort_labels=False)
    linear = np.asarray(linear, dtype=np.float64)
    places = np.minimum(rows, columns), np.maximum(rows, columns)
    upper = sparse.csr_array((biases.astype(np.float64), places), shape=(len(linear), len(linear)))
    if bqm.vartype is dimod.BINARY:
        return spins.Ising.from_qubo(linear, upper, float(offset))
    return spins.Ising(linear, sparse.csr_array(upper + upper.T), float(offset))


def _schedule(
    sweeps: int | None,
    sweeps_per_beta: int,
    kind: str,
    beta_range: Sequence[float] | None,
    betas: Sequence[float] | None,
) -> tuple[int, Array | None]:
    """The sweeps, and the inverse temperatures unless they are left to the annealer."""
    sweeps_per_beta = _whole_number("num_sweeps_per_beta", sweeps_per_beta, 1, limits.SWEEPS)
    if kind not in (*_SPACINGS, "custom"):
        raise InputError(f"Unknown beta_schedule_type {kind!r}. Give geometric, linear or custom.")
    if betas is not None and beta_range is not None:
        raise InputError("Both beta_range and beta_schedule are given. Give only one.")
    if betas is None and kind == "custom":
        raise InputError("The schedule type 'custom' has no schedule. Give beta_schedule.")
    if betas is not None and not _are_numbers(betas):
        raise InputError(f"beta_schedule is {shown(repr(betas))}. Give a list of numbers.")
    if sweeps is None:
        sweeps = DEFAULT_SWEEPS if betas is None else len(betas) * sweeps_per_beta
    sweeps = _whole_number("num_sweeps", sweeps, 0, limits.SWEEPS)
    if betas is not None:
        if sweeps != len(betas) * sweeps_per_beta:
            raise InputError(
                f"num_sweeps is {sweeps}, but the schedule makes {len(betas) * sweeps_per_beta}. "
                "Leave num_sweeps out."
            )
        return sweeps, np.asarray(betas)
    if beta_range is None:
        return sweeps, None
    is_pair = _are_numbers(beta_range) and len(beta_range) == 2
    usable = is_pair and all(0 <= beta < math.inf for beta in beta_range)
    if not usable or (kind == "geometric" and min(beta_range) == 0):
        raise InputError(
            f"beta_range is {beta_range!r}. Give two finite numbers above zero; "
            "a linear schedule may also have zero."
        )
    # Backwards, so that a schedule of one step is the last inverse temperature.
    count = max(1, sweeps // sweeps_per_beta)
    return sweeps, _SPACINGS[kind](beta_range[1], beta_range[0], count)[::-1]


def _are_numbers(given: Any) -> bool:
    is_list = isinstance(given, Sequence) or (isinstance(given, np.ndarray) and given.ndim == 1)
    return is_list and all(isinstance(each, numbers.Real) for each in given)


def _deadline(seconds: float | None) -> float | None:
    if seconds is None:
        return None
    if not isinstance(seconds, numbers.Real) or not 0 < seconds < math.inf:
        raise InputError(f"time_limit is {seconds!r}. Give a finite number of seconds above zero.")
    return time.monotonic() + seconds


def _whole_number(name: str, value: Any, least: int, most: int) -> int:
    whole = isinstance(value, numbers.Integral) and not isinstance(value, bool)
    if not whole or not least <= value <= most:
        raise InputError(f"{name} is {value!r}. Give a whole number from {least} to {most:,}.")
    return int(value)
