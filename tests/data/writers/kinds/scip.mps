* SCIP STATISTICS
*   Problem name     : model
*   Variables        : 6 (1 binary, 0 integer, 0 implicit integer, 5 continuous)
*   Constraints      : 9
NAME          model
OBJSENSE
  MIN
ROWS
 N  Obj 
 G  c1 
 L  c2 
 G  c3 
 L  indlin_on 
 L  indlin_off 
COLUMNS
    INTSTART      'MARKER'                                'INTORG'                               
    b             Obj                                  1 
    INTEND        'MARKER'                                'INTEND'                               
    x             c1                                   1  Obj                                  1 
    x             c2                                   0  indlin_off                          -1 
    x             indlin_on                            1 
    y             c1                                   1  c2                                   0 
    y             Obj                                  1  indlin_on                            2 
    y             c3                                   0 
    z             Obj                                  1  c3                                   0 
    z             c2                                  -2  indlin_off                           1 
RHS
    RHS           c1                                   1  c2                                   7 
    RHS           c3                                  -7  indlin_on                            3 
    RHS           indlin_off                          -1 
BOUNDS
 BV Bound         b                                      
 UP Bound         y                                    4 
 UP Bound         z                                    4 
 UP Bound         x                                    4 
SOS
 S1 one 
    y                                 -1.5
    x                                    0
 S2 two 
    y                                 -1.5
    x                                    0
    z                                    3
QCMATRIX c2
    x             x                                  0.5 
    x             x                                  0.5 
    x             y                                  1.5 
    y             x                                  1.5 
QCMATRIX c3
    y             z                                 -0.5 
    z             y                                 -0.5 
INDICATORS
 IF indlin_on     b                                    1 
 IF indlin_off    b                                    0 
ENDATA