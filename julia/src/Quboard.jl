"""
    Quboard

N-Queens, magic squares and any other 0/1 linear model, in JuMP, solved by HiGHS or Cbc.
Rows and columns count from 1.

```julia
using Quboard
solve_queens(8; pins = [(1, 2)], solver = :cbc).solution
```
"""
module Quboard

using JuMP
using SparseArrays
import Cbc
import HiGHS
import PrecompileTools

export binary_model, magic_model, queens_model, solve_binary, solve_magic, solve_queens

include("solve.jl")
include("queens.jl")
include("magic.jl")
include("binary.jl")
include("bridge.jl")

PrecompileTools.@compile_workload warm_up()

end
