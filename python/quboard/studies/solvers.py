"""Which solvers are ready, and setting up the Julia side."""

from __future__ import annotations

from dataclasses import dataclass

from quboard.core.printable import Printable
from quboard.engines import registry
from quboard.runs.result import Result


@dataclass(frozen=True)
class Readiness:
    name: str
    engine: str
    proves: bool
    ready: bool
    remedy: str | None


@dataclass(frozen=True)
class SolverList(Printable):
    solvers: list[Readiness]


def solvers() -> SolverList:
    """Every solver, and how to get those that are not ready. Nothing is started or contacted."""
    found = ((solver, solver.missing()) for solver in registry.registered())
    return SolverList([Readiness(s.name, s.engine, s.proves, not why, why) for s, why in found])


def setup_julia(*, force: bool = False) -> list[Result]:
    """Install Julia and JuMP if they are missing, then solve a board with each JuMP solver.

    Args:
        force: Install again even if the Julia side seems ready.
    """
    from quboard.problems.registry import read
    from quboard.runtime.julia.setup import install
    from quboard.studies.solve import solve

    install(force=force)
    return [
        solve(read("queens", 8), each) for each in registry.registered() if each.runtime == "julia"
    ]
