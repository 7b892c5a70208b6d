# Refuse the parts of a JuMP model that MathOptFormat would leave out without a word.
# What the file does hold, such as an SOS or a cone, is for its reader to take or refuse.

refuse(what::String, remedy::String) = throw(ArgumentError("Quboard does not take $what. $remedy"))

"The attributes that the file holds, or that change neither the solutions nor their objective."
const KnownAttribute = Union{
    MOI.ObjectiveSense,
    MOI.ObjectiveFunction,
    MOI.Name,
    MOI.VariableName,
    MOI.ConstraintName,
    MOI.VariablePrimalStart,
    MOI.ConstraintPrimalStart,
    MOI.ConstraintDualStart,
    MOI.NLPBlockDualStart,
    # An operator shows in the functions that use it.
    MOI.UserDefinedFunction,
}

require_known(::KnownAttribute, ::MOI.ModelLike) = nothing

function require_known(attribute, ::MOI.ModelLike)
    return refuse(
        "the attribute $(typeof(attribute)), which may change the model",
        "Leave it out, and state what it does with bounds and constraints.",
    )
end

function require_known(callback::MOI.AbstractCallback, source::MOI.ModelLike)
    # A heuristic only suggests solutions, and a user cut may remove no integer solution.
    callback isa Union{MOI.HeuristicCallback,MOI.UserCutCallback} && return
    MOI.get(source, callback) === nothing && return
    lazy = callback isa MOI.LazyConstraintCallback
    return refuse(
        lazy ? "a lazy-constraint callback" : "the solver's own callback $(typeof(callback))",
        "Leave it out, and state any constraints that it adds with @constraint.",
    )
end

function require_known(attribute::MOI.NLPBlock, source::MOI.ModelLike)
    block = MOI.get(source, attribute)
    if block !== nothing && (block.has_objective || !isempty(block.constraint_bounds))
        refuse("a nonlinear block", "State the model with @constraint and @objective.")
    end
    return
end

function require_writable(::Type{F}, ::Type{S}) where {F,S}
    has_name = applicable(MOI.FileFormats.MOF.head_name, S)
    if !(has_name || S <: Union{MOI.Indicator,MOI.Reified,MOI.Scaled,MOI.Table})
        refuse("the set $S", "State the model with linear constraints instead.")
    end
    if parentmodule(F) != MOI || any(T -> T isa Type && T <: Complex, F.parameters)
        refuse("a $F", "State the model with real linear constraints instead.")
    end
    return
end

function require_no_legacy_nonlinear(model::Model)
    nonlinear = nonlinear_model(model)
    nonlinear === nothing && return
    if !isempty(nonlinear.constraints)
        refuse("nonlinear constraints from @NLconstraint", "State linear ones with @constraint.")
    elseif nonlinear.objective !== nothing
        refuse("a nonlinear objective from @NLobjective", "State it with @objective.")
    end
    return
end

"Throw an `ArgumentError` that names the first part of the model that a file cannot hold."
function require_portable(model::Model)
    source = backend(model)
    if model.optimize_hook !== nothing
        refuse(
            "an optimize hook, which may change the model when it is solved",
            "Make the hook's changes first, then call set_optimize_hook(model, nothing).",
        )
    end
    # A solver does not list the callbacks that it has been given.
    if mode(model) == DIRECT &&
       source isa MOI.AbstractOptimizer &&
       MOI.supports(source, MOI.LazyConstraintCallback())
        refuse(
            "a direct model of $(typeof(source)), which may hide a lazy-constraint callback",
            "Build it with Model in place of direct_model.",
        )
    end
    require_no_legacy_nonlinear(model)
    attributes = Any[
        MOI.get(source, MOI.ListOfModelAttributesSet())
        MOI.get(source, MOI.ListOfVariableAttributesSet())
    ]
    for (F, S) in MOI.get(source, MOI.ListOfConstraintTypesPresent())
        require_writable(F, S)
        append!(attributes, MOI.get(source, MOI.ListOfConstraintAttributesSet{F,S}()))
    end
    foreach(attribute -> require_known(attribute, source), attributes)
    return
end

function require_portable(model::AbstractModel)
    return refuse("a $(typeof(model))", "Build the model with JuMP's Model.")
end
