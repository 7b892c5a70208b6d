# Queens and magic squares: their models, their rules and their arguments.

@testset "the queens model has every line once" begin
    for n in (1, 2, 5)
        names, _, _, _, _, row, column, _, _, upper = Quboard.read_back(queens_model(n))
        cell = [Tuple(parse.(Int, split(name[3:(end-1)], ','))) for name in split(names, '\n')]
        built = [sort(cell[column[row.==r]]) for r in eachindex(upper)]
        expected = Vector{Tuple{Int,Int}}[]
        for (key, least) in ((first, 1), (last, 1), (sum, 2), (c -> c[1] - c[2], 2))
            lines = [sort(filter(c -> key(c) == k, cell)) for k in unique(key.(cell))]
            append!(expected, filter(line -> length(line) >= least, lines))
        end
        @test sort(built) == sort(expected)
    end
end

@testset "the rules" begin
    @test Quboard.is_queens_solution([2, 4, 1, 3])
    @test !Quboard.is_queens_solution([1, 2, 3, 4])
    @test !Quboard.is_queens_solution([2, 4, 1, 3]; blocked = [(1, 2)])
    @test Quboard.is_magic_square([2 7 6; 9 5 1; 4 3 8])
    @test !Quboard.is_magic_square([9 4 2; 1 8 6; 5 3 7])
end

@testset "bad input" begin
    @refuses "The size is 0" queens_model(0)
    @refuses "Cell 5,1 is off the board" queens_model(4; pins = [(5, 1)])
    @refuses "such as pins = [(1, 2)]" solve_queens(4; pins = (1, 2))
    @refuses "`pins` is a single cell" solve_queens(4; pins = CartesianIndex(1, 2))
    @refuses "`blocked` holds (1, 2, 3)" solve_queens(4; blocked = [(1, 2, 3)])
    @refuses "`pins` holds (1.5, 2)" solve_queens(4; pins = [(1.5, 2)])
    @refuses "The clue 10 is out of range" magic_model(3; clues = [(1, 1, 10)])
    @refuses "such as clues = [(1, 1, 2)]" solve_magic(3; clues = (1, 1, 2))
end

@testset "every way to write a cell" begin
    board = falses(4, 4)
    board[1, 2] = true
    for pins in (findall(board), [[1, 2]], [1 => 2], Set([(1, 2)]), Iterators.Stateful([(1, 2)]))
        @test solve_queens(4; pins, time_limit = Inf).solution == [2, 4, 1, 3]
    end
    clues = [CartesianIndex(1, 1) => 2, CartesianIndex(1, 2) => 7]
    @test solve_magic(3; clues, time_limit = Inf).solution == [2 7 6; 9 5 1; 4 3 8]
end

@testset "$solver" for solver in SOLVERS
    options = (; solver, time_limit = Inf)
    @test solve_queens(1; options...).solution == [1]
    @test solve_queens(2; options...).status == :infeasible
    @test solve_queens(3; options...).status == :infeasible
    @test solve_queens(4; pins = [(1, 2)], options...).solution == [2, 4, 1, 3]
    @test solve_queens(4; blocked = [(1, 2)], options...).solution == [3, 1, 4, 2]
    @test solve_queens(4; pins = [(1, 2)], blocked = [(1, 2)], options...).status == :infeasible
    twice = [solve_queens(12; seed = 5, options...).solution for _ in 1:2]
    @test twice[1] == twice[2] && length(twice[1]) == 12

    @test solve_magic(2; options...).status == :infeasible
    @test solve_magic(3; clues = [(1, 1, 2), (1, 1, 4)], options...).status == :infeasible
    square = solve_magic(3; clues = [(1, 1, 2), (1, 2, 7)], options...).solution
    @test square == [2 7 6; 9 5 1; 4 3 8]
    cut_short = solve_magic(3; solver, time_limit = 0)
    @test (cut_short.status, cut_short.stop, cut_short.solution) == (:unknown, :time_limit, nothing)
end
