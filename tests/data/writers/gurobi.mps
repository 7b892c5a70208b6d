NAME 
OBJSENSE MAX
ROWS
 N  OBJ
 E  room    
 G  link    
 L  empty   
LAZYCONS 2
 L  pick    
COLUMNS
    MARKER    'MARKER'                 'INTORG'
    x[0]      OBJ       3
    x[0]      room      1
    x[0]      pick      1
    x[1]      OBJ       5
    x[1]      pick      1
    k         OBJ       2
    k         room      2
    m         OBJ       4
    m         link      -1
    m         pick      1
    MARKER    'MARKER'                 'INTEND'
    z         OBJ       -6
    z         link      1
    Rgroom    room      1
RHS
    RHS1      OBJ       -7
    RHS1      room      7.3
    RHS1      link      -2.5
    RHS1      pick      4
    RHS1      empty     3
BOUNDS
* Note: variable lower bounds are 0 unless specified otherwise
 BV BND1      x[0]    
 BV BND1      x[1]    
 LO BND1      k         -3
 UP BND1      k         5
 LI BND1      m         0
 MI BND1      z       
 UP BND1      z         3
 UP BND1      Rgroom    6.1999999999999993e+00
ENDATA
