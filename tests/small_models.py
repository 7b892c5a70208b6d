"""Seeded small models, and their solutions by an enumeration that shares no code with Quboard."""

import itertools
import math
from dataclasses import dataclass, field
from fractions import Fraction

import numpy as np
from quboard.core.model import Family, Model, Objective, Rows, Variables
from scipy import sparse

INF = math.inf


@dataclass
class Small:
    """Rows are (name, coefficients, lower, upper), and the numbers integers or fractions."""

    bounds: list
    rows: list
    linear: list
    products: dict = field(default_factory=dict)
    constant: int = 0
    maximise: bool = False
    continuous: tuple = ()

    def model(self):
        size = len(self.bounds)
        lower, upper = np.array(self.bounds, float).reshape(size, 2).T
        integer = [k not in self.continuous for k in range(size)]
        variables = Variables.of([f"v{k}" for k in range(size)], lower, upper, integer)
        names, entries, low, high = zip(*self.rows, strict=True) if self.rows else [()] * 4
        matrix = sparse.csr_array(np.array(entries, float).reshape(len(names), size))
        rows = Rows(Family.named("r", names), matrix, np.array(low, float), np.array(high, float))
        first, second = np.array(list(self.products), int).reshape(-1, 2).T
        objective = Objective.of(
            np.array(self.linear, float),
            (first, second, np.array(list(self.products.values()), float)),
            constant=self.constant,
            maximise=self.maximise,
        )
        return Model.of(variables, [rows], objective)

    def keeps(self, point):
        within = all(low <= x <= high for x, (low, high) in zip(point, self.bounds, strict=True))
        return within and all(low <= dot(row, point) <= high for _, row, low, high in self.rows)

    def cost(self, point):
        """The objective, negated if it is maximised."""
        value = self.constant + dot(self.linear, point)
        value += sum(c * point[i] * point[j] for (i, j), c in self.products.items())
        return -value if self.maximise else value

    def solutions(self):
        ranges = (range(low, high + 1) for low, high in self.bounds)
        return {
            point: self.cost(point) for point in itertools.product(*ranges) if self.keeps(point)
        }


def dot(row, point):
    return sum(c * x for c, x in zip(row, point, strict=True))


def all_states(size):
    return (np.arange(2**size)[:, None] >> np.arange(size) & 1).astype(np.int8)


def knapsack():
    return Small([(0, 1)] * 4, [("room", [6, 5, 4, 3], -INF, 10)], [9, 7, 5, 4], maximise=True)


def tour(cities):
    places = np.random.default_rng(cities).integers(100, size=(cities, 2))
    distances = np.abs(places[:, None] - places).sum(axis=2)
    same, ones = np.eye(cities, dtype=int), [1] * cities
    lines = np.vstack([np.kron(same, ones), np.kron(ones, same)]).tolist()
    legs = np.kron(distances, np.roll(same, 1, axis=1))
    products = {(i, j): int(legs[i, j]) for i, j in np.argwhere(legs).tolist()}
    rows = [(f"line{k}", line, 1, 1) for k, line in enumerate(lines)]
    return Small([(0, 1)] * cities**2, rows, [0] * cities**2, products)


def random_objective(rng, size, least=-9):
    unit = [1, Fraction(1, 100), Fraction(1, 3)][rng.integers(3)]
    linear = [unit * c for c in rng.integers(least, 10, size).tolist()]
    pairs = itertools.combinations_with_replacement(range(size), 2)
    density = rng.choice([0, 0.3, 0.9])
    products = {p: unit * int(rng.integers(least, 10)) for p in pairs if rng.random() < density}
    return linear, products


def random_small(seed, *, integers=2, binaries=3):
    """Rows of every sense around a random point, so that most models have a solution."""
    rng = np.random.default_rng(seed)
    bounds = [(low, low + int(rng.integers(4))) for low in rng.integers(-3, 3, integers).tolist()]
    bounds += [(0, 1)] * binaries
    point = [int(rng.integers(low, high + 1)) for low, high in bounds]
    rows = []
    for r in range(rng.integers(4)):
        unit = [1, 1, Fraction(1, 10), Fraction(2, 3)][rng.integers(4)]
        choices = [[0, 1], [0, 0, 1, -1], [0, 1, 2, 3], [0, 0, -3, -1, 1, 2, 9]][rng.integers(4)]
        row = [unit * c for c in rng.choice(choices, len(bounds)).tolist()]
        at = dot(row, point) + (Fraction(1, 2) if rng.random() < 0.1 else 0)
        sides = [(at, at), (-INF, at), (at, INF), (at - 1, at + 1)][rng.integers(4)]
        rows.append((f"r{r}", row, *sides))
    linear, products = random_objective(rng, len(bounds))
    return Small(bounds, rows, linear, products, int(rng.integers(9)), bool(rng.integers(2)))


def random_structured(seed):
    """A model of a kind for which weights have an argument of their own, with random costs."""
    rng = np.random.default_rng(seed)
    build = [assignment, cardinality, facilities, covering, knapsacks][seed % 5]
    bounds, rows = build(rng)
    linear, products = random_objective(rng, len(bounds), least=int(rng.choice([-9, 0])))
    named = [(f"r{r}", list(map(int, row)), low, high) for r, (row, low, high) in enumerate(rows)]
    return Small(bounds, named, linear, products, maximise=rng.random() < 0.3)


def assignment(rng):
    """Square or not, with lines that need their 1 or not, and at times with one more row."""
    height, width = [(3, 3), (3, 3), (2, 4), (2, 2)][rng.integers(4)]
    lows = [[1], [0], [0, 1]][rng.choice([0, 0, 1, 2])]
    rows = [(row, rng.choice([1, 1, 1, 1, 0]), 1) for row in np.kron(np.eye(height), [1] * width)]
    rows += [(row, rng.choice(lows), 1) for row in np.kron([1] * height, np.eye(width))]
    if rng.random() < 0.3:
        rows.append((rng.random(height * width) < 0.3, -INF, 1))
    return [(0, 1)] * (height * width), rows


def cardinality(rng):
    held = int(rng.integers(1, 6))
    rows = [([1] * 7 + [0], held, held + int(rng.integers(2)))]
    if rng.random() < 0.3:
        rows.append((rng.integers(1, 9, 8), -INF, 5 * held))
    return [(0, 1)] * 8, rows


def facilities(rng):
    """Two sites, and three customers that each need an open one."""
    served = np.hstack([np.zeros((3, 2)), np.kron(np.eye(3), [1, 1])])
    linked = np.hstack([-np.tile(np.eye(2), (3, 1)), np.eye(6)])
    most = [1, INF][rng.integers(2)]
    return [(0, 1)] * 8, [(row, 1, most) for row in served] + [(row, -INF, 0) for row in linked]


def covering(rng):
    rows = [(rng.choice([0, 0, 1, 1, 3], 6), int(rng.integers(1, 4)), INF) for _ in range(4)]
    return [(0, 1)] * 4 + [(0, 2), (-1, 2)], rows


def knapsacks(rng):
    rows = [(rng.integers(1, 12, 6), -INF, int(rng.integers(10, 30))) for _ in range(2)]
    if rng.random() < 0.5:
        rows[0] = (rng.integers(1, 4, 6), 4, int(rng.integers(4, 7)))
    return [(0, 1)] * 5 + [(0, 3)], rows
