"""The Ising model minimised by Gurobi as a quadratic program over spins."""

from __future__ import annotations

import importlib

import gurobipy as gp
import numpy as np
from gurobipy import GRB
from scipy import sparse

from quboard.engines.base import Clock, Outcome, Settings
from quboard.engines.milp import GUROBI_LICENCE
from quboard.errors import SolverError, SolverUnavailable
from quboard.model import Array
from quboard.problems.integers import common_step
from quboard.qubo.qubo import Qubo
from quboard.result import Status, Stop

_TRUSTED_RANGE = 1e7
"""Past this ratio of largest coefficient to finest step, Gurobi's tolerances can hide a step."""


def start(backend: str) -> None:
    importlib.import_module("dimod")


def minimise(qubo: Qubo, settings: Settings) -> Outcome:
    clock = Clock(settings.time_limit)
    ising = qubo.to_bqm(spin=True, named=False)
    fields, (first, second, strengths), offset = ising.to_numpy_vectors()
    couplers = sparse.csr_array((strengths, (first, second)), (qubo.size, qubo.size))
    expected = None if qubo.valid_energy is None else float(qubo.valid_energy - offset)
    step = float(common_step([*qubo.linear, *qubo.price]))
    try:
        with gp.Env(params={"OutputFlag": 0}) as env, gp.Model(env=env) as model:
            spins = model.addMVar(qubo.size, lb=-1, ub=1, vtype=GRB.INTEGER, name="s")
            binaries = model.addMVar(qubo.size, vtype=GRB.BINARY, name="x")
            model.addConstr(2 * binaries - spins == 1)
            model.setMObjective(couplers, fields, 0.0, spins, spins, spins, GRB.MINIMIZE)
            model.Params.MIPGap = 0
            model.Params.Seed = settings.seed % 2_000_000_000
            if expected is not None and qubo.safe:
                # Nothing lies below a solution's energy, so reaching it ends the search.
                model.Params.BestObjStop = expected + step / 2
            build_seconds = clock.spent
            model.Params.TimeLimit = clock.left
            model.optimize()
            ending = model.Status
            state = np.rint(binaries.X).astype(np.int8)[None] if model.SolCount else None
    except gp.GurobiError as error:
        if error.errno == GRB.Error.SIZE_LIMIT_EXCEEDED:
            raise SolverUnavailable(GUROBI_LICENCE) from None
        raise
    if ending not in (GRB.OPTIMAL, GRB.USER_OBJ_LIMIT, GRB.TIME_LIMIT):
        raise SolverError(f"ended with Gurobi's status {ending}. Try another solver.")
    stop: Stop = "time_limit" if ending == GRB.TIME_LIMIT else "finished"
    if state is None:
        return Outcome("unknown", stop)
    largest = np.abs(np.concatenate([fields, strengths])).max(initial=0)
    proved = ending == GRB.OPTIMAL and bool(largest <= _TRUSTED_RANGE * step)
    status, point, detail = _verdict(qubo, state, proved, step)
    obtained = round(float(qubo.energies(state)[0] - offset), 9)
    info = {"expected_minimum": expected, "obtained_minimum": obtained}
    return Outcome(
        status,
        stop,
        point,
        build_seconds=build_seconds,
        solve_seconds=clock.spent - build_seconds,
        detail=detail,
        info=info,
    )


def _verdict(
    qubo: Qubo, state: Array, proved: bool, step: float
) -> tuple[Status, Array | None, str]:
    if not qubo.penalties.misses(state).any():
        return "solved" if proved else "feasible", qubo.penalties.points(state)[0], ""
    above = qubo.valid_energy is not None and qubo.energies(state)[0] > qubo.valid_energy + step / 2
    if proved and (above or (qubo.safe and qubo.valid_energy is None)):
        return (
            "infeasible",
            None,
            "The proved minimum lies above the energy that a solution would have.",
        )
    return (
        "unknown",
        None,
        "The ground state is no solution. Check the weights with audit." * proved,
    )
