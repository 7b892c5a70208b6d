# Each kind of constraint on variables of its own. The optimum is 10 + 11 + 20 + 28 - 6 - 3 = 60.

using JuMP

model = Model()
@variable(model, 0 <= x[1:2] <= 5, Int)
@constraint(model, disc, x[1]^2 + x[2]^2 <= 20)
@variable(model, running, Bin)
@variable(model, 0 <= output <= 8)
@constraint(model, idle, !running --> {output <= 0})
@variable(model, 0 <= y[1:3] <= 4)
@constraint(model, single, y in SOS1())
@variable(model, 0 <= z[1:3] <= 4)
@constraint(model, pair, z in SOS2([1.0, 3.0, 2.0]))
@variable(model, batch in Semicontinuous(6, Inf))
@variable(model, crates in Semiinteger(3, 9))
@constraint(model, 1 <= batch <= 50)
@constraint(model, crates >= 1)
profit = x[1] + 2 * x[2] + 2 * output - 5 * running + [2, 5, 3]' * y + [4, 5, 2]' * z
@objective(model, Max, profit - batch - crates)
