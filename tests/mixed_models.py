"""Seeded models with continuous variables and hard numbers, and their verdicts in Fractions.

Nothing here comes from the product. A verdict is the optimum, "infeasible" or "unbounded".
"""

import itertools
import random
from fractions import Fraction

from enumeration import Case, dot

KINDS = ("scales", "units", "parallel", "budget", "schedule", "products")
NOW = 1_700_000_000


def mixed_case(kind, seed, size=None):
    """A model of one of the KINDS and its verdict. ``size`` counts the projects or the jobs."""
    rng = random.Random(f"{kind} {seed}")
    if kind == "budget":
        return _budget(rng, size or rng.randint(3, 8))
    if kind == "schedule":
        return _schedule(rng, size or rng.randint(2, 4))
    case = {"scales": _scales, "units": _units, "parallel": _parallel, "products": _products}[kind]
    case = case(rng)
    return case, verdict(case)


def wrong_claim(case, outcome, right):
    """What is wrong with an outcome, or None. An honest lack of a verdict is not wrong."""
    if outcome.status in ("infeasible", "unbounded"):
        return None if outcome.status == right else f"{outcome.status}, not {right}"
    if right == "infeasible":
        return None if outcome.point is None else "a point of an infeasible model"
    if right == "unbounded":
        return "a bound on an unbounded model" if outcome.bound is not None else None
    sign, allowed = -1 if case.maximise else 1, abs(right) / 10**15
    if outcome.point is not None:
        point = [Fraction(x) for x in outcome.point.tolist()]
        for row, lower, upper in case.rows:
            terms = [a * x for a, x in zip(row, point, strict=True)]
            size = sum(map(abs, terms))
            rounding = min(max(size, 1) / 10**9, Fraction(1, 10**7)) + size / 10**15
            if (lower is not None and sum(terms) < lower - rounding) or (
                upper is not None and sum(terms) > upper + rounding
            ):
                return "a point that leans on the tolerance"
        # A date counts from the start of its range.
        terms = [
            c * (x - NOW * (abs(x - NOW) < 10**6)) for c, x in zip(case.costs, point, strict=True)
        ]
        allowed += sum(map(abs, terms)) / 10**6 + abs(dot(case.costs, point)) / 10**15
        allowed += sum(abs(c * point[i] * point[j]) for (i, j), c in case.products.items()) / 10**6
        if outcome.status == "solved" and abs(case.value(point) - right) > allowed:
            return f"solved at {float(case.value(point))}, not {float(right)}"
    if outcome.bound is not None and sign * (Fraction(outcome.bound) - right) > allowed:
        return f"the bound {outcome.bound} passes {float(right)}"
    return None


def verdict(case):
    """By trying every value of the integers, and a simplex method for the rest."""
    count, sign = len(case.bounds) - case.continuous, -1 if case.maximise else 1
    values = []
    for whole in itertools.product(*(range(a, b + 1) for a, b in case.bounds[:count])):
        costs = list(case.costs)
        for (i, j), cost in case.products.items():
            costs[j] += cost * whole[i]
        rows = [
            (row[count:], *(None if b is None else b - dot(row[:count], whole) for b in limits))
            for row, *limits in case.rows
        ]
        least = _least([sign * cost for cost in costs[count:]], rows, case.bounds[count:])
        if least == "unbounded":
            return least
        if least != "infeasible":
            values.append(sign * (case.constant + dot(costs[:count], whole)) + least)
    return sign * min(values) if values else "infeasible"


