# Four nurses on three shifts: binaries, ranged constraints, and a maximisation with a constant.

using JuMP

liking = [5 2 1; 4 4 2; 1 6 3; 2 3 7]
hours = [8, 7.5, 10]

model = Model()
@variable(model, x[1:4, 1:3], Bin)
@constraint(model, cover[shift in 1:3], 1 <= sum(x[:, shift]) <= 2)
@constraint(model, workload[nurse in 1:4], 7.5 <= hours' * x[nurse, :] <= 17.5)
@constraint(model, apart, x[1, 1] + x[2, 1] <= 1)
@constraint(model, senior, x[1, 3] + x[2, 3] >= 1)
@constraint(model, total, sum(x) == 5)
@objective(model, Max, 10 + sum(liking .* x))
