\* sample *\
Maximize
OBJ: 3 bin + 5 end + 2 k + 4 max - 6 z
Subject To
_C1: bin + 2 k >= 1.1
_C2: bin + 2 k <= 7.3
_dummy: __dummy = 0
empty: __dummy <= 3
link: - max + z >= -2.5
pick: bin + end + max <= 4
Bounds
 -3 <= k <= 5
 0 <= max
 -inf <= z <= 3
Generals
k
max
Binaries
bin
end
End
