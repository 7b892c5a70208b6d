"""What the Boolean formats share: literals, numbered variables and constraints, and counts."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from itertools import accumulate

import numpy as np

from quboard import limits
from quboard.core.model import Array, Family, Variables
from quboard.errors import InputError, counted
from quboard.formats.models.draft import require_model_size
from quboard.formats.models.words import pieces
from quboard.runtime.events import Note, emit


def distinct_literals(
    owner: Array, variable: Array, negated: Array, size: int
) -> tuple[Array, Array, Array]:
    """The literals over ``size`` variables, sorted, and each once in its clause or product."""
    keys = np.sort(2 * (owner * size + variable) + negated)
    cells, negated = np.divmod(keys[np.diff(keys, prepend=-1) > 0], 2)
    owner, variable = np.divmod(cells, max(size, 1))
    return owner, variable, negated


def numbered_variables(name: str, used: int, declared: int | None) -> Variables:
    """The binaries x1, x2 and so on, up to the highest that is used or declared."""
    size = max(used, declared or 0)
    require_model_size(name, size, "Variables")
    if declared is not None and used > declared:
        emit(Note(f"{name} declares {counted(declared, 'variable')}, and uses x{used}."))
    return Variables.binaries(Family.named("x", [f"x{k}" for k in range(1, size + 1)]))


def numbered_constraints(family: str, chosen: Array) -> Family:
    """The flagged ones of a file's constraints, which are c1, c2 and so on."""
    return Family.named(family, [f"c{k}" for k in (np.flatnonzero(chosen) + 1).tolist()])


def require_few_terms(
    name: str, size: int, blocks: Iterable[bytes], count: Callable[[bytes], int]
) -> None:
    """Refuse a file of ``size`` bytes that has too many terms, before the slow work of parsing."""
    if size < 2 * limits.NONZEROS:
        return
    for terms in accumulate(count(piece) for block in blocks for piece in pieces(block)):
        require_model_size(name, terms)


def require_declared(name: str, what: str, found: int, declared: int | None) -> None:
    """Refuse a file with fewer constraints than its header says, and note one with more."""
    if declared is None or found == declared:
        return
    mismatch = f"{name} declares {counted(declared, what)}, and has {found:,}."
    if found < declared:
        raise InputError(f"{mismatch} Get the whole file, or correct its header.")
    emit(Note(f"{mismatch} All are read."))
