"""A Model as readable constraints, and a Qubo as a LaTeX Hamiltonian."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from quboard.errors import printable
from quboard.model import FREE, Model

if TYPE_CHECKING:
    from quboard.qubo.qubo import Qubo

_TEX = {"\\": r"\textbackslash{}", "^": r"\^{}", "~": r"\~{}", **{c: "\\" + c for c in "#$%&_{}"}}


def _sum(terms: Iterable[tuple[float, str]], constant: float = 0) -> str:
    """Terms such as ``2 x - y + 3``."""
    parts = [(c, name if abs(c) == 1 else f"{_number(abs(c))} {name}") for c, name in terms if c]
    parts += [(constant, _number(abs(constant)))] if constant or not parts else []
    text = " ".join(f"{'-' if c < 0 else '+'} {part}" for c, part in parts)
    return text.removeprefix("+ ")


def _number(value: float) -> str:
    return np.format_float_positional(value, precision=15, fractional=False, trim="-")


def readable(model: Model) -> Iterator[str]:
    names = [printable(name) for name in model.variables.names()]
    if model.has_objective:
        terms = zip(model.objective.tolist(), names, strict=True)
        yield f"{'maximise' if model.maximise else 'minimise'} {_sum(terms, model.constant)}"
    yield "subject to" if model.has_objective else "find a point such that"
    for r, name in enumerate(model.row_names()):
        variables, coefficients = model.row(r)
        body = _sum(zip(coefficients.tolist(), (names[k] for k in variables), strict=True))
        lower, upper = model.lower[r], model.upper[r]
        if lower == upper:
            body = f"{body} = {_number(lower)}"
        elif math.isinf(upper):
            body = f"{body} >= {_number(lower)}"
        else:
            body = (
                f"{'' if math.isinf(lower) else _number(lower) + ' <= '}{body} <= {_number(upper)}"
            )
        yield f"  {printable(name)}: {body}"
    for k in np.flatnonzero(model.fixed != FREE):
        yield f"  fixed: {names[k]} = {model.fixed[k]}"
    yield f"where each of the {len(names)} variables is 0 or 1"


def _symbol(name: str, letter: str) -> str:
    if cell := re.fullmatch(r"x\[([0-9,]+)\]", name):
        return f"{letter}_{{{cell[1]}}}"
    return letter + r"_{\text{" + "".join(_TEX.get(c, c) for c in printable(name)) + "}}"


def latex(qubo: Qubo) -> Iterator[str]:
    """One line for each penalty, so its length is that of the rows and not of the couplers.

    The formulation ``spin`` is written in spins, with x = (s + 1) / 2.
    """
    p, spin = qubo.penalties, qubo.formulation == "spin"
    symbols: Sequence[str] = [_symbol(name, "s" if spin else "x") for name in p.names()]
    scale = 2 if spin else 1
    offset = qubo.offset + (qubo.linear.sum() / 2 if spin else 0)
    yield r"% Needs amsmath."
    yield r"\begin{align*}"
    yield f"H ={{}} & {_sum(zip((qubo.linear / scale).tolist(), symbols, strict=False), offset)}"
    for r, price in enumerate(qubo.price):
        span = slice(p.terms.indptr[r], p.terms.indptr[r + 1])
        terms = list(
            zip(
                p.terms.data[span].tolist(),
                (symbols[k] for k in p.terms.indices[span]),
                strict=True,
            )
        )
        shift = p.terms.data[span].sum() if spin else 0
        first, second = (
            rf"\left({_sum(terms, shift - scale * (p.low[r] + k))}\right)" for k in (0, 1)
        )
        ranged = p.low[r] < p.high[r]
        factor = price / scale**2 / (2 if ranged else 1)
        yield rf"\\ & + {_sum([(factor, first + (second if ranged else '^2'))])}"
    yield r"\end{align*}"
