\ LP format - for model browsing. Use MPS format to capture full model detail.
Maximize
  3 x[0] + 5 x[1] + 2 k + 4 m - 6 z + 7 Constant
Subject To
 room: x[0] + 2 k + Rgroom = 7.3
 link: - m + z >= -2.5
 empty: <= 3
Lazy Constraints 2
 pick: x[0] + x[1] + m <= 4
Bounds
\ Note: variable lower bounds are 0 unless specified otherwise
 -3 <= k <= 5
 -infinity <= z <= 3
 Rgroom <= 6.2
 Constant = 1
Binaries
 x[0] x[1]
Generals
 k m
End
