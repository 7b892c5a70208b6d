*SENSE:Maximize
NAME          sample
ROWS
 N  OBJ
 G  _C1
 L  _C2
 G  link
 L  pick
 L  empty
COLUMNS
    MARK      'MARKER'                 'INTORG'
    bin       _C1        1.000000000000e+00
    bin       _C2        1.000000000000e+00
    bin       pick       1.000000000000e+00
    bin       OBJ        3.000000000000e+00
    MARK      'MARKER'                 'INTEND'
    MARK      'MARKER'                 'INTORG'
    end       pick       1.000000000000e+00
    end       OBJ        5.000000000000e+00
    MARK      'MARKER'                 'INTEND'
    MARK      'MARKER'                 'INTORG'
    k         _C1        2.000000000000e+00
    k         _C2        2.000000000000e+00
    k         OBJ        2.000000000000e+00
    MARK      'MARKER'                 'INTEND'
    MARK      'MARKER'                 'INTORG'
    max       link      -1.000000000000e+00
    max       pick       1.000000000000e+00
    max       OBJ        4.000000000000e+00
    MARK      'MARKER'                 'INTEND'
    z         link       1.000000000000e+00
    z         OBJ       -6.000000000000e+00
RHS
    RHS       _C1        1.100000000000e+00
    RHS       _C2        7.300000000000e+00
    RHS       link      -2.500000000000e+00
    RHS       pick       4.000000000000e+00
    RHS       empty      3.000000000000e+00
BOUNDS
 BV BND       bin     
 BV BND       end     
 LO BND       k         -3.000000000000e+00
 UP BND       k          5.000000000000e+00
 LO BND       max        0.000000000000e+00
 MI BND       z       
 UP BND       z          3.000000000000e+00
ENDATA
