"""The options of the solvers that run on a chip, real or simulated."""

from __future__ import annotations

from dataclasses import dataclass

from quboard import limits
from quboard.core.options import Options
from quboard.engines.batches import SweepOptions
from quboard.errors import unknown_name

TOPOLOGIES = {"chimera": 16, "pegasus": 16, "zephyr": 12}


@dataclass(frozen=True)
class JobOptions(Options):
    dry_run: bool = False
    """Show what the job would take, and send nothing."""


@dataclass(frozen=True)
class ChipOptions(JobOptions):
    chip: str | None = None
    """D-Wave's name for it."""
    chain_strength: float | None = None
    annealing_time: float | None = None
    """In microseconds."""

    def __post_init__(self) -> None:
        _require_positive("--chain-strength", self.chain_strength)
        _require_positive("--annealing-time", self.annealing_time)


@dataclass(frozen=True)
class SimulatedOptions(SweepOptions, JobOptions):
    topology: str = "pegasus"
    chain_strength: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        _require_positive("--chain-strength", self.chain_strength)
        require_topology(self.topology)


def require_topology(name: str) -> None:
    if name not in TOPOLOGIES:
        raise unknown_name("topology", name, TOPOLOGIES)


def _require_positive(flag: str, value: float | None) -> None:
    if value is not None:
        limits.positive(flag, value)
