"""Write a Model as MathOptFormat, the JSON from which JuMP reads one."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from typing import IO

import numpy as np
import orjson

from quboard.core.exact import Array
from quboard.core.model import Model
from quboard.formats.models.mof import Json


def write_mof(model: Model, stream: IO[bytes]) -> None:
    """Write ``model`` to the binary ``stream`` in MathOptFormat, a constraint a line."""
    names = model.variables.names()
    head = {
        "name": "Quboard model",
        "version": {"major": 1, "minor": 0},
        "variables": [{"name": name} for name in names],
        "objective": _objective_record(model, names),
    }
    # The constraints are written one by one, since as objects they take far more memory.
    stream.write(orjson.dumps(head).removesuffix(b"}") + b',"constraints":[')
    separator = b"\n"
    for constraint in itertools.chain(_row_records(model, names), _domain_records(model, names)):
        stream.write(separator + orjson.dumps(constraint))
        separator = b",\n"
    stream.write(b"\n]}\n")


def _term_records(columns: Array, coefficients: Array, names: list[str]) -> list[Json]:
    terms = zip(columns.tolist(), coefficients.tolist(), strict=True)
    return [{"coefficient": value, "variable": names[column]} for column, value in terms]


def _objective_record(model: Model, names: list[str]) -> Json:
    objective = model.objective
    if objective.is_constant and not objective.constant and not objective.maximise:
        return {"sense": "feasibility"}
    used = np.flatnonzero(objective.linear)
    terms = _term_records(used, objective.linear[used], names)
    function: Json = {"type": "ScalarAffineFunction", "terms": terms}
    if objective.is_quadratic:
        pairs = [
            {"coefficient": 2 * c if i == j else c, "variable_1": names[i], "variable_2": names[j]}
            for i, j, c in objective.product_terms()
        ]
        function = {
            "type": "ScalarQuadraticFunction",
            "affine_terms": terms,
            "quadratic_terms": pairs,
        }
    function["constant"] = float(objective.constant)
    return {"sense": "max" if objective.maximise else "min", "function": function}


def _set_record(lower: float, upper: float) -> Json | None:
    if lower == upper:
        return {"type": "EqualTo", "value": lower}
    if math.isinf(lower):
        return None if math.isinf(upper) else {"type": "LessThan", "upper": upper}
    if math.isinf(upper):
        return {"type": "GreaterThan", "lower": lower}
    return {"type": "Interval", "lower": lower, "upper": upper}


def _row_records(model: Model, names: list[str]) -> Iterator[Json]:
    rows = zip(model.row_names(), model.lower.tolist(), model.upper.tolist(), strict=True)
    for row, (name, lower, upper) in enumerate(rows):
        if allowed := _set_record(lower, upper):
            terms = _term_records(*model.row(row), names)
            function = {"type": "ScalarAffineFunction", "terms": terms, "constant": 0.0}
            yield {"name": name, "function": function, "set": allowed}


def _domain_records(model: Model, names: list[str]) -> Iterator[Json]:
    variables = model.variables
    bounds = zip(variables.lower.tolist(), variables.upper.tolist(), strict=True)
    for name, (lower, upper), integer in zip(names, bounds, variables.integer, strict=True):
        if integer and (lower, upper) == (0, 1):
            sets: list[Json | None] = [{"type": "ZeroOne"}]
        elif lower == upper:
            sets = [_set_record(lower, upper)]
        else:
            # JuMP finds a variable's bounds only where each has a constraint of its own.
            sets = [_set_record(lower, math.inf), _set_record(-math.inf, upper)]
        if integer and (lower, upper) != (0, 1):
            sets.append({"type": "Integer"})
        for allowed in filter(None, sets):
            yield {"function": {"type": "Variable", "name": name}, "set": allowed}
