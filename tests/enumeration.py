"""Small random models with awkward numbers, and their optima by enumeration in Fractions.

Nothing here comes from the product.
"""

import itertools
import math
import random
from dataclasses import dataclass, field
from fractions import Fraction


@dataclass
class Case:
    """A model as plain data. A row is (coefficients, lower, upper), and None is no bound."""

    bounds: list
    rows: list
    costs: list
    products: dict = field(default_factory=dict)
    constant: Fraction = Fraction(0)
    maximise: bool = False
    continuous: int = 0
    """How many of the last variables are continuous. They have both bounds."""
    useful: int | None = None
    """No best point has an integer above this, whatever its bound."""

    def value(self, point):
        quadratic = sum(cost * point[i] * point[j] for (i, j), cost in self.products.items())
        return self.constant + dot(self.costs, point) + quadratic

    def admits(self, point):
        limited = [(x, *bounds) for x, bounds in zip(point, self.bounds, strict=True)]
        limited += [(dot(row, point), lower, upper) for row, lower, upper in self.rows]
        return all(
            (lower is None or lower <= x) and (upper is None or x <= upper)
            for x, lower, upper in limited
        )

    def optimum(self):
        """The best value, or None if the model is infeasible."""
        integers = self.bounds[: len(self.bounds) - self.continuous]
        domains = [
            range(lower, (self.useful if upper > 99 else upper) + 1) for lower, upper in integers
        ]
        points = (p for whole in itertools.product(*domains) for p in self._vertices(list(whole)))
        values = [self.value(point) for point in points if self.admits(point)]
        return (max if self.maximise else min)(values, default=None)

    def _vertices(self, whole):
        """The integers, followed by each point where enough bounds and rows meet."""
        if not self.continuous:
            return [whole]
        size = len(whole)
        planes = [
            ([int(j == k) for j in range(self.continuous)], bound)
            for k, bounds in enumerate(self.bounds[size:])
            for bound in bounds
        ]
        for row, *bounds in self.rows:
            used = dot(row[:size], whole)
            planes += [(row[size:], bound - used) for bound in set(bounds) - {None}]
        meetings = map(_meeting, itertools.combinations(planes, self.continuous))
        return [whole + meeting for meeting in meetings if meeting]


class PlaneCase(Case):
    """Two integers, however large, in rows with coefficients up to 9. It must not be unbounded.

    Some best point lies near a vertex of the relaxation: within the number of variables times the
    largest subdeterminant (Cook, Gerards, Schrijver and Tardos).
    """

    def optimum(self):
        rows = [([1, 0], *self.bounds[0]), ([0, 1], *self.bounds[1]), *self.rows]
        planes = [(row, bound) for row, *bounds in rows for bound in set(bounds) - {None}]
        vertices = filter(None, map(_meeting, itertools.combinations(planes, 2)))
        best = max if self.maximise else min
        vertex = best(filter(self.admits, vertices), key=self.value, default=None)
        if vertex is None:
            return None
        points = (
            [x, y]
            for x in range(int(vertex[0]) - 325, int(vertex[0]) + 326)
            for y in _ends_of_column(rows, x)
        )
        return best((self.value(point) for point in points if self.admits(point)), default=None)


