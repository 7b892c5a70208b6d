"""Queens as exact cover: branch on the row or column that is tightest, and has failed most."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from quboard.engines.compiled import kernel
from quboard.engines.search.walks import DEPTH, DONE, TRAIL, Walk
from quboard.model import Array
from quboard.problems.queens import Queens

_FILLED = 1 << 30


class _State(NamedTuple):
    lines: Array
    """Each open cell's row, column and two diagonals. The 2n rows and columns come first."""
    start: Array
    members: Array
    """Each line's cells."""
    alive: Array
    room: Array
    """How many live cells each row and column has, plus _FILLED once it has its queen."""
    failures: Array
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
    state = _State(
        lines.astype(np.int32),
        np.append(0, sizes.cumsum()).astype(np.int32),
        members.astype(np.int32),
        np.ones(len(row), bool),
        sizes[: 2 * n].astype(np.int32),
        np.ones(2 * n) if rng is None else 1 + rng.random(2 * n) / 100,
        trail=np.zeros(len(row), np.int32),
        mark=np.zeros(n + 1, np.int32),
        chosen=np.zeros(n + 1, np.int32),
    )
    return Walk(_step, state, (n,))


@kernel
def _step(state: _State, cursor: Array, nodes: int, found: Array) -> int:
    lines, start, members, alive, room, failures, trail, mark, chosen = state
    n, depth, killed, count = len(room) // 2, cursor[DEPTH], cursor[TRAIL], 0
    while nodes > 0 and count < len(found) and not cursor[DONE]:
        nodes -= 1
        line, least = -1, np.inf
        for k in range(2 * n):
            if room[k] == 0:
                failures[k] += 1
                line = -1
                break
            if room[k] < _FILLED:
                score = room[k] / failures[k] if room[k] > 1 else 0.0
                if score < least:
                    line, least = k, score
        if line >= 0:
            # Of the line's cells, take the one whose crossing line needs it most.
            cell, least = -1, np.inf
            for k in range(start[line], start[line + 1]):
                other = members[k]
                crossing = lines[other, 0] + lines[other, 1] - line
                if alive[other] and room[crossing] / failures[crossing] < least:
                    cell, least = other, room[crossing] / failures[crossing]
            mark[depth], chosen[depth] = killed, cell
            depth += 1
            for side in range(4):
                for k in range(start[lines[cell, side]], start[lines[cell, side] + 1]):
                    other = members[k]
                    if alive[other]:
                        alive[other], trail[killed] = False, other
                        killed += 1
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
