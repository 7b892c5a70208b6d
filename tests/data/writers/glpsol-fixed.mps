* Problem:    sample
* Class:      MIP
* Rows:       5
* Columns:    5 (4 integer, 2 binary)
* Non-zeros:  12
* Format:     Fixed MPS
*
NAME          sample
ROWS
 N  gain
 E  room
 G  link
 L  pick
 L  empty
COLUMNS
    M0000001  'MARKER'                 'INTORG'
    x[0]      gain                 3   room                 1
    x[0]      pick                 1
    x[1]      gain                 5   pick                 1
    k         gain                 2   room                 2
    m         gain                 4   link                -1
    m         pick                 1
    M0000002  'MARKER'                 'INTEND'
    z         gain                -6   link                 1
RHS
    RHS1      room               1.1   link              -2.5
    RHS1      pick                 4   empty                3
RANGES
    RNG1      room               6.2
BOUNDS
 UP BND1      x[0]                 1
 UP BND1      x[1]                 1
 LO BND1      k                   -3
 UP BND1      k                    5
 PL BND1      m       
 MI BND1      z       
 UP BND1      z                    3
ENDATA
