"""Recognise an assignment that is a travelling salesman's tour, and search it as one."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from quboard.core.model import Array
from quboard.engines.anneal.anytime import SLICE, Offer, Search
from quboard.engines.anneal.assignment import exchanges
from quboard.engines.anneal.assignment.matrices import AssignmentCosts

_SMALLEST = 8
"""Fewer cities leave no room for a double bridge, and swaps settle them at once."""


@dataclass(frozen=True, eq=False)
class Tour:
    """An assignment of cities to the stops of a round trip."""

    lengths: Array
    """From city to city. If the stops form a path, one more city, the last, joins its ends."""
    stops: Array
    """The stops in the order of travel."""
    stops_are_facilities: bool

    def places(self, cities: Array) -> Array:
        """The permutation that visits the cities in this order."""
        last = int(np.argmax(cities))
        places = np.empty(len(self.stops), np.int64)
        places[self.stops] = np.roll(cities, -last - 1)[: len(self.stops)]
        return places if self.stops_are_facilities else np.argsort(places)


def as_tour(problem: AssignmentCosts) -> Tour | None:
    """The problem as a tour, if one of its matrices links a cycle or a path with equal weights."""
    if problem.size < _SMALLEST:
        return None
    return _tour(
        problem.flow, problem.distance, problem.linear, stops_are_facilities=True
    ) or _tour(problem.distance, problem.flow, problem.linear.T, stops_are_facilities=False)


def _tour(links: Array, distance: Array, linear: Array, stops_are_facilities: bool) -> Tour | None:
    stops = _chain((links != 0) | (links.T != 0))
    if stops is None:
        return None
    following = np.roll(stops, -1)
    forward, backward = links[stops, following], links[following, stops]
    is_cycle = forward[-1] != 0 or backward[-1] != 0
    legs = slice(None) if is_cycle else slice(-1)
    if not (_is_uniform(forward[legs]) and _is_uniform(backward[legs])):
        return None
    lengths = forward[0] * distance + backward[0] * distance.T

    # What a stop costs with any city, or a city at any stop, is the same for all tours.
    extra = linear - linear[stops[1]]
    extra -= extra[:, :1]
    free_stops = stops if is_cycle else stops[1:-1]
    if np.abs(extra[free_stops]).max() > 1e-12 * np.abs(linear).max():
        return None
    if not is_cycle:
        lengths = np.pad(lengths, (0, 1))
        lengths[-1, :-1], lengths[:-1, -1] = extra[stops[0]], extra[stops[-1]]
        # A constant on all legs out of one city changes nothing, and may restore symmetry.
        lengths[-1, :-1] += lengths[0, -1] - lengths[-1, 0]
    return Tour(lengths, stops, stops_are_facilities)


def _is_uniform(values: Array) -> bool:
    return bool(np.allclose(values, values[0], rtol=1e-12, atol=0))


def _chain(linked: Array) -> Array | None:
    """The nodes in order, if the graph is one cycle or one path."""
    degrees = linked.sum(axis=1)
    if degrees.max() > 2:
        return None
    order = [int(degrees.argmin())]
    unseen = np.ones(len(linked), bool)
    while len(order) < len(linked):
        unseen[order[-1]] = False
        onward = np.flatnonzero(linked[order[-1]] & unseen)
        if not len(onward):
            return None
        order.append(int(onward[0]))
    return np.array(order)


def search(
    problem: AssignmentCosts, tour: Tour, offer: Offer, random: np.random.Generator
) -> Search:
    """Iterated local search, restarted for ever longer runs."""
    cities = exchanges.Cities.of(tour.lengths)
    size = len(tour.lengths)
    kick_work = 3000 + 20 * size
    method = "iterated 2-opt and or-opt" if cities.symmetric else "iterated or-opt"
    kicks, shortest = 10 * size, np.inf
    while True:
        walker = exchanges.TourWalker.of(random.permutation(size), seed=int(random.integers(2**63)))
        stride = max(1, min(kicks // 10, SLICE // kick_work))
        for done in range(0, kicks, stride):
            exchanges.iterate(cities, walker, stride, 1 - done / kicks)
            if walker.lengths[1] < shortest:
                shortest = walker.lengths[1]
                places = tour.places(walker.best)
                offer(places, problem.value(places), method)
            yield stride * kick_work
        kicks *= 2
