"""Arrays, labels and Models as JSON data that stands on its own."""

from __future__ import annotations

import base64
import math
import zlib
from collections.abc import Callable, Hashable, Sequence
from datetime import date, datetime, time
from decimal import Decimal
from fractions import Fraction
from typing import Any
from uuid import UUID

import numpy as np

from quboard import limits
from quboard.core.json_data import is_json_scalar
from quboard.core.kinds import Constraints, Terms
from quboard.core.model import Array, Family, Model, Objective, Variables
from quboard.core.objective import WholeCosts
from quboard.errors import InputError, shown

_TYPES = {"b": "|b1", "i": "<i8", "u": "<i8", "f": "<f8"}


def fraction_from_record(text: str) -> Fraction:
    """A fraction from its text. Fraction's own parser would also take 1e999999999."""
    numerator, _, denominator = text.partition("/")
    return Fraction(int(numerator), int(denominator or 1))


_AS_TEXT: dict[str, tuple[type, Callable[[Any], str], Callable[[str], Hashable]]] = {
    "int": (int, str, int),
    "float": (float, str, float),
    "complex": (complex, str, complex),
    "fraction": (Fraction, str, fraction_from_record),
    "decimal": (Decimal, str, Decimal),
    "bytes": (bytes, bytes.hex, bytes.fromhex),
    "uuid": (UUID, str, UUID),
    "datetime": (datetime, datetime.isoformat, datetime.fromisoformat),
    "date": (date, date.isoformat, date.fromisoformat),
    "time": (time, time.isoformat, time.fromisoformat),
}
"""The types of label that are stored as text, each with the way there and the way back."""


def packed(array: Array) -> dict[str, Any]:
    """An array as its type, its shape and its little-endian bytes, deflated and in base64."""
    kind = _TYPES[array.dtype.kind]
    data = zlib.compress(np.ascontiguousarray(array, kind).tobytes(), 1)
    return {"type": kind, "shape": list(array.shape), "data": base64.b64encode(data).decode()}


def unpacked(record: dict[str, Any]) -> Array:
    """The array that ``packed`` gave. A record that does not add up raises ValueError."""
    if record["type"] not in _TYPES.values():
        raise ValueError("an array has an unknown type")
    size = math.prod(record["shape"]) * np.dtype(record["type"]).itemsize
    if not 0 <= size <= limits.FILE_BYTES:
        raise ValueError("an array has an impossible size")
    try:
        data = zlib.decompressobj().decompress(base64.b64decode(record["data"]), size + 1)
    except zlib.error:
        raise ValueError("an array cannot be unpacked") from None
    return np.frombuffer(data, record["type"]).reshape(record["shape"]).copy()


def labels_record(labels: Sequence[Hashable]) -> list[Any]:
    """Labels as JSON data. One that would not come back equal is refused.

    A tuple is a list, and a type that JSON lacks is an object such as ``{"date": "2026-01-31"}``.
    """
    return [_label_record(label) for label in labels]


def _label_record(label: Hashable) -> Any:
    value = label.item() if isinstance(label, np.generic) else label
    if isinstance(value, tuple):
        return labels_record(value)
    if isinstance(value, frozenset):
        return {"frozenset": labels_record(tuple(value))}
    if is_json_scalar(value) and value == label:
        return value
    for name, (kind, write, read) in _AS_TEXT.items():
        if isinstance(value, kind) and read(write(value)) == label:
            return {name: write(value)}
    raise InputError(
        f"The label {shown(repr(label))} cannot be stored. Relabel the variables with text, "
        "numbers, dates, or tuples of those."
    )


def labels_from_record(record: list[Any]) -> tuple[Hashable, ...]:
    return tuple(map(_label, record))


def _label(record: Any) -> Hashable:
    if isinstance(record, list):
        return labels_from_record(record)
    if not isinstance(record, dict):
        return record
    [(name, content)] = record.items()
    if name == "frozenset":
        return frozenset(labels_from_record(content))
    _, _, read = _AS_TEXT[name]
    return read(content)


def matrix_record(matrix: Any) -> dict[str, Any]:
    """A CSR matrix."""
    arrays = {"start": matrix.indptr, "index": matrix.indices, "value": matrix.data}
    return {"shape": list(matrix.shape), **{name: packed(a) for name, a in arrays.items()}}


def matrix_from_record(record: dict[str, Any]) -> Any:
    from scipy import sparse

    arrays = tuple(unpacked(record[name]) for name in ("value", "index", "start"))
    matrix = sparse.csr_array(arrays, tuple(record["shape"]))
    matrix.check_format(full_check=True)
    return matrix


