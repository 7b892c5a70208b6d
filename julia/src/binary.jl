# Any 0/1 model, from sparse arrays.

"""
    binary_model(A, lower, upper; objective = [], maximise = false, fixed = []) -> JuMP.Model

Binaries `x` with `lower .<= A * x .<= upper`, where a bound may be infinite. `objective` has a
cost for each variable, and `fixed` holds `index => value` pairs.
"""
function binary_model(
    A::AbstractMatrix,
    lower::AbstractVector,
    upper::AbstractVector;
    objective::AbstractVector = Float64[],
    maximise::Bool = false,
    fixed = (),
)
    if !(length(lower) == length(upper) == size(A, 1) && length(objective) in (0, size(A, 2)))
        throw(DimensionMismatch("Give two bounds for each row of A, and a cost for each column."))
    end
    model = Model()
    set_string_names_on_creation(model, false)
    @variable(model, x[1:size(A, 2)], Bin)
    by_row = SparseMatrixCSC{Float64,Int}(sparse(transpose(A)))
    for r in axes(A, 1)
        activity = zero(AffExpr)
        for k in nzrange(by_row, r)
            add_to_expression!(activity, nonzeros(by_row)[k], x[rowvals(by_row)[k]])
        end
        if lower[r] == upper[r]
            @constraint(model, activity == lower[r])
        else
            isfinite(lower[r]) && @constraint(model, activity >= lower[r])
            isfinite(upper[r]) && @constraint(model, activity <= upper[r])
        end
    end
    for (index, bit) in fixed
        fix(x[index], bit)
    end
    if any(!iszero, objective)
        total = @expression(model, sum(objective[k] * x[k] for k in eachindex(x)))
        set_objective(model, maximise ? MAX_SENSE : MIN_SENSE, total)
    end
    return model
end

"""
    solve_binary(A, lower, upper; objective = [], maximise = false, fixed = [],
                 solver = :highs, time_limit = 60, seed = 0) -> Result

Solve [`binary_model`](@ref). The solution is a vector of 0s and 1s, checked against the rows.
"""
function solve_binary(
    A,
    lower,
    upper;
    objective = Float64[],
    maximise = false,
    fixed = (),
    options...,
)
    build() = binary_model(A, lower, upper; objective, maximise, fixed)
    result, _ = solve(build, identity; options...)
    return checked(result) do x
        return all(lower .- 1e-9 .<= A * x .<= upper .+ 1e-9) && all(x[k] == bit for (k, bit) in fixed)
    end
end