def _least(costs, rows, bounds):
    """The textbook's two phases with Bland's rule, on x = plus - minus and rows ``a @ x <= b``."""
    size = len(costs)
    rows = rows + [([int(j == k) for j in range(size)], *pair) for k, pair in enumerate(bounds)]
    sides = [(row, upper) for row, _, upper in rows if upper is not None]
    sides += [([-a for a in row], -lower) for row, lower, _ in rows if lower is not None]
    # A line is a basic variable: its value, then its factors for the nonbasic ones.
    table = [[Fraction(b), *(-a for a in row), *row, 1] for row, b in sides]
    table += [[0, *costs, *(-c for c in costs), 0], [0] * (2 * size + 1) + [1]]
    extra = 2 * size + 1
    free, basic = list(range(extra + 1)), list(range(extra + 1, extra + 1 + len(sides)))
    free[extra] = -1

    def pivot(i, j):
        factor = Fraction(table[i][j])
        table[i] = [(1 if k == j else -a) / factor for k, a in enumerate(table[i])]
        for line in table:
            if line is not table[i] and (weight := line[j]):
                line[j] = 0
                line[:] = [a + weight * b for a, b in zip(line, table[i], strict=True)]
        free[j], basic[i] = basic[i], free[j]

    def descend(goal, barred=None):
        while falling := [
            j for j in range(1, extra + 1) if table[goal][j] < 0 and free[j] != barred
        ]:
            j = min(falling, key=free.__getitem__)
            limits = [i for i in range(len(sides)) if table[i][j] < 0]
            if not limits:
                return False
            pivot(min(limits, key=lambda i: (table[i][0] / -Fraction(table[i][j]), basic[i])), j)
        return True

    worst = min(range(len(sides)), key=lambda i: table[i][0], default=None)
    if worst is not None and table[worst][0] < 0:
        pivot(worst, extra)
        descend(-1)
        if table[-1][0] > 0:
            return "infeasible"
    return table[-2][0] if descend(-2, barred=-1) else "unbounded"


def _number(rng, least, most):
    return rng.choice([1, -1]) * rng.randint(1, 99) * Fraction(10) ** rng.randint(least, most)


def _written(number, digits):
    return Fraction(f"{float(number):.{digits}g}")


def _limits(rng, total, width):
    edge = _written(total + width * rng.choice([0, 0, 1, -1]), rng.choice([3, 6, 10]))
    above = _written(edge + abs(width), 10)
    return rng.choice(
        [(None, edge), (None, edge), (edge, None), (edge, None), (edge, edge), (edge, above)]
    )


def _domains(rng, sizes, integers):
    bounds = [rng.choice([(0, 1), (0, 1), (-1, 2)]) for _ in range(integers)]
    for size in sizes:
        choices = [(0, None), (0, None), (None, None), (0, 9 * size), (-9 * size, 9 * size)]
        bounds.append(rng.choice(choices))
    planted = [rng.randint(*pair) for pair in bounds[:integers]]
    return bounds, planted + [size * Fraction(rng.randint(0, 80), 10) for size in sizes]


def _scales(rng):
    """Coefficients of unrelated sizes, which no choice of units brings together."""
    least, most = rng.choice([(-10, 9), (-10, 0), (-5, 3), (-1, 9)])
    sizes = [Fraction(10) ** rng.choice([0, 0, 0, -6, 6, 9]) for _ in range(rng.randint(1, 4))]
    bounds, planted = _domains(rng, sizes, rng.randint(0, 2))
    rows = []
    for _ in range(rng.randint(1, 5)):
        row = [_number(rng, least, most) * (rng.random() < 0.7) for _ in bounds]
        rows.append((row, *_limits(rng, dot(row, planted), _number(rng, -2, 1))))
    costs = [_number(rng, max(least, -7), min(most, 7)) for _ in bounds]
    return Case(bounds, rows, costs, maximise=rng.random() < 0.5, continuous=len(sizes))


def _units(rng):
    """An ordinary model in which each row and variable has a unit of its own, as bytes and GB."""
    sizes = [Fraction(10) ** rng.choice([0, -6, -3, 3, 6, 9]) for _ in range(rng.randint(2, 4))]
    bounds, planted = _domains(rng, sizes, rng.randint(0, 2))
    units = [1] * (len(bounds) - len(sizes)) + sizes
    rows = []
    for _ in range(rng.randint(2, 5)):
        unit = Fraction(10) ** rng.choice([0, 0, -1, 3])
        row = [unit * _number(rng, 0, 0) / each * (rng.random() < 0.7) for each in units]
        rows.append((row, *_limits(rng, dot(row, planted), unit * _number(rng, -1, 0))))
    costs = [_number(rng, -1, 1) / each for each in units]
    return Case(bounds, rows, costs, maximise=rng.random() < 0.5, continuous=len(sizes))


