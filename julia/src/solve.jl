# Solve a JuMP model, and keep what was found apart from why the solver stopped.

"""
    Result

  - `status`: `:solved` (valid, and best where there is an objective), `:feasible` (valid, not
    proved best), `:infeasible` (proved) or `:unknown`.
  - `stop`: `:finished` or `:time_limit`.
  - `solution` and `objective`: `nothing` where there is none.
  - `build_seconds` and `solve_seconds`.
"""
struct Result
    status::Symbol
    stop::Symbol
    solution::Union{Nothing,Array{Int}}
    objective::Union{Nothing,Float64}
    build_seconds::Float64
    solve_seconds::Float64
end

function attach_solver!(model::Model, solver::Symbol, seconds::Real, seed::Integer, presolve::Bool)
    if solver == :highs
        set_optimizer(model, HiGHS.Optimizer; add_bridges = false)
        set_attribute(model, "random_seed", Int(seed))
        set_attribute(model, "presolve", presolve ? "choose" : "off")
        # The default gap of 1e-4 would call a near miss best.
        set_attribute(model, "mip_rel_gap", 0.0)
    elseif solver == :cbc
        set_optimizer(model, Cbc.Optimizer)
        # Cbc takes a seed of 0 to mean the time of day, and by default counts CPU time.
        set_attribute(model, "randomCbcSeed", Int(seed % (2^31 - 1) + 1))
        set_attribute(model, "timeMode", "elapsed")
        set_attribute(model, "ratioGap", 0.0)
    else
        throw(ArgumentError("Unknown solver $(repr(solver)). Choose :highs or :cbc."))
    end
    set_silent(model)
    set_time_limit_sec(model, Float64(seconds))
    return
end

"""
    verdict(termination, has_point, optimises) -> (status, stop)

Only a proof gives `:infeasible`. An ending that is neither an answer nor the time limit throws.
"""
function verdict(termination::MOI.TerminationStatusCode, has_point::Bool, optimises::Bool)
    # Every variable is bounded, so "infeasible or unbounded" means infeasible.
    termination in (INFEASIBLE, INFEASIBLE_OR_UNBOUNDED) && return :infeasible, :finished
    termination == OPTIMAL && has_point && return :solved, :finished
    termination == TIME_LIMIT || error("The solver ended with $termination. Try the other solver.")
    return has_point ? (optimises ? :feasible : :solved) : :unknown, :time_limit
end

"""
    solve(build, decode; solver = :highs, time_limit = 60, seed = 0, presolve = true)

Build a model that has a variable container `x`, solve it in what is left of the time limit, and
`decode` the 0/1 values of `x`. Returns the [`Result`](@ref) and the model.
"""
function solve(
    build::Function,
    decode::Function;
    solver::Symbol = :highs,
    time_limit::Real = 60,
    seed::Integer = 0,
    presolve::Bool = true,
)
    build_seconds = @elapsed model = build()
    left = time_limit - build_seconds
    left > 0 || return Result(:unknown, :time_limit, nothing, nothing, build_seconds, 0.0), model
    attach_solver!(model, solver, left, seed, presolve)
    solve_seconds = @elapsed optimize!(model)
    termination, point = termination_status(model), rounded_point(model)
    # An "infeasible" that comes at the time limit may only mean that a step was cut short.
    if solve_seconds >= left && termination in (INFEASIBLE, INFEASIBLE_OR_UNBOUNDED)
        termination = TIME_LIMIT
    end
    optimises = objective_sense(model) != FEASIBILITY_SENSE
    status, stop = verdict(termination, point !== nothing, optimises)
    solution = objective = nothing
    if status in (:solved, :feasible)
        solution = decode([round(Int, point[x]) for x in model[:x]])
        objective = optimises ? value(x -> point[x], objective_function(model)) : nothing
    end
    return Result(status, stop, solution, objective, build_seconds, solve_seconds), model
end

function rounded_point(model::Model)
    primal_status(model) == FEASIBLE_POINT || return nothing
    point = Dict(x => round(value(x)) for x in all_variables(model))
    termination_status(model) == OPTIMAL && return point
    # A solver that was cut short may hand back its relaxation.
    return isempty(primal_feasibility_report(model, point; atol = 1e-6)) ? point : nothing
end

function require_size(n::Integer)
    n >= 1 || throw(ArgumentError("The size is $n. Give 1 or more."))
    return
end

function require_on_board(n::Integer, row::Integer, column::Integer)
    if !(1 <= row <= n && 1 <= column <= n)
        throw(ArgumentError("Cell $row,$column is off the board. Count from 1 to $n."))
    end
    return
end

"Return the result, unless its solution breaks the problem's own rules."
function checked(is_valid::Function, result::Result)
    if result.solution !== nothing && !is_valid(result.solution)
        error("The solver gave a wrong answer. Try the other solver.")
    end
    return result
end
