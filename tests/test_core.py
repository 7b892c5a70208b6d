"""Exact numbers, the objective and the check of a point."""

import itertools
import random
from fractions import Fraction

import numpy as np
import pytest
from quboard.core.exact import exact_dot, rational, ratios
from quboard.core.model import Family, Model, Objective, Rows, Variables


@pytest.mark.parametrize(
    ("number", "meant"),
    [
        (0.1, "1/10"),
        (0.1 + 0.2, "3/10"),
        (1 / 3, "1/3"),
        (-2 / 7, "-2/7"),
        (1873 / 117, "1873/117"),
        (0.333333333333333, "1/3"),
        (0.666666666666667, "2/3"),
        (0.333333333333, "0.333333333333"),
        (1000 + 1 / 3, "3001/3"),
        (1234567890123.45, "1234567890123.45"),
        (1.34e-12, "1.34e-12"),
        (0.8444218515250481, "0.8444218515250481"),
    ],
)
def test_a_float_means_what_was_written(number, meant):
    assert rational(number) == Fraction(meant)


def test_cents_are_exact_up_to_ten_trillion():
    rng = random.Random(1)
    for digits in range(1, 16):
        for _ in range(300):
            cents = rng.randrange(10**digits)
            assert rational(float(f"{cents // 100}.{cents % 100:02}")) == Fraction(cents, 100)


def test_an_array_means_what_each_of_its_floats_does():
    rng = np.random.default_rng(0)
    size, powers = 4000, 10.0 ** rng.integers(-14, 16, 4000)
    fractions = rng.integers(-9000, 9000, size) / rng.integers(1, 3000, size)
    numbers = np.concatenate(
        [
            rng.normal(size=size) * powers,
            rng.integers(10**14, size=size) // 10 ** rng.integers(13, size=size) / 100,
            rng.integers(1000, size=size) * 0.1 + 0.07,
            fractions,
            [float(f"{number:.15g}") for number in fractions],
            np.concatenate([np.nextafter(powers, 0), powers, np.nextafter(powers, np.inf), [0]]),
        ]
    )
    assert list(map(Fraction, *ratios(numbers))) == list(map(rational, numbers))


def test_a_sum_keeps_a_tiny_term_beside_a_huge_one():
    total = exact_dot(np.array([1e12, 1e-12, 5.0]), np.array([1, 3, 0]))
    assert total == 10**12 + Fraction(3, 10**12)


def test_repeated_products_add_up_exactly():
    first, second = np.array([0, 1, 2, 1]), np.array([1, 0, 2, 2])
    objective = Objective.of([0.1, 0, -2], (first, second, [1e12, 1e-12, 0.5, 0]), constant=0.7)
    assert len(objective.products) == 2
    for x, y, z in itertools.product((-2, 0, 3), repeat=3):
        pair = (10**12 + Fraction(1, 10**12)) * x * y
        expected = Fraction(7 + x, 10) - 2 * z + pair + Fraction(z * z, 2)
        assert objective.value(np.array([x, y, z])) == expected
        assert objective.values(np.array([[x, y, z]]))[0] == pytest.approx(float(expected))


def one_row(coefficients, lower, upper, integer):
    size = len(coefficients)
    variables = Variables.of(list("abc"[:size]), [0] * size, [9] * size, integer)
    entries = np.zeros(size), np.arange(size), size, (lower, upper), np.array(coefficients)
    return Model.of(variables, [Rows.of(Family("row", (1,)), *entries)])


def test_rows_over_integers_are_checked_exactly():
    assert one_row([0.1, 0.2], 0.3, 0.3, [True, True]).admits(np.array([1, 1]))
    assert not one_row([1e12, 1e-6], -np.inf, 1e12, [True, True]).admits(np.array([1, 1]))
    assert not one_row([1, 1], 0, 9, [True, True]).admits(np.array([0.5, 1]))


def test_a_large_integer_term_does_not_widen_the_tolerance():
    model = one_row([1e9, 1], -np.inf, 1e9, [True, False])
    assert model.admits(np.array([1, 5e-7]))
    assert not model.admits(np.array([1, 1e-3]))
