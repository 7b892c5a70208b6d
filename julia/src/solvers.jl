# Run an optimizer once on a JuMP model, and report what it claims.

"""
    Options(; solver = :highs, attributes = [], time_limit = 60, seed = 0, threads = 0,
            presolve = true)

The keywords that every `solve_` function takes.

  - `solver`: `:highs`, `:cbc`, or whatever JuMP's `set_optimizer` takes, such as `GLPK.Optimizer`
    or `optimizer_with_attributes(...)`.
  - `attributes`: `name => value` pairs for the optimizer. They override Quboard's own settings.
  - `time_limit`: seconds for building and solving together, or `Inf`.
  - `seed`: reaches HiGHS and Cbc. Seed any other optimizer through `attributes`.
  - `threads`: 0 leaves the count to the optimizer.
  - `presolve`: whether HiGHS presolves.
"""
struct Options
    optimizer::Any
    attributes::Vector{Pair{Any,Any}}
    time_limit::Float64
    seed::Int
    threads::Int
    presolve::Bool
end

const SOLVERS = Dict{Symbol,Any}(:highs => HiGHS.Optimizer, :cbc => Cbc.Optimizer)

# HiGHS and Cbc hold a seed in a 32-bit integer.
const SEED_COUNT = 2^31 - 1

function Options(;
    solver = :highs,
    attributes = (),
    time_limit = 60,
    seed = 0,
    threads = 0,
    presolve = true,
)
    if !(time_limit isa Real && time_limit >= 0)
        throw(ArgumentError("The time limit is $(repr(time_limit)). Give 0 or more seconds."))
    end
    require_count("The seed", seed)
    require_count("The thread count", threads)
    if !all(attribute -> attribute isa Pair, attributes)
        throw(ArgumentError(
            "`attributes` is $(repr(attributes)). Give a list of pairs, such as [\"name\" => 1].",
        ))
    end
    settings = Pair{Any,Any}[attributes...]
    if solver isa MOI.OptimizerWithAttributes
        prepend!(settings, solver.params)
        solver = solver.optimizer_constructor
    end
    optimizer = find_optimizer(solver)
    return Options(optimizer, settings, time_limit, seed % SEED_COUNT, threads, presolve)
end

function require_count(subject::String, count)
    if !(count isa Integer && count >= 0)
        throw(ArgumentError("$subject is $(repr(count)). Give a whole number, 0 or more."))
    end
    return
end

function find_optimizer(solver)
    solver isa Symbol && haskey(SOLVERS, solver) && return SOLVERS[solver]
    applicable(solver) && return solver
    throw(ArgumentError(
        "Unknown solver $(repr(solver)). Choose :highs or :cbc, " *
        "or give an optimizer such as HiGHS.Optimizer.",
    ))
end

"Seconds on a clock that never runs backward."
clock() = time_ns() / 1e9

is_bundled(options::Options) = options.optimizer in values(SOLVERS)

function attach_optimizer!(model::Model, options::Options)
    # HiGHS and Cbc take our models as they are, and bridges are slow to compile.
    set_optimizer(model, options.optimizer; add_bridges = !is_bundled(options))
    # A default gap, such as HiGHS's 1e-4, would call a near miss best.
    for (attribute, setting) in (MOI.Silent() => true, MOI.RelativeGapTolerance() => 0.0)
        MOI.supports(unsafe_backend(model), attribute) && set_attribute(model, attribute, setting)
    end
    configure!(model, unsafe_backend(model), options)
    for (attribute, setting) in options.attributes
        set_attribute(model, attribute, setting)
    end
    unsafe_backend(model) isa HiGHS.Optimizer && renew_highs_threads(model)
    return
end

function configure!(model::Model, ::MOI.ModelLike, options::Options)
    options.threads > 0 && set_attribute(model, MOI.NumberOfThreads(), options.threads)
    return
end

function configure!(model::Model, ::HiGHS.Optimizer, options::Options)
    options.threads > 0 && set_attribute(model, MOI.NumberOfThreads(), options.threads)
    set_attribute(model, "random_seed", options.seed)
    set_attribute(model, "presolve", options.presolve ? "choose" : "off")
    return
end

function configure!(model::Model, ::Cbc.Optimizer, options::Options)
    # One thread is its default, and a build without threads complains about the setting.
    options.threads > 1 && set_attribute(model, MOI.NumberOfThreads(), options.threads)
    # Cbc takes a seed of 0 to mean the time of day, and by default counts CPU time.
    set_attribute(model, "randomCbcSeed", options.seed + 1)
    set_attribute(model, "timeMode", "elapsed")
    # Its preprocessing can lose the optimum, even of three variables.
    set_attribute(model, "preprocess", "off")
    return
end

const HIGHS_THREADS = Ref(0)

