# Any 0/1 model, from a matrix and its bounds.

function require_numbers(subject::String, numbers; finite::Bool)
    for number in numbers
        if !(number isa Real) || isnan(number) || (finite && isinf(number))
            remedy = finite ? "Give finite numbers." : "Give numbers, or -Inf or Inf for none."
            throw(ArgumentError("$subject holds $(repr(number)). $remedy"))
        end
    end
    return
end

"Check a model's arrays. Returns `A` as a sparse matrix with a column for each constraint."
function checked_transpose(A, lower, upper, objective)
    if !(A isa AbstractMatrix)
        throw(ArgumentError("`A` is not a matrix. Write a single constraint as [3 4 5]."))
    end
    for (subject, list) in ("`lower`" => lower, "`upper`" => upper, "`objective`" => objective)
        if !(list isa AbstractVector)
            throw(ArgumentError("$subject is not a vector. Give one such as [4, 5, 7] or [8]."))
        end
        require_numbers(subject, list; finite = subject == "`objective`")
    end
    if !(length(lower) == length(upper) == size(A, 1) && length(objective) in (0, size(A, 2)))
        throw(DimensionMismatch("Give two bounds for each row of A, and a cost for each column."))
    end
    require_numbers("`A`", issparse(A) ? nonzeros(sparse(A)) : A; finite = true)
    return sparse(transpose(A))
end

function fixed_bits(fixed, count::Int)
    pairs = Pair{Int,Int}[]
    for entry in fixed
        if !(entry isa Union{Pair,Tuple,AbstractVector} && length(entry) == 2)
            throw(ArgumentError(
                "`fixed` holds $(repr(entry)), not a pair. Give a list, such as fixed = [1 => 0].",
            ))
        end
        position, bit = entry
        if !(position isa Integer && 1 <= position <= count)
            throw(ArgumentError("There is no variable $(repr(position)). Count from 1 to $count."))
        end
        if !any(==(bit), (0, 1))
            throw(ArgumentError("Variable $position is fixed at $(repr(bit)). Give 0 or 1."))
        end
        push!(pairs, position => bit)
    end
    return pairs
end

"""
    binary_model(A, lower, upper; objective = [], maximise = false, fixed = []) -> JuMP.Model

Binaries `x` with `lower .<= A * x .<= upper`, where a bound may be infinite. `objective` has a
cost for each variable, and `fixed` holds `index => value` pairs. Pairs that contradict each other
make the model infeasible.
"""
function binary_model(A, lower, upper; objective = Float64[], maximise::Bool = false, fixed = ())
    by_constraint = checked_transpose(A, lower, upper, objective)
    model = Model()
    set_string_names_on_creation(model, false)
    @variable(model, x[1:size(A, 2)], Bin)
    for r in axes(A, 1)
        columns, coefficients = findnz(by_constraint[:, r])
        total = weighted_sum(coefficients, x[columns])
        add_range!(model, total, Float64(lower[r]), Float64(upper[r]))
    end
    for (position, bit) in fixed_bits(fixed, size(A, 2))
        hold!(model, x[position], bit; name = "fixed[$position]")
    end
    if any(!iszero, objective)
        set_objective(model, maximise ? MAX_SENSE : MIN_SENSE, weighted_sum(objective, x))
    end
    return model
end

function whole_constraints(by_constraint::SparseMatrixCSC, lower, upper, fixed)
    constraints = WholeConstraint[]
    for r in axes(by_constraint, 2)
        columns, coefficients = findnz(by_constraint[:, r])
        push!(constraints, whole_constraint(Int.(columns), coefficients, lower[r], upper[r]))
    end
    for (position, bit) in fixed_bits(fixed, size(by_constraint, 1))
        push!(constraints, WholeConstraint([position], [1], bit, bit))
    end
    return constraints
end

"""
    solve_binary(A, lower, upper; objective = [], maximise = false, fixed = [],
                 options...) -> Result

Solve the model of [`binary_model`](@ref). The solution is a vector of 0s and 1s, checked in exact
arithmetic on the numbers [`as_written`](@ref). Where the solver's arithmetic cannot carry a proof,
the status is `:feasible` or `:unknown`, with a `reason`.
See [`Options`](@ref) for `solver`, `time_limit` and the other keywords.

```julia
solve_binary([3 4 5], [-Inf], [8]; objective = [4, 5, 7], maximise = true).objective  # 11.0
```
"""
function solve_binary(
    A,
    lower,
    upper;
    objective = Float64[],
    maximise::Bool = false,
    fixed = (),
    options...,
)
    settings = Options(; options...)
    started = clock()
    by_constraint = checked_transpose(A, lower, upper, objective)
    step, costs = whole_multiples(isempty(objective) ? zeros(Int, size(A, 2)) : objective)
    sense = maximise ? -1 : 1
    search = Search(whole_constraints(by_constraint, lower, upper, fixed), sense .* costs)
    build_seconds = clock() - started
    solve_seconds = @elapsed shortfall = search!(search, settings, started + settings.time_limit)
    return search_result(search, shortfall, sense * step; build_seconds, solve_seconds)
end

"A search's result in the user's terms, where a whole cost of 1 is an objective of `step`."
function search_result(search::Search, shortfall, step::Exact; times...)
    found = search.best !== nothing
    shortfall === nothing && !found && return Result(; status = :infeasible, times...)
    objective = bound = nothing
    if any(!iszero, search.costs)
        bound = Float64(step * search.bound)
        objective = found ? Float64(step * best_cost(search)) : nothing
    end
    findings = (; solution = search.best, objective, bound, times...)
    shortfall === nothing && return Result(; status = :solved, findings...)
    return Result(; status = found ? :feasible : :unknown, shortfall..., findings...)
end
