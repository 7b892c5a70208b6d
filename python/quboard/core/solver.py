"""What a solver is, what it is given and what it hands back.

A solver is a module with the function of its kind.

=============  ==============================================================================
``milp``       ``solve(model, settings) -> Outcome``
``heuristic``  the same, but it proves nothing, so it gets the Model with no transform
``search``     ``solve_problem(problem, settings) -> Outcome``, for the problems that it takes
``ising``      ``minimise(qubo, settings) -> Outcome``
``sampler``    ``sample_bqm(bqm, settings) -> Iterator[Batch]``
=============  ==============================================================================

It may also define ``Options``, a subclass of ``core.options.Options``, and ``start(backend)`` for
loading or compiling that should not count against the time limit. ``Takes`` declares the rest.
"""

from __future__ import annotations

import importlib
import math
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from types import ModuleType
from typing import Any, Literal

from quboard import limits
from quboard.core.clock import Clock
from quboard.core.model import CONTINUOUS, PRODUCTS, Array, Model
from quboard.core.options import Options
from quboard.errors import InputError, SolverUnavailable

Status = Literal["solved", "feasible", "infeasible", "unbounded", "unknown"]
PROOFS = ("solved", "infeasible", "unbounded")
"""The statuses that only a proof gives."""
Stop = Literal[
    "finished",
    "time_limit",
    "target",
    "gap",
    "on_solution",
    "running",
    "option",
    "precision",
    "gave_up",
    "contradiction",
    "dry_run",
    "failed",
]
Method = Literal["full", "reduced", "staged"]
Kind = Literal["milp", "search", "ising", "sampler", "heuristic"]


@dataclass(frozen=True)
class Outcome:
    """What a solver claims, not yet checked. It gives a point of the Model, or a solution.

    Args:
        status: solved, feasible, infeasible, unbounded or unknown.
        stop: Why the solver stopped, such as ``finished``, ``time_limit`` or ``target``.
        point: A value for each of the model's variables.
        solution: In place of a point, an answer in the problem's own terms.
        value: The objective there, as the solver sees it.
        bound: No point is better than this. Like ``value``, it has the model's sense and constant.
        method: ``full`` for the whole model; ``reduced`` or ``staged`` for smaller ones.
        build_seconds: The time that building the solver's own model took.
        solve_seconds: The time that solving it took.
        built: The model as the solver holds it, if ``Settings.read_back`` asked for it.
        detail: What else a reader should know, in sentences.
        info: The solver's own facts, which go into the result.
    """

    status: Status
    stop: Stop = "finished"
    point: Array | None = None
    solution: Any = None
    value: float | None = None
    bound: float | None = None
    method: Method = "full"
    build_seconds: float | None = None
    solve_seconds: float | None = None
    built: Model | None = None
    detail: str = ""
    info: dict[str, Any] = field(default_factory=dict)

    @property
    def has_answer(self) -> bool:
        return self.point is not None or self.solution is not None


OUT_OF_TIME = Outcome("unknown", "time_limit")


def without_proof(outcome: Outcome) -> Outcome:
    """What is left of an outcome whose verdict and bound do not count."""
    if outcome.status not in PROOFS:
        return replace(outcome, bound=None)
    return replace(outcome, status="feasible" if outcome.has_answer else "unknown", bound=None)


def voided(outcome: Outcome) -> Outcome:
    """The outcome of a solver whose options may have kept it from seeing every solution."""
    is_limit = outcome.stop in ("time_limit", "target")
    return replace(without_proof(outcome), stop=outcome.stop if is_limit else "option")


@dataclass(frozen=True)
class Batch:
    """Reads that were drawn together.

    Args:
        states: A line of 0s and 1s for each read, in the QUBO's variable order.
        seconds: The time that drawing them took.
        chain_breaks: For each read, the share of its chains that were broken.
        chip_energies: For each read, its energy in the embedded model.
        info: The sampler's own facts, which go into the result.
    """

    states: Array
    seconds: float
    chain_breaks: Array | None = None
    chip_energies: Array | None = None
    info: dict[str, Any] = field(default_factory=dict)


