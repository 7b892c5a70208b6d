* Source:     Pyomo MPS Writer
* Format:     Free MPS
*
NAME unknown
OBJSENSE
 MIN
ROWS
 N  cost
 G  c_l_rows(1)_
 L  c_u_rows(2)_
 G  c_l_rows(3)_
COLUMNS
     x cost 1
     x c_l_rows(1)_ 1
     y cost 1
     y c_l_rows(1)_ 1
     z cost 1
     z c_u_rows(2)_ -2
RHS
     RHS c_l_rows(1)_ 1
     RHS c_u_rows(2)_ 7
     RHS c_l_rows(3)_ -7
BOUNDS
 LO BOUND x 0
 UP BOUND x 4
 LO BOUND y 0
 UP BOUND y 4
 LO BOUND z 0
 UP BOUND z 4
SOS
 S1 one
    x 2
    y 1
SOS
 S2 two
    x 2
    y 1
    z 3
QCMATRIX    c_u_rows(2)_
     x x 1
     x y 1.5
     y x 1.5
QCMATRIX    c_l_rows(3)_
     y z -0.5
     z y -0.5
ENDATA
