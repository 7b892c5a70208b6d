"""Magic squares by backtracking: fill the tightest line, and spend the extreme values first."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from quboard.core.model import Array
from quboard.engines.compiled import allocating_kernel, helper
from quboard.engines.search.walks import DEPTH, DONE, Walk
from quboard.engines.streams import uniform
from quboard.problems.magic import Magic


class _SquareState(NamedTuple):
    lines: Array
    through: Array
    square: Array
    used: Array
    need: Array
    """What each line still lacks of its sum. A spare last entry stands for "no line"."""
    empty: Array
    cell: Array
    options: Array
    untried: Array
    """At each depth: the cell, the values that may go in it, and how many are still to try."""
    stream: Array


def magic_walk(puzzle: Magic, rng: np.random.Generator | None = None) -> Walk:
    """A walk over the solutions of a puzzle whose clues are distinct."""
    square, lines, cells = puzzle.clues(), puzzle.lines(), puzzle.n**2
    used = np.zeros(cells + 1, bool)
    used[square] = True
    state = _SquareState(
        np.ascontiguousarray(lines),
        puzzle.lines_through() % (len(lines) + 1),
        square,
        used,
        np.append(puzzle.total - square[lines].sum(axis=1), 0),
        np.append((square[lines] == 0).sum(axis=1), 0),
        np.zeros(cells + 1, np.int64),
        np.zeros((cells + 1, cells), np.int32),
        np.zeros(cells + 1, np.int64),
        np.array([0 if rng is None else rng.integers(2**63)], np.uint64),
    )
    return Walk(_step, state, (puzzle.n, puzzle.n))


@helper
def _reachable(need: int, cells: int, sums: Array, spare: int, used: Array) -> bool:
    """Whether that many unused values might add up to ``need``. ``sums`` holds running totals."""
    within = sums[cells] <= need <= sums[spare] - sums[spare - cells]
    return within and not (cells == 1 and used[need])


@helper
def _tightest(
    need: Array, empty: Array, values: Array, sums: Array, spare: int, used: Array
) -> int:
    """The line with the fewest ways to fill it, or -1 if some line has none."""
    tightest, least = -1, np.inf
    for line in range(len(need) - 1):
        cells, lack, ways = empty[line], need[line], 0
        if not _reachable(lack, cells, sums, spare, used):
            return -1
        if cells == 0:
            continue
        low, high = lack - sums[spare] + sums[spare - cells + 1], lack - sums[cells - 1]
        for k in range(spare):
            value = values[k]
            if low <= value <= high:
                ways += cells != 2 or (2 * value != lack and not used[lack - value])
        if ways == 0:
            return -1
        score = (cells - 1) * np.log(ways + 0.5)
        if score < least:
            tightest, least = line, score
    return tightest


@allocating_kernel
def _step(state: _SquareState, cursor: Array, nodes: int, found: Array) -> int:
    lines, through, square, used, need, empty, cell, options, untried, stream = state
    size, nowhere, depth, count = len(square), len(lines), cursor[DEPTH], 0
    values, sums, rank = np.zeros(size + 1, np.int64), np.zeros(size + 1, np.int64), np.zeros(size)
    while nodes > 0 and count < len(found) and not cursor[DONE]:
        nodes -= 1
        spare = 0
        for value in range(1, size + 1):
            if not used[value]:
                values[spare], sums[spare + 1] = value, sums[spare] + value
                spare += 1
        untried[depth] = 0
        line = _tightest(need, empty, values, sums, spare, used)
        if spare == 0 and not need[:nowhere].any():
            for k in range(size):
                found[count, k] = square[k]
            count += 1
        if line >= 0:
            # Of the line's empty cells, take the one whose other lines are nearest to full.
            most = -1.0
            for place in lines[line]:
                if square[place] == 0:
                    pressure = 0.0
                    for other in through[place]:
                        pressure += 0.0 if other == nowhere else 1 / empty[other] ** 2
                    if pressure > most:
                        cell[depth], most = place, pressure
            for value in values[:spare]:
                used[value], fits = True, True
                for other in through[cell[depth]]:
                    if fits and other != nowhere:
                        fits = _reachable(need[other] - value, empty[other] - 1, sums, spare, used)
                used[value] = False
                if fits:
                    # Middling values close lines easily, so they are kept for the end.
                    key = abs(value - sums[spare] / spare) + uniform(stream) * size / 4
                    k = untried[depth]
                    while k and rank[k - 1] > key:
                        rank[k], options[depth, k] = rank[k - 1], options[depth, k - 1]
                        k -= 1
                    rank[k], options[depth, k] = key, value
                    untried[depth] += 1
        while depth and not untried[depth]:
            depth -= 1
            value, square[cell[depth]] = square[cell[depth]], 0
            used[value] = False
            for other in through[cell[depth]]:
                need[other] += value
                empty[other] += 1
        if not untried[depth]:
            cursor[DONE] = 1
            break
        untried[depth] -= 1
        value = options[depth, untried[depth]]
        square[cell[depth]], used[value] = value, True
        for other in through[cell[depth]]:
            need[other] -= value
            empty[other] -= 1
        depth += 1
    cursor[DEPTH] = depth
    return count
