\ LP format - for model browsing. Use MPS format to capture full model detail.
Minimize
  x + y + z + b + s + n + u
Subject To
 R0: x + y >= 1
 qc0: - 2 z + [ x ^2 + 3 x * y ] <= 7
 qc1: [ - y * z ] >= -7
 on: b = 1 -> x + 2 y <= 3
 GC1: b = 0 -> - x + z <= -1
Bounds
\ Note: variable lower bounds are 0 unless specified otherwise
 x <= 4
 y <= 4
 z <= 4
 2 <= s <= 6
 2 <= n <= 7
 u >= 2.5
Binaries
 b
Generals
 n
Semi-continuous
 s n u
SOS
 s0:  S1 :: x:0 y:-1.5
 s1:  S2 :: z:3 x:0 y:-1.5
End
