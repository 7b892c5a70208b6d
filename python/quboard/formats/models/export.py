"""Write a Model as LP or MPS, in forms that the solvers which take its kinds read alike."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Iterator
from typing import IO

import numpy as np

from quboard.core import kinds
from quboard.core.exact import Array
from quboard.core.model import Model
from quboard.core.solver import Takes
from quboard.formats.models.domains import NO_BOUND, Domains, set_weights
from quboard.formats.models.mps import NEGATED
from quboard.formats.models.names import OBJECTIVE
from quboard.formats.models.portable import Portable, portable
from quboard.formats.models.rows import AnyRows
from quboard.formats.models.sums import exact_add
from quboard.limits import LARGEST
from quboard.runtime.events import Note, emit

_TERMS_A_LINE = 4
_LINES_A_WRITE = 10_000


def takes(model: Model) -> Takes:
    """What LP and MPS keep of a model.

    SCIP reads a semi-continuous variable with a negative range as one that cannot be zero.
    """
    domains = Domains.of(model)
    semi = () if (domains.semi & (domains.upper < 0)).any() else (kinds.SEMI_CONTINUOUS,)
    return Takes(products=True, kinds=(kinds.QUADRATIC, kinds.INDICATOR, kinds.SOS, *semi))


def write_lp(model: Model, stream: IO[bytes]) -> None:
    """Write ``model`` to the binary ``stream`` in LP format. A range becomes two constraints."""
    _note_readers(model)
    rows = AnyRows.of(model)
    _write(_lp_lines(model, portable(model, rows, split=rows.lower != rows.upper)), stream)


def write_mps(model: Model, stream: IO[bytes]) -> None:
    """Write ``model`` to the binary ``stream`` in free MPS format.

    A maximisation is written as the minimisation of its negative, since Cbc would ignore
    OBJSENSE and GLPK refuse it. A comment says so, by which Quboard reads the maximisation back.
    """
    _note_readers(model)
    if model.objective.maximise:
        emit(
            Note(
                "MPS has no way to maximise that every solver reads, so the file minimises the "
                "negated objective. Other solvers find the same solutions, and report the "
                "objective with the opposite sign. LP keeps the sense."
            )
        )
    rows = AnyRows.of(model)
    width = exact_add(rows.upper, -rows.lower)
    # Gurobi has ranges for linear constraints only.
    fits = (width == 0) | ((width > 0) & (width < LARGEST) & rows.is_linear)
    fits[fits] = exact_add(rows.lower[fits], width[fits]) == rows.upper[fits]
    _write(_mps_lines(model, portable(model, rows, split=~fits)), stream)


def _note_readers(model: Model) -> None:
    if model.objective.is_quadratic:
        emit(Note("The objective has products. Cbc and GLPK cannot read this file."))
    if kept := ", ".join(sorted({group.kind for group in model.others})):
        emit(Note(f"The file has {kept}. Gurobi and SCIP read those, but not every solver does."))


def _write(lines: Iterator[str], stream: IO[bytes]) -> None:
    while some := list(itertools.islice(lines, _LINES_A_WRITE)):
        stream.write(("\n".join(some) + "\n").encode())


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


def _lp_products(first: Array, second: Array, coefficients: Array, names: list[str]) -> list[str]:
    pairs = zip(first.tolist(), second.tolist(), strict=True)
    factors = (f"{names[i]} ^2" if i == j else f"{names[i]} * {names[j]}" for i, j in pairs)
    return _lp_terms(coefficients, factors)


def _lp_lines(model: Model, export: Portable) -> Iterator[str]:
    objective, names = model.objective, export.names
    yield "Maximize" if objective.maximise else "Minimize"
    # Every variable is listed, even at no cost, so that readers keep them all and in order.
    yield f" {OBJECTIVE}: {_wrapped(_lp_terms(export.costs, names))}"
    if objective.is_quadratic:
        products = _lp_products(objective.first, objective.second, 2 * objective.products, names)
        yield f"   + [ {_wrapped(products)} ] / 2"
    yield "Subject To"
    yield from _lp_rows(export.rows, names)
    yield from _lp_domains(export)
    if export.sets:
        yield "SOS"
    for name, order, members in _ordered_sets(export, ":"):
        yield f" {name}: S{order}:: {_wrapped(members)}"
    yield from (f"\\ {comment}" for comment in export.comments)
    yield "End"


def _lp_rows(rows: AnyRows, names: list[str]) -> Iterator[str]:
    matrix, factors = rows.matrix, rows.products.factors
    terms = _lp_terms(matrix.data, (names[column] for column in matrix.indices.tolist()))
    bodies = [_wrapped(terms[a:b]) for a, b in itertools.pairwise(matrix.indptr.tolist())]
    products = _lp_products(factors[::2], factors[1::2], rows.products.coefficients, names)
    for row in np.flatnonzero(rows.has_products).tolist():
        own = products[rows.products.start[row] : rows.products.start[row + 1]]
        bodies[row] = f"{bodies[row]}\n   + [ {_wrapped(own)} ]".lstrip()
    bodies = [body or f"0 {names[0]}" for body in bodies]
    for row in np.flatnonzero(rows.is_indicator).tolist():
        bodies[row] = f"{names[rows.switch[row]]} = {rows.when[row]} -> {bodies[row]}"
    comparisons = {"E": "=", "G": ">=", "L": "<="}
    for name, body, kind, side in zip(rows.names, bodies, *_types_and_sides(rows), strict=True):
        yield f" {name}: {body} {comparisons[kind]} {side}"


def _ordered_sets(export: Portable, separator: str) -> Iterator[tuple[str, int, list[str]]]:
    """Each set's name, its order, and each member with its weight."""
    for group in export.sets:
        pairs = zip(group.terms.factors.tolist(), _numbers(set_weights(group)), strict=True)
        members = [f"{export.names[column]}{separator}{weight}" for column, weight in pairs]
        each = (members[a:b] for a, b in itertools.pairwise(group.terms.start.tolist()))
        yield from zip(group.family.names(), group.order.tolist(), each, strict=True)


