# N-Queens: one binary a cell.

"""
    queens_model(n; pins = [], blocked = []) -> JuMP.Model

`x[r, c]` is 1 for a queen. Each row and column holds one, and each diagonal at most one.
`pins` and `blocked` are `(row, column)` cells that must, and must not, hold a queen.
"""
function queens_model(n::Integer; pins = (), blocked = ())
    require_size(n)
    foreach(cell -> require_on_board(n, cell...), Iterators.flatten((pins, blocked)))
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
        fix(x[r, c], 1)
    end
    for (r, c) in blocked
        if is_fixed(x[r, c]) && fix_value(x[r, c]) == 1
            # A cell cannot be fixed both ways, so a row says that it is also blocked.
            @constraint(model, 1 * x[r, c] == 0, base_name = "blocked[$r,$c]")
        else
            fix(x[r, c], 0)
        end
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
    solve_queens(n; pins = [], blocked = [], solver = :highs, time_limit = 60, seed = 0) -> Result

Solve the whole model. The solution is each row's column, checked by the puzzle's rules.
"""
function solve_queens(n::Integer; pins = (), blocked = (), options...)
    decode(board) = [sum(line) == 1 ? argmax(line) : 0 for line in eachrow(board)]
    # Presolve finds nothing in this model, and takes most of the time to find it.
    result, _ = solve(() -> queens_model(n; pins, blocked), decode; presolve = false, options...)
    return checked(columns -> is_queens_solution(columns; pins, blocked), result)
end
