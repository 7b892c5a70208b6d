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

# The model is an ordinary JuMP model. Here, keep the queens near the main diagonal.
model = queens_model(8)
x = model[:x]
@objective(model, Min, sum(abs(r - c) * x[r, c] for r in 1:8, c in 1:8))
set_optimizer(model, HiGHS.Optimizer)
set_silent(model)
optimize!(model)
println("least total distance from the diagonal: ", round(Int, objective_value(model)))
