\ SCIP STATISTICS
\   Problem name     : _MPS_
\   Variables        : 5 (2 binary, 2 integer, 0 implicit integer, 1 continuous)
\   Constraints      : 4
Maximize
 Obj: +5 x[1] +3 x[0] +2 k +4 m -6 z +7
Subject to
 room_lhs: +1 x[0] +2 k >= +1.1
 room_rhs: +1 x[0] +2 k <= +7.3
 link: -1 m +1 z >= -2.5
 pick: +1 x[0] +1 x[1] +1 m <= +4
 empty: <= +3
Bounds
 0 <= x[1] <= 1
 0 <= x[0] <= 1
 -3 <= k <= 5
 -inf <= z <= 3
Binaries
 x[1] x[0]
Generals
 k m
End
