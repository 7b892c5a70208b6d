# Quboard from Julia alone. In a checkout:
#
#     julia --project=julia -e 'import Pkg; Pkg.instantiate()'
#     julia --project=julia examples/queens.jl

using JuMP
using Quboard
import HiGHS

for solver in (:highs, :cbc)
    result = solve_queens(8; pins = [(1, 2)], solver)
    println("$solver: $(result.status), columns $(result.solution)")
end
println("a magic square: ", solve_magic(3; clues = [(1, 1, 2)]).solution)

# The model is an ordinary JuMP model. Here, put as many queens as possible on dark squares.
model = queens_model(8)
x = model[:x]
@objective(model, Max, sum(x[r, c] for r in 1:8, c in 1:8 if isodd(r + c)))
set_optimizer(model, HiGHS.Optimizer)
set_silent(model)
optimize!(model)
println("queens on dark squares: ", round(Int, objective_value(model)))
