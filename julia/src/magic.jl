# Magic squares: one binary for each cell and value.

magic_sum(n::Integer) = n * (n^2 + 1) ÷ 2

"""
    magic_model(n; clues = []) -> JuMP.Model

`x[r, c, v]` is 1 if that cell holds `v`. Each cell has one value, each value one cell, and every
row, column and both diagonals have the magic sum. `clues` are `(row, column, value)`.
"""
function magic_model(n::Integer; clues = ())
    require_size(n)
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
        require_on_board(n, r, c)
        1 <= v <= n^2 || throw(ArgumentError("The clue $v is out of range. Give 1 to $(n^2)."))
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
    solve_magic(n; clues = [], solver = :highs, time_limit = 60, seed = 0) -> Result

Solve the whole model. The solution is the square as a matrix, checked by the puzzle's rules.
"""
function solve_magic(n::Integer; clues = (), options...)
    decode(chosen) = [sum(v * chosen[r, c, v] for v in 1:(n^2)) for r in 1:n, c in 1:n]
    result, _ = solve(() -> magic_model(n; clues), decode; options...)
    return checked(square -> is_magic_square(square; clues), result)
end
