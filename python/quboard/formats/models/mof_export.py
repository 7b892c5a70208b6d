"""Write a Model as MathOptFormat, the JSON from which JuMP reads one."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Iterator
from typing import IO, Any

import orjson

from quboard.core import kinds
from quboard.core.exact import Array
from quboard.core.kinds import HigherTerms, Indicators, OrderedSets, Polynomials
from quboard.core.kinds.terms import Term
from quboard.core.model import Model
from quboard.core.solver import Takes
from quboard.formats.models.domains import NO_BOUND, Domains, set_weights
from quboard.formats.models.mof_functions import Json

TAKES = Takes(
    products=True,
    kinds=(
        kinds.QUADRATIC,
        kinds.POLYNOMIAL,
        kinds.HIGHER_TERMS,
        kinds.INDICATOR,
        kinds.SOS,
        kinds.SEMI_CONTINUOUS,
    ),
)


def write_mof(model: Model, stream: IO[bytes]) -> None:
    """Write ``model`` to the binary ``stream`` in MathOptFormat, a constraint a line."""
    names = model.variables.names()
    is_nonlinear = bool(model.kinds & {kinds.POLYNOMIAL, kinds.HIGHER_TERMS})
    head = {
        "name": "Quboard model",
        "version": {"major": 1, "minor": 7 if is_nonlinear else 0},
        # Without this, JuMP would read them into its legacy interface.
        **({"has_scalar_nonlinear": True} if is_nonlinear else {}),
        "variables": [{"name": name} for name in names],
        "objective": _objective_record(model, names),
    }
    # The constraints are written one by one, since as objects they take far more memory.
    stream.write(orjson.dumps(head).removesuffix(b"}") + b',"constraints":[')
    separator = b"\n"
    parts = (records(model, names) for records in (_row_records, _kind_records, _domain_records))
    for constraint in itertools.chain.from_iterable(parts):
        stream.write(separator + orjson.dumps(constraint))
        separator = b",\n"
    stream.write(b"\n]}\n")


def _term_records(columns: Array, coefficients: Array, names: list[str]) -> list[Json]:
    terms = zip(columns.tolist(), coefficients.tolist(), strict=True)
    return [{"coefficient": value, "variable": names[column]} for column, value in terms]


def _function_record(terms: Iterable[Term], constant: float, names: list[str]) -> Json:
    """A polynomial as the simplest kind of function that holds it."""
    named = [(a, [names[k] for k in factors]) for a, factors in terms]
    degree = max((len(factors) for _, factors in named), default=1)
    if degree > 2:
        summands: list[Any] = [{"type": "*", "args": [a, *factors]} for a, factors in named]
        root = {"type": "+", "args": [*summands, constant] if constant else summands}
        return {"type": "ScalarNonlinearFunction", "root": root, "node_list": []}
    affine = [{"coefficient": a, "variable": each[0]} for a, each in named if len(each) == 1]
    if degree == 1:
        return {"type": "ScalarAffineFunction", "terms": affine, "constant": constant}
    pairs = ((a, factors) for a, factors in named if len(factors) == 2)
    return {
        "type": "ScalarQuadraticFunction",
        "affine_terms": affine,
        "quadratic_terms": [
            {"coefficient": 2 * a if i == j else a, "variable_1": i, "variable_2": j}
            for a, (i, j) in pairs
        ],
        "constant": constant,
    }


def _objective_record(model: Model, names: list[str]) -> Json:
    objective = model.objective
    if not model.optimises and not objective.constant and not objective.maximise:
        return {"sense": "feasibility"}
    terms: list[Term] = [(a, (k,)) for k, a in enumerate(objective.linear.tolist()) if a]
    terms += [(a, (i, j)) for i, j, a in objective.product_terms()]
    for group in model.others:
        if isinstance(group, HigherTerms):
            terms += itertools.chain.from_iterable(group.terms.listed())
    function = _function_record(terms, float(objective.constant), names)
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


def _kind_records(model: Model, names: list[str]) -> Iterator[Json]:
    for group in model.others:
        if isinstance(group, Polynomials):
            yield from _polynomial_records(group, names)
        elif isinstance(group, Indicators):
            yield from _indicator_records(group, names)
        elif isinstance(group, OrderedSets):
            yield from _ordered_set_records(group, names)


def _polynomial_records(group: Polynomials, names: list[str]) -> Iterator[Json]:
    sets = map(_set_record, group.lower.tolist(), group.upper.tolist())
    for name, terms, allowed in zip(group.family.names(), group.terms.listed(), sets, strict=True):
        if allowed:
            yield {"name": name, "function": _function_record(terms, 0.0, names), "set": allowed}


def _indicator_records(group: Indicators, names: list[str]) -> Iterator[Json]:
    sets = map(_set_record, group.lower.tolist(), group.upper.tolist())
    rows = zip(group.family.names(), group.terms.listed(), sets, strict=True)
    for row, (name, terms, allowed) in enumerate(rows):
        if not allowed:
            continue
        entries = [(1, 1.0, group.switch[row]), *((2, a, k) for a, (k,) in terms)]
        by_output = [
            {"output_index": output, "scalar_term": {"coefficient": a, "variable": names[k]}}
            for output, a, k in entries
        ]
        when = "one" if group.when[row] else "zero"
        yield {
            "name": name,
            "function": {"type": "VectorAffineFunction", "terms": by_output, "constants": [0, 0]},
            "set": {"type": "Indicator", "activate_on": when, "set": allowed},
        }


def _ordered_set_records(group: OrderedSets, names: list[str]) -> Iterator[Json]:
    members, weights = [names[k] for k in group.terms.factors.tolist()], set_weights(group).tolist()
    spans = itertools.pairwise(group.terms.start.tolist())
    for name, order, (start, end) in zip(group.family.names(), group.order, spans, strict=True):
        if start < end:
            yield {
                "name": name,
                "function": {"type": "VectorOfVariables", "variables": members[start:end]},
                "set": {"type": f"SOS{order}", "weights": weights[start:end]},
            }


def _domain_records(model: Model, names: list[str]) -> Iterator[Json]:
    for name, (lower, upper, integer, semi) in zip(names, Domains.of(model), strict=True):
        sets: list[Json | None]
        if semi:
            kind = "Semiinteger" if integer else "Semicontinuous"
            lower, upper = max(lower, -NO_BOUND), min(upper, NO_BOUND)
            sets = [{"type": kind, "lower": lower, "upper": upper}]
        elif integer and (lower, upper) == (0, 1):
            sets = [{"type": "ZeroOne"}]
        elif lower == upper:
            sets = [_set_record(lower, upper)]
        else:
            # JuMP finds a variable's bounds only where each has a constraint of its own.
            sets = [_set_record(lower, math.inf), _set_record(-math.inf, upper)]
        if integer and not semi and (lower, upper) != (0, 1):
            sets.append({"type": "Integer"})
        for allowed in filter(None, sets):
            yield {"function": {"type": "Variable", "name": name}, "set": allowed}
