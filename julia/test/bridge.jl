# The entries that Python calls.

function bridge_model(A, lower, upper, domains, costs, options; initial = Float64[])
    by_row = sparse(transpose(Float64.(A)))
    # Views stand for Python's arrays, which are not Vectors either.
    arrays = (by_row.colptr .- 1, by_row.rowval .- 1, by_row.nzval, lower, upper, domains..., costs)
    return Quboard.bridge_model((view(a, :) for a in arrays)..., initial, options...)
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

@testset "scripts" begin
    folder = mktempdir()
    target = joinpath(folder, "out.mof.json")
    function run_script(text, name = "")
        rm(target; force = true)
        script = joinpath(folder, "script.jl")
        write(script, "using JuMP\nbuild(x) = (m = Model(); @variable(m, base_name = x); m)\n$text")
        names = Quboard.bridge_script(script, name, target)
        written = isfile(target) ? JuMP.name(only(all_variables(read_from_file(target)))) : nothing
        return names, written
    end

    @test run_script("model = build(\"x\"); 1") == (["model"], "x")
    @test run_script("count = 1") == ([], nothing)
    @test run_script("build(\"x\")") == (["ans"], "x")
    two = "const b = build(\"y\"); a = build(\"x\")"
    @test run_script(two) == (["a", "b"], nothing)
    @test run_script(two, "b") == (["a", "b"], "y")
    @test run_script(two, "c") == (["a", "b"], nothing)
    @test run_script("a = b = build(\"x\")") == (["a"], "x")
    @test run_script("a = b = build(\"x\")", "b") == (["b"], "x")

    write(joinpath(folder, "name.txt"), "beside")
    write(joinpath(folder, "part.jl"), "label = read(joinpath(@__DIR__, \"name.txt\"), String)")
    @test run_script("include(\"part.jl\"); model = build(label)") == (["model"], "beside")
    @test_throws ["script.jl, line 4", "missing_name"] run_script("\nmissing_name + 1")
    @test run_script("model = build(pwd())") == (["model"], pwd())
    @refuses "There is no script" Quboard.bridge_script(joinpath(folder, "none.jl"), "", target)

    noisy = "println(1); display(2); ccall(:puts, Cint, (Cstring,), \"3\"); build(\"x\")"
    printed = joinpath(folder, "printed.txt")
    redirect_stdio(stdout = printed) do
        run_script(noisy)
        Libc.flush_cstdio()
        return print("after")
    end
    @test read(printed, String) == "after"
end
