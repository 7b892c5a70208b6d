"""Put ``quboard`` in Pyomo's solver factories, whichever of the two packages is imported first.

Pyomo has no entry point for solvers, and takes far longer to import than Quboard. So Quboard waits
for the program to import it. The solver's own module is loaded when it is first asked for.
"""

from __future__ import annotations

from types import ModuleType
from typing import Any

from quboard.runtime.import_hooks import after_import

NAME = "quboard"
_FACTORY = "pyomo.contrib.solver.common.factory"
"""``pyomo.environ`` imports this module, which registers a solver in both interfaces."""


def register_with_pyomo() -> None:
    """Register the solver at once if Pyomo is loaded, and otherwise when it is."""
    after_import(_FACTORY, _register)


def _register(factory: ModuleType) -> None:
    about = "Quboard's exact solvers and annealer, with every answer checked"
    factory.SolverFactory.register(NAME, doc=about)(_solver, _classic_solver)


def _solver(**keywords: Any) -> Any:
    from quboard.adapters.pyomo_contrib import PyomoSolver

    return PyomoSolver(**keywords)


def _classic_solver(**keywords: Any) -> Any:
    from quboard.adapters.pyomo_classic import ClassicPyomoSolver

    return ClassicPyomoSolver(**keywords)
