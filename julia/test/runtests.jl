using JuMP
using Quboard
using Random
using SparseArrays
using Test
import Cbc
import HiGHS

const SOLVERS = (:highs, :cbc)

"Test that an expression throws an ArgumentError whose message holds `cause`."
macro refuses(cause, expression)
    return esc(:(@test_throws ["ArgumentError", $cause] $expression))
end

@testset "Quboard" verbose = true begin
    parts = "files", "refusals", "script", "bridge", "puzzles", "solvers", "exact", "binary"
    @testset "$part" for part in parts
        include("$part.jl")
    end
end
