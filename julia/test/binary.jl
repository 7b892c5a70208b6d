# 0/1 models, with numbers on which the solvers alone go wrong.

"The least cost, by trying every point in whole numbers, or `nothing` if none is a solution."
function least_cost(A, lower, upper, costs)
    points = (digits(k; base = 2, pad = length(costs)) for k in 0:(2^length(costs)-1))
    found = [costs' * point for point in points if all(lower .<= A * point .<= upper)]
    return isempty(found) ? nothing : minimum(found)
end

@testset "bad input" begin
    @test_throws DimensionMismatch binary_model(spzeros(2, 2), [0.0], [1.0])
    @test_throws DimensionMismatch solve_binary([1 1], [0], [1]; objective = [1])
    for entry in (binary_model, solve_binary)
        @refuses "`lower` holds NaN" entry([1 1], [NaN], [1])
        @refuses "`upper` holds NaN" entry([1 1], [0], [NaN])
        @refuses "`A` holds Inf" entry(sparse([1 Inf]), [0], [1])
        @refuses "`objective` holds NaN" entry([1 1], [0], [1]; objective = [1, NaN])
        @refuses "`A` is not a matrix" entry([1, 1], [0], [1])
        @refuses "`lower` is not a vector" entry([1 1], 0, [1])
        @refuses "There is no variable 3" entry([1 1], [0], [1]; fixed = [3 => 0])
        @refuses "Variable 1 is fixed at 2" entry([1 1], [0], [1]; fixed = [1 => 2])
        @refuses "such as fixed = [1 => 0]" entry([1 1], [0], [1]; fixed = 1 => 0)
    end
end

@testset "binary_model" begin
    function optimum(; options...)
        model = binary_model([3 4 5 6; 1 1 1 1], [-Inf, 1], [10, 2]; options...)
        set_optimizer(model, HiGHS.Optimizer)
        set_silent(model)
        optimize!(model)
        return termination_status(model) == OPTIMAL ? round(objective_value(model)) : nothing
    end
    @test optimum(objective = [4, 5, 7, 9], maximise = true) == 14
    @test optimum(objective = [4, 5, 7, 9], fixed = Dict(1 => 0)) == 5
    @test optimum(fixed = [1 => 0, 1 => 1]) === nothing
end

@testset "$solver" for solver in SOLVERS
    solve(arrays...; options...) = solve_binary(arrays...; solver, time_limit = Inf, options...)
    weights = sparse([3.0 4.0 5.0 6.0]), [-Inf], [10.0]
    profits = [4, 5, 7, 9]

    best = solve(weights...; objective = profits, maximise = true)
    @test (best.status, best.solution, best.objective) == (:solved, [0, 1, 0, 1], 14)
    @test (best.stop, best.bound, best.reason) == (:finished, 14, nothing)
    held = solve(weights...; objective = profits, maximise = true, fixed = [4 => 0])
    @test held.solution == [0, 1, 1, 0]
    any_point = solve([1 2], [2], [2])
    @test (any_point.solution, any_point.objective, any_point.bound) == ([0, 1], nothing, nothing)

    @testset "infeasible" begin
        @test solve(sparse([2.0 2.0]), [1.0], [1.0]).status == :infeasible
        @test solve([3 5], [4], [4]).status == :infeasible
        @test solve(weights...; fixed = [1 => 0, 1 => 1]).status == :infeasible
        @test solve([1 1], [2], [1]).status == :infeasible
        @test solve([1 1], [Inf], [Inf]).status == :infeasible
        @test solve([0 0], [1], [2]).status == :infeasible
        @test solve([0.5 0.5000001], [1], [1]).status == :infeasible
    end

    @testset "no variables, or no constraints" begin
        @test solve(zeros(1, 0), [0], [1]).solution == Int[]
        @test solve(zeros(1, 0), [1], [1]).status == :infeasible
        @test solve(zeros(0, 2), [], []; objective = [1, -2]).objective == -2
    end

    @testset "small steps and near ties" begin
        tiny = solve(weights...; objective = profits .* 1e-6, maximise = true)
        @test (tiny.status, tiny.objective, tiny.bound) == (:solved, 1.4e-5, 1.4e-5)
        for over in (0.5000001, 0.50000000000001)
            tight = solve([0.5 over], [-Inf], [1]; objective = [1, 1], maximise = true)
            @test (tight.status, tight.objective) == (:solved, 1)
        end
        @test solve([0.1 0.2], [0.3], [0.3]).solution == [1, 1]
        @test solve([1 1 1] ./ 3, [1], [1]).solution == [1, 1, 1]
        tie = solve([1 1 1], [1], [1]; objective = 10^15 .+ [2, 1, 3])
        @test (tie.status, tie.solution) == (:solved, [0, 1, 0])
        irrational = solve(weights...; objective = sqrt.(profits), maximise = true)
        @test (irrational.status, irrational.solution) == (:solved, [0, 1, 0, 1])
    end

    @testset "no proof beyond the solver's arithmetic" begin
        # The large cost leaves the relaxation blind to which 6 of the other 14 are cheapest.
        blind = solve([0 ones(Int, 1, 14)], [6], [6]; objective = [10^9; 1:14])
        @test (blind.status, blind.stop, blind.objective) == (:feasible, :finished, 21)
        @test blind.bound <= 21 && occursin("arithmetic", blind.reason)
    end

    @testset "cents up to $largest, against every point" for largest in (10^2, 10^5, 10^7, 10^11)
        random = Xoshiro(largest)
        for trial in 1:12
            count = rand(random, 1:8)
            A = rand(random, (-largest÷4):largest, 2, count)
            costs = rand(random, (-largest, largest), count) + rand(random, -3:3, count)
            # The bounds lie on a point's own sums, or miss them by a cent.
            upper = A * rand(random, 0:1, count) - rand(random, 0:1, 2)
            lower = upper - [rand(random, (0, largest)), 10 * largest]
            expected = least_cost(A, lower, upper, costs)
            result = solve(A ./ 100, lower ./ 100, upper ./ 100; objective = costs ./ 100)
            if expected === nothing
                @test result.status == :infeasible
            else
                @test (result.status, result.objective) == (:solved, expected / 100)
                @test all(lower .<= A * result.solution .<= upper)
            end
        end
    end
end
