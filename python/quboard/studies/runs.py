"""Raw reads with the settings that gave them, and the versioned file that stores them."""

from __future__ import annotations

import base64
import functools
import importlib.metadata
import platform
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from quboard.engines.base import Draw, merge_info
from quboard.errors import InputError
from quboard.formats.files import PathLike, write_json
from quboard.formats.records import damaged, problem_from, problem_record, read_record
from quboard.model import Array
from quboard.problems.base import Problem
from quboard.qubo.formulations import formulate
from quboard.qubo.qubo import Qubo

FORMAT, VERSION = "quboard-samples", 1


@dataclass(frozen=True)
class Reference:
    """What exact methods say of the problem, where that was cheap to find out."""

    optimum: float | None = None
    solutions: int | None = None


@dataclass(frozen=True)
class Run:
    """One formulation on one sampler."""

    qubo: Qubo
    solver: str
    seed: int
    time_limit: float
    options: dict[str, Any]
    versions: dict[str, str]
    draws: list[Draw] = field(default_factory=list)

    @property
    def reads(self) -> int:
        return sum(len(draw.states) for draw in self.draws)

    @property
    def info(self) -> dict[str, Any]:
        return functools.reduce(merge_info, (draw.info for draw in self.draws), {})

    def joined(self, name: str) -> Array | None:
        """One of the draws' arrays for all reads, if they have it."""
        parts = [getattr(draw, name) for draw in self.draws]
        return None if any(part is None for part in parts) else np.concatenate(parts)


def software_versions() -> dict[str, str]:
    packages = ("quboard", "dwave-ocean-sdk", "numpy", "numba")
    return {
        "python": platform.python_version(),
        **{p: importlib.metadata.version(p) for p in packages},
    }


def write_runs(path: PathLike, problem: Problem, runs: list[Run], reference: Reference) -> None:
    record = {
        "format": FORMAT,
        "version": VERSION,
        "problem": problem_record(problem),
        "reference": asdict(reference),
        "runs": [_run_record(run) for run in runs if run.reads],
    }
    write_json(path, record)


def _run_record(run: Run) -> dict[str, Any]:
    qubo = run.qubo
    batches = [
        {
            **vars(draw),
            "states": base64.b64encode(np.packbits(draw.states, axis=1).tobytes()).decode(),
            "energies": qubo.energies(draw.states),
        }
        for draw in run.draws
    ]
    model = {"formulation": qubo.formulation, "weights": qubo.weights, "soft_pin": qubo.soft_pin}
    settings = {name: value for name, value in vars(run).items() if name not in ("qubo", "draws")}
    return {**model, "variables": qubo.size, **settings, "batches": batches}


def read_runs(path: PathLike) -> tuple[Problem, list[Run], Reference]:
    record = read_record(path, FORMAT, VERSION)
    with damaged(path):
        problem = problem_from(record["problem"])
        runs = [_run_from(problem, entry) for entry in record["runs"]]
        if not runs or not all(run.reads for run in runs):
            raise InputError("it holds no reads")
        optimum, solutions = (record["reference"][key] for key in ("optimum", "solutions"))
        return problem, runs, Reference(optimum and float(optimum), solutions and int(solutions))


def _run_from(problem: Problem, entry: dict[str, Any]) -> Run:
    qubo = formulate(problem, entry["formulation"], entry["weights"], entry["soft_pin"])
    settings = str(entry["solver"]), int(entry["seed"]), float(entry["time_limit"])
    run = Run(qubo, *settings, dict(entry["options"]), dict(entry["versions"]))
    for batch in entry["batches"]:
        energies = np.array(batch["energies"], float)
        packed = np.frombuffer(base64.b64decode(batch["states"]), np.uint8)
        packed = packed.reshape(len(energies), -(-qubo.size // 8))
        states = np.unpackbits(packed, axis=1, count=qubo.size).astype(np.int8)
        if not np.allclose(qubo.energies(states), energies, rtol=1e-9, atol=1e-6):
            raise InputError("its reads do not have the energies that it records")
        per_read = (batch[name] for name in ("chain_breaks", "chip_energies"))
        breaks, on_chip = (
            None if a is None else np.array(a, float).reshape(len(states)) for a in per_read
        )
        run.draws.append(
            Draw(states, float(batch["seconds"]), breaks, on_chip, dict(batch["info"]))
        )
    return run
