"""The annealer's compiled inner loops."""

from __future__ import annotations

import numpy as np

from quboard.engines.anneal.layout import (
    ACTIVITY,
    FIRST_SLOPE,
    HIGH,
    LOW,
    SLOPE,
    SQUARE,
    TRUE_SLOPE,
    TRUE_SQUARE,
    Layout,
)
from quboard.engines.compiled import accepts, below, helper, kernel
from quboard.model import Array

_FIRST_CYCLE = 16
_TRIES = 8
_UP, _DOWN = 1.2, 0.97


@helper
def _miss(rows: Array, r: int, activity: float) -> float:
    return max(0.0, rows[r, LOW] - activity, activity - rows[r, HIGH])


@helper
def _flip(
    start: Array, row: Array, value: Array, rows: Array, v: int, sign: float, square: int
) -> float:
    """Add ``sign`` times variable v to the activities. Returns the change in penalty, priced by
    the column ``square`` and the one after it."""
    change = 0.0
    if v >= 0:
        for k in range(start[v], start[v + 1]):
            r = row[k]
            before = _miss(rows, r, rows[r, ACTIVITY])
            rows[r, ACTIVITY] += sign * value[k]
            after = _miss(rows, r, rows[r, ACTIVITY])
            change += (after - before) * (rows[r, square] * (after + before) + rows[r, square + 1])
    return change


@helper
def _shift(start: Array, row: Array, value: Array, rows: Array, v: int, sign: float) -> None:
    """As _flip, without the pricing."""
    if v >= 0:
        for k in range(start[v], start[v + 1]):
            rows[row[k], ACTIVITY] += sign * value[k]


@helper
def _troubled(start: Array, row: Array, rows: Array, v: int) -> bool:
    """Whether variable v is in a broken row."""
    total = 0.0
    for k in range(start[v], start[v + 1]):
        total += _miss(rows, row[k], rows[row[k], ACTIVITY])
    return total > 0


@helper
def _penalty(rows: Array) -> float:
    total = 0.0
    for r in range(len(rows)):
        miss = _miss(rows, r, rows[r, ACTIVITY])
        total += miss * (rows[r, TRUE_SQUARE] * miss + rows[r, TRUE_SLOPE])
    return total


@helper
def _reprice(rows: Array) -> None:
    """Raise the search's price on broken rows, up to the formulation's, and ease the others."""
    for r in range(len(rows)):
        if _miss(rows, r, rows[r, ACTIVITY]) > 0:
            rows[r, SLOPE] = min(rows[r, SLOPE] * _UP, rows[r, TRUE_SQUARE] + rows[r, TRUE_SLOPE])
        else:
            rows[r, SLOPE] = max(rows[r, SLOPE] * _DOWN, rows[r, FIRST_SLOPE] / 50)


