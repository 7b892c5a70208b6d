\* Problem: sample *\

Maximize
 gain: + 3 x(0) + 5 x(1) + 2 k + 4 m - 6 z
\* constant term = 7 *\

Subject To
 room: + x(0) + 2 k - ~r_2 = 1.1
 link: - m + z >= -2.5
 pick: + x(0) + x(1) + m <= 4
 empty: 0 x(0) <= 3

Bounds
 0 <= ~r_2 <= 6.2
 0 <= x(0) <= 1
 0 <= x(1) <= 1
 -3 <= k <= 5
 -Inf <= z <= 3

Generals
 x(0)
 x(1)
 k
 m

End
