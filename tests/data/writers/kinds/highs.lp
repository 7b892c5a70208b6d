\ File written by HiGHS .lp file handler
min
 obj: +1 x +1 y +1 s +1 n +1 u 
st
 r0: +1 x +1 y >= +1
bounds
 x <= 4
 y <= 4
 2 <= s <= 6
 2 <= n <= 7
 2.5 <= u
bin
gen
 n
semi
 s
 n
 u
end