def _parallel(rng):
    """Two rows that face each other and differ in the sixth to the ninth digit."""
    sizes = [Fraction(1)] * rng.randint(2, 3)
    bounds, planted = _domains(rng, sizes, rng.randint(0, 2))
    row = [Fraction(rng.choice([1, -1, 2, -3, 5])) for _ in bounds]
    tilt = [a * (1 + Fraction(rng.choice([0, 1, -1]), 10 ** rng.randint(5, 9))) for a in row]
    edge = _written(dot(row, planted), 4)
    gap = rng.choice([0, 1, -1, 5]) * Fraction(10) ** rng.choice([0, 0, -2])
    rows = [(row, None, edge), (tilt, edge + gap, None)]
    if rng.random() < 0.5:
        other = [_number(rng, -1, 0) for _ in bounds]
        rows.append((other, *_limits(rng, dot(other, planted), 1)))
    costs = [Fraction(rng.randint(-9, 9)) for _ in bounds]
    return Case(bounds, rows, costs, maximise=rng.random() < 0.5, continuous=len(sizes))


def _products(rng):
    """Large amounts, of which a binary changes the price."""
    size, integers = Fraction(10) ** rng.choice([0, 4, 8]), rng.randint(1, 3)
    bounds, planted = _domains(rng, [size] * 2, integers)
    bounds[integers:] = [(0, 10 * size)] * 2
    planted[-1] = _written(planted[-1] + size * Fraction(rng.randint(0, 10**6), 10**7), 9)
    rows = []
    for _ in range(rng.randint(1, 3)):
        row = [_number(rng, -1, 0) for _ in bounds]
        total = _written(dot(row, planted), 14)
        rows.append((row, *rng.choice([(total, total), (None, total), (total, None)])))
    pairs = [(i, j) for i in range(integers) for j in range(i + 1, len(bounds))]
    products = {pair: _number(rng, -2, 0) for pair in pairs if rng.random() < 0.6}
    costs = [_number(rng, -2, 1) for _ in bounds]
    return Case(bounds, rows, costs, products, maximise=rng.random() < 0.5, continuous=2)


def _budget(rng, count):
    """Projects with a continuous spend each, and a budget that is met or missed by a cent."""
    top = 10 ** rng.randint(4, 13)
    prices = [Fraction(rng.randint(top // 10, top), 100) for _ in range(count)]
    gains = [rng.randint(1, 20) for _ in range(count)]
    cheapest = {0: 0}
    for price, gain in zip(prices, gains, strict=True):
        for total, cost in list(cheapest.items()):
            cheapest[total + gain] = min(cheapest.get(total + gain, cost + price), cost + price)
    budget = cheapest[rng.choice(sorted(cheapest)[1:])] + Fraction(rng.choice([0, -1, -1, 1]), 100)
    rows = []
    for k, price in enumerate(prices):
        row = [0] * (2 * count)
        row[k], row[count + k] = -price, 1
        rows.append((row, 0, rng.choice([None, None, 0])))
    rows.append(([0] * count + [1] * count, None, budget))
    bounds = [(0, 1)] * count + [(0, None)] * count
    case = Case(bounds, rows, gains + [0] * count, maximise=True, continuous=count)
    return case, Fraction(max(total for total, cost in cheapest.items() if cost <= budget))


def _schedule(rng, count):
    """Jobs on one machine at Unix times, in a window that may be a second too short."""
    lengths = [60 * rng.randint(1, 30) + rng.choice([0, 0, 7]) for _ in range(count)]
    releases = [NOW + 60 * rng.choice([0, 0, rng.randint(0, 20)]) for _ in range(count)]
    weights = [rng.randint(1, 9) for _ in range(count)]
    end = rng.choice([None, NOW + 86400, NOW + sum(lengths) + rng.choice([0, -1, 1, 600])])
    big = rng.choice([2 * 10**9, 10**10, 10**6])
    pairs = list(itertools.combinations(range(count), 2))
    rows = []
    for k, (i, j) in enumerate(pairs):
        for first, second, sign in ((i, j, 1), (j, i, -1)):
            row = [0] * (len(pairs) + count)
            row[k], row[len(pairs) + first], row[len(pairs) + second] = sign * big, 1, -1
            rows.append((row, None, big * (sign > 0) - lengths[first]))
    windows = [(r, end and end - length) for r, length in zip(releases, lengths, strict=True)]
    constant = rng.choice([0, -NOW * sum(weights)])
    costs = [0] * len(pairs) + weights
    case = Case([(0, 1)] * len(pairs) + windows, rows, costs, constant=constant, continuous=count)
    values = []
    for order in itertools.permutations(range(count)):
        clock, value = NOW, constant
        for job in order:
            clock = max(clock, releases[job])
            clock, value = clock + lengths[job], value + weights[job] * clock
        if end is None or clock <= end:
            values.append(Fraction(value))
    return case, min(values, default="infeasible")
