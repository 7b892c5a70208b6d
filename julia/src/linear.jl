# Put linear constraints, costs and fixed values into a JuMP model.

function weighted_sum(coefficients::AbstractVector, variables::AbstractVector{VariableRef})
    total = zero(AffExpr)
    for (coefficient, variable) in zip(coefficients, variables)
        iszero(coefficient) || add_to_expression!(total, Float64(coefficient), variable)
    end
    return total
end

"Add `lower <= activity <= upper`, where either bound may be infinite."
function add_range!(model::Model, activity::AffExpr, lower::Float64, upper::Float64)
    if lower == Inf || upper == -Inf
        # Nothing meets such a bound, and solvers refuse to be given one.
        return @constraint(model, zero(AffExpr) >= 1)
    elseif lower == upper
        return @constraint(model, activity == lower)
    elseif isfinite(lower) == isfinite(upper)
        return @constraint(model, activity in MOI.Interval(lower, upper))
    elseif isfinite(lower)
        return @constraint(model, activity >= lower)
    end
    return @constraint(model, activity <= upper)
end

"Fix a binary. It cannot be fixed both ways, so a contradiction becomes the constraint `name`."
function hold!(model::Model, variable::VariableRef, bit::Int; name::String)
    if is_fixed(variable) && fix_value(variable) != bit
        @constraint(model, 1 * variable == bit, base_name = name)
    else
        fix(variable, bit)
    end
    return
end
