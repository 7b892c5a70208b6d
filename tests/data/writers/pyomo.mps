* Source:     Pyomo MPS Writer
* Format:     Free MPS
*
NAME unknown
OBJSENSE
 MAX
ROWS
 N  gain
 G  r_l_room_
 L  r_u_room_
 G  c_l_link_
 L  c_u_pick_
 L  c_u_empty_
 E  c_e_ONE_VAR_CONSTANT
COLUMNS
     x(0) gain 3
     x(0) r_l_room_ 1
     x(0) r_u_room_ 1
     x(0) c_u_pick_ 1
     x(1) gain 5
     x(1) c_u_pick_ 1
     k gain 2
     k r_l_room_ 2
     k r_u_room_ 2
     m gain 4
     m c_l_link_ -1
     m c_u_pick_ 1
     z gain -6
     z c_l_link_ 1
     ONE_VAR_CONSTANT gain 7
     ONE_VAR_CONSTANT c_e_ONE_VAR_CONSTANT 1
RHS
     RHS r_l_room_ 1.1000000000000001
     RHS r_u_room_ 7.2999999999999998
     RHS c_l_link_ -2.5
     RHS c_u_pick_ 4
     RHS c_u_empty_ 3
     RHS c_e_ONE_VAR_CONSTANT 1
BOUNDS
 BV BOUND x(0)
 BV BOUND x(1)
 LI BOUND k -3
 UI BOUND k 5
 LI BOUND m 0
 UI BOUND m 10E20
 MI BOUND z
 UP BOUND z 3
ENDATA
