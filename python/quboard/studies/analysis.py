"""What a run's reads say: energies, valid share, failures, solutions and time to solution."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from quboard.errors import QuboardError
from quboard.model import Array
from quboard.problems.base import Problem, Puzzle
from quboard.problems.queens import Queens
from quboard.qubo.qubo import Qubo
from quboard.result import Result, Shown, Status, Stop
from quboard.studies.count import count
from quboard.studies.runs import Reference, Run
from quboard.studies.solve import solve
from quboard.studies.tally import Tally, tally, time_to_solution, wilson_interval

_REFERENCE_SECONDS = 5.0


@dataclass(frozen=True)
class SolutionClass:
    """The solutions that are rotations and reflections of one another."""

    solution: Array
    """The member that came up most."""
    distinct: int
    reads: int
    share: float


@dataclass(frozen=True, eq=False)
class SampleResult(Shown):
    """The figures for one run. ``failure`` is set if a later batch failed and these were kept."""

    problem: Problem
    run: Run = field(repr=False)
    reads: int
    valid: int
    valid_interval: tuple[float, float]
    ground_energy: float | None
    energies: list[tuple[float, int]]
    chip_energies: list[tuple[float, int]] | None
    broken: dict[str, int]
    distinct: int
    classes: int | None
    class_shares: list[SolutionClass]
    all_solutions: int | None
    optimal: int | None
    best: Result
    seconds: float
    tts99: float | None
    chain_break_fraction: float | None
    repair: dict[str, int] | None
    failed_point: Array | None = field(repr=False)
    failure: QuboardError | None = None

    @property
    def valid_share(self) -> float:
        return self.valid / self.reads if self.reads else 0.0

    @property
    def sampleset(self) -> Any:
        """The raw reads as a dimod SampleSet, with the formulation's own energies."""
        import dimod

        qubo, states = self.run.qubo, np.concatenate([draw.states for draw in self.run.draws])
        samples = states, qubo.penalties.names()
        return dimod.SampleSet.from_samples(
            samples, "BINARY", qubo.energies(states), info=self.run.info, sort_labels=False
        )

    def to_json(self) -> dict[str, Any]:
        run = self.run
        return {
            "schema": 1,
            **{
                key: value
                for key, value in vars(self).items()
                if key not in ("run", "failed_point")
            },
            "problem": self.problem.describe(),
            "solver": run.solver,
            "seed": run.seed,
            "formulation": run.qubo.formulation,
            "qubo": run.qubo.describe(),
            "valid_share": self.valid_share,
            "best": self.best.to_json(),
            "info": run.info,
            "failure": self.failure and str(self.failure),
        }


@dataclass(frozen=True)
class Study(Shown):
    """Runs on one problem, side by side."""

    runs: list[SampleResult]

    def to_json(self) -> dict[str, Any]:
        """The first run's keys, and with several formulations all of them under ``runs``."""
        each = [run.to_json() for run in self.runs]
        return {**each[0], "runs": each} if len(each) > 1 else each[0]


def reference_for(problem: Problem, time_limit: float) -> Reference:
    """A model's optimum, or a puzzle's number of solutions, where either is cheap."""
    seconds = min(_REFERENCE_SECONDS, time_limit / 4)
    if problem.optimises:
        exact = solve(problem, "highs", time_limit=seconds)
        return Reference(optimum=exact.objective if exact.status == "solved" else None)
    if isinstance(problem, Queens):
        cheap = problem.n <= 32 and problem.n - len(problem.pins) <= 14
    else:
        cheap = isinstance(problem, Puzzle) and problem.n <= 4
    return Reference(solutions=count(problem, time_limit=seconds).total if cheap else None)


def analyse(problem: Problem, run: Run, reference: Reference, repair: bool) -> SampleResult:
    qubo = run.qubo
    states = np.concatenate([draw.states for draw in run.draws])
    found, reads = tally(problem, qubo, states), len(states)
    seconds, hits = sum(draw.seconds for draw in run.draws), found.hits(problem, reference.optimum)
    if problem.optimises:
        ground = reference.optimum and qubo.penalties.model.sign * reference.optimum
    else:
        ground = (
            qubo.valid_energy
            if found.valid or reference.solutions or problem.known_solvable
            else None
        )
    classes = _classes(problem, found, reads) if isinstance(problem, Puzzle) else None
    breaks, on_chip = run.joined("chain_breaks"), run.joined("chip_energies")
    return SampleResult(
        problem=problem,
        run=run,
        reads=reads,
        valid=found.valid,
        valid_interval=wilson_interval(found.valid, reads),
        ground_energy=round(ground, 9) if qubo.safe and ground is not None else None,
        energies=_histogram(qubo.energies(states)),
        chip_energies=None if on_chip is None else _histogram(on_chip),
        broken=found.broken,
        distinct=len(found.solutions),
        classes=None if classes is None else len(classes),
        class_shares=classes or [],
        all_solutions=reference.solutions,
        optimal=None if reference.optimum is None else hits,
        best=_best(problem, run, found, seconds),
        seconds=seconds,
        tts99=time_to_solution(hits, reads, seconds),
        chain_break_fraction=None if breaks is None else float(breaks.mean()),
        repair=_repair(problem, qubo, states, run.seed) if repair and reads and qubo.size else None,
        failed_point=found.failed,
    )


def _histogram(energies: Array) -> list[tuple[float, int]]:
    values, counts = np.unique(energies.round(9) + 0.0, return_counts=True)
    return list(zip(values.tolist(), counts.tolist(), strict=True))


def _classes(puzzle: Puzzle, found: Tally, reads: int) -> list[SolutionClass]:
    members: dict[bytes, list[int]] = {}
    for k, least in enumerate(
        puzzle.canonical(np.array(found.solutions)) if found.solutions else ()
    ):
        members.setdefault(least.tobytes(), []).append(k)
    totals = ((each, sum(found.counts[k] for k in each)) for each in members.values())
    classes = (
        SolutionClass(found.solutions[each[0]], len(each), total, total / reads)
        for each, total in totals
    )
    return sorted(classes, key=lambda each: -each.reads)


def _best(problem: Problem, run: Run, found: Tally, seconds: float) -> Result:
    sign, info = run.qubo.penalties.model.sign, run.info
    best = min(found.solutions, key=lambda s: sign * (problem.objective(s) or 0), default=None)
    stop: Stop = "time_limit" if run.reads < run.options.get("reads", 0) else "finished"
    if best is None:
        stop = "dry_run" if info.get("dry_run") else "gave_up" if stop == "finished" else stop
        return Result(
            problem, run.solver, "full", "unknown", stop, run.seed, seconds=seconds, info=info
        )
    status: Status = "solved" if isinstance(problem, Puzzle) else "feasible"
    return Result(
        problem,
        run.solver,
        "full",
        status,
        stop,
        run.seed,
        best,
        problem.objective(best),
        seconds,
        info=info,
    )


def _repair(problem: Problem, qubo: Qubo, states: Array, seed: int) -> dict[str, int]:
    """Valid reads after steepest descent: from the reads, and as a control from random states."""
    from dwave.samplers import SteepestDescentSolver

    from quboard.engines.batches import states_of

    bqm = qubo.to_bqm(named=False)

    def valid_after(starts: Array) -> int:
        descended = SteepestDescentSolver().sample(
            bqm, initial_states=(starts, list(bqm.variables))
        )
        return tally(problem, qubo, states_of(descended, bqm)).valid

    random = np.random.default_rng(seed).integers(0, 2, states.shape, np.int8)
    return {"valid": valid_after(states), "valid_from_random": valid_after(random)}
