# A workshop's plan: integer, binary, continuous, free and fixed variables.

using JuMP

model = Model()
@variable(model, 0 <= chairs <= 10, Int)
@variable(model, tables >= 0, Int)
@variable(model, -3 <= shift <= 3, Int)
@variable(model, hire, Bin)
@variable(model, 0 <= overtime <= 4.5)
@variable(model, balance)
@variable(model, debt <= 0)
@variable(model, rent == 2.5)
@constraint(model, labour, 2 * chairs + 5 * tables - overtime - 8 * hire + shift <= 20)
@constraint(model, demand, chairs + 2 * tables >= 13)
@constraint(model, cash, balance == chairs - 3 * tables - rent - 9)
@constraint(model, credit, debt <= balance)
@constraint(model, -1 <= shift + hire <= 2)
@objective(
    model,
    Min,
    3 * chairs + 4 * tables + 1.25 * overtime + 6 * hire - 0.5 * debt + 0.75 * shift + rent - 1.5,
)
