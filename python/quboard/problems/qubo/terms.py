"""The terms of a QUBO as its source gives them, and how Python objects become terms."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from quboard.errors import InputError
from quboard.formats.libraries import is_instance
from quboard.formats.matrices import is_matrix, matrix_entries
from quboard.formats.pairs import Pairs, numbered, real_numbers
from quboard.formats.tables import quoted


@dataclass(frozen=True, eq=False)
class QuboTerms:
    """An entry (i, j, v) adds v xi xj, and an entry (i, i, v) adds v xi. Pairs may repeat."""

    entries: Pairs
    offset: float = 0.0
    spin: bool = False
    """Whether the variables are -1 or +1."""
    doubled: bool = False
    """Whether an entry off the diagonal stands for its mirror image too, and so counts twice."""
    maximise: bool = False


def is_qubo(given: Any) -> bool:
    """Whether an object is meant as a QUBO."""
    if isinstance(given, Mapping):
        return not given or any(isinstance(key, tuple) for key in given)
    return is_matrix(given) or is_instance(given, "dimod", "BinaryQuadraticModel")


def terms_of(given: Any) -> QuboTerms:
    """The terms of a matrix, a dict of pairs or a dimod BinaryQuadraticModel."""
    if isinstance(given, Mapping):
        return QuboTerms(_dict_entries(given))
    if is_matrix(given):
        return QuboTerms(matrix_entries(given))
    if is_instance(given, "dimod", "BinaryQuadraticModel"):
        return _bqm_terms(given)
    raise InputError(
        f"A QUBO cannot be made from the type {type(given).__name__}. "
        "Give a square matrix, a dict of pairs or a dimod BinaryQuadraticModel."
    )


def _dict_entries(given: Mapping[Any, Any]) -> Pairs:
    for key in given:
        if not isinstance(key, tuple) or len(key) != 2:
            raise InputError(
                f"The key {quoted(key)} is not a pair of variables. "
                "Write a product as (i, j) and a linear term as (i, i)."
            )
    labels, ends = numbered(end for key in given for end in key)
    return Pairs.of(labels, ends[0::2], ends[1::2], list(given.values()))


def _bqm_terms(bqm: Any) -> QuboTerms:
    labels = tuple(bqm.variables)
    linear, (first, second, products), offset = bqm.to_numpy_vectors(variable_order=labels)
    each = np.arange(len(labels))
    entries = Pairs.of(
        labels,
        np.concatenate([each, first]),
        np.concatenate([each, second]),
        np.concatenate([linear, products]),
    )
    return QuboTerms(entries, float(real_numbers([offset])[0]), spin=bqm.vartype.name == "SPIN")
