# Constraints over binaries in whole numbers, so that a point is checked with no tolerance.

const Exact = Rational{BigInt}

"""
    as_written(number) -> Rational{BigInt}

The number that the user meant. Integers and rationals are taken as they are. A float within two
units in the last place of a decimal of 12 digits, or else of a simple fraction, is that number:
`0.1 + 0.2` is 3/10 and `1 / 3` is a third. Any other float is the decimal that Julia prints.
"""
function as_written(number::Float64)
    isinteger(number) && abs(number) <= maxintfloat() && return Exact(Int(number))
    tolerance = 2 * eps(number)
    short = @sprintf("%.11e", number)
    abs(parse(Float64, short) - number) <= tolerance && return parse_decimal(short)
    fraction = rationalize(BigInt, number; tol = tolerance)
    # Fractions this simple are so sparse that one float in a million is near one by chance.
    0 < abs(numerator(fraction)) * denominator(fraction) <= 10^9 && return fraction
    return parse_decimal(string(number))
end

as_written(number::Union{Integer,Rational}) = Exact(number)
as_written(number::Union{Float16,Float32,BigFloat}) = parse_decimal(string(number))
as_written(number::Real) = as_written(Float64(number))

function parse_decimal(text::String)
    whole, decimals, exponent = match(r"^(-?\d+)\.(\d+)(?:e([-+]?\d+))?$", text)
    power = parse(Int, something(exponent, "0")) - length(decimals)
    return parse(BigInt, whole * decimals) * Exact(10)^power
end

"Split numbers into their greatest common step, and the whole multiples of it that they are."
function whole_multiples(numbers::AbstractVector)
    exact = Exact[as_written(number) for number in numbers]
    step = reduce(gcd, exact; init = zero(Exact))
    iszero(step) && return one(Exact), zeros(BigInt, length(exact))
    return step, BigInt[numerator(number / step) for number in exact]
end

"`lower <= sum(coefficients .* x[columns]) <= upper`, for binaries `x`."
struct WholeConstraint
    columns::Vector{Int}
    coefficients::Vector{BigInt}
    lower::BigInt
    upper::BigInt
end

"The least and the greatest sum that binaries can make of these coefficients."
function reach(coefficients::Vector{BigInt})
    return sum(filter(<(0), coefficients)), sum(filter(>(0), coefficients))
end

"The constraint in whole numbers that admits the same points as the one given."
function whole_constraint(columns::Vector{Int}, numbers::AbstractVector, lower::Real, upper::Real)
    step, coefficients = whole_multiples(numbers)
    least, greatest = reach(coefficients)
    in_steps(bound) = isfinite(bound) ? as_written(bound) / step : Exact(Int(sign(bound)), 0)
    return WholeConstraint(
        columns,
        coefficients,
        ceil(BigInt, clamp(in_steps(lower), Exact(least), Exact(greatest + 1))),
        floor(BigInt, clamp(in_steps(upper), Exact(least - 1), Exact(greatest))),
    )
end

activity(coefficients::Vector{BigInt}, bits::Vector{Int}) = sum(coefficients[bits.==1])

function holds(constraint::WholeConstraint, point::Vector{Int})
    total = activity(constraint.coefficients, point[constraint.columns])
    return constraint.lower <= total <= constraint.upper
end

"The least whole divisor that brings every coefficient within `limit`."
function divisor(coefficients::Vector{BigInt}, limit::Integer)
    return cld(maximum(abs, coefficients; init = big(1)), limit)
end

"""
    relaxation(constraint, limit) -> Vector{WholeConstraint}

Constraints with no coefficient beyond `limit`, which admit every point that `constraint` does.
Binaries are never negative, so rounding the coefficients down can only lower a sum, and rounding
them up can only raise it.
"""
function relaxation(constraint::WholeConstraint, limit::Integer)
    (; columns, coefficients, lower, upper) = constraint
    unit = divisor(coefficients, limit)
    unit == 1 && return [constraint]
    down, up = fld.(coefficients, unit), cld.(coefficients, unit)
    return [
        WholeConstraint(columns, down, first(reach(down)), fld(upper, unit)),
        WholeConstraint(columns, up, cld(lower, unit), last(reach(up))),
    ]
end

"""
    cover_cut(constraint, point) -> WholeConstraint

A constraint that removes `point`, which breaks `constraint`, and no point that keeps it. A cover
is a set of variables whose values break the constraint whatever the others are. The cut says that
one of them must change.
"""
function cover_cut(constraint::WholeConstraint, point::Vector{Int})
    (; columns, coefficients, lower, upper) = constraint
    bits = point[columns]
    total = activity(coefficients, bits)
    excess, direction = total > upper ? (total - upper, 1) : (lower - total, -1)
    relief = direction .* coefficients .* (2 .* bits .- 1)
    cover = Int[]
    for k in sortperm(relief)
        if relief[k] >= excess
            push!(cover, k)
        elseif relief[k] > 0
            excess -= relief[k]
        end
    end
    signs = BigInt[2 * bits[k] - 1 for k in cover]
    least, greatest = reach(signs)
    return WholeConstraint(columns[cover], signs, least, greatest - 1)
end
