NAME
ROWS
 N  OBJ
 L  labour
 L  credit
 G  demand
 E  cash
 L  c1
COLUMNS
    MARKER    'MARKER'                 'INTORG'
    chairs    labour    2
    chairs    demand    1
    chairs    cash      -1
    chairs    OBJ       3
    tables    labour    5
    tables    demand    2
    tables    cash      3
    tables    OBJ       4
    shift     labour    1
    shift     c1        1
    shift     OBJ       0.75
    hire      labour    -8
    hire      c1        1
    hire      OBJ       6
    MARKER    'MARKER'                 'INTEND'
    overtime  labour    -1
    overtime  OBJ       1.25
    balance   credit    -1
    balance   cash      1
    debt      credit    1
    debt      OBJ       -0.5
    rent      cash      1
    rent      OBJ       1
RHS
    rhs       labour    20
    rhs       credit    0
    rhs       demand    13
    rhs       cash      -9
    rhs       c1        2
    rhs       OBJ       1.5
RANGES
    rhs       c1        3
BOUNDS
 LO bounds    chairs    0
 UP bounds    chairs    10
 LO bounds    tables    0
 PL bounds    tables
 LO bounds    shift     -3
 UP bounds    shift     3
 BV bounds    hire
 LO bounds    overtime  0
 UP bounds    overtime  4.5
 FR bounds    balance
 MI bounds    debt
 UP bounds    debt      0
 FX bounds    rent      2.5
ENDATA
