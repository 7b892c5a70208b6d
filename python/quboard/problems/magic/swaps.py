"""Make a magic square one line at a time, by swaps that leave the finished lines' sums alone.

Which swaps finish a line is a small subset-sum problem, left to the caller.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from quboard.core.model import Array
from quboard.problems.magic.board import MagicBoard

_OFFERED = 32
_PARTNERS = 4000
_STIRRED_CELLS = 48
_STIRS = 12
_DEAD_ENDS = 6


@dataclass(frozen=True)
class Swaps:
    """Swaps on offer for one line: swap k exchanges ``inside[k]`` with ``outside[k]``.

    A choice must touch no cell twice, and its ``gain``s must add up to ``need``.
    """

    inside: Array
    outside: Array
    gain: Array
    need: int

    def reach(self) -> list[tuple[list[int], int]]:
        """For each inside cell in turn: its swaps, and the totals within reach so far.

        The totals are the set bits of an integer, shifted by ``origin``. Two swaps may here
        share an outside cell, so a total that is out of reach is certainly impossible.
        """
        totals, steps, gain = 1 << self.origin, [], self.gain.tolist()
        for cell in np.unique(self.inside):
            before, swaps = totals, np.flatnonzero(self.inside == cell).tolist()
            for k in swaps:
                totals |= before << gain[k] if gain[k] > 0 else before >> -gain[k]
            steps.append((swaps, totals))
        return steps

    @property
    def origin(self) -> int:
        return abs(self.need) - int(self.gain[self.gain < 0].sum())

    @property
    def hopeless(self) -> bool:
        return not len(self.gain) or not self.reach()[-1][1] >> (self.origin + self.need) & 1

    def choose(self) -> Array | None:
        """A choice found by walking ``reach`` backwards, if the one that it finds is allowed."""
        steps, left, chosen = self.reach(), self.origin + self.need, []
        earlier = [1 << self.origin, *(totals for _, totals in steps)]
        for (swaps, _), totals in zip(steps[::-1], earlier[-2::-1], strict=True):
            if not totals >> left & 1:
                rests = ((k, left - int(self.gain[k])) for k in swaps)
                swap, left = next(
                    (k, rest) for k, rest in rests if rest >= 0 and totals >> rest & 1
                )
                chosen.append(swap)
        return np.array(chosen) if len(set(self.outside[chosen])) == len(chosen) else None


Chooser = Callable[[Swaps], Array | None]


class PartialSquare:
    """A square that holds every value once and keeps the clues, with some lines finished."""

    def __init__(self, puzzle: MagicBoard, rng: np.random.Generator) -> None:
        n = puzzle.n
        self.total, self.lines, self.rng = puzzle.total, puzzle.lines(), rng
        self.values = _deal(puzzle, rng)
        self.movable = puzzle.clues() == 0
        self.through = puzzle.lines_through()
        # The spare last entry stands for "no line", and is never finished.
        self.finished = np.zeros(len(self.lines) + 1, bool)
        # Diagonals first, as they cross everything; then the lines with the most clues.
        freedom = self.movable[self.lines].sum(axis=1) + rng.random(len(self.lines))
        rows, columns = np.argsort(freedom[:n]), n + np.argsort(freedom[n : 2 * n])
        self.order = np.concatenate([[2 * n, 2 * n + 1], rows, columns])

    def finish(self, choose: Chooser, go_on: Callable[[int], bool]) -> Array | None:
        """The magic square, or None after too many dead ends or once ``go_on`` says no.

        ``go_on`` is told how many lines are finished.
        """
        n, dead_ends = self.lines.shape[1], 0
        while dead_ends < _DEAD_ENDS + n and go_on(int(self.finished.sum())):
            waiting = self.order[~self.finished[self.order]]
            if not len(waiting):
                return self.values.reshape(n, n)
            if not self._finish_line(waiting[0], choose):
                dead_ends += 1
                self._reopen_near(waiting[0])
        return None

    def _finish_line(self, line: int, choose: Chooser) -> bool:
        for _ in range(_STIRS):
            if need := self.total - int(self.values[self.lines[line]].sum()):
                swaps = self._offer(line, need)
                chosen = None if swaps.hopeless else choose(swaps)
                if chosen is None:
                    if self._stir():
                        continue
                    break
                self._swap(swaps.inside[chosen], swaps.outside[chosen])
            self.finished[line] = True
            return True
        return False

    def _swap(self, first: Array, second: Array) -> None:
        self.values[first], self.values[second] = self.values[second], self.values[first]

    def _harmless(self, line: int) -> tuple[Array, Array]:
        """Swaps between this line and the rest whose two cells lie on the same finished lines."""
        n = self.lines.shape[1]
        # Partners come from a few open lines. Once the rows are finished, a cell has only one
        # partner in each column, so more columns are needed.
        start, most = (n, _PARTNERS // n) if n <= line < 2 * n else (0, _PARTNERS * 10 // n**2)
        parallel = np.setdiff1d(start + np.flatnonzero(~self.finished[start : start + n]), line)
        partners = self.lines[self.rng.permutation(parallel)[: max(most, 2)]]
        sides = self.lines[line], np.setdiff1d(partners, self.lines[line])
        inside, outside = (cells[self.movable[cells]] for cells in sides)
        alike = self._held(inside)[:, None] == self._held(outside)
        return np.repeat(inside, alike.sum(axis=1)), np.broadcast_to(outside, alike.shape)[alike]

    def _held(self, cells: Array) -> Array:
        """For each cell, a number that stands for the finished lines through it."""
        through = self.through[cells]
        return np.where(self.finished[through], through + 1, 0) @ len(self.finished) ** np.arange(4)

    def _offer(self, line: int, need: int) -> Swaps:
        inside, outside = self._harmless(line)
        gain = self.values[outside] - self.values[inside]
        offered = np.arange(len(gain))
        if len(gain) > _OFFERED:
            # Swaps that each cover most of what is left get near the sum; small ones land on it.
            noise = self.rng.random(len(gain))
            picks, left, unused = [], need, np.ones(len(gain), bool)
            while left and unused.any():
                best = np.where(unused, np.abs(gain - left) + noise, np.inf).argmin()
                if abs(left - gain[best]) >= abs(left):
                    break
                picks.append(best)
                left -= gain[best]
                unused &= (inside != inside[best]) & (outside != outside[best])
            small = np.argpartition(np.abs(gain) * (1 + noise), _OFFERED)[:_OFFERED]
            offered = np.union1d(np.array(picks, int), small)
        return Swaps(inside[offered], outside[offered], gain[offered], need)

    def _stir(self) -> bool:
        """Make pairs of swaps whose effects on the finished lines cancel, if there are any."""
        cells = self.rng.permutation(np.flatnonzero(self.movable))[:_STIRRED_CELLS]
        # Random 40-bit marks turn a swap's effect on all the finished lines into one number.
        marks = self.rng.integers(1, 2**40, len(self.finished)) * self.finished
        mark, value = marks[self.through[cells]].sum(axis=1), self.values[cells]
        first, second = np.triu_indices(len(cells), 1)
        effect = (value[second] - value[first]) * (mark[first] - mark[second])
        order = np.argsort(effect)
        partner = order[np.searchsorted(effect[order], -effect).clip(max=len(order) - 1)]
        cancelled = np.flatnonzero((effect[partner] == -effect) & (effect != 0))
        touched: set[int] = set()
        for k in self.rng.permutation(cancelled)[:4]:
            four = cells[[first[k], first[partner[k]], second[k], second[partner[k]]]]
            if len(set(four) - touched) == 4:
                touched.update(four)
                self._swap(four[:2], four[2:])
        return bool(touched)

    def _reopen_near(self, line: int) -> None:
        """Out of a dead end: reopen a finished line, most often a parallel one, and mix cells."""
        done = self.order[self.finished[self.order]]
        if len(done):
            parallel = done[done // self.lines.shape[1] == line // self.lines.shape[1]]
            near = len(parallel) and self.rng.random() < 0.8
            self.finished[self.rng.choice(parallel if near else done)] = False
        inside, outside = self._harmless(line)
        for k in self.rng.permutation(len(inside))[:2]:
            self._swap(inside[k], outside[k])


def _deal(puzzle: MagicBoard, rng: np.random.Generator) -> Array:
    """Deal the values so that each row and column gets one from each run of n, then set clues."""
    n = puzzle.n
    run = rng.permutation(n)[(rng.permutation(n)[:, None] + rng.permutation(n)) % n]
    values = np.empty(n * n, np.int64)
    values[np.argsort(run.ravel() + rng.random(n * n))] = np.arange(1, n * n + 1)
    place = np.argsort(values)
    for cell, value in zip(puzzle.places(puzzle.pins), puzzle.pins[:, 2], strict=True):
        other, displaced = place[value - 1], values[cell]
        values[cell], values[other] = value, displaced
        place[value - 1], place[displaced - 1] = cell, other
    return values
