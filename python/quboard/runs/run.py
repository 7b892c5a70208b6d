"""The description of a run: one solver on one problem, with its limits and options."""

from __future__ import annotations

import functools
import math
import platform
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal

from quboard import limits
from quboard.core.abilities import SolvedInParts
from quboard.core.options import Options, unknown_option
from quboard.core.problem import Problem
from quboard.core.recipe import Recipe
from quboard.core.solver import Kind, Method, Settings, Solver
from quboard.engines import registry
from quboard.errors import InputError, some_names
from quboard.formats.libraries import is_instance
from quboard.runtime.budget import Budget

if TYPE_CHECKING:
    from quboard.core.qubo import Qubo

DEFAULT_TIME_LIMIT = 60.0
_SHARED = ("threads", "reads", "target", "gap", "log")
"""The options that are part of Settings, and no solver's own."""

Route = Literal["problem", "model", "qubo"]


@dataclass(frozen=True)
class Run:
    """Everything that a worker needs. ``Run.of`` builds one from a user's words."""

    problem: Problem
    solver: Solver
    settings: Settings
    given: Mapping[str, Any] = field(default_factory=dict)
    """The options as the user gave them, for the record."""
    options: Options | None = None
    """The solver's own options, or None for its defaults."""
    full: bool = False
    recipe: Recipe = field(default_factory=Recipe)
    qubo: Qubo | None = None
    """The QUBO to sample, where the caller has built it from the recipe already."""
    budget: Budget | None = None
    """The user's limit on paid jobs, which all runs of a command share."""

    @classmethod
    def of(
        cls,
        problem: Problem,
        solver: Any,
        *,
        time_limit: float | None = None,
        seed: int = 0,
        full: bool = False,
        recipe: Recipe | None = None,
        options: Mapping[str, Any] | None = None,
    ) -> Run:
        """A run that is ready to start.

        Args:
            problem: What to solve.
            solver: A name, a ``Solver`` or a dimod sampler.
            time_limit: Seconds, all of which a heuristic then uses. With None it is 60. With
                that or with infinity, a heuristic stops when it has long stopped improving.
            seed: The solver's seed.
            full: Give a MILP solver the whole model, however large.
            recipe: How to build the QUBO, for the solvers that take one.
            options: ``threads``, ``reads``, ``target``, ``gap``, ``log``, ``paid_jobs`` and the
                solver's own. One that the solver would ignore is refused.
        """
        chosen = registry.find(solver)
        given = options_for(chosen.name, options or {})
        budget = Budget.of(given.pop("paid_jobs", None))
        own = dict(given)
        if "reads" in own and chosen.kind != "sampler":
            raise unknown_option(chosen.name, "reads", [])
        seconds = DEFAULT_TIME_LIMIT if time_limit is None else time_limit
        settings = Settings(
            time_limit=limits.SECONDS if seconds == math.inf else seconds,
            seed=seed,
            backend=chosen.backend,
            threads=own.pop("threads", None),
            reads=own.pop("reads", None),
            target=_checked_target(problem, own.pop("target", None)),
            gap=own.pop("gap", 0.0),
            log=own.pop("log", False),
            use_all_time=time_limit not in (None, math.inf),
        ).checked()
        if chosen.kind == "search" and problem.kind not in chosen.takes.problems:
            raise InputError(
                f"{chosen.name} solves only {' and '.join(chosen.takes.problems)}. "
                f"Use auto for {problem.kind}."
            )
        chosen.require()
        parsed = chosen.parse_options(own) if own else None
        if settings.gap and not chosen.proves:
            raise InputError(f"{chosen.name} proves no bound, so it takes no --gap. Use auto.")
        if settings.gap and parsed and parsed.voiding:
            raise InputError(
                f"With {some_names(parsed.voiding)} set, {chosen.name} proves no bound, so it "
                "takes no --gap. Keep one of the two."
            )
        return cls(
            problem, chosen, settings, given, parsed, full, recipe or Recipe(), budget=budget
        )

    def with_option(self, name: str, value: Any) -> Run:
        """This run with one of the solver's own options changed."""
        given = {**self.given, name: value}
        own = {key: each for key, each in given.items() if key not in _SHARED}
        return replace(self, given=given, options=self.solver.parse_options(own))

    @property
    def method(self) -> Method:
        """How the solver is first put to the problem."""
        problem, may_split = self.problem, self.solver.kind == "milp" and not self.full
        return problem.method if may_split and isinstance(problem, SolvedInParts) else "full"

    @property
    def dry_run(self) -> bool:
        return self.options is not None and self.options.is_dry_run

    @property
    def paid(self) -> bool:
        """Whether it sends jobs that cost money."""
        return not self.dry_run and (self.solver.paid or bool(self.options and self.options.paid))

    def paid_jobs(self) -> Budget:
        """What it may send if it costs money: the user's limit, or else its solver's own."""
        unasked = (self.options or self.solver.parse_options({})).paid_jobs()
        return self.budget or Budget(unasked)

    @property
    def route(self) -> Route:
        """What the solver is given."""
        solver = self.solver
        if solver.takes_qubo and (not solver.takes.constraints or self._asks_for_reads):
            return "qubo"
        if solver.kind == "milp" and (self.settings.log or getattr(self.options, "native", None)):
            # A formulation of the solver's own takes neither.
            return "model"
        return "problem" if self.problem.kind in solver.takes.problems else "model"

    @property
    def searches_model(self) -> bool:
        """Whether it is exact or the annealer, which take starts and added constraints."""
        solver = self.solver
        return solver.proves or (solver.takes.constraints and not solver.paid)

    @property
    def _asks_for_reads(self) -> bool:
        """Whether a QUBO is named or a sampler is set up, so that a search would not do."""
        recipe, options = self.recipe, self.options
        named = recipe.formulation or recipe.weights or recipe.encodings
        set_up = self.settings.reads or (options is not None and options != type(options)())
        return bool(named or set_up or self.problem.formulations or self.qubo)


