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

    def optimal(self):
        solutions = self.solutions()
        best = min(solutions.values(), default=None)
        return {point for point, cost in solutions.items() if cost == best}


def dot(row, point):
    return sum(c * x for c, x in zip(row, point, strict=True))


def all_states(size):
    return (np.arange(2**size)[:, None] >> np.arange(size) & 1).astype(np.int8)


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
