NAME
ROWS
 N  OBJ
 L  apart
 G  senior
 E  total
 L  cover[1]
 L  cover[2]
 L  cover[3]
 L  workload[1]
 L  workload[2]
 L  workload[3]
 L  workload[4]
COLUMNS
    MARKER    'MARKER'                 'INTORG'
    x[1,1]    apart     1
    x[1,1]    total     1
    x[1,1]    cover[1]  1
    x[1,1]    workload[1] 8
    x[1,1]    OBJ       -5
    x[2,1]    apart     1
    x[2,1]    total     1
    x[2,1]    cover[1]  1
    x[2,1]    workload[2] 8
    x[2,1]    OBJ       -4
    x[3,1]    total     1
    x[3,1]    cover[1]  1
    x[3,1]    workload[3] 8
    x[3,1]    OBJ       -1
    x[4,1]    total     1
    x[4,1]    cover[1]  1
    x[4,1]    workload[4] 8
    x[4,1]    OBJ       -2
    x[1,2]    total     1
    x[1,2]    cover[2]  1
    x[1,2]    workload[1] 7.5
    x[1,2]    OBJ       -2
    x[2,2]    total     1
    x[2,2]    cover[2]  1
    x[2,2]    workload[2] 7.5
    x[2,2]    OBJ       -4
    x[3,2]    total     1
    x[3,2]    cover[2]  1
    x[3,2]    workload[3] 7.5
    x[3,2]    OBJ       -6
    x[4,2]    total     1
    x[4,2]    cover[2]  1
    x[4,2]    workload[4] 7.5
    x[4,2]    OBJ       -3
    x[1,3]    senior    1
    x[1,3]    total     1
    x[1,3]    cover[3]  1
    x[1,3]    workload[1] 10
    x[1,3]    OBJ       -1
    x[2,3]    senior    1
    x[2,3]    total     1
    x[2,3]    cover[3]  1
    x[2,3]    workload[2] 10
    x[2,3]    OBJ       -2
    x[3,3]    total     1
    x[3,3]    cover[3]  1
    x[3,3]    workload[3] 10
    x[3,3]    OBJ       -3
    x[4,3]    total     1
    x[4,3]    cover[3]  1
    x[4,3]    workload[4] 10
    x[4,3]    OBJ       -7
    MARKER    'MARKER'                 'INTEND'
RHS
    rhs       apart     1
    rhs       senior    1
    rhs       total     5
    rhs       cover[1]  2
    rhs       cover[2]  2
    rhs       cover[3]  2
    rhs       workload[1] 17.5
    rhs       workload[2] 17.5
    rhs       workload[3] 17.5
    rhs       workload[4] 17.5
    rhs       OBJ       10
RANGES
    rhs       cover[1]  1
    rhs       cover[2]  1
    rhs       cover[3]  1
    rhs       workload[1] 10
    rhs       workload[2] 10
    rhs       workload[3] 10
    rhs       workload[4] 10
BOUNDS
 BV bounds    x[1,1]
 BV bounds    x[2,1]
 BV bounds    x[3,1]
 BV bounds    x[4,1]
 BV bounds    x[1,2]
 BV bounds    x[2,2]
 BV bounds    x[3,2]
 BV bounds    x[4,2]
 BV bounds    x[1,3]
 BV bounds    x[2,3]
 BV bounds    x[3,3]
 BV bounds    x[4,3]
ENDATA
