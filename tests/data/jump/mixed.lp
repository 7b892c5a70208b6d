minimize
obj: -1.5 + 3 chairs + 4 tables + 1.25 overtime + 6 hire - 0.5 debt + 0.75 shift + 1 rent
subject to
labour: 2 chairs + 5 tables + 1 shift - 8 hire - 1 overtime <= 20
credit: -1 balance + 1 debt <= 0
demand: 1 chairs + 2 tables >= 13
cash: -1 chairs + 3 tables + 1 balance + 1 rent = -9
c1: -1 <= 1 shift + 1 hire <= 2
Bounds
0 <= chairs <= 10
tables >= 0
-3 <= shift <= 3
0 <= overtime <= 4.5
balance free
-infinity <= debt <= 0
rent = 2.5
General
chairs
tables
shift
Binary
hire
End
