# What the puzzles share: their arguments, and a solve that is checked by the puzzle's rules.

function require_size(n::Integer)
    n >= 1 || throw(ArgumentError("The size is $n. Give 1 or more."))
    return
end

whole_numbers(entry) = nothing
whole_numbers(entry::Integer) = (entry,)
whole_numbers(entry::CartesianIndex) = Tuple(entry)

function whole_numbers(entry::Union{Tuple,NamedTuple,Pair,AbstractVector})
    parts = [whole_numbers(part) for part in entry]
    return any(isnothing, parts) ? nothing : Tuple(Iterators.flatten(parts))
end

"""
    board_entries(keyword, entries, n; example) -> Vector{NTuple}

The cells or clues of a keyword argument, as tuples of the length of `example`. Each starts with
a row and a column on a board of size `n`.
"""
function board_entries(keyword::String, entries, n::Integer; example::NTuple{N,Int}) where {N}
    remedy = "Give a list of them, such as $keyword = [$example]."
    if entries isa CartesianIndex
        throw(ArgumentError("`$keyword` is a single cell. $remedy"))
    end
    found = NTuple{N,Int}[]
    for entry in entries
        numbers = whole_numbers(entry)
        if numbers === nothing || length(numbers) != N
            throw(ArgumentError("`$keyword` holds $(repr(entry)), not $N whole numbers. $remedy"))
        end
        row, column = numbers
        if !(1 <= row <= n && 1 <= column <= n)
            throw(ArgumentError("Cell $row,$column is off the board. Count from 1 to $n."))
        end
        push!(found, numbers)
    end
    return found
end

"""
    solve_puzzle(build, decode, is_valid, options) -> Result

Build a model whose variables are the one container `x`, solve it in what is left of the time
limit, `decode` the 0/1 values of `x`, and keep the solution if it `is_valid`.
"""
function solve_puzzle(build::Function, decode::Function, is_valid::Function, options::Options)
    deadline = clock() + options.time_limit
    build_seconds = @elapsed model = build()
    solve_seconds = @elapsed claim = run_optimizer!(model, options, deadline)
    times = (; build_seconds, solve_seconds)
    says_infeasible(claim) && return Result(; status = :infeasible, times...)
    if claim.point !== nothing
        solution = decode(reshape(round.(Int, claim.point), size(model[:x])))
        stop = claim.termination == TIME_LIMIT ? :time_limit : :finished
        is_valid(solution) && return Result(; status = :solved, stop, solution, times...)
    end
    if claim.termination == OPTIMAL
        reason = "The solver's answer breaks the puzzle's rules. Try another solver."
        return Result(; status = :unknown, reason, times...)
    end
    return Result(; status = :unknown, unproved(claim)..., times...)
end
