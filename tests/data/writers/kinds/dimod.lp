Minimize
 obj: + 1 x + 1 y + 1 z 

Subject To 
 c0: + 1 x + 1 y  >= 1.0
 c1: - 2 z + [ + 1 x * x + 3 y * x ]  <= 7.0
 c2: + [ - 1 z * y ]  >= -7.0

Bounds
 0.0 <= x <= 4.0
 0.0 <= y <= 4.0
 0.0 <= z <= 4.0

Binary

General
 x y z
End