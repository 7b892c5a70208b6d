# A special ordered set.

using JuMP

model = Model()
@variable(model, 0 <= x[1:3] <= 4, Int)
@constraint(model, single, x in SOS1([1.0, 2.0, 3.0]))
@objective(model, Max, [2, 5, 3]' * x)
