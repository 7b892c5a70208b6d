# Parameters in each place where JuMP writes a linear function as a quadratic or nonlinear one.

using JuMP

model = Model()
@variable(model, 0 <= x[1:3] <= 9, Int)
@variable(model, price in Parameter(0.1))
@variable(model, batch in Parameter(2.0))
@constraint(model, budget, 3 * price * x[1] <= 0.9)
@constraint(model, batches, x[2] / batch <= 2)
@constraint(model, [batch * x[3] - 11, x[3] - batch^2 - 2] in Nonpositives())
@constraint(model, [x[1] / batch - 4, x[2] / price - 50] in Nonpositives())
@objective(model, Max, x[1] + batch * x[2] + x[3] / batch - price * (x[3] - 2)^2 + 0.85)