def merge_info(earlier: dict[str, Any], later: dict[str, Any]) -> dict[str, Any]:
    """Two batches' facts as one: problem ids and access times add up, the rest is replaced."""
    summed = earlier.keys() & later.keys() & {"problem_ids", "access_seconds", "parts"}
    return {**earlier, **later, **{key: earlier[key] + later[key] for key in summed}}


def usable_cores() -> list[int]:
    """The logical cores that this process may use."""
    affinity = getattr(os, "sched_getaffinity", None)
    return sorted(affinity(0) if affinity else range(os.cpu_count() or 1))


def ignore(outcome: Outcome) -> None:
    """Take no notice of a solver's progress."""


def go_on() -> bool:
    """The pause of a heuristic that has its cores to itself."""
    return True


def no_point() -> Array | None:
    """What there is to borrow for a solver that runs alone."""
    return None


@dataclass(frozen=True)
class Settings:
    """How to run one solve. None leaves a choice to the solver.

    Args:
        time_limit: Seconds. At zero a MILP solver builds its model and does not solve it.
        seed: The seed of all its random choices.
        backend: The ``backend`` of the solver's line in the registry.
        threads: How many cores it may use.
        reads: How many reads a sampler draws.
        target: The objective value at which the solver may stop.
        gap: The share of the objective by which the bound may fall short for a MILP solver to
            stop. One that stops there gives its bound.
        log: Whether a solver that has a log of its own writes it to standard output.
        use_all_time: Whether a heuristic goes on until the time limit, however long it has not
            improved.
        start: A valid point to begin from. It may stop short of the variables that a transform
            added.
        borrow: Gives a point like ``start``, if a solver beside this one has found a better one
            since the last call. A solver may call it now and then while it runs.
        read_back: Whether a MILP solver should return the model that it built.
        options: The solver's own options, as its module's ``Options``.
        report: Takes each better point or bound while the solver runs, so that they outlive a
            deadline.
        pause: A heuristic calls this on its first thread between slices of work, so that another
            search can take a turn. It stops if that returns False.
        heuristic: Searches a model over binaries, for an exact Ising solver that wants good points.
    """

    time_limit: float = 60.0
    seed: int = 0
    backend: Any = ""
    threads: int | None = None
    reads: int | None = None
    target: float | None = None
    gap: float = 0.0
    log: bool = False
    use_all_time: bool = False
    start: Array | None = None
    borrow: Callable[[], Array | None] = no_point
    read_back: bool = False
    options: Any = field(default_factory=Options)
    report: Callable[[Outcome], None] = ignore
    pause: Callable[[], bool] = go_on
    heuristic: ModelSolver | None = None

    def checked(self) -> Settings:
        """These settings, refused if a user's value is out of range."""
        limits.positive("The time limit", self.time_limit, limits.SECONDS)
        if not 0 <= limits.finite("The gap", self.gap) <= 1:
            raise InputError(f"The gap is {self.gap:g}. Give a share from 0 to 1: 0.01 for 1%.")
        if not isinstance(self.log, bool):
            raise InputError(f"The option log is {self.log!r}. Give true or false.")
        if self.threads is not None:
            limits.whole_number("--threads", self.threads, 1, 1024)
        if self.reads is not None:
            limits.whole_number("--reads", self.reads, 1, limits.READS)
        return replace(self, seed=limits.whole_number("The seed", self.seed, 0, limits.SEED))

    @property
    def cores(self) -> int:
        """The threads asked for, or else every core that this process may use."""
        return self.threads or len(usable_cores())

    def within(self, clock: Clock, most: float = math.inf) -> Settings:
        """The settings for a step that gets what is left of the time, up to ``most`` seconds."""
        return replace(self, time_limit=min(most, clock.left))


