"""Compiled local search for tours: 2-opt, or-opt with segments of any length, and kicks."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from quboard.core.model import Array
from quboard.engines.compiled import copy_into, helper, kernel
from quboard.engines.streams import accepts, below

_NEIGHBOURS = 10
_LONGEST_KICK = 30


class Cities(NamedTuple):
    """The lengths of the legs, and the cities that are worth going to from each."""

    lengths: Array
    nearest: Array
    symmetric: bool
    tolerance: float
    """A gain below this is rounding."""
    temperature: float

    @classmethod
    def of(cls, lengths: Array) -> Cities:
        """The cities between which ``lengths`` holds the legs."""
        size = len(lengths)
        tolerance = 1e-13 * float(np.abs(lengths).max())
        others = np.where(np.eye(size, dtype=bool), np.inf, lengths)
        ranked = np.sort(others, axis=1)
        return cls(
            lengths=np.ascontiguousarray(lengths),
            nearest=np.argsort(others, axis=1)[:, : min(_NEIGHBOURS, size - 1)].copy(),
            symmetric=bool(np.abs(lengths - lengths.T).max() <= tolerance / 10),
            tolerance=tolerance,
            temperature=0.3 * float(np.median(ranked[:, 4] - ranked[:, 0])),
        )


class TourWalker(NamedTuple):
    """One thread's tour."""

    order: Array
    position: Array
    kept: Array
    """The tour to go back to when a kick has not paid."""
    best: Array
    lengths: Array
    """Of the kept tour and of the best."""
    waiting: Array
    """A stack of the cities from which to look for a gain, with its height last."""
    is_waiting: Array
    stream: Array

    @classmethod
    def of(cls, order: Array, seed: int) -> TourWalker:
        """A walker that starts from the cities in this order."""
        size = len(order)
        return cls(
            order=order.copy(),
            position=np.argsort(order),
            kept=order.copy(),
            best=order.copy(),
            lengths=np.full(2, np.inf),
            waiting=np.arange(size + 1),
            is_waiting=np.ones(size, bool),
            stream=np.array([seed], np.uint64),
        )


@helper
def _wrap(position: int, size: int) -> int:
    if position < 0:
        return position + size
    return position - size if position >= size else position


@helper
def _beside(walker: TourWalker, city: int, direction: int) -> int:
    return walker.order[_wrap(walker.position[city] + direction, len(walker.order))]


@helper
def _steps(walker: TourWalker, origin: int, city: int) -> int:
    """How many legs lead from one city to the other."""
    return _wrap(walker.position[city] - walker.position[origin], len(walker.order))


@helper
def _wake(walker: TourWalker, city: int) -> None:
    if not walker.is_waiting[city]:
        walker.is_waiting[city] = True
        walker.waiting[walker.waiting[-1]] = city
        walker.waiting[-1] += 1


@helper
def _reverse(walker: TourWalker, first: int, count: int) -> None:
    """Turn round ``count`` cities from a position on, and wake those at the two cuts."""
    order, size = walker.order, len(walker.order)
    for offset in (-1, 0, count - 1, count):
        _wake(walker, order[_wrap(first + offset, size)])
    for k in range(count // 2):
        left, right = _wrap(first + k, size), _wrap(first + count - 1 - k, size)
        order[left], order[right] = order[right], order[left]
        walker.position[order[left]], walker.position[order[right]] = left, right


@helper
def _exchange_segments(walker: TourWalker, first: int, earlier: int, later: int) -> None:
    """Let two adjacent segments of the given lengths trade places, each in its own direction."""
    second = _wrap(first + earlier, len(walker.order))
    for start, count in ((first, earlier), (second, later), (first, earlier + later)):
        _reverse(walker, start, count)


@helper
def _two_opt(cities: Cities, walker: TourWalker, a: int, direction: int) -> bool:
    """Replace legs a-b and c-d with a-c and b-d, if that is shorter for some c near a."""
    lengths, size = cities.lengths, len(walker.order)
    b = _beside(walker, a, direction)
    for c in cities.nearest[a]:
        gain = lengths[a, b] - lengths[a, c]
        if gain <= 0:
            break
        d = _beside(walker, c, direction)
        if d != a and gain + lengths[c, d] - lengths[b, d] > cities.tolerance:
            first, last = (b, c) if direction > 0 else (c, b)
            start, count = walker.position[first], _steps(walker, first, last) + 1
            if 2 * count > size:
                start, count = _wrap(start + count, size), size - count
            _reverse(walker, start, count)
            return True
    return False


@helper
def _or_opt(cities: Cities, walker: TourWalker, a: int) -> bool:
    """Turn a, b..c, d..e, f into a, d..e, b..c, f, if that is shorter for some d near a."""
    lengths = cities.lengths
    b = _beside(walker, a, 1)
    for d in cities.nearest[a]:
        first_gain = lengths[a, b] - lengths[a, d]
        if first_gain <= 0:
            break
        c, earlier = _beside(walker, d, -1), _steps(walker, b, d)
        for f in cities.nearest[c]:
            gain = first_gain + lengths[c, d] - lengths[c, f]
            if gain <= 0:
                break
            e, later = _beside(walker, f, -1), _steps(walker, b, f) - earlier
            if later > 0 and gain + lengths[e, f] - lengths[e, b] > cities.tolerance:
                _exchange_segments(walker, walker.position[b], earlier, later)
                return True
    return False


@helper
def _descend(cities: Cities, walker: TourWalker) -> None:
    while walker.waiting[-1] > 0:
        walker.waiting[-1] -= 1
        city = walker.waiting[walker.waiting[-1]]
        walker.is_waiting[city] = False
        for direction in (1, -1):
            if cities.symmetric and _two_opt(cities, walker, city, direction):
                break
        else:
            _or_opt(cities, walker, city)


@helper
def _double_bridge(walker: TourWalker) -> None:
    """Turn three adjacent segments A B C into C B A, which no single exchange undoes."""
    size = len(walker.order)
    first, longest = below(walker.stream, size), min(_LONGEST_KICK, (size - 1) // 3)
    start = first
    for _ in range(3):
        count = 1 + below(walker.stream, longest)
        _reverse(walker, start, count)
        start = _wrap(start + count, size)
    _reverse(walker, first, _wrap(start - first, size))


@kernel
def iterate(cities: Cities, walker: TourWalker, kicks: int, warmth: float) -> None:
    """Descend and kick in turn. A longer tour is kept by the Metropolis rule.

    ``warmth`` scales the temperature, from 1 at the start of a run to 0 at its end.
    """
    order = walker.order
    for _ in range(kicks):
        _descend(cities, walker)
        length = 0.0
        for k in range(len(order)):
            length += cities.lengths[order[k - 1], order[k]]
        if length < walker.lengths[1]:
            walker.lengths[1] = length
            copy_into(order, walker.best)
        if accepts(walker.stream, length - walker.lengths[0], warmth * cities.temperature):
            walker.lengths[0] = length
            copy_into(order, walker.kept)
        else:
            for k in range(len(order)):
                order[k] = walker.kept[k]
                walker.position[order[k]] = k
        _double_bridge(walker)
