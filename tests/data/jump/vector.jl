# Constraints in matrix form, which JuMP keeps as Nonnegatives, Nonpositives and Zeros.

using JuMP

model = Model()
@variable(model, x[1:3] <= 6, Int)
@constraint(model, signs, x in Nonnegatives())
@constraint(model, supply, [2 3 1; 4 1 2] * x - [14, 17] in Nonpositives())
@constraint(model, demand, [1 1 0; 0 1 1] * x - [3, 2] in Nonnegatives())
@constraint(model, link, [1 -1 -1] * x - [-1] in Zeros())
@objective(model, Max, [5, 4, 3]' * x)
