minimize
obj: 4 - 7 y + 1 x_1_ + [ 6 x_1_ * x_2_ - 10 x_1_ * x_3_ + 4 x_2_ ^ 2 + 3 y ^ 2 - 4 x_3_ * y ]/2
subject to
room: 2 x_1_ + 1 y <= 5
pick: 1 x_1_ + 1 x_2_ + 1 x_3_ = 2
Bounds
0 <= y <= 4
General
y
Binary
x_1_
x_2_
x_3_
End
