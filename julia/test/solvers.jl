# Options, optimizers other than the two bundled ones, and how each ending is read.

"An optimizer that ends with `termination`, and gives `point` and `bound`, whatever the model."
function scripted(termination; point = nothing, bound = -Inf)
    function finish(mock)
        if point === nothing
            MOI.Utilities.mock_optimize!(mock, termination, NO_SOLUTION, NO_SOLUTION)
        else
            MOI.Utilities.mock_optimize!(mock, termination, (FEASIBLE_POINT, Float64.(point)))
        end
        return MOI.set(mock, MOI.ObjectiveBound(), Float64(bound))
    end
    return function ()
        storage = MOI.Utilities.UniversalFallback(MOI.Utilities.Model{Float64}())
        mock = MOI.Utilities.MockOptimizer(storage)
        MOI.Utilities.set_mock_optimize!(mock, finish)
        return mock
    end
end

function knapsack(; options...)
    problem = (; objective = [4, 5, 7, 9], maximise = true, time_limit = Inf)
    return solve_binary([3 4 5 6], [-Inf], [10]; problem..., options...)
end

@testset "bad options" begin
    @refuses "Unknown solver :glpk" solve_queens(4; solver = :glpk)
    @refuses "Unknown solver \"cbc\"" knapsack(solver = "cbc")
    @refuses "The time limit is -1" solve_queens(4; time_limit = -1)
    @refuses "The time limit is NaN" knapsack(time_limit = NaN)
    @refuses "The seed is -1" solve_magic(3; seed = -1)
    @refuses "The seed is 1.5" knapsack(seed = 1.5)
    @refuses "The thread count is -2" knapsack(threads = -2)
    @refuses "Give a list of pairs" knapsack(attributes = "presolve" => "off")
end

@testset "optimizers, seeds and threads" begin
    with_attributes = optimizer_with_attributes(HiGHS.Optimizer, "presolve" => "off")
    for solver in (HiGHS.Optimizer, Cbc.Optimizer, with_attributes, () -> Cbc.Optimizer())
        result = knapsack(; solver)
        @test (result.status, result.objective, result.bound) == (:solved, 14, 14)
    end
    for solver in SOLVERS, threads in (1, 2, 0)
        @test knapsack(; solver, threads, seed = typemax(UInt64)).objective == 14
    end
end

@testset "attributes override Quboard's settings" begin
    function attribute(name; options...)
        model = Model()
        Quboard.attach_optimizer!(model, Quboard.Options(; options...))
        return get_attribute(model, name)
    end
    @test attribute("mip_rel_gap") == 0
    @test attribute("mip_rel_gap"; attributes = Dict("mip_rel_gap" => 0.5)) == 0.5
    loose = optimizer_with_attributes(HiGHS.Optimizer, "mip_rel_gap" => 0.25)
    @test attribute("mip_rel_gap"; solver = loose) == 0.25
    @test attribute("preprocess"; solver = Cbc.Optimizer) == "off"
    @test attribute("random_seed"; seed = 7) == 7
end

@testset "endings" begin
    second_best = [0, 1, 1, 0]
    summary(result) = result.status, result.stop, result.objective, result.bound

    timed_out = knapsack(solver = scripted(TIME_LIMIT; point = second_best, bound = -15.5))
    @test summary(timed_out) == (:feasible, :time_limit, 12, 15)
    @test timed_out.solution == second_best
    # Without the solver's bound, the sum of all the profits is one.
    @test summary(knapsack(solver = scripted(TIME_LIMIT))) == (:unknown, :time_limit, nothing, 25)
    too_heavy = knapsack(solver = scripted(TIME_LIMIT; point = [1, 1, 1, 1]))
    @test (too_heavy.status, too_heavy.solution) == (:unknown, nothing)
    not_begun = knapsack(solver = scripted(TIME_LIMIT; point = second_best, bound = -12))
    @test summary(not_begun) == (:feasible, :time_limit, 12, 25)

    within_gap = knapsack(solver = scripted(OPTIMAL; point = second_best, bound = -14))
    @test summary(within_gap) == (:feasible, :finished, 12, 14)
    @test occursin("gap", within_gap.reason)
    for termination in (NODE_LIMIT, LOCALLY_SOLVED)
        result = knapsack(solver = scripted(termination; point = second_best))
        @test summary(result) == (:feasible, :solver, 12, 25)
        @test occursin(string(termination), result.reason)
    end
    for termination in (NUMERICAL_ERROR, LOCALLY_INFEASIBLE)
        @test knapsack(solver = scripted(termination)).status == :unknown
    end
    @test knapsack(solver = scripted(INFEASIBLE_OR_UNBOUNDED)).status == :infeasible

    wrong = solve_queens(2; solver = scripted(OPTIMAL; point = [1, 0, 0, 1]), time_limit = Inf)
    @test (wrong.status, wrong.solution) == (:unknown, nothing)
    just_in_time = solve_queens(1; solver = scripted(TIME_LIMIT; point = [1]), time_limit = Inf)
    @test (just_in_time.status, just_in_time.stop) == (:solved, :time_limit)
end

@testset "an infeasible that comes at the time limit proves nothing" begin
    model = queens_model(3)
    claim = Quboard.run_optimizer!(model, Quboard.Options(), Inf)
    @test claim.termination == INFEASIBLE
    @test Quboard.read_claim(model; late = true).termination == TIME_LIMIT
end

@testset "printing" begin
    result = Quboard.Result(
        status = :feasible,
        solution = [0, 1],
        objective = 12,
        bound = 15,
        reason = "The time limit came first.",
        solve_seconds = 1.5,
    )
    @test repr(result) == "Quboard.Result(feasible, objective 12.0, solution [0, 1])"
    @test repr("text/plain", result) == """
        Quboard.Result: feasible
          reason     The time limit came first.
          objective  12.0
          bound      15.0
          solution   [0, 1]
          seconds    0.000 to build, 1.500 to solve"""
    @test length(repr(Quboard.Result(status = :solved, solution = zeros(Int, 10^6)))) < 200
end
