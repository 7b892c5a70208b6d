# N-Queens: one binary a cell.

function queens_cells(n::Integer, pins, blocked)
    require_size(n)
    return (
        board_entries("pins", pins, n; example = (1, 2)),
        board_entries("blocked", blocked, n; example = (1, 2)),
    )
end

"""
    queens_model(n; pins = [], blocked = []) -> JuMP.Model

`x[r, c]` is 1 for a queen. Each row and column holds one, and each diagonal at most one.
`pins` and `blocked` list the cells that must, and must not, hold a queen, each as
`(row, column)` or a `CartesianIndex`.
"""
function queens_model(n::Integer; pins = (), blocked = ())
    pins, blocked = queens_cells(n, pins, blocked)
    model = Model()
    @variable(model, x[1:n, 1:n], Bin)
    @constraint(model, row[r in 1:n], sum(x[r, c] for c in 1:n) == 1)
    @constraint(model, column[c in 1:n], sum(x[r, c] for r in 1:n) == 1)
    # Each diagonal walks its own cells only. The four corner ones have a single cell.
    @constraint(
        model,
        diagonal[k in 1:(2n-3)],
        sum(x[r, r+n-1-k] for r in max(1, k + 2 - n):min(n, k + 1)) <= 1,
    )
    @constraint(
        model,
        antidiagonal[k in 1:(2n-3)],
        sum(x[r, k+2-r] for r in max(1, k + 2 - n):min(n, k + 1)) <= 1,
    )
    for (r, c) in pins
        hold!(model, x[r, c], 1; name = "pinned[$r,$c]")
    end
    for (r, c) in blocked
        hold!(model, x[r, c], 0; name = "blocked[$r,$c]")
    end
    return model
end

"Whether `columns`, each row's column, is a solution. This does not use the model."
function is_queens_solution(columns; pins = (), blocked = ())
    rows = eachindex(columns)
    return isperm(columns) &&
           allunique(columns .+ rows) &&
           allunique(columns .- rows) &&
           all(columns[r] == c for (r, c) in pins) &&
           all(columns[r] != c for (r, c) in blocked)
end

"""
    solve_queens(n; pins = [], blocked = [], options...) -> Result

Solve the whole model. The solution is each row's column, checked by the puzzle's rules.
See [`Options`](@ref) for `solver`, `time_limit` and the other keywords.
"""
function solve_queens(n::Integer; pins = (), blocked = (), options...)
    pinned, barred = queens_cells(n, pins, blocked)
    build() = queens_model(n; pins = pinned, blocked = barred)
    decode(board) = [sum(line) == 1 ? argmax(line) : 0 for line in eachrow(board)]
    is_valid(columns) = is_queens_solution(columns; pins = pinned, blocked = barred)
    # Presolve finds nothing in this model, and takes most of the time to find it.
    return solve_puzzle(build, decode, is_valid, Options(; presolve = false, options...))
end
