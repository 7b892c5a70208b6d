/* The peer for count: plain bitmask backtracking, with mirror symmetry on the first row. */
#include <stdio.h>
#include <stdlib.h>

static unsigned board;

static long complete(unsigned taken, unsigned falling, unsigned rising) {
    if (taken == board) return 1;
    long total = 0;
    for (unsigned open = board & ~(taken | falling | rising); open; open &= open - 1) {
        unsigned queen = open & -open;
        total += complete(taken | queen, (falling | queen) << 1, (rising | queen) >> 1);
    }
    return total;
}

int main(int argc, char **argv) {
    if (argc != 2) return 2;
    int n = atoi(argv[1]);
    long total = 0;
    board = (1u << n) - 1;
    for (int column = 0; 2 * column < n; column++) {
        unsigned queen = 1u << column;
        total += complete(queen, queen << 1, queen >> 1) * (2 * column + 1 == n ? 1 : 2);
    }
    printf("%ld\n", total);
    return 0;
}
