# The parts of a model that a file cannot hold.

struct OwnCallback <: MOI.AbstractCallback end
struct OwnModelAttribute <: MOI.AbstractModelAttribute end
struct OwnVariableAttribute <: MOI.AbstractVariableAttribute end
struct OwnConstraintAttribute <: MOI.AbstractConstraintAttribute end
struct OwnSet <: MOI.AbstractScalarSet end
Base.copy(set::OwnSet) = set

"Write a small model once `change(model, x)` has been made, and return the file's text."
function written_after(change::Function, model = Model())
    @variable(model, x, Bin)
    @constraint(model, limit, 2 * x <= 1)
    change(model, x)
    return read(write_model(model, joinpath(mktempdir(), "m.mof.json")), String)
end

with_attribute(attribute, value) = written_after((model, x) -> MOI.set(model, attribute, value))

@testset "what may change the answer is refused by name" begin
    @refuses "a lazy-constraint callback" with_attribute(MOI.LazyConstraintCallback(), identity)
    @refuses r"own callback .*OwnCallback" with_attribute(OwnCallback(), identity)
    @refuses "OwnModelAttribute" with_attribute(OwnModelAttribute(), 1)
    @refuses "OwnVariableAttribute" written_after() do model, x
        return MOI.set(model, OwnVariableAttribute(), x, 1)
    end
    @refuses "OwnConstraintAttribute" written_after() do model, x
        return MOI.set(model, OwnConstraintAttribute(), model[:limit], 1)
    end
    @refuses "an optimize hook" written_after((m, x) -> set_optimize_hook(m, identity))
    @refuses "@NLconstraint" written_after((m, x) -> @NLconstraint(m, sin(x) <= 1))
    @refuses "@NLobjective" written_after((m, x) -> @NLobjective(m, Min, sin(x)))
    @refuses "a nonlinear block" written_after() do model, x
        nonlinear = MOI.Nonlinear.Model()
        MOI.Nonlinear.set_objective(nonlinear, :(sin($(index(x)))))
        evaluator = MOI.Nonlinear.Evaluator(nonlinear, MOI.Nonlinear.ExprGraphOnly(), [index(x)])
        return MOI.set(model, MOI.NLPBlock(), MOI.NLPBlockData(evaluator))
    end
    @refuses r"the set .*OwnSet" written_after((m, x) -> @constraint(m, x in OwnSet()))
    @refuses "Complex" written_after((m, x) -> @constraint(m, im * x == 1))
    @refuses "GenericModel{Float32}" write_model(GenericModel{Float32}(), "m.mof.json")
    storage = MOI.Utilities.UniversalFallback(MOI.Utilities.Model{Float64}())
    with_callbacks = direct_model(MOI.Utilities.MockOptimizer(storage))
    @refuses "a direct model" write_model(with_callbacks, "m.mof.json")
end

@testset "what cannot change the answer is left out" begin
    plain = written_after((model, x) -> nothing)
    @test with_attribute(MOI.HeuristicCallback(), identity) == plain
    @test with_attribute(MOI.UserCutCallback(), identity) == plain
    @test written_after((m, x) -> @NLexpression(m, sin(x))) == plain
    @test written_after((m, x) -> (m.ext[:data] = 1)) == plain
    @test written_after((m, x) -> set_time_limit_sec(m, 1), Model(HiGHS.Optimizer)) == plain
    @test written_after((m, x) -> nothing, direct_model(HiGHS.Optimizer())) == plain
end
