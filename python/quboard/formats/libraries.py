"""Tell whose model an object is, without importing a library that the caller has not."""

from __future__ import annotations

import sys
from typing import Any


def is_instance(given: Any, module: str, *names: str) -> bool:
    """Whether an object is of one of a module's classes."""
    if module not in sys.modules:
        return False
    return isinstance(given, tuple(getattr(sys.modules[module], name) for name in names))


def is_sparse(given: Any) -> bool:
    return is_instance(given, "scipy.sparse", "sparray", "spmatrix")


def is_pyomo(given: Any) -> bool:
    return is_instance(given, "pyomo.core.base.block", "BlockData") or is_pyomo_kernel(given)


def is_pyomo_kernel(given: Any) -> bool:
    return is_instance(given, "pyomo.core.kernel.block", "IBlock")


def is_whole_pyomo(given: Any) -> bool:
    """An abstract model is only the template of an instance, and a block only part of one."""
    if is_pyomo_kernel(given):
        return given.parent is None
    return is_pyomo(given) and bool(given.is_constructed()) and given.parent_block() is None


def is_pulp(given: Any) -> bool:
    return is_instance(given, "pulp", "LpProblem")


def is_dimod(given: Any) -> bool:
    kinds = "ConstrainedQuadraticModel", "QuadraticModel", "BinaryQuadraticModel"
    return is_instance(given, "dimod", *kinds)


def is_sympy(given: Any) -> bool:
    return is_instance(given, "sympy", "Expr", "Poly")


def is_polynomial(given: Any) -> bool:
    """Whether it is only an objective, of any degree."""
    return is_sympy(given) or is_instance(given, "dimod", "BinaryPolynomial")
