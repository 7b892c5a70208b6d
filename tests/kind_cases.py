"""Small seeded models with every kind of constraint, as plain data with an oracle of their own.

Only ``model_of`` uses the product. A polynomial is a list of (coefficient, tuple of variables).
"""

import itertools
import math
import random
from dataclasses import dataclass, field
from fractions import Fraction

import exact_support
import numpy as np
from enumeration import Case
from quboard.core import kinds
from quboard.core.model import Family, Model

KINDS = ("quadratic", "polynomial", "higher", "indicator", "sos1", "sos2", "semi", "soft")


@dataclass
class KindCase:
    """A linear case and its other constraints, over small integers. None is no limit."""

    linear: Case
    polynomials: list = field(default_factory=list)
    """(polynomial, lower, upper)"""
    higher: list = field(default_factory=list)
    """The objective's terms with three or more factors."""
    indicators: list = field(default_factory=list)
    """(polynomial, lower, upper, switch, when)"""
    sets: list = field(default_factory=list)
    """(members, order)"""
    semis: list = field(default_factory=list)
    """(variable, lower, upper)"""
    soft: list = field(default_factory=list)
    """(polynomial, lower, upper, weight, squared)"""

    def admits(self, x):
        places = [
            ([k for k, j in enumerate(members) if x[j]], order) for members, order in self.sets
        ]
        return (
            self.linear.admits(x)
            and not any(violation(x, *row) for row in self.polynomials)
            and not any(violation(x, *row) for *row, k, when in self.indicators if x[k] == when)
            and all(not used or used[-1] - used[0] < order for used, order in places)
            and all(not x[k] or lower <= x[k] <= upper for k, lower, upper in self.semis)
        )

    def value(self, x):
        prices = [w * violation(x, *row) ** (1 + squared) for *row, w, squared in self.soft]
        worse = -1 if self.linear.maximise else 1
        return self.linear.value(x) + total(x, self.higher) + worse * sum(prices)

    def points(self):
        return itertools.product(*(range(lower, upper + 1) for lower, upper in self.linear.bounds))

    def solutions(self):
        return [x for x in self.points() if self.admits(x)]

    def optimum(self):
        """The best value, or None if the model is infeasible."""
        best = max if self.linear.maximise else min
        return best(map(self.value, self.solutions()), default=None)


def total(x, polynomial):
    return sum(a * math.prod(x[k] for k in factors) for a, factors in polynomial)


def violation(x, polynomial, lower, upper):
    value = total(x, polynomial)
    return max(0, 0 if lower is None else lower - value, 0 if upper is None else value - upper)


def kind_case(kind, seed, binary=False):
    """A model with one of the KINDS or, for "all", with several."""
    rng = random.Random(f"{kind} {seed}")
    domains = [(0, 1)] if binary else [(0, 1), (0, 3), (-2, 2)]
    bounds = [(0, 1), (0, 1), *(rng.choice(domains) for _ in range(rng.randint(2, 3)))]
    unit, size = rng.choice([1, 1, Fraction(1, 10), Fraction(1, 100)]), len(bounds)
    planted = [rng.randint(*pair) for pair in bounds]

    def number():
        return unit * rng.choice([-1, 1, 1]) * rng.randint(1, 9)

    def polynomial(*degrees):
        monomials = {tuple(sorted(rng.choices(range(size), k=degree))) for degree in degrees}
        return [(number(), factors) for factors in sorted(monomials)]

    def row(*degrees):
        terms = polynomial(*degrees)
        edge = total(planted, terms) + unit * rng.choice([0, 0, 1, -1])
        return terms, *rng.choice(
            [(None, edge), (edge, None), (edge, edge), (edge - 4 * unit, edge)]
        )

    rows = [([1] * size, None, sum(planted) + 1)] * rng.randint(0, 1)
    case = KindCase(Case(bounds, rows, [number() for _ in bounds], maximise=rng.random() < 0.5))
    for each in rng.sample(KINDS, 3) if kind == "all" else [kind] * rng.randint(1, 2):
        if each == "quadratic":
            case.polynomials.append(row(1, 2, 2, 2))
        elif each == "polynomial":
            case.polynomials.append(row(1, 2, 3, rng.choice([3, 4])))
        elif each == "higher":
            case.higher = polynomial(3, 3, 3, 4)
        elif each == "indicator":
            case.indicators.append((*row(1, 1, 1), rng.randint(0, 1), rng.randint(0, 1)))
        elif each in ("sos1", "sos2"):
            case.sets.append((rng.sample(range(size), rng.randint(2, 4)), int(each[-1])))
        elif each == "semi" and not case.semis:
            bounds[-1] = (0, 4)
            case.semis.append((size - 1, rng.randint(2, 3), 4))
        elif each == "soft":
            degree = rng.choice([1, 1, 2])
            case.soft.append((*row(1, 1, degree), abs(number()) * 3, rng.random() < 0.5))
    return case


def _floats(numbers, missing=0):
    return np.array([missing if number is None else float(number) for number in numbers])


def _group(kind, name, rows, *more):
    terms = kinds.Terms.of([(float(a), factors) for a, factors in row[0]] for row in rows)
    limits = _floats([row[1] for row in rows], -np.inf), _floats([row[2] for row in rows], np.inf)
    own = [np.array([row[3 + k] for row in rows], dtype) for k, dtype in enumerate(more)]
    return kind(_named(name, rows), terms, *limits, *own)


def _named(name, rows):
    return Family.named(name, [f"{name}{k}" for k in range(len(rows))])


def model_of(case):
    linear = exact_support.model_of(case.linear)
    by_degree = [
        [row for row in case.polynomials if (max(len(f) for _, f in row[0]) > 2) == high]
        for high in (False, True)
    ]
    members = kinds.Terms.of([(k + 1, (j,)) for k, j in enumerate(each)] for each, _ in case.sets)
    higher = [[(float(a), factors) for a, factors in case.higher]] if case.higher else []
    semis = [([(1, (k,))], lower, upper) for k, lower, upper in case.semis]
    others = [
        _group(kinds.Polynomials, "quad", by_degree[0]),
        _group(kinds.Polynomials, "poly", by_degree[1]),
        kinds.HigherTerms(_named("objective", higher), kinds.Terms.of(higher)),
        _group(kinds.Indicators, "when", case.indicators, int, int),
        kinds.OrderedSets(_named("set", case.sets), members, np.array([o for _, o in case.sets])),
        _group(kinds.SemiContinuous, "semi", semis),
        _group(kinds.SoftConstraints, "wish", case.soft, float, bool),
    ]
    return Model(**{**vars(linear), "others": tuple(group for group in others if len(group))})
