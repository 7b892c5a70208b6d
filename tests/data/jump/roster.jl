include("../../../examples/roster.jl")
