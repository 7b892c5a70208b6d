# Products and squares in the objective. MathOptFormat, LP and MPS each double some of them.

using JuMP

model = Model()
@variable(model, x[1:3], Bin)
@variable(model, 0 <= y <= 4, Int)
@constraint(model, pick, sum(x) == 2)
@constraint(model, room, y + 2 * x[1] <= 5)
@objective(
    model,
    Min,
    3 * x[1] * x[2] - 5 * x[1] * x[3] + 2 * x[2]^2 + 1.5 * y^2 - 2 * x[3] * y - 7 * y + x[1] + 4,
)
