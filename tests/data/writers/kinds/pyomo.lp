\* Source Pyomo model name=unknown *\

min 
cost:
+1 x
+1 y
+1 z

s.t.

c_l_rows(1)_:
+1 x
+1 y
>= 1

c_u_rows(2)_:
-2 z
+ [
+1 x ^ 2
+3 x * y
]
<= 7

c_l_rows(3)_:
+ [
-1 y * z
]
>= -7

bounds
   0 <= x <= 4
   0 <= y <= 4
   0 <= z <= 4
SOS

one: S1::
  x:2
  y:1

two: S2::
  x:2
  y:1
  z:3

end
