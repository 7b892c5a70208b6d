NAME        
ROWS
 N  Obj     
 G  r0      
COLUMNS
    x         Obj       1
    x         r0        1
    y         Obj       1
    y         r0        1
    s         Obj       1
    n         Obj       1
    u         Obj       1
RHS
    RHS_V     r0        1
BOUNDS
 UP BOUND     x         4
 UP BOUND     y         4
 LO BOUND     s         2
 SC BOUND     s         6
 LO BOUND     n         2
 SI BOUND     n         7
 LO BOUND     u         2.5
 SC BOUND     u         1e+30
ENDATA
