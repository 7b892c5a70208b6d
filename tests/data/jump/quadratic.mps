NAME
ROWS
 N  OBJ
 L  room
 E  pick
COLUMNS
    MARKER    'MARKER'                 'INTORG'
    x[1]      room      2
    x[1]      pick      1
    x[1]      OBJ       1
    x[2]      pick      1
    x[3]      pick      1
    y         room      1
    y         OBJ       -7
    MARKER    'MARKER'                 'INTEND'
RHS
    rhs       room      5
    rhs       pick      2
    rhs       OBJ       -4
RANGES
BOUNDS
 BV bounds    x[1]
 BV bounds    x[2]
 BV bounds    x[3]
 LO bounds    y         0
 UP bounds    y         4
QUADOBJ
    x[1]      x[2]      3
    x[1]      x[3]      -5
    x[2]      x[2]      4
    x[3]      y         -2
    y         y         3
ENDATA
