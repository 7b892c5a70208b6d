# Magic squares: one binary for each cell and value.

magic_sum(n::Integer) = n * (n^2 + 1) ÷ 2

function magic_clues(n::Integer, clues)
    require_size(n)
    found = board_entries("clues", clues, n; example = (1, 1, 2))
    for (_, _, v) in found
        1 <= v <= n^2 || throw(ArgumentError("The clue $v is out of range. Give 1 to $(n^2)."))
    end
    return found
end

"""
    magic_model(n; clues = []) -> JuMP.Model

`x[r, c, v]` is 1 if that cell holds `v`. Each cell has one value, each value one cell, and every
row, column and both diagonals have the magic sum. `clues` are `(row, column, value)`, or
`CartesianIndex(row, column) => value`.
"""
function magic_model(n::Integer; clues = ())
    clues = magic_clues(n, clues)
    model = Model()
    @variable(model, x[1:n, 1:n, 1:(n^2)], Bin)
    @expression(model, entry[r in 1:n, c in 1:n], sum(v * x[r, c, v] for v in 1:(n^2)))
    @constraint(model, cell[r in 1:n, c in 1:n], sum(x[r, c, :]) == 1)
    @constraint(model, value[v in 1:(n^2)], sum(x[:, :, v]) == 1)
    @constraint(model, row[r in 1:n], sum(entry[r, :]) == magic_sum(n))
    @constraint(model, column[c in 1:n], sum(entry[:, c]) == magic_sum(n))
    @constraint(model, diagonal, sum(entry[k, k] for k in 1:n) == magic_sum(n))
    @constraint(model, antidiagonal, sum(entry[k, n+1-k] for k in 1:n) == magic_sum(n))
    for (r, c, v) in clues
        fix(x[r, c, v], 1)
    end
    return model
end

"Whether `square` is a magic square that keeps the clues. This does not use the model."
function is_magic_square(square; clues = ())
    n = size(square, 1)
    diagonals = [sum(square[k, k] for k in 1:n), sum(square[k, n+1-k] for k in 1:n)]
    sums = [vec(sum(square; dims = 1)); vec(sum(square; dims = 2)); diagonals]
    return isperm(vec(square)) &&
           all(==(magic_sum(n)), sums) &&
           all(square[r, c] == v for (r, c, v) in clues)
end

"""
    solve_magic(n; clues = [], options...) -> Result

Solve the whole model. The solution is the square as a matrix, checked by the puzzle's rules.
See [`Options`](@ref) for `solver`, `time_limit` and the other keywords.
"""
function solve_magic(n::Integer; clues = (), options...)
    given = magic_clues(n, clues)
    build() = magic_model(n; clues = given)
    decode(chosen) = [sum(v * chosen[r, c, v] for v in 1:(n^2)) for r in 1:n, c in 1:n]
    is_valid(square) = is_magic_square(square; clues = given)
    return solve_puzzle(build, decode, is_valid, Options(; options...))
end
