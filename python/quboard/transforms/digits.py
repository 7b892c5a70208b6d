"""Split rows with wide coefficients into rows of small digits, joined by integer carries.

With ``a = low + base * high`` and ``b = b_low + base * b_high``, the row ``a @ x <= b`` holds
exactly when there is an integer carry with

    low @ x - base * carry <= b_low
    high @ x + carry <= b_high

and likewise for an equality. The second row is split again until it is narrow. A solver's
tolerance, which hides a unit beside 1e12, hides none in these rows.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from quboard.core.model import Array
from quboard.transforms.extension import Extension

DIGITS = "digits"
"""The name of the groups of rows that are added here."""


@dataclass(frozen=True, eq=False)
class ExactRows:
    """Rows ``a @ x <= bound``, or ``== bound`` where ``equal``, in integers or Fractions.

    Entry k puts ``coefficient[k] * x[variable[k]]`` in ``row[k]``.
    """

    row: Array
    variable: Array
    coefficient: Array
    bound: Array
    equal: Array

    @classmethod
    def between(
        cls, row: Array, variable: Array, coefficient: Array, lower: Array, upper: Array
    ) -> ExactRows:
        """The rows ``lower <= a @ x <= upper``. A range becomes two rows."""
        equal = lower == upper
        below = cls(row, variable, coefficient, upper, equal).only(upper != math.inf)
        above = cls(row, variable, -coefficient, -lower, equal).only((lower != -math.inf) & ~equal)
        return cls(
            np.concatenate([below.row, above.row + len(below.bound)]),
            np.concatenate([below.variable, above.variable]),
            np.concatenate([below.coefficient, above.coefficient]),
            np.concatenate([below.bound, above.bound]),
            np.concatenate([below.equal, above.equal]),
        )

    def only(self, chosen: Array) -> ExactRows:
        """The rows that a mask picks."""
        entries, position = chosen[self.row], np.cumsum(chosen) - 1
        return ExactRows(
            position[self.row[entries]],
            self.variable[entries],
            self.coefficient[entries],
            self.bound[chosen],
            self.equal[chosen],
        )


def base_for(widest: float) -> int:
    """The base of the digits: a power of ten, since round amounts then have few of them."""
    return int(10 ** max(1, math.floor(math.log10(widest)) - 1))


def add_as_digits(extension: Extension, rows: ExactRows, widest: float) -> None:
    """Add rows, split until no integer variable has a coefficient above ``widest``."""
    while len(rows.bound):
        wide_entries = (np.abs(rows.coefficient) > widest) & extension.integer[rows.variable]
        wide = np.bincount(rows.row[wide_entries], minlength=len(rows.bound)) > 0
        _add(extension, rows.only(~wide))
        rows = split_off_digit(extension, rows.only(wide), base_for(widest))


def split_off_digit(extension: Extension, rows: ExactRows, base: int) -> ExactRows:
    """Add each row's lowest digit and its carry, and return the rows of the higher digits.

    A continuous variable stays whole in the lowest digit.
    """
    each = np.arange(len(rows.bound))
    high = np.where(extension.integer[rows.variable], _nearest_multiple(rows.coefficient, base), 0)
    high_bound = _nearest_multiple(rows.bound, base)
    low = (rows.coefficient - base * high).astype(float)
    low_bound = (rows.bound - base * high_bound).astype(float)

    least, most = _activity_range(extension, rows, low)
    carry = extension.add_variables(
        np.floor((least - low_bound) / base), np.ceil((most - low_bound) / base)
    )
    extension.add_rows(
        DIGITS,
        [(rows.row, rows.variable, low), (each, carry, -base)],
        np.where(rows.equal, low_bound, -np.inf),
        low_bound,
    )
    kept = high != 0
    return ExactRows(
        np.concatenate([rows.row[kept], each]),
        np.concatenate([rows.variable[kept], carry]),
        np.concatenate([high[kept], np.ones(len(each), object)]),
        high_bound,
        rows.equal,
    )


def _nearest_multiple(numbers: Array, base: int) -> Array:
    return (numbers + base // 2) // base


def _activity_range(extension: Extension, rows: ExactRows, values: Array) -> tuple[Array, Array]:
    """The least and the most that each row can add up to with these coefficients."""
    used = values != 0
    row, variable, values = rows.row[used], rows.variable[used], values[used]
    ends = values * extension.lower[variable], values * extension.upper[variable]
    count = len(rows.bound)
    return np.bincount(row, np.minimum(*ends), count), np.bincount(row, np.maximum(*ends), count)


def _add(extension: Extension, rows: ExactRows) -> None:
    bound = rows.bound.astype(float)
    terms = [(rows.row, rows.variable, rows.coefficient.astype(float))]
    extension.add_rows(DIGITS, terms, np.where(rows.equal, bound, -np.inf), bound)