def without_bounds(settings: Settings) -> Settings:
    """The settings for a solver of which only the points are to be reported."""
    if settings.report is ignore:
        return settings
    return replace(settings, report=lambda found: settings.report(without_proof(found)))


ModelSolver = Callable[[Model, Settings], Outcome]
"""A MILP solver's ``solve``, bare or behind the transforms that it needs."""


@dataclass(frozen=True)
class Takes:
    """What a solver, a writer or a study takes. The planner transforms the rest, or refuses it.

    Args:
        continuous: Whether a MILP solver takes continuous variables.
        products: Whether a MILP solver takes products of variables in the objective.
        widest_coefficient: The largest whole coefficient in a row at which its tolerances cannot
            hide a step of 1.
        widest_objective: The largest whole cost, and objective value, at which it tells the best
            from the next.
        large_integers: Whether its proofs hold for integers with huge values, once those are
            written in digits.
        unbounded_factors: Whether its proofs hold where an integer in a product has no bound.
        problems: The kinds of problem that its ``solve_problem`` takes whole, in a formulation of
            its own.
        penalties: Whether a sampler defines ``sample(qubo, settings)``, which sees the constraints.
        constraints: Whether a sampler defines ``solve(model, settings)``, and so needs no QUBO to
            solve.
        kinds: The other kinds of constraint that it takes, by their names.
    """

    continuous: bool = True
    products: bool = False
    widest_coefficient: float = 1e4
    widest_objective: float = 1e6
    large_integers: bool = False
    problems: tuple[str, ...] = ()
    penalties: bool = False
    constraints: bool = False
    kinds: tuple[str, ...] = ()
    unbounded_factors: bool = False

    def has(self, kind: str) -> bool:
        """Whether it takes one of the ``kinds`` of a Model."""
        return {CONTINUOUS: self.continuous, PRODUCTS: self.products}.get(kind, kind in self.kinds)


def always_ready() -> str | None:
    return None


@dataclass(frozen=True)
class Solver:
    """One line of the registry: a solver's name, its module, and what it takes.

    Args:
        name: What ``--solver`` calls it.
        engine: A few words on what does the work.
        kind: Which function its module defines: milp, search, ising, sampler or heuristic.
        module: The module's import path.
        backend: Handed to the module, where several solvers share it.
        missing: Returns what is missing and how to get it, or None if the solver is ready.
        takes: What it can be given without a transform.
        suited: The numbers of variables between which ``compare`` runs it unasked.
        reads: Its default number of reads, where a read is slow or costs money.
        runtime: ``python``, or ``julia`` for a worker of its own.
        modelling: The modelling tool that builds its model and can give it back, if any.
        packages: The Python packages whose versions a result records.
        paid: Whether a run costs money.
        simulated: Whether it imitates hardware in software.
    """

    name: str
    engine: str
    kind: Kind
    module: str
    backend: Any = ""
    missing: Callable[[], str | None] = always_ready
    takes: Takes = Takes()
    suited: tuple[float, float] = (0, math.inf)
    reads: int | None = None
    runtime: str = "python"
    modelling: str | None = None
    packages: tuple[str, ...] = ()
    paid: bool = False
    simulated: bool = False

    @property
    def proves(self) -> bool:
        return self.kind not in ("sampler", "heuristic")

    @property
    def takes_qubo(self) -> bool:
        return self.kind in ("sampler", "ising")

    def require(self) -> Solver:
        """This solver, refused if it is not ready."""
        if missing := self.missing():
            raise SolverUnavailable(f"{self.name} is not ready: {missing}")
        return self

    def load(self) -> ModuleType:
        """Import and start the solver. Only a worker process does this."""
        module = importlib.import_module(self.module)
        if start := vars(module).get("start"):
            start(self.backend)
        return module

    def parse_options(self, given: Mapping[str, Any]) -> Options:
        """The solver's own options. One that it would ignore is refused."""
        declared = vars(importlib.import_module(self.module)).get("Options", Options)
        options: Options = declared.parse(self.name, given)
        return options
