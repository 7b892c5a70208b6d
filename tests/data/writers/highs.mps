NAME        ortools
OBJSENSE
  MAX
ROWS
 N  COST    
 L  room    
 G  link    
 L  pick    
 L  empty   
COLUMNS
    MARK0000  'MARKER'                 'INTORG'
    c0        COST      3
    c0        room      1
    c0        pick      1
    c1        COST      5
    c1        pick      1
    c2        COST      2
    c2        room      2
    c3        COST      4
    c3        link      -1
    c3        pick      1
    MARK0001  'MARKER'                 'INTEND'
    c4        COST      -6
    c4        link      1
RHS
    RHS_V     COST      -7
    RHS_V     room      7.3000000000000007
    RHS_V     link      -2.5
    RHS_V     pick      4
    RHS_V     empty     3
RANGES
    RANGE     room      6.2000000000000011
BOUNDS
 BV BOUND     c0      
 BV BOUND     c1      
 LI BOUND     c2        -3
 UI BOUND     c2        5
 LI BOUND     c3        0
 MI BOUND     c4      
 UP BOUND     c4        3
ENDATA
