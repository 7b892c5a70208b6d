# Finding a script's models and its faults. The Python tests run whole scripts.

include(joinpath(pkgdir(Quboard), "src", "script.jl"))

"Run text as a script in a module of its own. Returns the module and the last value."
function run_text(text; folder = mktempdir())
    scope = Core.eval(Module(), :(module Script end))
    write(joinpath(folder, "script.jl"), "using JuMP\n$text")
    return scope, Base.include(scope, joinpath(folder, "script.jl"))
end

@testset "the models to choose from" begin
    function labels(text, name = "")
        found = Base.invokelatest(QuboardScript.candidates, Model, run_text(text)..., name)
        return sort!(collect(keys(found)))
    end
    @test labels("model = Model(); 1") == ["model"]
    @test labels("count = 1") == []
    @test labels("Model()") == ["ans"]
    @test labels("const b = Model(); a = Model()") == ["a", "b"]
    @test labels("a = b = Model()") == ["a"]
    @test labels("a = b = Model()", "b") == ["b"]
    nested = "module A; module B; using JuMP; m = Model(); end; end"
    @test labels(nested) == ["A.B.m"]
    @test labels("$nested; own = Model()") == ["own"]
    @test labels("$nested; own = Model()", "A.B.m") == ["A.B.m", "own"]
    @test labels("$nested; own = A.B.m") == ["own"]
end

@testset "a fault is placed in the user's own code" begin
    folder = mktempdir()
    files = Set(joinpath.(folder, ["script.jl", "part.jl"]))
    function message(text, part = "")
        write(joinpath(folder, "part.jl"), part)
        try
            run_text(text; folder)
        catch failure
            return QuboardScript.script_failure(failure, stacktrace(catch_backtrace()), files)
        end
    end
    @test startswith(message("\nmissing_name + 1"), "script.jl, line 3: UndefVarError")
    @test startswith(message("f() = sqrt(-1)\n\nf()"), "script.jl, line 2: DomainError")
    @test message("include(\"part.jl\")\nf()", "\n\n\nf() = error(\"no\")") == "part.jl, line 4: no"
    @test startswith(message("include(\"part.jl\")", "\n\nx = )"), "part.jl, line 3: ParseError")
    @test startswith(message("include(\"part.jl\")", "\n\n@variable(1)"), "part.jl, line 3: ")
    @test occursin(r"line 2: Package Absent not found.*JULIA_PROJECT", message("using Absent"))
end
