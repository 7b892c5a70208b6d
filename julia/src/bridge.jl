# The entries that Python calls. Whole arrays go in and come out; Python does the checking.

"""
    read_back(model)

What a JuMP model really holds: the names and bounds of its variables, and the names, bounds and
entries of its rows. Names are joined by newlines, so that they cross to Python in one piece.
"""
function read_back(model::Model)
    variables = all_variables(model)
    position = Dict(x => k for (k, x) in enumerate(variables))
    constraints = all_constraints(model; include_variable_in_set_constraints = false)
    row, column, coefficient, lower, upper = Int[], Int[], Float64[], Float64[], Float64[]
    for (r, constraint) in enumerate(constraints)
        object = constraint_object(constraint)
        for (c, x) in linear_terms(object.func)
            push!(row, r), push!(column, position[x]), push!(coefficient, c)
        end
        bounds = MOI.Interval(object.set)
        push!(lower, bounds.lower - constant(object.func))
        push!(upper, bounds.upper - constant(object.func))
    end
    all(is_binary, variables) || error("The model has a variable that is not binary.")
    fixed = Int[is_fixed(x) ? fix_value(x) : -1 for x in variables]
    names = join(name.(variables), '\n'), join(name.(constraints), '\n')
    return (names..., fixed, row, column, coefficient, lower, upper)
end

# The first index runs fastest in Julia's arrays, and the last in NumPy's.
row_major(values::Array{Int}) = vec(permutedims(values, ndims(values):-1:1))

function bridge_solve(build::Function, solver, seconds, seed, presolve, keep)
    options = (; solver = Symbol(solver), time_limit = seconds, seed, presolve)
    result, model = solve(build, row_major; options...)
    point = something(result.solution, Int[])
    times = result.build_seconds, result.solve_seconds
    return (String(result.status), String(result.stop), point, times..., keep ? read_back(model) : nothing)
end

cells(flat::Vector{Int}, width::Int) = collect(Iterators.partition(flat, width))

function bridge_queens(n::Int, pins::Vector{Int}, blocked::Vector{Int}, options...)
    return bridge_solve(options...) do
        return queens_model(n; pins = cells(pins, 2), blocked = cells(blocked, 2))
    end
end

function bridge_magic(n::Int, clues::Vector{Int}, options...)
    return bridge_solve(() -> magic_model(n; clues = cells(clues, 3)), options...)
end

"Solve a model whose matrix comes as SciPy's CSR arrays. `fixed` is -1 for a free variable."
function bridge_binary(
    start::Vector{Int},
    index::Vector{Int},
    fixed::Vector{Int},
    data::Vector{Float64},
    lower::Vector{Float64},
    upper::Vector{Float64},
    objective::Vector{Float64},
    options...,
)
    return bridge_solve(options...) do
        A = transpose(SparseMatrixCSC(length(fixed), length(lower), start .+ 1, index .+ 1, data))
        held = [k => bit for (k, bit) in enumerate(fixed) if bit >= 0]
        return binary_model(A, lower, upper; objective, fixed = held)
    end
end

"Run every entry once, so that no solve is charged for compiling."
function warm_up()
    for solver in ("highs", "cbc")
        options = solver, 3600.0, 0, true, true
        bridge_queens(4, [1, 2], [1, 1], options...)
        bridge_magic(1, [1, 1, 1], options...)
        matrix = [0, 2, 4], [0, 1, 0, 1], [-1, 0], [1.0, 1.0, 1.0, 2.0]
        bridge_binary(matrix..., [1.0, 0.0], [1.0, 2.0], [1.0, 2.0], options...)
    end
    return
end