def _types_and_sides(rows: AnyRows) -> tuple[list[str], list[str]]:
    has_lower = np.isfinite(rows.lower)
    types = np.where(rows.lower == rows.upper, "E", np.where(has_lower, "G", "L"))
    return types.tolist(), _numbers(np.where(has_lower, rows.lower, rows.upper))


def _lp_domains(export: Portable) -> Iterator[str]:
    headings = ("Bounds", "General", "Binary", "Semi-continuous")
    sections: dict[str, list[str]] = {heading: [] for heading in headings}
    for name, (lower, upper, integer, semi) in zip(export.names, export.domains, strict=True):
        if semi:
            sections["Semi-continuous"].append(name)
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


def _mps_lines(model: Model, export: Portable) -> Iterator[str]:
    objective, names, rows = model.objective, export.names, export.rows
    if objective.maximise:
        yield f"* {NEGATED}"
    # Without the word FREE, Cbc takes a line that happens to fit for fixed MPS.
    yield "NAME quboard FREE"
    yield "ROWS"
    yield f" N {OBJECTIVE}"
    types, sides = _types_and_sides(rows)
    yield from (f" {kind} {row}" for kind, row in zip(types, rows.names, strict=True))
    yield "COLUMNS"
    yield from _mps_columns(export, objective.sign)
    yield "RHS"
    yield from (f" RHS {row} {side}" for row, side in zip(rows.names, sides, strict=True))
    width = exact_add(rows.upper, -rows.lower)
    ranged = np.flatnonzero(np.isfinite(width) & (width > 0))
    if len(ranged):
        yield "RANGES"
        yield from (f" RANGE {rows.names[row]} {_number(width[row])}" for row in ranged)
    yield "BOUNDS"
    yield from _mps_bounds(export)
    if export.sets:
        yield "SOS"
    for name, order, members in _ordered_sets(export, " "):
        yield f" S{order} {name}"
        yield from (f"    {member}" for member in members)
    if objective.is_quadratic:
        # Cbc refuses QMATRIX, but would read QUADOBJ and then call the model infeasible.
        yield "QMATRIX"
        full = objective.symmetric.sorted_indices().tocoo()
        values = _numbers(objective.sign * full.data)
        entries = zip(full.row.tolist(), full.col.tolist(), values, strict=True)
        yield from (f" {names[i]} {names[j]} {value}" for i, j, value in entries)
    yield from _mps_products(rows, names)
    if rows.is_indicator.any():
        yield "INDICATORS"
    for row in np.flatnonzero(rows.is_indicator).tolist():
        yield f" IF {rows.names[row]} {names[rows.switch[row]]} {rows.when[row]}"
    yield from (f"* {comment}" for comment in export.comments)
    yield "ENDATA"


def _mps_products(rows: AnyRows, names: list[str]) -> Iterator[str]:
    """For each row with products, all of the symmetric Q for which they add up to x'Qx."""
    products = rows.products
    first, second = products.factors[::2], products.factors[1::2]
    values = _numbers(products.coefficients / np.where(first == second, 1, 2))
    entries = list(zip(first.tolist(), second.tolist(), values, strict=True))
    for row in np.flatnonzero(rows.has_products).tolist():
        yield f"QCMATRIX {rows.names[row]}"
        for i, j, value in entries[products.start[row] : products.start[row + 1]]:
            yield f" {names[i]} {names[j]} {value}"
            if i != j:
                yield f" {names[j]} {names[i]} {value}"


def _mps_columns(export: Portable, sign: int) -> Iterator[str]:
    matrix, costs = export.rows.matrix.tocsc(), _numbers(sign * export.costs)
    rows = [export.rows.names[row] for row in matrix.indices.tolist()]
    values, starts = _numbers(matrix.data), matrix.indptr.tolist()
    is_integer = export.domains.integer.tolist()
    for integer, columns in itertools.groupby(range(len(costs)), is_integer.__getitem__):
        if integer:
            yield " MARKER 'MARKER' 'INTORG'"
        for column in columns:
            name, entries = export.names[column], range(starts[column], starts[column + 1])
            if costs[column] != "0" or not entries:
                yield f" {name} {OBJECTIVE} {costs[column]}"
            yield from (f" {name} {rows[entry]} {values[entry]}" for entry in entries)
        if integer:
            yield " MARKER 'MARKER' 'INTEND'"


def _mps_bounds(export: Portable) -> Iterator[str]:
    """Both bounds of every column, since readers differ in their defaults."""
    for name, (lower, upper, integer, semi) in zip(export.names, export.domains, strict=True):
        if semi:
            yield f" LO BOUND {name} {_number(lower)}"
            yield f" {'SI' if integer else 'SC'} BOUND {name} {_number(min(upper, NO_BOUND))}"
        elif integer and (lower, upper) == (0, 1):
            yield f" BV BOUND {name}"
        elif lower == upper:
            yield f" FX BOUND {name} {_number(lower)}"
        elif math.isinf(lower) and math.isinf(upper):
            yield f" FR BOUND {name}"
        else:
            yield f" MI BOUND {name}" if math.isinf(lower) else f" LO BOUND {name} {_number(lower)}"
            yield f" PL BOUND {name}" if math.isinf(upper) else f" UP BOUND {name} {_number(upper)}"
