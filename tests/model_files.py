"""What the tests of model files share: plain views of a Model, and the real solvers."""

import importlib.util
import itertools
import math
import os
import re
import shutil
import subprocess
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from quboard.core import kinds
from quboard.core.model import Family, Model, Objective, Rows, Variables
from quboard.formats.models import parse_model
from quboard.runtime.events import Note, listening
from scipy import sparse

INF = math.inf
PROGRAMS = ["gurobi", "highs", "scip", "cbc", "glpk"]
_MODULES = {"gurobi": "gurobipy", "highs": "highspy", "scip": "pyscipopt"}
_COMMANDS = {"cbc": "cbc", "glpk": "glpsol"}


def need_program(name):
    """Skip where a solver is absent, unless QUBOARD_REQUIRE names it, alone or under Pyomo."""
    if name in _COMMANDS:
        present, names = shutil.which(_COMMANDS[name]), (name, f"pyomo-{name}")
    else:
        present, names = importlib.util.find_spec(_MODULES[name]), (name,)
    if not present:
        required = tuple(os.environ.get("QUBOARD_REQUIRE", "").replace(",", " ").split())
        if any(each.startswith(required) for each in names):
            pytest.fail(f"{name} is required, but is not installed")
        pytest.skip(f"{name} is not installed")


def parse(text):
    return parse_model(text.encode() if isinstance(text, str) else text, "m")


def notes_of(action, *arguments):
    events = []
    with listening(events.append):
        action(*arguments)
    return [event.text for event in events if isinstance(event, Note)]


def build(domains, rows=(), costs=(), products=(), constant=0, maximise=False):
    """A Model from name: (lower, upper, integer), and name: (terms, lower, upper)."""
    names, rows, costs, products = list(domains), dict(rows), dict(costs), dict(products)
    variables = Variables.of(names, *np.array(list(domains.values()), float).reshape(-1, 3).T)
    dense = [[terms.get(name, 0) for name in names] for terms, _, _ in rows.values()]
    matrix = sparse.csr_array(np.array(dense, float).reshape(len(rows), len(names)))
    lower, upper = (np.array([row[k] for row in rows.values()], float) for k in (1, 2))
    pairs = (np.array([names.index(pair[k]) for pair in products], int) for k in (0, 1))
    objective = Objective.of(
        np.array([costs.get(name, 0) for name in names], float),
        (*pairs, np.array(list(products.values()), float)),
        constant=constant,
        maximise=maximise,
    )
    group = Rows(Family.named("all", list(rows)), matrix, lower, upper)
    return Model.of(variables, [group], objective)


def view(model):
    """A Model as the arguments of ``build``."""
    names, variables, objective = model.variables.names(), model.variables, model.objective
    domains = zip(variables.lower, variables.upper, variables.integer.tolist(), strict=True)
    rows = {
        name: (
            {names[k]: c for k, c in zip(*model.row(r), strict=True)},
            model.lower[r],
            model.upper[r],
        )
        for r, name in enumerate(model.row_names())
    }
    pairs = zip(objective.first, objective.second, objective.products, strict=True)
    return {
        "domains": dict(zip(names, domains, strict=True)),
        "rows": rows,
        "costs": {name: c for name, c in zip(names, objective.linear, strict=True) if c},
        "products": {tuple(sorted((names[i], names[j]))): c for i, j, c in pairs},
        "constant": objective.constant,
        "maximise": objective.maximise,
    }


def kind_view(model):
    """The constraints that are not linear, as text by their names, with factors in name order."""
    names = model.variables.names()
    ordered = sorted(names)
    rank = np.array([ordered.index(name) for name in names], int)
    found = {}
    for group in model.others:
        group = group.renumbered(rank)
        if group.kind != kinds.SOS:
            rows = [[(a, tuple(sorted(f))) for a, f in row] for row in group.terms.listed()]
            rows = [sorted(row, key=lambda term: (len(term[1]), term[1])) for row in rows]
            group = replace(group, terms=kinds.Terms.of(rows))
        for k, name in enumerate(group.family.names()):
            found[name] = re.sub(r"(^|> )- ", r"\1-", group.text(k, ordered))
    return found


def enumerated_optimum(model):
    """The optimum of a small model over integers, in fractions, or None."""
    parts, values = view(model), []
    ranges = [range(int(lower), int(upper) + 1) for lower, upper, _ in parts["domains"].values()]
    for values_taken in itertools.product(*ranges):
        point = dict(zip(parts["domains"], values_taken, strict=True))

        def total(terms, point=point):
            return sum(Fraction(str(c)) * point[name] for name, c in terms.items())

        if all(low <= float(total(terms)) <= up for terms, low, up in parts["rows"].values()):
            pairs = parts["products"].items()
            products = sum(Fraction(str(c)) * point[i] * point[j] for (i, j), c in pairs)
            values.append(parts["constant"] + total(parts["costs"]) + products)
    return (max if parts["maximise"] else min)(values, default=None)


def solve_file(program, path, solution):
    """The optimum that a real solver finds in a file, or None. It writes its solution too."""
    need_program(program)
    solvers = {"gurobi": _gurobi, "highs": _highs, "scip": _scip, "cbc": _cbc, "glpk": _glpk}
    return solvers[program](str(path), str(solution))


def _gurobi(path, solution):
    import gurobipy

    with gurobipy.Env(params={"OutputFlag": 0}) as env, gurobipy.read(path, env) as model:
        model.optimize()
        if model.Status == gurobipy.GRB.INFEASIBLE:
            return None
        model.write(solution)
        return model.ObjVal


def _highs(path, solution):
    import highspy

    highs = highspy.Highs()
    highs.setOptionValue("output_flag", False)
    assert highs.readModel(path) != highspy.HighsStatus.kError
    highs.run()
    highs.writeSolution(solution, 0)
    if highs.getModelStatus() == highspy.HighsModelStatus.kInfeasible:
        return None
    assert highs.getModelStatus() == highspy.HighsModelStatus.kOptimal
    return highs.getObjectiveValue()


def _scip(path, solution):
    import pyscipopt

    model = pyscipopt.Model()
    model.hideOutput()
    model.readProblem(path)
    model.optimize()
    if model.getStatus() == "infeasible":
        return None
    model.writeBestSol(solution)
    return model.getObjVal()


def _cbc(path, solution):
    command = ["cbc", path, "preprocess", "off", "solve", "solution", solution]
    log = subprocess.check_output(command, text=True, stdin=subprocess.DEVNULL)
    assert "###" not in log and "errors on input" not in log, log
    with Path(solution).open() as file:
        status = file.readline()
    return None if "nfeasible" in status else float(status.split()[-1])


def _glpk(path, solution):
    layout = "--lp" if path.endswith(".lp") else "--freemps"
    log = subprocess.check_output(["glpsol", layout, path, "--output", solution], text=True)
    if "HAS NO" in log:
        return None
    with Path(solution).open() as file:
        return float(next(line for line in file if line.startswith("Objective")).split()[-2])
