# A quadratic constraint.

using JuMP

model = Model()
@variable(model, 0 <= x[1:2] <= 5, Int)
@constraint(model, disc, x[1]^2 + x[2]^2 <= 20)
@objective(model, Max, x[1] + 2 * x[2])
