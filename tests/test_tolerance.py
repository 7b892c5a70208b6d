"""What counts as a miss, as a number, and as an improvement, where variables are continuous."""

from fractions import Fraction

import numpy as np
import pytest
from enumeration import Case
from exact_support import model_of
from quboard.core.exact import rational, ratios
from quboard.core.incumbent import Incumbent
from quboard.core.model import Variables

FREE, NATURAL, NOW = (None, None), (0, None), 1_700_000_000


def admits(bounds, rows, point, continuous=None):
    continuous = len(bounds) if continuous is None else continuous
    case = Case(bounds, rows, [0] * len(bounds), continuous=continuous)
    return model_of(case).admits(np.array(point, float))


@pytest.mark.parametrize(
    ("bounds", "rows", "kept", "missed"),
    [
        ([FREE] * 2, [([1, -1], 600, None)], [NOW + 600, NOW], [NOW + 599, NOW]),
        ([FREE] * 2, [([1, -1], 600, None)], [NOW + 600.1, NOW + 0.1], [NOW + 599.999, NOW]),
        ([FREE] * 2, [([1, 1], None, 1e11)], [6e10 + 0.01, 4e10 - 0.01], [6e10 + 0.01, 4e10]),
        ([FREE], [([1], None, 3e13)], [3e13], [30000000000000.01]),
        ([(NOW, None)], [], [NOW - 1e-6], [NOW - 1]),
        ([(0, 1e-6)], [], [1e-6], [1.5e-6]),
        ([FREE], [([1e-9], 5e-9, None)], [5 - 1e-7], [4.9]),
        ([NATURAL], [([1], 5e-7, None)], [5e-7], [0]),
        ([NATURAL] * 2, [([1e9, 1], None, 5)], [-1e-9, 5], [-1e-7, 100]),
        ([FREE] * 3, [([1, 1, 1], 1, 1)], [0.3333333] * 3, [0.33333] * 3),
        ([FREE] * 2, [([1, -1], None, 0)], [3e-13, 0], [1e-5, 0]),
    ],
)
def test_rounding_passes_and_a_miss_does_not(bounds, rows, kept, missed):
    assert admits(bounds, rows, kept)
    assert not admits(bounds, rows, missed)


@pytest.mark.parametrize(("share", "valid"), [(0.33333333, True), (0.3333, False)])
def test_a_fixed_value_is_as_exact_as_an_earlier_solver_was(share, valid):
    assert admits([(share, share)] * 3, [([1, 1, 1], 1, 1)], [share] * 3) == valid


def test_a_short_fixed_value_has_no_tolerance():
    assert not admits([(0, 9), (0.5, 0.5)], [([1, 1], 3.5000001, None)], [3, 0.5], continuous=1)


def test_an_integer_that_is_fixed_with_noise_is_whole():
    values = [3e-13, 0.9999999, 0.5]
    variables = Variables.of("abc", values, values, [True] * 3)
    assert (variables.lower.tolist(), variables.upper.tolist()) == ([0, 1, 1], [0, 1, 0])


@pytest.mark.parametrize(
    ("number", "meant"),
    [
        (30000000000000.01, "30000000000000.01"),
        (-59999999999999.99, "-59999999999999.99"),
        (3000000000000.001, "3000000000000.001"),
        (2100000000.000001, "2100000000.000001"),
        (1700000000.500001, "1700000000.500001"),
        (3e13 * 1.1, "33000000000000"),
        (9e12 * 1.1, "9900000000000"),
    ],
)
def test_the_last_digit_of_a_large_amount_is_meant(number, meant):
    assert rational(number) == Fraction(meant)
    numerators, denominators = ratios(np.append(np.arange(600) / 7, number))
    assert Fraction(numerators[-1], denominators[-1]) == Fraction(meant)


def test_rounding_noise_is_no_improvement():
    best = Incumbent(continuous=True)
    assert best.offer("first", 11.0, seconds=1)
    assert not best.offer("noise", 11 - 1e-9, seconds=2)
    assert best.seconds_to_best == 1
    late = Incumbent(continuous=True)
    late.offer("first", NOW + 1.0, seconds=1)
    assert late.offer("a second sooner", NOW + 0.0, seconds=2)
    assert (late.answer, late.seconds_to_best) == ("a second sooner", 2)
