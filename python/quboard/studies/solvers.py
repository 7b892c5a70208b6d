"""Which solvers are ready, and setting up the Julia side."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any

from quboard.engines import registry
from quboard.result import Result, Shown


@dataclass(frozen=True)
class Readiness:
    name: str
    engine: str
    proves: bool
    ready: bool
    remedy: str | None


@dataclass(frozen=True)
class SolverList(Shown):
    solvers: list[Readiness]

    def to_json(self) -> dict[str, Any]:
        return {"schema": 1, **asdict(self)}


def solvers() -> SolverList:
    """Every solver, and how to get those that are not ready. Nothing is started or contacted."""
    found = ((solver, solver.missing()) for solver in registry.registered())
    return SolverList([Readiness(s.name, s.engine, s.proves, not why, why) for s, why in found])


def setup_julia() -> list[Result]:
    """Install Julia and JuMP if they are missing, then solve a board with each JuMP solver."""
    from quboard.engines.julia_setup import install
    from quboard.problems.queens import Queens
    from quboard.studies.solve import solve

    install()
    return [solve(Queens(8), solver) for solver in ("jump-highs", "jump-cbc")]
