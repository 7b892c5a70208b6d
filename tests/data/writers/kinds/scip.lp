\ SCIP STATISTICS
\   Problem name     : model
\   Variables        : 6 (1 binary, 0 integer, 0 implicit integer, 5 continuous)
\   Constraints      : 9
Minimize
 Obj: +1 b +1 y +1 z +1 x
Subject to
 c1: +1 x +1 y >= +1
 c2: -2 z + [ +1 x * x +3 x * y ] <= +7
 c3: + [ -1 y * z ] >= -7
 on: b = 1 ->  +1 x +2 y <= +3
 off: b = 0 ->  +1 z -1 x <= -1
Bounds
 0 <= b <= 1
 0 <= y <= 4
 0 <= z <= 4
 0 <= x <= 4
Binaries
 b
SOS
 one: S1:: y:-1.5 x:0
 two: S2:: y:-1.5 x:0 z:3
End
