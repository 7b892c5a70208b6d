"""Numbers, sums and ranges as people write them."""

from __future__ import annotations

import math
from collections.abc import Iterable

import numpy as np


def number_text(value: float) -> str:
    """A number to 15 digits, without an exponent."""
    return np.format_float_positional(value + 0.0, precision=15, fractional=False, trim="-")


def sum_text(terms: Iterable[tuple[float, str]], constant: float = 0) -> str:
    """Pairs of coefficient and name, and a constant, as in ``2 x - y + 3``."""
    parts = [
        (coefficient, name if abs(coefficient) == 1 else f"{number_text(abs(coefficient))} {name}")
        for coefficient, name in terms
        if coefficient
    ]
    if constant or not parts:
        parts.append((constant, number_text(abs(constant))))
    text = " ".join(f"{'-' if coefficient < 0 else '+'} {part}" for coefficient, part in parts)
    return text.removeprefix("+ ")


def bounded_text(body: str, lower: float, upper: float) -> str:
    """``body`` between ``lower`` and ``upper``, of which those that are infinite are left out."""
    if lower == upper:
        return f"{body} = {number_text(lower)}"
    if math.isinf(upper):
        return f"{body} is free" if math.isinf(lower) else f"{body} >= {number_text(lower)}"
    if math.isinf(lower):
        return f"{body} <= {number_text(upper)}"
    return f"{number_text(lower)} <= {body} <= {number_text(upper)}"
