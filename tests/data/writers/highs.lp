\ File written by HiGHS .lp file handler
max
 obj: +3 c0 +5 c1 +2 c2 +4 c3 -6 c4  +7
st
 roomlo: +1 c0 +2 c2 >= +1.1000000000000001
 roomup: +1 c0 +2 c2 <= +7.3000000000000007
 link: -1 c3 +1 c4 >= -2.5
 pick: +1 c0 +1 c1 +1 c3 <= +4
 empty: <= +3
bounds
 c0 <= 1
 c1 <= 1
 -3 <= c2 <= 5
 -inf <= c4 <= 3
bin
 c0
 c1
gen
 c2
 c3
semi
end
