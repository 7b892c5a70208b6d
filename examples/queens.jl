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

# Any 0/1 model. The point is checked exactly, and the result says what is proved.
knapsack = solve_binary([3 4 5 6], [-Inf], [10]; objective = [0.4, 0.5, 0.7, 0.9], maximise = true)
display(knapsack)

# Any JuMP model can go to the `quboard` command, and `load_answer!` brings its answer back.
path = write_model(model, joinpath(mktempdir(; cleanup = false), "queens.mof.json"))
println("now try: quboard solve model $path -o answer.txt")