@kernel
def anneal(m: Layout, sweeps: int, seeds: Array, states: Array, stop: Array) -> int:
    """One read a seed. A read cools again and again, each time for twice as long, and ends
    after ``sweeps`` or at the floor. Its state is the lowest that it met."""
    start, row, value = m.column_start, m.column_row, m.column_value
    cost, choices = m.cost, m.choices
    loose, is_loose, choice_start, hole_cost = m.loose, m.is_loose, m.choice_start, m.hole_cost
    row_start, row_variable = m.row_start, m.row_variable
    groups = len(choice_start) - 1
    x = np.zeros(len(cost), np.int8)
    held, best_held = np.zeros(groups, np.int64), np.zeros(groups, np.int64)
    move, sign = np.zeros(4, np.int64), np.zeros(4)
    stream = np.zeros(1, np.uint64)

    for read in range(len(seeds)):
        stream[0], rows, state = seeds[read], m.rows.copy(), states[read]
        linear = 0.0
        for g in range(groups):
            if m.assignment:
                other = below(stream, g + 1)
                held[g] = held[other]
                held[other] = g
            else:
                held[g] = below(stream, choice_start[g + 1] - choice_start[g])
        for g in range(groups):
            v = choices[choice_start[g] + held[g]]
            _shift(start, row, value, rows, v, 1.0)
            linear += cost[v] if v >= 0 else hole_cost[0, g] + hole_cost[1, held[g]]
        for v in loose:
            x[v] = below(stream, 2)
            _shift(start, row, value, rows, v, float(x[v]))
            linear += cost[v] * x[v]

        best, cycle, step, improved = np.inf, min(_FIRST_CYCLE, sweeps), 0, True
        for sweep in range(sweeps):
            if stop[0]:
                return read
            if step == cycle:
                # The last cycle takes in what would be too short for another.
                step, cycle = 0, 2 * cycle if 6 * cycle <= sweeps - sweep else sweeps - sweep
            step += 1
            heat = m.hot * (m.cold / m.hot) ** (step / cycle)
            # Summed afresh, so that rounding cannot pile up.
            penalty = _penalty(rows)

            # Each group, each loose variable alone and paired, and a last look at the best.
            for site in range(groups + 2 * len(loose) + 1):
                tries = 1
                if site < groups:
                    # Spend the tries where something is wrong, and seldom stir the rest.
                    v = choices[choice_start[site] + held[site]]
                    if v < 0 or cost[v] > 0 or _troubled(start, row, rows, v):
                        tries = _TRIES
                    elif (site + sweep) % 4:
                        continue
                for _ in range(tries):
                    if improved and linear + penalty < best:
                        # Rare, and a feasible state must not be judged by a running sum.
                        penalty = _penalty(rows) if m.adaptive else penalty
                        if linear + penalty < best:
                            best = linear + penalty
                            for g in range(groups):
                                best_held[g] = held[g]
                            for v in loose:
                                state[v] = x[v]
                    improved = False
                    flips, gain, other, pick = 0, 0.0, 0, 0
                    if site < groups:
                        # Shift the group's 1; in an assignment, the other group takes its place.
                        first = choice_start[site]
                        other = pick = below(stream, choice_start[site + 1] - first)
                        flips = 2
                        if m.assignment:
                            pick, flips = held[other], 4
                            move[2] = choices[choice_start[other] + pick]
                            move[3] = choices[choice_start[other] + held[site]]
                        if pick == held[site]:
                            continue
                        move[0], move[1] = choices[first + held[site]], choices[first + pick]
                        for k in range(flips):
                            sign[k] = 1.0 if k % 2 else -1.0
                            if move[k] < 0:
                                column = held[site] if k in (0, 3) else pick
                                gain += sign[k] * (
                                    hole_cost[0, other if k > 1 else site] + hole_cost[1, column]
                                )
                    elif site < groups + 2 * len(loose):
                        v = loose[(site - groups) // 2]
                        flips, move[0], sign[0] = 1, v, 1.0 - 2 * x[v]
                        if (site - groups) % 2:
                            # Trade places with a neighbour in one of its rows.
                            if start[v] == start[v + 1]:
                                continue
                            r = row[start[v] + below(stream, start[v + 1] - start[v])]
                            u = row_variable[
                                row_start[r] + below(stream, row_start[r + 1] - row_start[r])
                            ]
                            if u == v or not is_loose[u] or (x[u] == x[v] and below(stream, 4)):
                                continue
                            flips, move[1], sign[1] = 2, u, 1.0 - 2 * x[u]
                    else:
                        continue

                    change = 0.0
                    for k in range(flips):
                        change += _flip(start, row, value, rows, move[k], sign[k], SQUARE)
                        gain += sign[k] * cost[move[k]] if move[k] >= 0 else 0.0
                    accepted = accepts(stream, gain + change, heat)
                    if m.adaptive or not accepted:
                        for k in range(flips):
                            _shift(start, row, value, rows, move[k], -sign[k])
                    if not accepted:
                        continue
                    if m.adaptive:
                        # Make the move again, this time at the formulation's own prices.
                        change = 0.0
                        for k in range(flips):
                            change += _flip(start, row, value, rows, move[k], sign[k], TRUE_SQUARE)
                    linear, penalty, improved = linear + gain, penalty + change, True
                    if site >= groups:
                        for k in range(flips):
                            x[move[k]] ^= 1
                    elif m.assignment:
                        held[other], held[site] = held[site], pick
                    else:
                        held[site] = pick
                    if change < 0 and site < groups:
                        break

            if best <= m.floor + m.cold * 1e-6:
                break
            if m.adaptive:
                _reprice(rows)

        for g in range(groups):
            v = choices[choice_start[g] + best_held[g]]
            if v >= 0:
                state[v] = 1
    return len(seeds)
