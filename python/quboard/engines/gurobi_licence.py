"""Gurobi's refusals for want of a licence, in plain words."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

import gurobipy as gp

from quboard.errors import SolverUnavailable, one_line


@contextlib.contextmanager
def licensed() -> Iterator[None]:
    """Turn a missing, expired or too small licence into a SolverUnavailable."""
    try:
        yield
    except gp.GurobiError as error:
        if error.errno == gp.GRB.Error.SIZE_LIMIT_EXCEEDED:
            raise SolverUnavailable(
                "cannot take a model this large under Gurobi's free licence. "
                "Use a free solver, such as highs or anneal, or install a full licence."
            ) from None
        if error.errno == gp.GRB.Error.NO_LICENSE:
            raise SolverUnavailable(
                f"has no valid licence: {one_line(error).rstrip('.')}. Renew it, or for the free "
                "one run: pip install --upgrade gurobipy"
            ) from None
        raise


def require_licence() -> None:
    """Refuse unless Gurobi starts. Pyomo would hide the cause."""
    with licensed(), gp.Env(params={"OutputFlag": 0}):
        pass
