"""What people use today, each as the script that they would write. None imports Quboard.

``python peers.py NAME ARGUMENT SEED`` prints the verdict and the seconds spent after the imports.
"""

import itertools
import json
import sys
import time
from collections import defaultdict
from functools import partial
from pathlib import Path

LIMIT = 30


def lines_of(cells):
    """The rows, the columns, and the diagonals of both kinds, as lists of cells."""
    kinds = [defaultdict(list) for _ in range(4)]
    for r, c in cells:
        for lines, key in zip(kinds, (r, c, r - c, r + c), strict=True):
            lines[key].append((r, c))
    return [*kinds[0].values(), *kinds[1].values()], [*kinds[2].values(), *kinds[3].values()]


def pyomo_queens(size, seed, **options):
    import pyomo.environ as pyo

    yield
    n, model = range(int(size)), pyo.ConcreteModel()
    model.x = pyo.Var(n, n, domain=pyo.Binary)
    model.lines = pyo.ConstraintList()
    straight, slanted = lines_of(itertools.product(n, n))
    for line in straight:
        model.lines.add(sum(model.x[cell] for cell in line) == 1)
    for line in slanted:
        if len(line) > 1:
            model.lines.add(sum(model.x[cell] for cell in line) <= 1)
    model.objective = pyo.Objective(expr=0)
    results = pyo.SolverFactory("highs").solve(model, options={"random_seed": seed, **options})
    yield "solved" if pyo.check_optimal_termination(results) else "unknown"


def cp_sat(model, seed):
    from ortools.sat.python import cp_model

    solver = cp_model.CpSolver()
    solver.parameters.random_seed, solver.parameters.max_time_in_seconds = seed, LIMIT
    return "solved" if solver.solve(model) == cp_model.OPTIMAL else "unknown"


def cp_sat_queens(size, seed):
    from ortools.sat.python import cp_model

    yield
    n, model = int(size), cp_model.CpModel()
    columns = [model.new_int_var(0, n - 1, "") for _ in range(n)]
    for slope in (0, 1, -1):
        model.add_all_different(column + slope * row for row, column in enumerate(columns))
    yield cp_sat(model, seed)


def cp_sat_magic(source, seed):
    from ortools.sat.python import cp_model

    yield
    empty = source.isdigit() and [["."] * int(source)] * int(source)
    grid = empty or [line.split() for line in Path(source).read_text().splitlines()]
    n, model = len(grid), cp_model.CpModel()
    x = [
        [model.new_int_var(*((1, n * n) if cell == "." else (int(cell),) * 2), "") for cell in row]
        for row in grid
    ]
    model.add_all_different(itertools.chain(*x))
    diagonals = [x[k][k] for k in range(n)], [x[k][-1 - k] for k in range(n)]
    for line in (*x, *zip(*x, strict=True), *diagonals):
        model.add(sum(line) == n * (n * n + 1) // 2)
    yield cp_sat(model, seed)


def cadical(path, seed):
    import random

    from pysat.solvers import Solver

    yield
    rows = Path(path).read_text().split()
    cells = [(r, c) for r, row in enumerate(rows) for c, mark in enumerate(row) if mark != "x"]
    random.Random(seed).shuffle(cells)
    literal, solver = {cell: k + 1 for k, cell in enumerate(cells)}, Solver(name="cadical195")
    straight, slanted = lines_of(cells)
    for line in straight:
        solver.add_clause([literal[cell] for cell in line])
    for line in straight + slanted:
        for first, second in itertools.combinations(line, 2):
            solver.add_clause([-literal[first], -literal[second]])
    yield "solved" if len(straight) == 2 * len(rows) and solver.solve() else "infeasible"


def sympy_expand(size, seed):
    import sympy

    yield
    spins = {
        cell: sympy.Symbol(f"s{cell}") for cell in itertools.product(range(int(size)), repeat=2)
    }
    straight, slanted = (
        [sympy.Add(*map(spins.get, line)) + len(line) for line in lines]
        for lines in lines_of(spins)
    )
    sympy.expand(
        sympy.Add(
            *((twice - 2) ** 2 for twice in straight), *(twice * (twice - 2) for twice in slanted)
        )
    )
    yield "solved"


PEERS = {
    "pyomo": pyomo_queens,
    "pyomo-no-presolve": partial(pyomo_queens, presolve="off"),
    "cp-sat-queens": cp_sat_queens,
    "cp-sat-magic": cp_sat_magic,
    "cadical": cadical,
    "sympy": sympy_expand,
}

if __name__ == "__main__":
    # Each peer yields once when its imports are done, and then its verdict.
    steps = PEERS[sys.argv[1]](sys.argv[2], int(sys.argv[3]))
    next(steps)
    start = time.perf_counter()
    print(json.dumps({"status": next(steps), "seconds": time.perf_counter() - start}))