"HiGHS keeps its threads between solves, and fails if it is then asked for another count."
function renew_highs_threads(model::Model)
    threads = get_attribute(model, MOI.NumberOfThreads())
    if threads > 0 || HIGHS_THREADS[] > 0
        HiGHS.Highs_resetGlobalScheduler(1)
    end
    HIGHS_THREADS[] = threads
    return
end

"""
What an optimizer says after one run, unchecked. `point` follows `all_variables`. `bound` is for a
minimisation, and is `-Inf` where there is none.
"""
Base.@kwdef struct Claim
    termination::MOI.TerminationStatusCode
    point::Union{Nothing,Vector{Float64}} = nothing
    bound::Float64 = -Inf
end

const NO_OPTIMUM = (INFEASIBLE, DUAL_INFEASIBLE, INFEASIBLE_OR_UNBOUNDED)

"Whether the optimizer says that a model with bounded variables has no solution."
says_infeasible(claim::Claim) = claim.termination in (INFEASIBLE, INFEASIBLE_OR_UNBOUNDED)

"Run the optimizer until `deadline`, a reading of [`clock`](@ref)."
function run_optimizer!(model::Model, options::Options, deadline::Float64)
    attach_optimizer!(model, options)
    # Copying the model in takes time that the optimizer's own limit would not count.
    MOI.Utilities.attach_optimizer(model)
    if unsafe_backend(model) isa Cbc.Optimizer && get_attribute(model, MOI.Silent())
        # Cbc reads none of its parameters for a model without integers, and would print.
        Cbc.Cbc_setLogLevel(unsafe_backend(model), 0)
    end
    seconds = deadline - clock()
    seconds > 0 || return Claim(termination = TIME_LIMIT)
    if isfinite(seconds) && MOI.supports(unsafe_backend(model), MOI.TimeLimitSec())
        set_time_limit_sec(model, seconds)
    end
    optimize!(model)
    return read_claim(model; late = clock() >= deadline)
end

lost_precision(::MOI.ModelLike) = false

"HiGHS ends in these ways when its own last check of a point fails."
function lost_precision(optimizer::HiGHS.Optimizer)
    status = HiGHS.Highs_getModelStatus(optimizer)
    if status == HiGHS.kHighsModelStatusOptimal
        return MOI.get(optimizer, MOI.PrimalStatus()) != FEASIBLE_POINT
    end
    return status in (HiGHS.kHighsModelStatusSolveError, HiGHS.kHighsModelStatusUnknown)
end

function read_claim(model::Model; late::Bool)
    imprecise = lost_precision(unsafe_backend(model))
    termination = imprecise ? NUMERICAL_ERROR : termination_status(model)
    if termination in NO_OPTIMUM
        # An "infeasible" that comes at the time limit may only mean that a step was cut short.
        return Claim(termination = late ? TIME_LIMIT : termination)
    end
    point = nothing
    if primal_status(model) == FEASIBLE_POINT
        point = Float64[value(x) for x in all_variables(model)]
    end
    return Claim(; termination, point, bound = imprecise ? -Inf : read_bound(model))
end

searched_to_the_end(::MOI.ModelLike) = false

"Cbc may leave an old bound behind when its search ends, so ask it whether a gap remains."
function searched_to_the_end(optimizer::Cbc.Optimizer)
    stopped_on_gap = Cbc.Cbc_secondaryStatus(optimizer) == 2
    return MOI.get(optimizer, MOI.TerminationStatus()) == OPTIMAL &&
           MOI.get(optimizer, MOI.RelativeGapTolerance()) == 0 &&
           !stopped_on_gap
end

function read_bound(model::Model)
    objective_sense(model) == MIN_SENSE || return -Inf
    finished = termination_status(model) == OPTIMAL
    integers = sum(num_constraints(model, VariableRef, set) for set in (MOI.ZeroOne, MOI.Integer))
    if integers == 0 || searched_to_the_end(unsafe_backend(model))
        return finished ? objective_value(model) : -Inf
    end
    bound = try
        objective_bound(model)
    catch exception
        exception isa Union{MOI.GetAttributeNotAllowed,MOI.UnsupportedAttribute} || rethrow()
        -Inf
    end
    # Until its search has begun, Cbc gives a huge number or its best point's objective.
    best = primal_status(model) == FEASIBLE_POINT ? objective_value(model) : Inf
    return abs(bound) < 1e30 && (finished || bound < best) ? bound : -Inf
end

"The `stop` and `reason` of a result that this claim left unproved."
function unproved(claim::Claim)
    if claim.termination == TIME_LIMIT
        return (stop = :time_limit, reason = "The time limit came first. Raise `time_limit`.")
    end
    return (stop = :solver, reason = "The solver ended with $(claim.termination), and no proof.")
end
