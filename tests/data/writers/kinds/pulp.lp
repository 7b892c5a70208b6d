\* sample *\
Minimize
OBJ: x + y + z
Subject To
_C1: x + y >= 1
Bounds
 x <= 4
 y <= 4
 z <= 4
SOS
S1:: 
 x: 0
 y: -1.5
S2:: 
 x: 0
 y: -1.5
 z: 3
End
