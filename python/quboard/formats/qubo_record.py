"""A Qubo as JSON data that stands on its own, so that stored reads outlive a change of presolve."""

from __future__ import annotations

from typing import Any

from quboard.core.decoding import Decoding, Slacks
from quboard.core.model import Array
from quboard.core.penalties import Penalties
from quboard.core.qubo import Qubo
from quboard.formats.model_record import (
    matrix_from_record,
    matrix_record,
    model_from_record,
    model_record,
    packed,
    unpacked,
)

_SLACK_ARRAYS = ("variables", "lower", "upper", "coefficients", "row_lower", "row_upper")


def qubo_record(qubo: Qubo) -> dict[str, Any]:
    """Everything that ``qubo_from_record`` needs."""
    penalties = qubo.penalties
    return {
        "formulation": qubo.formulation,
        "weights": qubo.weights,
        "encodings": qubo.encodings,
        "notes": list(qubo.notes),
        "restricted": qubo.restricted,
        "safe": bool(qubo.safe),
        "valid_energy": qubo.valid_energy,
        "soft_pin": qubo.soft_pin,
        "added_variables": qubo.added_variables,
        "model": model_record(qubo.model),
        "penalties": {
            "source": packed(penalties.source),
            "rows": matrix_record(penalties.rows),
            "low": packed(penalties.low),
            "high": packed(penalties.high),
            "allowed": list(map(packed, penalties.allowed)) if penalties.allowed else None,
        },
        "row_weight": packed(qubo.row_weight),
        "row_unit": packed(qubo.row_unit),
        "decoding": _decoding_record(qubo.decoding),
    }


def _decoding_record(decoding: Decoding) -> dict[str, Any]:
    return {
        "base": packed(decoding.base),
        "matrix": matrix_record(decoding.matrix),
        "divisor": None if decoding.divisor is None else packed(decoding.divisor),
        "source": None if decoding.source is None else packed(decoding.source),
        "in_bits": decoding.in_bits,
        "slacks": [
            {"rows": matrix_record(slacks.rows)}
            | {name: packed(getattr(slacks, name)) for name in _SLACK_ARRAYS}
            for slacks in decoding.slacks
        ],
    }


def qubo_from_record(record: dict[str, Any]) -> Qubo:
    """The Qubo that ``qubo_record`` gave. A record that does not add up raises ValueError."""
    qubo = Qubo(
        model=model_from_record(record["model"]),
        penalties=_penalties(record["penalties"]),
        decoding=_decoding(record["decoding"]),
        formulation=str(record["formulation"]),
        weights={str(name): float(weight) for name, weight in record["weights"].items()},
        row_weight=unpacked(record["row_weight"]),
        row_unit=unpacked(record["row_unit"]),
        safe=bool(record["safe"]),
        valid_energy=None if record["valid_energy"] is None else float(record["valid_energy"]),
        soft_pin=None if record["soft_pin"] is None else float(record["soft_pin"]),
        notes=tuple(map(str, record["notes"])),
        restricted=record["restricted"],
        added_variables=int(record["added_variables"]),
        encodings={str(name): int(count) for name, count in record["encodings"].items()},
    )
    penalties, decoding = qubo.penalties, qubo.decoding
    bits = len(qubo.model.variables)
    _require_shape((bits,), decoding.source)
    by_row = penalties.source, penalties.low, penalties.high, *(penalties.allowed or ())
    _require_shape(penalties.rows.shape[:1], qubo.row_weight, qubo.row_unit, *by_row)
    _require_within(penalties.source, len(qubo.model.lower))
    if penalties.bits != bits or decoding.matrix.shape[1] != bits:
        raise ValueError("its QUBO's arrays differ in length")
    return qubo


def _penalties(record: dict[str, Any]) -> Penalties:
    allowed = record["allowed"]
    return Penalties(
        source=unpacked(record["source"]),
        rows=matrix_from_record(record["rows"]),
        low=unpacked(record["low"]),
        high=unpacked(record["high"]),
        allowed=(unpacked(allowed[0]), unpacked(allowed[1])) if allowed else None,
    )


def _decoding(record: dict[str, Any]) -> Decoding:
    matrix = matrix_from_record(record["matrix"])
    decoding = Decoding(
        base=unpacked(record["base"]),
        matrix=matrix,
        divisor=None if record["divisor"] is None else unpacked(record["divisor"]),
        slacks=tuple(_slacks(slacks, matrix.shape[0]) for slacks in record["slacks"]),
        source=None if record["source"] is None else unpacked(record["source"]),
        in_bits=bool(record["in_bits"]),
    )
    _require_shape(matrix.shape[:1], decoding.base, decoding.divisor)
    if decoding.source is not None:
        _require_within(decoding.source, len(decoding.base))
    return decoding


def _slacks(record: dict[str, Any], variables: int) -> Slacks:
    rows = matrix_from_record(record["rows"])
    arrays = {name: unpacked(record[name]) for name in _SLACK_ARRAYS}
    _require_shape(rows.shape[:1], *arrays.values())
    _require_within(arrays["variables"], variables)
    return Slacks(rows=rows, **arrays)


def _require_shape(shape: tuple[int, ...], *arrays: Array | None) -> None:
    if any(array is not None and array.shape != shape for array in arrays):
        raise ValueError("its QUBO's arrays differ in length")


def _require_within(indices: Array, size: int) -> None:
    if indices.dtype.kind != "i" or ((indices < 0) | (indices >= size)).any():
        raise ValueError("its QUBO names a variable or constraint that is not there")
