\* Source Pyomo model name=unknown *\

max 
gain:
+7 ONE_VAR_CONSTANT
+3 x(0)
+5 x(1)
+2 k
+4 m
-6 z

s.t.

r_l_room_:
+1 x(0)
+2 k
>= 1.1

r_u_room_:
+1 x(0)
+2 k
<= 7.3

c_l_link_:
-1 m
+1 z
>= -2.5

c_u_pick_:
+1 x(0)
+1 x(1)
+1 m
<= 4

c_u_empty_:
+0 ONE_VAR_CONSTANT
<= 3

bounds
   1 <= ONE_VAR_CONSTANT <= 1
   0 <= x(0) <= 1
   0 <= x(1) <= 1
   -3 <= k <= 5
   0 <= m <= +inf
   -inf <= z <= 3
general
  k
  m
binary
  x(0)
  x(1)
end