def options_for(solver: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that are set, with ``SOLVER.KEY`` as ``KEY``. Another solver's is refused."""
    chosen: dict[str, Any] = {}
    for key, value in options.items():
        owner, _, name = key.rpartition(".")
        if value is None or (name in ("dry_run", "log") and value is False):
            continue
        if owner not in ("", solver):
            raise InputError(f"The option {key} is for {owner}, which does not run. Leave it out.")
        if name in chosen:
            raise InputError(f"The option {name} is given twice. Keep one.")
        # A worker makes a Dask Client of its own.
        is_client = is_instance(value, "distributed", "Client")
        chosen[name] = value.scheduler.address if is_client else value
    return chosen


def options_by_solver(solvers: Sequence[Solver], options: Mapping[str, Any]) -> dict[str, Any]:
    """Each solver's options: ``SOLVER.KEY`` goes to one, and ``KEY`` to all that take it."""
    shares: dict[str, dict[str, Any]] = {solver.name: {} for solver in solvers}
    options = {**options, "paid_jobs": Budget.of(options.get("paid_jobs"))}
    for key, value in sorted(options.items(), key=lambda pair: "." in pair[0]):
        owner, _, name = key.rpartition(".")
        if value is None:
            continue
        takers = [s for s in solvers if (s.name == owner if owner else _takes(s, name, value))]
        if not takers:
            who = f"{owner} does not run" if owner else "none of the solvers takes that value"
            raise InputError(f"The option {key} cannot be used: {who}. Leave it out.")
        for solver in takers:
            shares[solver.name][name] = value
    if options.get("dry_run"):
        # Not all that can cost money have a dry run: ``decompose`` on a chip has none.
        for solver in solvers:
            if solver.paid or shares[solver.name]:
                shares[solver.name]["paid_jobs"] = Budget(0)
    return shares


def _takes(solver: Solver, name: str, value: Any) -> bool:
    if name in (*_SHARED, "paid_jobs"):
        return {"reads": "sampler", "gap": "milp"}.get(name, solver.kind) == solver.kind
    try:
        solver.parse_options({name: value})
    except InputError:
        return False
    return True


def _checked_target(problem: Problem, target: Any) -> float | None:
    if target is None:
        return None
    value = limits.finite("The target", target)
    if not problem.optimises:
        raise InputError(f"{problem} has no objective, so it has no target. Leave --target out.")
    return value


def find_kind(given: Any, kind: Kind, default: str) -> Solver:
    """The solver that is named, which must be of this kind. ``auto`` gives the default."""
    solver = registry.find(default if isinstance(given, str) and given == "auto" else given)
    if solver.kind != kind:
        others = ", ".join(each.name for each in registry.registered() if each.kind == kind)
        needed = "a sampler" if kind == "sampler" else "a MILP solver"
        raise InputError(
            f"{solver.name} cannot do this, which needs {needed}. Choose from {others}."
        )
    return solver


def read_count(run: Run, qubo: Qubo, usual: int) -> int:
    """The reads that were asked for, or a number that suits the solver and fits in memory."""
    fitting = max(10, 20_000_000 // max(1, qubo.size))
    reads = run.settings.reads or min(run.solver.reads or usual, fitting)
    remedy = "Ask for fewer reads."
    limits.within("Reads times variables", reads * qubo.size, limits.SAMPLE_BITS, remedy)
    return reads


def software_versions(packages: Sequence[str]) -> dict[str, str]:
    """Python's version, and those of Quboard, NumPy and these packages."""
    found = {name: _version(name) for name in ("quboard", "numpy", *packages)}
    return {"python": platform.python_version(), **found}


@functools.cache
def _version(package: str) -> str:
    import importlib.metadata

    try:
        return importlib.metadata.version(package)
    except importlib.metadata.PackageNotFoundError:
        return "not installed"
