"""Queens as exact cover: branch on the row or column that is tightest, and has failed most."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from quboard.core.model import Array
from quboard.engines.compiled import kernel
from quboard.engines.search.walks import DEPTH, DONE, TRAIL, Walk
from quboard.problems.queens import Queens

_FILLED = 1 << 30
_NONE = 1 << 62
_SCALE = 2.0**36


class _BoardState(NamedTuple):
    lines: Array
    """Each open cell's row, column and two diagonals. The 2n rows and columns come first."""
    start: Array
    members: Array
    """Each line's cells."""
    alive: Array
    room: Array
    """How many live cells each row and column has, plus _FILLED once it has its queen."""
    failures: Array
    ease: Array
    """One over each line's failures, since multiplying is faster than dividing."""
    trail: Array
    mark: Array
    chosen: Array


def queens_walk(puzzle: Queens, rng: np.random.Generator | None = None) -> Walk:
    """A walk over the puzzle's solutions. With ``rng``, it breaks ties at random."""
    n, open_cells = puzzle.n, np.flatnonzero(puzzle.open_cells())
    row, column = np.divmod(open_cells if rng is None else rng.permutation(open_cells), n)
    lines = np.stack([row, n + column, 3 * n + row - column, 4 * n + row + column], axis=1)
    sizes = np.bincount(lines.ravel(), minlength=6 * n)
    members = np.argsort(lines.ravel(), kind="stable") // 4
    failures = np.ones(2 * n) if rng is None else 1 + rng.random(2 * n) / 100
    # Unsigned indices spare Numba its test for negative ones.
    state = _BoardState(
        lines.astype(np.uint32),
        np.append(0, sizes.cumsum()).astype(np.uint32),
        members.astype(np.uint32),
        np.ones(len(row), bool),
        sizes[: 2 * n].astype(np.int32),
        failures,
        1 / failures,
        trail=np.zeros(len(row) + 1, np.uint32),
        mark=np.zeros(n + 1, np.int32),
        chosen=np.zeros(n + 1, np.int32),
    )
    return Walk(_step, state, (n,))


@kernel
def _step(state: _BoardState, cursor: Array, nodes: int, found: Array) -> int:
    lines, start, members, alive, room, failures, ease, trail, mark, chosen = state
    n, depth, killed, count = len(room) // 2, cursor[DEPTH], cursor[TRAIL], 0
    while nodes > 0 and count < len(found) and not cursor[DONE]:
        nodes -= 1
        # A key is a score with the line's number in its low 12 bits, so that the least is
        # found without a branch. An empty line scores 0, and one with a single cell 1.
        least_key = _NONE
        for k in range(2 * n):
            score = int(room[k] * ease[k] * _SCALE) + 2 if room[k] > 1 else room[k]
            least_key = min(least_key, score << 12 | k if room[k] < _FILLED else _NONE)
        line = -1 if least_key == _NONE else least_key & 4095
        if least_key >> 12 == 0:
            failures[line] += 1
            ease[line], line = 1 / failures[line], -1
        if line >= 0:
            # Of the line's cells, take the one whose crossing line needs it most.
            cell, least = -1, np.inf
            for k in range(start[line], start[line + 1]):
                other = members[k]
                crossing = lines[other, 1 if line < n else 0]
                if alive[other] and room[crossing] * ease[crossing] < least:
                    cell, least = other, room[crossing] * ease[crossing]
            mark[depth], chosen[depth] = killed, cell
            depth += 1
            for side in range(4):
                for k in range(start[lines[cell, side]], start[lines[cell, side] + 1]):
                    other = members[k]
                    # Kept on the trail only if it was alive; a branch here would mostly mispredict.
                    trail[killed] = other
                    killed += alive[other]
                    alive[other] = False
            for other in trail[mark[depth - 1] : killed]:
                room[lines[other, 0]] -= 1
                room[lines[other, 1]] -= 1
            room[lines[cell, 0]] += _FILLED
            room[lines[cell, 1]] += _FILLED
            continue
        if depth == n:
            for k in range(n):
                found[count, lines[chosen[k], 0]] = lines[chosen[k], 1] - n + 1
            count += 1
        if depth == 0:
            cursor[DONE] = 1
            break
        # Take the last queen back, and rule its cell out for the rest of that level.
        depth -= 1
        cell = chosen[depth]
        while killed > mark[depth]:
            killed -= 1
            other = trail[killed]
            alive[other] = True
            room[lines[other, 0]] += 1
            room[lines[other, 1]] += 1
        alive[cell], trail[killed] = False, cell
        killed += 1
        room[lines[cell, 0]] -= _FILLED + 1
        room[lines[cell, 1]] -= _FILLED + 1
    cursor[DEPTH], cursor[TRAIL] = depth, killed
    return count
