"""Rows in whole numbers, and spins as binaries, admit and value the same points."""

import itertools
import math
from fractions import Fraction

import numpy as np
from quboard.core.model import Family, Model, Objective, Rows, Variables
from quboard.transforms.spins import spins_as_binaries
from quboard.transforms.whole_rows import whole_rows
from scipy import sparse


def model_of(matrix, lower, upper, integer=(True, True, True), objective=None):
    variables = Variables.of(list("abc"), [-1] * 3, [1] * 3, integer)
    rows = Rows(Family("row", (len(matrix),)), sparse.csr_array(np.array(matrix)), lower, upper)
    return Model.of(variables, [rows], objective)


def test_rows_become_coprime_integers_with_bounds_rounded_inward():
    matrix = [[0.5, 1 / 3, 0], [0, 0, 0], [1e12, -1e-12, 0], [4, 6, 0], [1, 0, 1.5]]
    lower, upper = [0.2, -1, -math.inf, 3, 0], [0.9, 1, 1e12, 3, 1]
    whole = whole_rows(model_of(matrix, lower, upper, (True, True, False)))
    assert whole.source.tolist() == [0, 1, 2, 3]
    assert whole.coefficients.tolist() == [3, 2, 10**24, -1, 2, 3]
    assert whole.lower.tolist() == [2, -1, -math.inf, 2]
    assert whole.upper.tolist() == [5, 1, 10**24, 1]
    assert whole.largest().tolist() == [3, 0, 10**24, 3]


def test_spins_keep_their_values_as_binaries():
    objective = Objective.of([0.1, -2, 3], ([0, 0, 1], [1, 2, 2], [1 / 3, -0.7, 5]), constant=2)
    model = model_of([[0.1, 0.2, 1]], -0.1, 0.3, objective=objective)
    binary = spins_as_binaries(model, np.array([True, True, False]))
    for x, y, c in itertools.product((0, 1), (0, 1), (-1, 0, 1)):
        s, t = 2 * x - 1, 2 * y - 1
        value = 2 + Fraction(s - 7 * s * c, 10) - 2 * t + 3 * c + Fraction(s * t, 3) + 5 * t * c
        assert binary.objective.value(np.array([x, y, c])) == value
        assert binary.admits(np.array([x, y, c])) == (-1 <= s + 2 * t + 10 * c <= 3)
