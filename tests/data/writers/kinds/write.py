"""Have each program write into this folder those parts of one model that it has.

minimise the sum of all variables, with  x + y >= 1
x^2 + 3 x y - 2 z <= 7        -y z >= -7
b = 1 -> x + 2 y <= 3         b = 0 -> z - x <= -1
SOS1(y, x)                    SOS2(y, x, z)
s is 0 or from 2 to 6, the integer n is 0 or from 2 to 7, and u is 0 or at least 2.5
"""

import math
import os
from pathlib import Path

import dimod
import gurobipy
import highspy
import pulp
import pyomo.environ as pyo
import pyscipopt

SEMI = [("s", 2, 6), ("n", 2, 7), ("u", 2.5, math.inf)]
WEIGHTS = [0, -1.5, 3]


def quadratic(x, y, z):
    return x * x + 3 * x * y - 2 * z <= 7, -y * z >= -7


def write_gurobi():
    model = gurobipy.Model()
    x, y, z = (model.addVar(0, 4, 1, name=name) for name in "xyz")
    b = model.addVar(obj=1, vtype="B", name="b")
    for name, lower, upper in SEMI:
        model.addVar(lower, upper, 1, "N" if name == "n" else "S", name)
    for constraint in (x + y >= 1, *quadratic(x, y, z)):
        model.addConstr(constraint)
    model.addGenConstrIndicator(b, True, x + 2 * y <= 3, name="on")
    model.addGenConstrIndicator(b, False, z - x <= -1)
    model.addSOS(1, [x, y], WEIGHTS[:2])
    model.addSOS(2, [x, y, z], WEIGHTS)
    model.write("gurobi.lp")
    model.write("gurobi.mps")


def write_scip():
    model = pyscipopt.Model()
    x, y, z = (model.addVar(name, ub=4, obj=1) for name in "xyz")
    b = model.addVar("b", "B", obj=1)
    for constraint in (x + y >= 1, *quadratic(x, y, z)):
        model.addCons(constraint)
    model.addConsIndicator(x + 2 * y <= 3, b, name="on")
    model.addConsIndicator(z - x <= -1, b, activeone=False, name="off")
    model.addConsSOS1([x, y], WEIGHTS[:2], name="one")
    model.addConsSOS2([x, y, z], WEIGHTS, name="two")
    model.writeProblem("scip.lp")
    model.writeProblem("scip.mps")


def write_pyomo():
    model = pyo.ConcreteModel()
    model.x, model.y, model.z = x, y, z = [pyo.Var(bounds=(0, 4)) for _ in range(3)]
    model.cost = pyo.Objective(expr=x + y + z)
    model.rows = pyo.ConstraintList(rule=[x + y >= 1, *quadratic(x, y, z)])
    model.one = pyo.SOSConstraint(rule=lambda _: ([x, y], [2, 1]), sos=1)
    model.two = pyo.SOSConstraint(rule=lambda _: ([x, y, z], [2, 1, 3]), sos=2)
    for name in ("pyomo.lp", "pyomo.mps"):
        model.write(name, io_options={"symbolic_solver_labels": True})


def write_dimod():
    model = dimod.ConstrainedQuadraticModel()
    x, y, z = (dimod.Integer(name, upper_bound=4) for name in "xyz")
    model.set_objective(x + y + z)
    for k, constraint in enumerate((x + y >= 1, *quadratic(x, y, z))):
        model.add_constraint(constraint, f"c{k}")
    Path("dimod.lp").write_text(dimod.lp.dumps(model))


def write_pulp():
    model = pulp.LpProblem("sample")
    x, y, z = (pulp.LpVariable(name, 0, 4) for name in "xyz")
    model += x + y + z
    model += x + y >= 1
    model.sos1["one"] = dict(zip((x, y), WEIGHTS, strict=False))
    model.sos2["two"] = dict(zip((x, y, z), WEIGHTS, strict=True))
    model.writeLP("pulp.lp")


def write_highs():
    highs, types = highspy.Highs(), highspy.HighsVarType
    x, y = (highs.addVariable(0, 4, 1, name=name) for name in "xy")
    for name, lower, upper in SEMI:
        kind = types.kSemiInteger if name == "n" else types.kSemiContinuous
        highs.addVariable(lower, upper, 1, kind, name)
    highs.addConstr(x + y >= 1)
    highs.writeModel("highs.lp")
    highs.writeModel("highs.mps")


if __name__ == "__main__":
    os.chdir(Path(__file__).parent)
    for write in (write_gurobi, write_scip, write_pyomo, write_dimod, write_pulp, write_highs):
        write()
