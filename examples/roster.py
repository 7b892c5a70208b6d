"""The model of roster.jl in Pyomo. To hold them against each other:

quboard diff examples/roster.jl examples/roster.py
"""

import pyomo.environ as pyo

liking = [[5, 2, 1], [4, 4, 2], [1, 6, 3], [2, 3, 7]]
hours = [8, 7.5, 10]
nurses, shifts = [1, 2, 3, 4], [1, 2, 3]

model = pyo.ConcreteModel("roster")
x = model.x = pyo.Var(nurses, shifts, domain=pyo.Binary)


@model.Constraint(shifts)
def cover(model, shift):
    return 1, sum(x[nurse, shift] for nurse in nurses), 2


@model.Constraint(nurses)
def workload(model, nurse):
    return 7.5, sum(hours[shift - 1] * x[nurse, shift] for shift in shifts), 17.5


model.apart = pyo.Constraint(expr=x[1, 1] + x[2, 1] <= 1)
model.senior = pyo.Constraint(expr=x[1, 3] + x[2, 3] >= 1)
model.total = pyo.Constraint(expr=sum(x.values()) == 5)
model.liking = pyo.Objective(
    expr=10 + sum(liking[nurse - 1][shift - 1] * x[nurse, shift] for nurse, shift in x),
    sense=pyo.maximize,
)
