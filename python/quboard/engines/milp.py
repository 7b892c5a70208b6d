"""What the MILP solvers share: options, and turning an engine's ending into an Outcome."""

from __future__ import annotations

from typing import Any

import numpy as np

from quboard.engines.base import Outcome, Settings
from quboard.errors import SolverError
from quboard.model import Array, Model

GUROBI_LICENCE = (
    "cannot take a model this large under Gurobi's free licence. "
    "Use a free solver, such as highs or anneal, or install a full licence."
)


def wants_presolve(model: Model) -> bool:
    """In a pure packing model, presolve finds nothing and takes most of the time to find it."""
    return model.has_objective or not (model.matrix.data == 1).all()


def highs_options(model: Model, settings: Settings) -> dict[str, Any]:
    """HiGHS's options for a model. The default gap of 1e-4 would call a near miss best."""
    presolve = "choose" if wants_presolve(model) else "off"
    return {"mip_rel_gap": 0.0, "random_seed": settings.seed, "presolve": presolve}


def conclude(
    ending: str,
    values: Array | None,
    build_seconds: float,
    solve_seconds: float,
    built: Model | None = None,
) -> Outcome:
    """The Outcome for an ending of optimal, infeasible or time_limit. Any other is a failure."""
    facts: dict[str, Any] = {
        "build_seconds": build_seconds,
        "solve_seconds": solve_seconds,
        "built": built,
    }
    point = None if values is None else np.rint(values).astype(np.int8)
    if ending == "infeasible":
        return Outcome("infeasible", **facts)
    if ending == "time_limit":
        return Outcome("unknown" if point is None else "feasible", "time_limit", point, **facts)
    if ending == "optimal" and point is not None:
        return Outcome("solved", point=point, **facts)
    raise SolverError(f"ended with the status {ending} and no answer. Try another solver.")
