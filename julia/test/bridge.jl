# The entries that Python calls.

function bridge_model(
    A,
    lower,
    upper,
    domains,
    costs,
    options;
    initial = Float64[],
    sets = ([0], Int[], Int[]),
    settings = Dict(),
)
    by_row = sparse(transpose(Float64.(A)))
    # Views stand for Python's arrays, which are not Vectors either.
    arrays = (by_row.colptr .- 1, by_row.rowval .- 1, by_row.nzval, lower, upper, domains..., costs)
    views = (view(a, :) for a in arrays)
    return Quboard.bridge_model(views..., initial, sets..., settings, options...)
end

@testset "$solver" for solver in ("highs", "cbc")
    options = solver, 300.0, 0, true, 0, false
    keeping = solver, 300.0, 3, false, 1, true
    no_time = solver, 0.0, 0, true, 0, false

    @testset "puzzles" begin
        termination, point, bound, _, _, built = Quboard.bridge_queens(4, Any[1, 2], [], options...)
        @test (termination, findall(>(0.5), point), built) == ("optimal", [2, 8, 9, 15], nothing)
        @test point isa Vector{Float64} && isnan(bound)
        @test Quboard.bridge_queens(3, [], [], options...)[1:2] == ("infeasible", [])
        @test Quboard.bridge_queens(4, [], [], no_time...)[1:2] == ("time_limit", [])
        point = Quboard.bridge_magic(3, [1, 1, 2, 1, 2, 7], options...)[2]
        @test argmax.(Iterators.partition(point, 9)) == [2, 7, 6, 9, 5, 1, 4, 3, 8]

        names, _, lower, upper, integer = Quboard.bridge_queens(2, [1, 2], [2, 2], keeping...)[6]
        @test names == "x[1,1]\nx[2,1]\nx[1,2]\nx[2,2]"
        @test (lower, upper, integer) == ([0, 0, 1, 0], [1, 1, 1, 0], trues(4))
    end

    @testset "integers and continuous variables" begin
        A, lower, upper = [2 2 0; 0 1 -1], [1.0, -Inf], [7.5, 2.0]
        domains = [-1.0, 0.0, -Inf], [Inf, 0.5, Inf], [true, false, false]
        mixed = A, lower, upper, domains, [-3.0, -2.0, 1.0]
        for initial in (Float64[], [1.0], [1.0, 0.0, 0.0], [9.0, 9.0, 9.0])
            termination, point, bound = bridge_model(mixed..., options; initial)
            @test termination == "optimal" && point ≈ [3, 0.5, -1.5] && bound ≈ -11.5
        end
        _, names, built... = bridge_model(mixed..., keeping)[6]
        order = sortperm(split(names, '\n'))
        @test built[1:3] == domains
        @test sparse(built[4:6]...)[order, :] == A
        @test (built[7][order], built[8][order]) == (lower, upper)

        continuous = [0.0, 0.0], [1.0, 1.0], [false, false]
        termination, point, bound = bridge_model([2 2], [-Inf], [3], continuous, [-2, -1], options)
        @test termination == "optimal" && point ≈ [1, 0.5] && bound ≈ -2.5
    end

    @testset "no optimum" for whole in (true, false)
        open = [0.0, 0.0], [Inf, Inf], [whole, whole]
        termination, point, bound = bridge_model([1 -1], [0], [1], open, [-1, -1], options)
        @test termination in ("unbounded", "infeasible_or_unbounded")
        @test isempty(point) && isnan(bound)
        termination, point = bridge_model([1 1], [-Inf], [-1], open, [1, 1], options)
        @test termination in ("infeasible", "infeasible_or_unbounded") && isempty(point)
        crossed = [2.0, 0.0], [1.0, 1.0], [whole, whole]
        @test startswith(bridge_model([1 1], [0], [9], crossed, [1, 1], options)[1], "infeasible")
        @test startswith(bridge_model([1 1], [2], [1], open, [1, 1], options)[1], "infeasible")
    end

    @testset "no variables, constraints or costs" begin
        @test bridge_model(zeros(1, 0), [0], [1], ([], [], []), [], options)[1] == "optimal"
        @test bridge_model(zeros(1, 0), [1], [1], ([], [], []), [], options)[1] == "infeasible"
        bits = [0.0, 0.0], [1.0, 1.0], [true, true]
        unconstrained = bridge_model(zeros(0, 2), [], [], bits, [1, -2], options)
        @test unconstrained[1:3] == ("optimal", [0, 1], -2)
        @test bridge_model([1 2], [2], [2], bits, [0, 0], options)[1:3] == ("optimal", [0, 1], 0)
        @test bridge_model([1 1], [-Inf], [Inf], bits, [1, -2], options)[2] == [0, 1]
        @test bridge_model([0 0], [1], [2], bits, [1, 1], options)[1] == "infeasible"
    end

    @testset "the start point is used" begin
        # No solver finds one of the few solutions of this market split by itself, in the time.
        random = Xoshiro(2)
        A, planted = rand(random, 0:99, 6, 50), Float64.(rand(random, 0:1, 50))
        bits = zeros(50), ones(50), trues(50)
        hard = A, A * planted, A * planted, bits, zeros(50)
        termination, point = bridge_model(hard..., options; initial = planted)
        @test termination == "optimal" && point ≈ planted
    end
end

@testset "HiGHS stops at a target" begin
    random = Xoshiro(3)
    A, bits = rand(random, 1:99, 5, 40), (zeros(40), ones(40), trues(40))
    costs = -vec(sum(A; dims = 1)) .- rand(random, 0:9, 40)
    knapsack = A, fill(-Inf, 5), fill(1000.0, 5), bits, costs
    options = "highs", 300.0, 0, true, 0, false
    settings = Dict("objective_target" => -4000.0)
    termination, point, bound = bridge_model(knapsack..., options; settings)
    @test termination == "target" && costs' * point <= -4000 && !(bound >= costs' * point)
end

@testset "Cbc takes ordered sets" begin
    amounts = [1 1 1], [-Inf], [9], (zeros(3), ones(3), falses(3)), [-3, -1, -2]
    options = "cbc", 300.0, 0, true, 0, false
    for (order, best) in (1 => [1, 0, 0], 2 => [1, 1, 0])
        termination, point = bridge_model(amounts..., options; sets = ([0, 3], [0, 1, 2], [order]))
        @test termination == "optimal" && point ≈ best
    end
end
