# An indicator constraint.

using JuMP

model = Model()
@variable(model, running, Bin)
@variable(model, 0 <= output <= 8, Int)
@constraint(model, idle, !running --> {output <= 0})
@objective(model, Max, 2 * output - 5 * running)