def model_record(model: Model) -> dict[str, Any]:
    variables = model.variables
    return {
        "variables": {
            "family": _family_record(variables.family),
            "lower": packed(variables.lower),
            "upper": packed(variables.upper),
            "integer": packed(variables.integer),
            "labels": labels_record(variables.own_labels) if variables.own_labels else None,
        },
        "groups": [_family_record(group) for group in model.groups],
        "matrix": matrix_record(model.matrix),
        "lower": packed(model.lower),
        "upper": packed(model.upper),
        "objective": _objective_record(model.objective),
        "others": [_constraints_record(group) for group in model.others],
    }


def _constraints_record(group: Constraints) -> dict[str, Any]:
    return {
        "class": type(group).__name__,
        "family": _family_record(group.family),
        "terms": {name: packed(array) for name, array in vars(group.terms).items()},
        "fields": {name: packed(array) for name, array in group.arrays().items()},
    }


def _constraints(record: dict[str, Any], width: int) -> Constraints:
    classes: dict[str, Any] = {kind.__name__: kind for kind in Constraints.__subclasses__()}
    arrays, own = (
        {k: unpacked(a) for k, a in record[part].items()} for part in ("terms", "fields")
    )
    terms = Terms(**arrays)
    group: Constraints = classes[record["class"]](_family(record["family"]), terms, **own)
    stretches = (terms.start, len(terms.coefficients)), (terms.factor_start, len(terms.factors))
    if (
        {len(terms), *map(len, own.values())} != {len(group)}
        or len(terms.factor_start) != len(terms.coefficients) + 1
        or any(
            start[0] or start[-1] != end or (np.diff(start) < 0).any() for start, end in stretches
        )
        or any(((each < 0) | (each >= width)).any() for each in group.variables())
    ):
        raise ValueError(f"its {group.kind} do not add up")
    return group


def _family_record(family: Family) -> dict[str, Any]:
    members = None if family.members is None else family.names()
    return {"name": family.name, "shape": family.shape, "members": members}


def _objective_record(objective: Objective) -> dict[str, Any]:
    derived, exact = objective.derived, None
    # Deferred ones follow from the problem, which is stored beside its QUBO and values the reads.
    if derived is not None and not derived.is_deferred:
        # As text, since these integers can be wider than JSON readers hold.
        exact = {
            "linear": " ".join(map(str, derived.linear)),
            "products": " ".join(map(str, derived.products)),
            "step": str(derived.step),
        }
    return {
        "linear": packed(objective.linear),
        "first": packed(objective.first),
        "second": packed(objective.second),
        "products": packed(objective.products),
        "constant": str(objective.constant),
        "maximise": objective.maximise,
        "exact": exact,
    }


def model_from_record(record: dict[str, Any]) -> Model:
    """The Model that ``model_record`` gave. A record that does not add up raises ValueError."""
    given = record["variables"]
    variables = Variables(
        _family(given["family"]),
        unpacked(given["lower"]),
        unpacked(given["upper"]),
        unpacked(given["integer"]),
        labels_from_record(given["labels"]) if given["labels"] else None,
    )
    model = Model(
        variables,
        tuple(_family(group) for group in record["groups"]),
        matrix_from_record(record["matrix"]),
        unpacked(record["lower"]),
        unpacked(record["upper"]),
        _objective(record["objective"]),
        tuple(_constraints(group, len(variables)) for group in record.get("others", ())),
    )
    height, width = model.matrix.shape
    arrays = variables.lower, variables.upper, variables.integer, model.objective.linear
    heights = {sum(map(len, model.groups)), len(model.lower), len(model.upper)}
    if heights != {height} or {*map(len, arrays), len(variables.family)} != {width}:
        raise ValueError("its model's arrays differ in length")
    return model


def _family(record: dict[str, Any]) -> Family:
    if record["members"] is None:
        return Family(str(record["name"]), tuple(map(int, record["shape"])))
    return Family.named(str(record["name"]), [str(name) for name in record["members"]])


def _objective(record: dict[str, Any]) -> Objective:
    linear, first, second = (unpacked(record[name]) for name in ("linear", "first", "second"))
    pairs = np.concatenate([first, second])
    if ((pairs < 0) | (pairs >= len(linear))).any():
        raise ValueError("its objective has a product of unknown variables")
    constant, maximise = fraction_from_record(record["constant"]), bool(record["maximise"])
    if not (exact := record["exact"]):
        quadratic = first, second, unpacked(record["products"])
        return Objective.of(linear, quadratic, constant=constant, maximise=maximise)
    costs = WholeCosts(
        np.array([int(word) for word in exact["linear"].split()], object),
        np.array([int(word) for word in exact["products"].split()], object),
        fraction_from_record(exact["step"]),
    )
    return Objective.from_whole(costs, first, second, constant=constant, maximise=maximise)
