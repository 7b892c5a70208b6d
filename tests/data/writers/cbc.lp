\Problem name: no_name

Minimize
OBJROW: 3 x0 + 5 x1 + 2 x2 + 4 x3 -6 x4
Subject To
room:  x0 + 2 x2 <= 7.30000
room_low: x0 + 2 x2 >= 1.10000
link:  - x3 + x4 >= -2.50000
pick:  x0 + x1 + x3 <= 4
empty:  <= 3
Bounds
 0 <= x0 <= 1
 0 <= x1 <= 1
 -3 <= x2 <= 5
x4 <= 3
 x4 Free
Integers
x0 x1 x2 x3 
End
