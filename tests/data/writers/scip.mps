* SCIP STATISTICS
*   Problem name     : _MPS_
*   Variables        : 5 (2 binary, 2 integer, 0 implicit integer, 1 continuous)
*   Constraints      : 4
NAME          _MPS_
OBJSENSE
  MAX
ROWS
 N  Obj 
 L  room 
 G  link 
 L  pick 
 L  empty 
COLUMNS
    INTSTART  'MARKER'                            'INTORG'                           
    x[0]      room                             1  Obj                              3 
    x[0]      pick                             1 
    x[1]      Obj                              5  pick                             1 
    k         Obj                              2  room                             2 
    m         Obj                              4  link                            -1 
    m         pick                             1 
    INTEND    'MARKER'                            'INTEND'                           
    z         link                             1  Obj                             -6 
RHS
    RHS       room                           7.3  link                          -2.5 
    RHS       pick                             4  empty                            3 
    RHS       Obj                             -7 
RANGES
    RANGE     room                           6.2 
BOUNDS
 BV Bound     x[1]                               
 BV Bound     x[0]                               
 LO Bound     k                               -3 
 UP Bound     k                                5 
 PL Bound     m                                  
 MI Bound     z                                  
 UP Bound     z                                3 
ENDATA