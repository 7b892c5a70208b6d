"""What passes between a solver and its caller.

A solver module defines the functions of its kind, and may define ``start(backend)`` for
loading or compiling that should not count against the time limit.

============  ===============================================================================
``milp``      ``solve(model, settings) -> Outcome``; optionally ``solve_puzzle``
``search``    ``solve_puzzle(puzzle, settings) -> Outcome``
``ising``     ``minimise(qubo, settings) -> Outcome``
``sampler``   ``sample_bqm(bqm, settings) -> Iterator[Draw]``, or ``sample(qubo, settings)``
============  ===============================================================================
"""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from quboard import limits
from quboard.errors import unknown_name
from quboard.model import Array, Model
from quboard.result import Method, Status, Stop

TOPOLOGIES = {"chimera": 16, "pegasus": 16, "zephyr": 12}


@dataclass(frozen=True)
class Settings:
    """How to run one solve. None leaves a choice to the solver."""

    time_limit: float = 60.0
    """Seconds. At zero a MILP solver builds its model and does not solve it."""
    seed: int = 0
    backend: str = ""
    read_back: bool = False
    """Whether a MILP solver should return the model that it built."""
    reads: int | None = None
    sweeps: int | None = None
    threads: int | None = None
    topology: str = "pegasus"
    chip: str | None = None
    chain_strength: float | None = None
    annealing_time: float | None = None
    dry_run: bool = False
    part_size: int = 50
    parts: int | None = None
    part_sampler: Callable[[Any, Settings], Iterator[Draw]] | None = None

    def checked(self) -> Settings:
        """These settings, refused if a user's value is out of range."""
        limits.positive("The time limit", self.time_limit, limits.SECONDS)
        seed = limits.whole_number("The seed", self.seed, 0, limits.SEED)
        counts = {"reads": limits.READS, "sweeps": limits.SWEEPS, "threads": 1024}
        for name, most in {**counts, "part_size": 100_000, "parts": limits.READS}.items():
            if (value := getattr(self, name)) is not None:
                limits.whole_number(f"--{name.replace('_', '-')}", value, 1, most)
        for name in ("chain_strength", "annealing_time"):
            if (value := getattr(self, name)) is not None:
                limits.positive(f"--{name.replace('_', '-')}", value)
        if self.topology not in TOPOLOGIES:
            raise unknown_name("topology", self.topology, TOPOLOGIES)
        return replace(self, seed=seed)

    @property
    def cores(self) -> int:
        """The threads asked for, or else every core that this process may use."""
        usable = getattr(os, "sched_getaffinity", None)
        return self.threads or (len(usable(0)) if usable else os.cpu_count() or 1)


class Clock:
    """A time limit, running from now."""

    def __init__(self, limit: float = 0.0) -> None:
        self.limit, self._start = limit, time.monotonic()

    @property
    def spent(self) -> float:
        return time.monotonic() - self._start

    @property
    def left(self) -> float:
        return max(0.0, self.limit - self.spent)

    def rest(self, settings: Settings, most: float = float("inf"), **changes: Any) -> Settings:
        """The settings for a step that gets what is left of the time, up to ``most`` seconds."""
        return replace(settings, time_limit=min(most, self.left), **changes)


@dataclass(frozen=True)
class Outcome:
    """What a solver claims, not yet checked. It gives a point of the Model, or a solution."""

    status: Status
    stop: Stop = "finished"
    point: Array | None = None
    solution: Any = None
    method: Method = "full"
    build_seconds: float | None = None
    solve_seconds: float | None = None
    built: Model | None = None
    detail: str = ""
    info: dict[str, Any] = field(default_factory=dict)


OUT_OF_TIME = Outcome("unknown", "time_limit")


@dataclass(frozen=True)
class Draw:
    """A batch of reads: one line of 0s and 1s each, over the QUBO's variables in order."""

    states: Array
    seconds: float
    chain_breaks: Array | None = None
    """For each read, the share of its chains that were broken."""
    chip_energies: Array | None = None
    """For each read, its energy in the embedded model."""
    info: dict[str, Any] = field(default_factory=dict)


def merge_info(earlier: dict[str, Any], later: dict[str, Any]) -> dict[str, Any]:
    """Two batches' facts as one: problem ids and access times add up, the rest is replaced."""
    summed = earlier.keys() & later.keys() & {"problem_ids", "access_seconds", "parts"}
    return {**earlier, **later, **{key: earlier[key] + later[key] for key in summed}}
