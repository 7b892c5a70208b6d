# What a solve found, kept apart from why it stopped.

"""
    Result

  - `status`: `:solved` (valid, and best where there is an objective), `:feasible` (valid, not
    proved best), `:infeasible` (proved) or `:unknown`.
  - `stop`: `:finished`, `:time_limit`, or `:solver` where the solver gave up for another cause,
    such as a node limit.
  - `solution` and `objective`: `nothing` where there is none.
  - `build_seconds` and `solve_seconds`.
  - `bound`: no solution has a better objective than this. It is `nothing` without an objective,
    and for an infeasible model.
  - `reason`: why the status is `:feasible` or `:unknown`, and otherwise `nothing`.
"""
Base.@kwdef struct Result
    status::Symbol
    stop::Symbol = :finished
    solution::Union{Nothing,Array{Int}} = nothing
    objective::Union{Nothing,Float64} = nothing
    build_seconds::Float64 = 0.0
    solve_seconds::Float64 = 0.0
    bound::Union{Nothing,Float64} = nothing
    reason::Union{Nothing,String} = nothing
end

function Base.show(io::IO, result::Result)
    print(io, "Quboard.Result(", result.status)
    for field in (:objective, :solution)
        entry = getfield(result, field)
        if entry !== nothing
            print(IOContext(io, :limit => true), ", ", field, " ", entry)
        end
    end
    print(io, ")")
    return
end

function Base.show(io::IO, ::MIME"text/plain", result::Result)
    print(io, "Quboard.Result: ", result.status)
    for field in (:reason, :objective, :bound, :solution)
        entry = getfield(result, field)
        if entry !== nothing
            print(IOContext(io, :limit => true), "\n  ", rpad(field, 11), entry)
        end
    end
    @printf(io, "\n  seconds    %.3f to build, ", result.build_seconds)
    @printf(io, "%.3f to solve", result.solve_seconds)
    return
end
