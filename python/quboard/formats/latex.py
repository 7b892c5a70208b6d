"""A Qubo as a Hamiltonian in LaTeX."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

import numpy as np

from quboard.core.model import Objective
from quboard.core.notation import sum_text
from quboard.core.qubo import Qubo
from quboard.errors import printable

_ESCAPES = {
    "\\": r"\textbackslash{}",
    "^": r"\^{}",
    "~": r"\~{}",
    **{character: "\\" + character for character in "#$%&_{}"},
}


def latex(qubo: Qubo) -> Iterator[str]:
    """One line for each penalty, so its length is that of the rows and not of the couplers.

    The formulation ``spin`` is written in spins, with x = (s + 1) / 2.
    """
    spin = qubo.formulation == "spin"
    symbols = [_symbol(name, "s" if spin else "x") for name in qubo.names()]
    yield r"% Needs amsmath."
    yield r"\begin{align*}"
    yield f"H ={{}} & {_objective(qubo.objective, symbols, spin=spin)}"
    penalties, terms = qubo.penalties, qubo.penalties.terms
    scale = 2 if spin else 1
    for row, price in enumerate(qubo.price):
        span = slice(terms.indptr[row], terms.indptr[row + 1])
        members = [symbols[k] for k in terms.indices[span]]
        body = list(zip(terms.data[span].tolist(), members, strict=True))
        constant = (terms.data[span].sum() if spin else 0) - scale * penalties.low[row]
        factors = rf"\left({sum_text(body, constant)}\right)"
        if penalties.low[row] == penalties.high[row]:
            term = price / scale**2, factors + "^2"
        else:
            factors += rf"\left({sum_text(body, constant - scale)}\right)"
            term = price / scale**2 / 2, factors
        yield rf"\\ & + {sum_text([term])}"
    yield r"\end{align*}"


def _objective(objective: Objective, symbols: Sequence[str], *, spin: bool) -> str:
    linear, products, constant = objective.linear, objective.products, float(objective.constant)
    if spin:
        constant += linear.sum() / 2 + products.sum() / 4
        linear, products = linear / 2, products / 4
        for factor in (objective.first, objective.second):
            linear = linear + np.bincount(factor, products, len(linear))
    pairs = zip(objective.first.tolist(), objective.second.tolist(), strict=True)
    names = [*symbols[: len(linear)], *(f"{symbols[i]} {symbols[j]}" for i, j in pairs)]
    return sum_text(zip([*linear.tolist(), *products.tolist()], names, strict=True), constant)


def _symbol(name: str, letter: str) -> str:
    if cell := re.fullmatch(r"x\[([0-9,]+)\]", name):
        return f"{letter}_{{{cell[1]}}}"
    text = "".join(_ESCAPES.get(character, character) for character in printable(name))
    return letter + r"_{\text{" + text + "}}"
