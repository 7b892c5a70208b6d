# Minimise over binaries with a floating-point solver, and accept only what it can prove.
#
# Solvers' tolerances are relative, so whole numbers do not escape them: Cbc says "infeasible"
# wrongly from coefficients of 1e7, and GLPK misses the optimum at costs of 1e7. A proof therefore
# comes only from a relaxation in small whole numbers, which for most models is the model itself.
# Each point is checked exactly. One that fails, or that settles nothing, is cut off.

const COEFFICIENT_LIMIT = 10^5
const COST_LIMIT = 10^6

# A relaxation can admit exponentially many points that the model does not.
const ROUND_LIMIT = 50

const TOO_FINE = (
    stop = :finished,
    reason = "The numbers have more digits than the solver's arithmetic can carry a proof for. " *
             "Round them to a coarser step.",
)
const GAP_LEFT = (
    stop = :finished,
    reason = "The solver stopped without a bound that proves its point best. Set its gap to 0.",
)

"""
The state of a minimisation. No solution costs less than `bound`, which is infinite if there is
no solution. `cuts` remove only points that break a constraint or cost no less than `best`.
"""
mutable struct Search
    const constraints::Vector{WholeConstraint}
    const costs::Vector{BigInt}
    const cuts::Vector{WholeConstraint}
    best::Union{Nothing,Vector{Int}}
    bound::Exact
end

function Search(constraints::Vector{WholeConstraint}, costs::Vector{BigInt})
    return Search(constraints, costs, WholeConstraint[], nothing, first(reach(costs)))
end

function best_cost(search::Search)
    return search.best === nothing ? Exact(1, 0) : Exact(activity(search.costs, search.best))
end

is_proved(search::Search) = search.bound >= best_cost(search)

"Keep `point` if it is the best solution so far, and cut it off. Returns whether it is a solution."
function examine!(search::Search, point::Vector{Int})
    broken = filter(constraint -> !holds(constraint, point), search.constraints)
    if !isempty(broken)
        append!(search.cuts, cover_cut(constraint, point) for constraint in broken)
        return false
    end
    if activity(search.costs, point) < best_cost(search)
        search.best = point
    end
    least, most = first(reach(search.costs)), numerator(best_cost(search)) - 1
    cheaper = WholeConstraint(collect(eachindex(point)), search.costs, least, most)
    push!(search.cuts, cover_cut(cheaper, point))
    return true
end

"Give the solver these constraints and costs. Numbers beyond the limits are scaled, as floats."
function minimise(
    constraints::Vector{WholeConstraint},
    costs::Vector{BigInt},
    options::Options,
    deadline::Float64,
)
    if any(constraint -> constraint.lower > constraint.upper, constraints)
        return Claim(termination = INFEASIBLE)
    end
    model = Model()
    set_string_names_on_creation(model, false)
    @variable(model, x[1:length(costs)], Bin)
    for (; columns, coefficients, lower, upper) in constraints
        least, greatest = reach(coefficients)
        lower <= least && greatest <= upper && continue
        unit = divisor(coefficients, COEFFICIENT_LIMIT)
        low = lower > least || lower == upper ? Float64(lower / unit) : -Inf
        high = upper < greatest || lower == upper ? Float64(upper / unit) : Inf
        add_range!(model, weighted_sum(coefficients ./ unit, x[columns]), low, high)
    end
    if num_constraints(model; count_variable_in_set_constraints = false) == 0
        # Solvers disagree about a model with no constraints, and it needs none of them.
        point = Float64.(costs .< 0)
        return Claim(; termination = OPTIMAL, point, bound = first(reach(costs)))
    end
    set_objective(model, MIN_SENSE, weighted_sum(costs ./ divisor(costs, COST_LIMIT), x))
    return run_optimizer!(model, options, deadline)
end

bits(claim::Claim) = Int[entry > 0.5 for entry in claim.point]

"The least whole cost that a solver's bound leaves possible, allowing for its tolerance."
function trusted_bound(bound::Float64, options::Options)
    # GLPK, the loosest of the other solvers, prunes within 1e-7 of the objective.
    tolerance = is_bundled(options) ? 1e-9 : 2e-7
    return ceil(BigInt, bound - 0.01 - tolerance * abs(bound))
end

"Raise the bound and collect points from the relaxation. Returns why it stopped, if unproved."
function prove!(search::Search, options::Options, deadline::Float64)
    relaxed = WholeConstraint[
        part for whole in search.constraints for part in relaxation(whole, COEFFICIENT_LIMIT)
    ]
    unit = divisor(search.costs, COST_LIMIT)
    costs = fld.(search.costs, unit)
    halfway = (clock() + deadline) / 2
    for _ in 1:ROUND_LIMIT
        claim = minimise([relaxed; search.cuts], costs, options, deadline)
        if says_infeasible(claim)
            search.bound = best_cost(search)
            return nothing
        end
        is_solution = claim.point !== nothing && examine!(search, bits(claim))
        if isfinite(claim.bound)
            bound = Exact(unit * trusted_bound(claim.bound, options))
            search.bound = min(max(search.bound, bound), best_cost(search))
        end
        is_proved(search) && return nothing
        claim.termination == OPTIMAL && claim.point !== nothing || return unproved(claim)
        is_solution && claim.bound < activity(costs, bits(claim)) - 0.99 && return GAP_LEFT
        # The rest of the time is for `improve!`.
        clock() < halfway || break
    end
    return TOO_FINE
end

"Look for a better point with all the digits that floats hold. No bound from this is trusted."
function improve!(search::Search, options::Options, deadline::Float64)
    for _ in 1:ROUND_LIMIT
        claim = minimise([search.constraints; search.cuts], search.costs, options, deadline)
        is_solution = claim.point !== nothing && examine!(search, bits(claim))
        claim.termination == TIME_LIMIT && return unproved(claim)
        (is_solution || claim.point === nothing) && break
    end
    return TOO_FINE
end

"Search until `deadline`. Returns `nothing` after a proof, and else the `stop` and `reason`."
function search!(search::Search, options::Options, deadline::Float64)
    shortfall = prove!(search, options, deadline)
    if shortfall === TOO_FINE
        shortfall = improve!(search, options, deadline)
    end
    return is_proved(search) ? nothing : shortfall
end
