"""Have each modelling tool and solver write the same model into this folder.

    maximise 3 a + 5 b + 2 k + 4 m - 6 z + 7
    room:  1.1 <= a + 2 k <= 7.3
    link:  z - m >= -2.5
    pick:  a + b + m <= 4
    empty: 0 <= 3

Here a and b are binary, k is an integer from -3 to 5, m is an integer from 0 up, and z is
continuous up to 3. PuLP leaves out the constant, and dimod has no empty constraint.
"""

import math
import os
import subprocess
from pathlib import Path

import dimod
import gurobipy
import highspy
import pulp
import pyomo.environ as pyo
import pyscipopt
from ortools.linear_solver import pywraplp

MATHPROG = """
var x{0..1} binary; var k integer >= -3, <= 5; var m integer >= 0; var z <= 3;
maximize gain: 3 * x[0] + 5 * x[1] + 2 * k + 4 * m - 6 * z + 7;
s.t. room: 1.1 <= x[0] + 2 * k <= 7.3;
s.t. link: z - m >= -2.5;
s.t. pick: x[0] + x[1] + m <= 4;
s.t. empty: 0 * z <= 3;
end;
"""


def gain(a, b, k, m, z):
    return 3 * a + 5 * b + 2 * k + 4 * m - 6 * z + 7


def write_gurobi():
    model = gurobipy.Model()
    a, b = model.addVars(2, vtype="B", name="x").values()
    k, m = model.addVar(-3, 5, vtype="I", name="k"), model.addVar(vtype="I", name="m")
    z = model.addVar(-math.inf, 3, name="z")
    model.addRange(a + 2 * k, 1.1, 7.3, "room")
    model.addConstr(z - m >= -2.5, "link")
    model.addConstr(a + b + m <= 4, "pick").Lazy = 2
    model.addConstr(gurobipy.LinExpr() <= 3, "empty")
    model.setObjective(gain(a, b, k, m, z), gurobipy.GRB.MAXIMIZE)
    model.write("gurobi.lp")
    model.write("gurobi.mps")


def write_pyomo():
    model = pyo.ConcreteModel()
    model.x = pyo.Var([0, 1], domain=pyo.Binary)
    model.k = pyo.Var(domain=pyo.Integers, bounds=(-3, 5))
    model.m = pyo.Var(domain=pyo.NonNegativeIntegers)
    model.z = pyo.Var(bounds=(None, 3))
    a, b, k, m, z = model.x[0], model.x[1], model.k, model.m, model.z
    model.room = pyo.Constraint(expr=(1.1, a + 2 * k, 7.3))
    model.link = pyo.Constraint(expr=z - m >= -2.5)
    model.pick = pyo.Constraint(expr=a + b + m <= 4)
    model.empty = pyo.Constraint(expr=0 * z <= 3)
    model.gain = pyo.Objective(expr=gain(a, b, k, m, z), sense=pyo.maximize)
    for name in ("pyomo.lp", "pyomo.mps"):
        model.write(name, io_options={"symbolic_solver_labels": True})


def write_pulp():
    model = pulp.LpProblem("sample", pulp.LpMaximize)
    a, b = (pulp.LpVariable(name, cat="Binary") for name in ("bin", "end"))
    k, m = pulp.LpVariable("k", -3, 5, "Integer"), pulp.LpVariable("max", 0, None, "Integer")
    z = pulp.LpVariable("z", None, 3)
    model += gain(a, b, k, m, z)
    model += a + 2 * k >= 1.1
    model += a + 2 * k <= 7.3
    model += z - m >= -2.5, "link"
    model += a + b + m <= 4, "pick"
    model += pulp.lpSum([]) <= 3, "empty"
    model.writeLP("pulp.lp")
    model.writeMPS("pulp.mps")


def write_ortools():
    model = pywraplp.Solver.CreateSolver("SCIP")
    a, b = model.BoolVar("x[0]"), model.BoolVar("x[1]")
    k, m = model.IntVar(-3, 5, "k"), model.IntVar(0, math.inf, "m")
    z = model.NumVar(-math.inf, 3, "z")
    room = model.RowConstraint(1.1, 7.3, "room")
    room.SetCoefficient(a, 1)
    room.SetCoefficient(k, 2)
    model.Add(z - m >= -2.5, "link")
    model.Add(a + b + m <= 4, "pick")
    model.RowConstraint(-math.inf, 3, "empty")
    model.Maximize(gain(a, b, k, m, z))
    Path("ortools.lp").write_text(model.ExportModelAsLpFormat(False))
    Path("ortools.mps").write_text(model.ExportModelAsMpsFormat(False, False))


def write_dimod():
    model = dimod.ConstrainedQuadraticModel()
    a, b = dimod.Binaries("ab")
    k = dimod.Integer("k", lower_bound=-3, upper_bound=5)
    m, z = dimod.Integer("m"), dimod.Real("z", lower_bound=-1e30, upper_bound=3)
    model.set_objective(-gain(a, b, k, m, z))
    model.add_constraint(a + 2 * k >= 1.1, "low")
    model.add_constraint(a + 2 * k <= 7.3, "high")
    model.add_constraint(z - m >= -2.5, "link")
    model.add_constraint(a + b + m <= 4, "pick")
    Path("dimod.lp").write_text(dimod.lp.dumps(model))


def write_solvers():
    scip, highs = pyscipopt.Model(), highspy.Highs()
    scip.readProblem("ortools.mps")
    highs.readModel("ortools.mps")
    for suffix in ("lp", "mps"):
        scip.writeProblem(f"scip.{suffix}")
        highs.writeModel(f"highs.{suffix}")
        subprocess.run(["cbc", "ortools.mps", "-presolve", "off", "-export", f"cbc.{suffix}"])
    Path("sample.mod").write_text(MATHPROG)
    outputs = ["--wlp", "glpsol.lp", "--wfreemps", "glpsol.mps", "--wmps", "glpsol-fixed.mps"]
    subprocess.run(["glpsol", "--check", "--math", "sample.mod", *outputs], check=True)
    Path("sample.mod").unlink()


if __name__ == "__main__":
    os.chdir(Path(__file__).parent)
    for write in (write_gurobi, write_pyomo, write_pulp, write_ortools, write_dimod, write_solvers):
        write()