def _ends_of_column(rows, x):
    """The least and the most that y can be beside x."""
    lowest, highest = [], []
    for (a, b), lower, upper in rows:
        for bound, from_below in ((lower, b > 0), (upper, b < 0)):
            if b and bound is not None and from_below:
                lowest.append(-((a * x - bound) // b))
            elif b and bound is not None:
                highest.append((bound - a * x) // b)
    return [end(found) for end, found in ((max, lowest), (min, highest)) if found]


def dot(coefficients, point):
    return sum(a * x for a, x in zip(coefficients, point, strict=True) if x)


def _meeting(planes):
    """Where one or two planes meet, by Cramer's rule."""
    if len(planes) == 1:
        (([a], e),) = planes
        return a and [Fraction(e) / a]
    ([a, b], e), ([c, d], f) = planes
    determinant = Fraction(a * d - b * c)
    return determinant and [(e * d - b * f) / determinant, (a * f - e * c) / determinant]


def _small(rng):
    return lambda: Fraction(rng.randint(1, 99))


def _cents(rng):
    top = 10 ** rng.randint(5, 13)
    return lambda: Fraction(rng.randint(top // 10, top), 100)


def _near_ties(rng):
    base, unit = rng.randint(1, 9) * 10 ** rng.randint(4, 12), rng.choice([1, 100])
    return lambda: Fraction(base + rng.randint(0, 15), unit)


def _multiples(rng):
    """Near ties between sums of different lengths, around a base that is not round."""
    base = rng.randint(10**3, 10 ** rng.randint(4, 12))
    return lambda: Fraction(rng.randint(1, 3) * base + rng.randint(-2, 2))


def _tiny(rng):
    unit = 10 ** rng.randint(6, 12)
    return lambda: Fraction(rng.randint(1, 99), unit)


def _far_apart(rng):
    least = rng.randint(-12, 0)
    return lambda: rng.randint(1, 9) * Fraction(10) ** rng.choice([least, least + 6, least + 12])


def _thirds(rng):
    return lambda: Fraction(rng.randint(1, 60), rng.choice([3, 7, 9, 11, 13]))


def _all_digits(rng):
    """Floats of 16 or 17 digits that lie near no shorter number."""

    def draw():
        while True:
            x = rng.uniform(1, 100)
            simple = Fraction(x).limit_denominator(100_000), Fraction(f"{x:.14g}")
            if all(abs(Fraction(x) - other) > 6e-15 * x for other in simple):
                return Fraction(repr(x))

    return draw


NUMBERS = {
    "small": _small,
    "cents": _cents,
    "near-ties": _near_ties,
    "multiples": _multiples,
    "tiny": _tiny,
    "far-apart": _far_apart,
    "thirds": _thirds,
    "all-digits": _all_digits,
}
SHAPES = ("binary", "integer", "quadratic", "mixed", "large", "big-m", "big-m-integer")


def random_case(shape, seed):
    """A model of one of the SHAPES. The seed also picks the NUMBERS of its rows and its costs."""
    rng = random.Random(f"{shape} {seed}")
    if shape == "mixed":
        return _mixed_case(rng)
    if shape.startswith("big-m"):
        return _big_m_case(rng, continuous=shape == "big-m")
    if shape == "large":
        return _large_case(rng)
    if shape == "binary" or (shape == "quadratic" and seed % 2):
        bounds = [(0, 1)] * rng.randint(3, 9)
    else:
        lowers = [rng.choice([0, 0, -2, -5, 3]) for _ in range(rng.randint(2, 4))]
        bounds = [(lower, lower + rng.choice([0, 1, 2, 3, 4, 6])) for lower in lowers]
    kind, cost = rng.choice(list(NUMBERS)), rng.choice(list(NUMBERS.values()))(rng)
    planted = [rng.randint(*pair) for pair in bounds]
    rows = [_row(rng, kind, planted) for _ in range(rng.randint(1, 3))]
    signs = rng.choice([[1], [1, 1, -1]])
    case = Case(bounds, rows, [rng.choice(signs) * cost() for _ in bounds])
    case.constant, case.maximise = rng.choice([0, 0, 5 * 10**9]), rng.random() < 0.5
    if shape == "quadratic":
        pairs = itertools.combinations_with_replacement(range(len(bounds)), 2)
        case.products = {pair: rng.choice([1, -1]) * cost() for pair in pairs if rng.random() < 0.6}
    return case


def _row(rng, kind, planted):
    """A row that the planted point just keeps or just breaks."""
    number, signs = NUMBERS[kind](rng), rng.choice([[1], [1, 1, 1, -1, 0]])
    row = [rng.choice(signs) * number() for _ in planted]
    total = dot(row, planted)
    step = Fraction(1, math.lcm(*(a.denominator for a in row)))
    if kind == "all-digits" or abs(total) > step * 10**13:
        # A float could not hold the exact total.
        total, step = Fraction(f"{float(total):.13g}"), Fraction(0)
    edge = total + step * rng.choice([0, 0, 0, 1, -1])
    return row, *rng.choice([(None, edge), (edge, None), (edge, edge), (edge - 3 * step, edge)])


def _mixed_case(rng):
    """Supplies that each need an open source, with limits that may be far too large."""
    count, sources = rng.randint(1, 2), rng.randint(2, 4)
    size = rng.choice([1, 1, 10**4, 10**10])

    def amount():
        return Fraction(rng.randint(100 * size, 5000 * size), 100)

    largest = rng.choice([100 * size, max(100 * size, 10 ** rng.randint(4, 12))])
    rows = []
    for k in range(count):
        limits = [-rng.choice([largest, amount(), 0]) for _ in range(sources)]
        rows.append(([*limits, *(int(j == k) for j in range(count))], None, 0))
    demand = amount()
    gifts = [rng.choice([0, 0, amount()]) for _ in range(sources)]
    yields = [Fraction(rng.randint(5, 30), 10) for _ in range(count)]
    rows.append(([*gifts, *yields], demand, rng.choice([demand, None])))
    if rng.random() < 0.5:
        kind = rng.choice(list(NUMBERS))
        row, lower, upper = _row(rng, kind, [rng.randint(0, 1) for _ in range(sources)])
        rows.append((row + [0] * count, lower, upper))
    unit = Fraction(10) ** rng.choice([0, 0, -12, -6, 6])
    costs = [unit * amount() for _ in range(sources)]
    costs += [unit * Fraction(rng.randint(-5, 40), 10) for _ in range(count)]
    case = Case([(0, 1)] * sources + [(0, largest)] * count, rows, costs, continuous=count)
    if rng.random() < 0.3:
        case.products = {(0, sources): unit * rng.choice([-1, 1]), (0, 1): -unit * amount()}
    return case


def _big_m_case(rng, continuous):
    """A small demand, met by supplies that are limited by huge multiples of their switches."""
    switches, big = rng.randint(2, 3), 10 ** rng.randint(4, 12) * rng.choice([1, 1, 7])
    demand = Fraction(rng.randint(10, 1200), 100 if rng.random() < 0.7 else 1000)
    rows = []
    for k in range(2):
        limits = [-rng.choice([0, 0, rng.randint(1, 9)]) for _ in range(switches)]
        limits[rng.randrange(switches)] = -big
        rows.append(([*limits, int(k == 0), int(k == 1)], None, 0))
    gifts = [rng.choice([0, Fraction(rng.randint(1, 900), 100)]) for _ in range(switches)]
    yields = [Fraction(rng.randint(10, 30), 10) for _ in range(2)]
    rows.append(([*gifts, *yields], demand, rng.choice([demand + 1, None])))
    costs = [Fraction(rng.randint(1, 900), 100) for _ in range(switches + 2)]
    bounds = [(0, 1)] * switches + [(0, big)] * 2
    return Case(bounds, rows, costs, continuous=2 if continuous else 0, useful=12)


def _large_case(rng):
    """Two integers with values up to 1e13, and no upper bounds but those of the rows."""
    size = 10 ** rng.randint(3, 13)
    planted = [rng.randint(0, size) for _ in range(2)]
    budget = [rng.randint(1, 9), rng.randint(1, 9)]
    rows = [(budget, None, dot(budget, planted) + rng.choice([0, 5, size]))]
    for _ in range(rng.randint(1, 2)):
        row = [rng.randint(-9, 9), rng.randint(-9, 9)]
        edge = dot(row, planted) + rng.randint(-3, 3)
        rows.append(
            (row, *rng.choice([(None, edge), (edge, None), (edge, edge), (edge - 2, edge)]))
        )
    cost = rng.choice([_small, _small, *NUMBERS.values()])(rng)
    bounds = [(0, rng.choice([None, None, size])) for _ in range(2)]
    return PlaneCase(
        bounds, rows, [cost(), rng.choice([1, -1]) * cost()], maximise=rng.random() < 0.7
    )
