using JuMP
using Quboard
using SparseArrays
using Test

@testset "Quboard" begin
    @testset "the queens model has every line once" begin
        for n in (1, 2, 5)
            names, _, _, row, column, _, _, upper = Quboard.read_back(queens_model(n))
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

    @testset "statuses" begin
        @test Quboard.verdict(TIME_LIMIT, false, true) == (:unknown, :time_limit)
        @test Quboard.verdict(TIME_LIMIT, true, true) == (:feasible, :time_limit)
        @test Quboard.verdict(TIME_LIMIT, true, false) == (:solved, :time_limit)
        @test Quboard.verdict(INFEASIBLE_OR_UNBOUNDED, false, true) == (:infeasible, :finished)
        @test_throws ErrorException Quboard.verdict(NUMERICAL_ERROR, false, true)
    end

    @testset "bad input" begin
        @test_throws ArgumentError queens_model(0)
        @test_throws ArgumentError queens_model(4; pins = [(5, 1)])
        @test_throws ArgumentError magic_model(3; clues = [(1, 1, 10)])
        @test_throws ArgumentError solve_queens(4; solver = :glpk, time_limit = 600)
        @test_throws DimensionMismatch binary_model(spzeros(2, 2), [0.0], [1.0])
    end

    @testset "$solver" for solver in (:highs, :cbc)
        options = (; solver, time_limit = 600)
        @test solve_queens(1; options...).solution == [1]
        @test solve_queens(2; options...).status == :infeasible
        @test solve_queens(3; options...).status == :infeasible
        @test solve_queens(4; pins = [(1, 2)], options...).solution == [2, 4, 1, 3]
        @test solve_queens(4; blocked = [(1, 2)], options...).solution == [3, 1, 4, 2]
        @test solve_queens(4; pins = [(1, 2)], blocked = [(1, 2)], options...).status == :infeasible
        twice = [solve_queens(12; seed = 5, options...).solution for _ in 1:2]
        @test twice[1] == twice[2] && length(twice[1]) == 12

        @test solve_magic(2; options...).status == :infeasible
        square = solve_magic(3; clues = [(1, 1, 2), (1, 2, 7)], options...).solution
        @test square == [2 7 6; 9 5 1; 4 3 8]
        cut_short = solve_magic(7; solver, time_limit = 1)
        @test (cut_short.status, cut_short.stop, cut_short.solution) == (:unknown, :time_limit, nothing)

        knapsack = sparse([3.0 4.0 5.0 6.0]), [-Inf], [10.0]
        best = solve_binary(knapsack...; objective = [4, 5, 7, 9], maximise = true, options...)
        @test (best.status, best.solution, best.objective) == (:solved, [0, 1, 0, 1], 14.0)
        held = solve_binary(knapsack...; objective = [4, 5, 7, 9], maximise = true, fixed = [4 => 0], options...)
        @test held.solution == [0, 1, 1, 0]
        @test solve_binary(sparse([2.0 2.0]), [1.0], [1.0]; options...).status == :infeasible
    end
end
