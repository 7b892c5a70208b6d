"""Write a Model as LP or MPS, in forms that Gurobi, Cbc, GLPK, HiGHS and SCIP read alike."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import IO, TYPE_CHECKING

import numpy as np

from quboard.core.exact import Array
from quboard.core.model import Model
from quboard.formats.models.draft import exact_add
from quboard.formats.models.helper_columns import ONE, ONE_ROW
from quboard.formats.models.mps import NEGATED
from quboard.formats.models.names import (
    OBJECTIVE,
    name_comments,
    row_spellings,
    variable_spellings,
)
from quboard.limits import LARGEST
from quboard.runtime.events import Note, emit

if TYPE_CHECKING:
    from scipy import sparse

_TERMS_A_LINE = 4
_LINES_A_WRITE = 10_000


@dataclass(frozen=True)
class _Export:
    """A model in the parts that every reader takes, under legal names."""

    names: list[str]
    lower: list[float]
    upper: list[float]
    integer: list[bool]
    costs: Array
    row_names: list[str]
    row_lower: Array
    row_upper: Array
    matrix: sparse.csr_array
    comments: list[str]


def write_lp(model: Model, stream: IO[bytes]) -> None:
    """Write ``model`` to the binary ``stream`` in LP format. A range becomes two constraints."""
    _note_products(model)
    _write(_lp_lines(model, _export(model, split=model.lower != model.upper)), stream)


def write_mps(model: Model, stream: IO[bytes]) -> None:
    """Write ``model`` to the binary ``stream`` in free MPS format.

    A maximisation is written as the minimisation of its negative, since Cbc would ignore
    OBJSENSE and GLPK refuse it. A comment says so, by which Quboard reads the maximisation back.
    """
    _note_products(model)
    if model.objective.maximise:
        emit(
            Note(
                "MPS has no way to maximise that every solver reads, so the file minimises the "
                "negated objective. Other solvers find the same solutions, and report the "
                "objective with the opposite sign. LP keeps the sense."
            )
        )
    width = exact_add(model.upper, -model.lower)
    fits = (width >= 0) & (width < LARGEST)
    fits[fits] = exact_add(model.lower[fits], width[fits]) == model.upper[fits]
    _write(_mps_lines(model, _export(model, split=~fits)), stream)


def _note_products(model: Model) -> None:
    if model.objective.is_quadratic:
        emit(Note("The objective has products. Cbc and GLPK cannot read this file."))


def _write(lines: Iterator[str], stream: IO[bytes]) -> None:
    while some := list(itertools.islice(lines, _LINES_A_WRITE)):
        stream.write(("\n".join(some) + "\n").encode())


def _export(model: Model, split: Array) -> _Export:
    """The model, with each range that ``split`` marks as two rows and with no free row."""
    from scipy import sparse

    variables, given = model.variables, model.row_names()
    has_lower, has_upper = np.isfinite(model.lower), np.isfinite(model.upper)
    split = split & has_lower & has_upper
    source = np.repeat(np.arange(len(given)), (has_lower | has_upper).astype(int) + split)
    second = np.diff(source, prepend=-1) == 0
    row_lower = np.where(second, -np.inf, model.lower[source])
    row_upper = np.where(split[source] & ~second, np.inf, model.upper[source])
    originals = [given[row] for row in source.tolist()]
    wanted = [f"{n}_upper" if late else n for n, late in zip(originals, second, strict=True)]

    # Some readers refuse bounds that cross, so the upper one becomes a constraint.
    crossed = np.flatnonzero(variables.lower > variables.upper)
    own_names = variables.names()
    names = variable_spellings(own_names)
    extra = [f"{names[column]}_upper" for column in crossed]
    row_names = row_spellings(wanted + extra)
    identity = sparse.eye_array(len(names), format="csr")
    matrix = sparse.vstack([model.matrix[source], identity[crossed]], format="csr")
    row_lower = np.append(row_lower, np.full(len(crossed), -np.inf))
    row_upper = np.append(row_upper, variables.upper[crossed])
    lower, integer, costs = (
        variables.lower.tolist(),
        variables.integer.tolist(),
        model.objective.linear,
    )
    upper = np.where(variables.lower > variables.upper, np.inf, variables.upper).tolist()
    comments = name_comments(
        dict(zip(names, own_names, strict=True)), dict(zip(row_names, originals, strict=False))
    )

    # Readers disagree on a bare constant, and GLPK needs a variable and a constraint.
    if model.objective.constant or not names or not row_names:
        names, lower, upper, integer = [*names, ONE], [*lower, 1], [*upper, 1], [*integer, False]
        costs = np.append(costs, float(model.objective.constant))
        matrix.resize((len(row_names), len(names)))
    if not row_names:
        row_names, row_lower, row_upper = [ONE_ROW], np.ones(1), np.ones(1)
        matrix = sparse.csr_array(([1.0], ([0], [len(names) - 1])), (1, len(names)))
    return _Export(
        names=names,
        lower=lower,
        upper=upper,
        integer=integer,
        costs=costs,
        row_names=row_names,
        row_lower=row_lower,
        row_upper=row_upper,
        matrix=matrix,
        comments=list(comments),
    )


def _number(value: float) -> str:
    return repr(float(value) + 0.0).removesuffix(".0")


def _numbers(values: Array, *, signed: bool = False) -> list[str]:
    """Each value in the fewest digits that give it back; ``signed`` as a term begins."""
    distinct, position = np.unique(values, return_inverse=True)
    if signed:
        texts = [f"{'-' if v < 0 else '+'} {_number(abs(v))}" for v in distinct.tolist()]
    else:
        texts = [_number(value) for value in distinct.tolist()]
    return [texts[k] for k in position.tolist()]


def _wrapped(terms: list[str]) -> str:
    starts = range(0, len(terms), _TERMS_A_LINE)
    return "\n   ".join(" ".join(terms[start : start + _TERMS_A_LINE]) for start in starts)


def _lp_terms(coefficients: Array, factors: Iterable[str]) -> list[str]:
    return list(map(" ".join, zip(_numbers(coefficients, signed=True), factors, strict=True)))


def _lp_lines(model: Model, export: _Export) -> Iterator[str]:
    objective, names, matrix = model.objective, export.names, export.matrix
    yield "Maximize" if objective.maximise else "Minimize"
    # Every variable is listed, even at no cost, so that readers keep them all and in order.
    yield f" {OBJECTIVE}: {_wrapped(_lp_terms(export.costs, names))}"
    if objective.is_quadratic:
        pairs = zip(objective.first.tolist(), objective.second.tolist(), strict=True)
        factors = (f"{names[i]} ^2" if i == j else f"{names[i]} * {names[j]}" for i, j in pairs)
        yield f"   + [ {_wrapped(_lp_terms(2 * objective.products, factors))} ] / 2"
    yield "Subject To"
    terms = _lp_terms(matrix.data, (names[column] for column in matrix.indices.tolist()))
    types, sides = _types_and_sides(export)
    spans = itertools.pairwise(matrix.indptr.tolist())
    comparisons = {"E": "=", "G": ">=", "L": "<="}
    for name, (start, end), kind, side in zip(export.row_names, spans, types, sides, strict=True):
        body = _wrapped(terms[start:end]) or f"0 {names[0]}"
        yield f" {name}: {body} {comparisons[kind]} {side}"
    yield from _lp_domains(export)
    yield from (f"\\ {comment}" for comment in export.comments)
    yield "End"


def _types_and_sides(export: _Export) -> tuple[list[str], list[str]]:
    has_lower = np.isfinite(export.row_lower)
    types = np.where(export.row_lower == export.row_upper, "E", np.where(has_lower, "G", "L"))
    return types.tolist(), _numbers(np.where(has_lower, export.row_lower, export.row_upper))


def _lp_domains(export: _Export) -> Iterator[str]:
    sections: dict[str, list[str]] = {"Bounds": [], "General": [], "Binary": []}
    domains = zip(export.names, export.lower, export.upper, export.integer, strict=True)
    for name, lower, upper, integer in domains:
        # Some readers reset a binary's bounds, so one that is fixed is general.
        if integer and (lower, upper) == (0, 1):
            sections["Binary"].append(name)
            continue
        if integer:
            sections["General"].append(name)
        if lower == upper:
            sections["Bounds"].append(f"{name} = {_number(lower)}")
        elif math.isfinite(upper):
            sections["Bounds"].append(f"{_number(lower)} <= {name} <= {_number(upper)}")
        elif math.isfinite(lower):
            sections["Bounds"].append(f"{name} >= {_number(lower)}")
        else:
            sections["Bounds"].append(f"{name} free")
    for heading, lines in sections.items():
        if lines:
            yield heading
            yield from (f" {line}" for line in lines)


def _mps_lines(model: Model, export: _Export) -> Iterator[str]:
    objective, names = model.objective, export.names
    if objective.maximise:
        yield f"* {NEGATED}"
    # Without the word FREE, Cbc takes a line that happens to fit for fixed MPS.
    yield "NAME quboard FREE"
    yield "ROWS"
    yield f" N {OBJECTIVE}"
    types, sides = _types_and_sides(export)
    yield from (f" {kind} {row}" for kind, row in zip(types, export.row_names, strict=True))
    yield "COLUMNS"
    yield from _mps_columns(export, objective.sign)
    yield "RHS"
    yield from (f" RHS {row} {side}" for row, side in zip(export.row_names, sides, strict=True))
    width = exact_add(export.row_upper, -export.row_lower)
    ranged = np.flatnonzero(np.isfinite(width) & (width > 0))
    if len(ranged):
        yield "RANGES"
        yield from (f" RANGE {export.row_names[row]} {_number(width[row])}" for row in ranged)
    yield "BOUNDS"
    yield from _mps_bounds(export)
    if objective.is_quadratic:
        # Cbc refuses QMATRIX, but would read QUADOBJ and then call the model infeasible.
        yield "QMATRIX"
        full = objective.symmetric.sorted_indices().tocoo()
        values = _numbers(objective.sign * full.data)
        entries = zip(full.row.tolist(), full.col.tolist(), values, strict=True)
        yield from (f" {names[i]} {names[j]} {value}" for i, j, value in entries)
    yield from (f"* {comment}" for comment in export.comments)
    yield "ENDATA"


def _mps_columns(export: _Export, sign: int) -> Iterator[str]:
    matrix, costs = export.matrix.tocsc(), _numbers(sign * export.costs)
    rows = [export.row_names[row] for row in matrix.indices.tolist()]
    values, starts = _numbers(matrix.data), matrix.indptr.tolist()
    for integer, columns in itertools.groupby(range(len(costs)), export.integer.__getitem__):
        if integer:
            yield " MARKER 'MARKER' 'INTORG'"
        for column in columns:
            name, entries = export.names[column], range(starts[column], starts[column + 1])
            if costs[column] != "0" or not entries:
                yield f" {name} {OBJECTIVE} {costs[column]}"
            yield from (f" {name} {rows[entry]} {values[entry]}" for entry in entries)
        if integer:
            yield " MARKER 'MARKER' 'INTEND'"


def _mps_bounds(export: _Export) -> Iterator[str]:
    """Both bounds of every column, since readers differ in their defaults."""
    domains = zip(export.names, export.lower, export.upper, export.integer, strict=True)
    for name, lower, upper, integer in domains:
        if integer and (lower, upper) == (0, 1):
            yield f" BV BOUND {name}"
        elif lower == upper:
            yield f" FX BOUND {name} {_number(lower)}"
        elif math.isinf(lower) and math.isinf(upper):
            yield f" FR BOUND {name}"
        else:
            yield f" MI BOUND {name}" if math.isinf(lower) else f" LO BOUND {name} {_number(lower)}"
            yield f" PL BOUND {name}" if math.isinf(upper) else f" UP BOUND {name} {_number(upper)}"
