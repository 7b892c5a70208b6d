Minimize
 obj: - 3 a - 5 b - 2 k - 4 m + 6 z - 7 

Subject To 
 low: + 1 a + 2 k  >= 1.1
 high: + 1 a + 2 k  <= 7.3
 link: + 1 z - 1 m  >= -2.5
 pick: + 1 a + 1 b + 1 m  <= 4.0

Bounds
 -3.0 <= k <= 5.0
 0.0 <= m <= 9007199254740991.0
 -1e+30 <= z <= 3.0

Binary
 a b
General
 k m
End