"""Every solver by name, and whether it is ready, found without loading it."""

from __future__ import annotations

import importlib
import importlib.util
import math
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from types import ModuleType
from typing import Literal

from quboard.engines import julia_env
from quboard.errors import SolverUnavailable, unknown_name
from quboard.runtime.events import Progress, emit


@dataclass(frozen=True)
class Solver:
    """One registry line. ``engines.base`` says what the module must define for each kind."""

    name: str
    engine: str
    kind: Literal["milp", "search", "ising", "sampler"]
    module: str
    backend: str = ""
    missing: Callable[[], str | None] = lambda: None
    """Returns what is missing and how to get it, or None if the solver is ready."""
    options: tuple[str, ...] = ()
    """The options that it takes besides the time limit and the seed."""
    suited: tuple[float, float] = (0, math.inf)
    """The numbers of variables between which ``compare`` runs it unasked."""
    reads: int | None = None
    """Its default number of reads, where a read is slow or costs money."""
    runtime: str = "python"
    paid: bool = False
    simulated: bool = False

    @property
    def proves(self) -> bool:
        return self.kind != "sampler"

    def require(self) -> Solver:
        if missing := self.missing():
            raise SolverUnavailable(f"{self.name} is not ready: {missing}")
        return self

    def load(self) -> ModuleType:
        """Import and start the solver. Only a worker process does this."""
        emit(Progress(f"starting {self.name}"))
        module = importlib.import_module(self.module)
        if hasattr(module, "start"):
            module.start(self.backend)
        emit(Progress(f"running {self.name}"))
        return module


def _program(name: str, debian: str, homebrew: str) -> str | None:
    if shutil.which(name):
        return None
    return f"{name} is not on PATH. Run: apt install {debian} (macOS: brew install {homebrew})"


def _gurobi() -> str | None:
    if importlib.util.find_spec("gurobipy"):
        return None
    return "gurobipy is not installed. Run: pip install gurobipy"


def _leap() -> str | None:
    from quboard.engines import leap_account

    return leap_account.missing()


_SOLVERS: dict[str, Solver] = {}


def register(solver: Solver) -> None:
    """Make a solver available by name."""
    _SOLVERS[solver.name] = solver


def registered() -> list[Solver]:
    return list(_SOLVERS.values())


def find(name: str) -> Solver:
    if name not in _SOLVERS:
        raise unknown_name("solver", name, ["auto", *_SOLVERS])
    return _SOLVERS[name]


_HERE = "quboard.engines."
_SWEEPING = ("reads", "sweeps")
_CHAINS = ("reads", "chain_strength")
_pyomo = partial(Solver, kind="milp", module=_HERE + "pyomo_milp")
_jump = partial(
    Solver, kind="milp", module=_HERE + "jump", missing=julia_env.missing, runtime="julia"
)
_ocean = partial(Solver, kind="sampler", module=_HERE + "ocean")
_remote = partial(Solver, kind="sampler", module=_HERE + "dwave.remote", missing=_leap, paid=True)

for _solver in (
    Solver("highs", "HiGHS, handed the arrays directly", "milp", _HERE + "highs"),
    _pyomo("pyomo-highs", "Pyomo with HiGHS", backend="highs"),
    _pyomo(
        "pyomo-cbc",
        "Pyomo with Cbc",
        backend="cbc",
        missing=partial(_program, "cbc", "coinor-cbc", "cbc"),
    ),
    _pyomo(
        "pyomo-glpk",
        "Pyomo with GLPK",
        backend="glpk",
        missing=partial(_program, "glpsol", "glpk-utils", "glpk"),
    ),
    _pyomo("pyomo-gurobi", "Pyomo with Gurobi", backend="gurobi", missing=_gurobi),
    _jump("jump-highs", "JuMP with HiGHS", backend="highs"),
    _jump("jump-cbc", "JuMP with Cbc", backend="cbc"),
    Solver(
        "gurobi-ising",
        "the Ising model in Gurobi",
        "ising",
        _HERE + "gurobi_ising",
        missing=_gurobi,
        suited=(0, 64),
    ),
    Solver("search", "exact search for the puzzles", "search", _HERE + "search"),
    Solver(
        "anneal",
        "Quboard's annealer",
        "sampler",
        _HERE + "anneal",
        options=(*_SWEEPING, "threads"),
        suited=(0, 1_000_000),
    ),
    _ocean(
        "ocean-sa", "dwave-samplers, annealing", backend="sa", options=_SWEEPING, suited=(0, 4096)
    ),
    _ocean(
        "ocean-tabu",
        "dwave-samplers, tabu search",
        backend="tabu",
        options=("reads",),
        suited=(0, 1024),
    ),
    Solver(
        "decompose",
        "dwave-hybrid, in parts",
        "sampler",
        _HERE + "decompose",
        options=("reads", "part_solver", "part_size", "parts"),
        suited=(100, 256),
        reads=10,
    ),
    Solver(
        "dwave-sim",
        "a chip, simulated in software",
        "sampler",
        _HERE + "dwave.simulated",
        options=(*_CHAINS, "sweeps", "topology", "dry_run"),
        suited=(0, 25),
        simulated=True,
    ),
    _remote(
        "dwave-qpu",
        "a D-Wave chip",
        backend="qpu",
        options=(*_CHAINS, "annealing_time", "chip", "dry_run"),
        reads=100,
    ),
    _remote(
        "dwave-hybrid", "Leap's hybrid solver", backend="hybrid", options=("dry_run",), reads=1
    ),
):
    register(_solver)
