NAME 
ROWS
 N  OBJ
 G  R0      
 L  on      
 L  GC1     
 L  qc0     
 G  qc1     
COLUMNS
    x         OBJ       1
    x         R0        1
    x         on        1
    x         GC1       -1
    y         OBJ       1
    y         R0        1
    y         on        2
    z         OBJ       1
    z         qc0       -2
    z         GC1       1
    MARKER    'MARKER'                 'INTORG'
    b         OBJ       1
    MARKER    'MARKER'                 'INTEND'
    s         OBJ       1
    MARKER    'MARKER'                 'INTORG'
    n         OBJ       1
    MARKER    'MARKER'                 'INTEND'
    u         OBJ       1
RHS
    RHS1      R0        1
    RHS1      qc0       7
    RHS1      qc1       -7
    RHS1      on        3
    RHS1      GC1       -1
BOUNDS
* Note: variable lower bounds are 0 unless specified otherwise
 UP BND1      x         4
 UP BND1      y         4
 UP BND1      z         4
 BV BND1      b       
 LO BND1      s         2
 SC BND1      s         6
 LO BND1      n         2
 SC BND1      n         7
 LO BND1      u         2.5
 SC BND1      u         1e+30
SOS
 S1 s0
    x            0
    y            -1.5
 S2 s1
    z            3
    x            0
    y            -1.5
QCMATRIX   qc0     
    x         x         1
    x         y         1.5
    y         x         1.5
QCMATRIX   qc1     
    y         z         -0.5
    z         y         -0.5
INDICATORS
 IF on        b         1
 IF GC1       b         0
ENDATA
