"""Read MathOptFormat, the JSON in which JuMP saves a model."""

from __future__ import annotations

import contextlib
import gc
import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import orjson

from quboard.core.exact import Array, rational
from quboard.core.kinds import Constraints, HigherTerms
from quboard.core.model import Family
from quboard.errors import InputError, shown
from quboard.formats.files import decode
from quboard.formats.models.draft import (
    Draft,
    binary_bounds,
    ordered_sets,
    semi_continuous,
    unsupported,
)
from quboard.formats.models.mof_functions import Expander, Json, Scalar, number
from quboard.formats.models.mof_terms import Positions, terms_by_degree
from quboard.formats.models.rows import AnyRows
from quboard.formats.models.sums import (
    Products,
    exact_add,
    exact_sums,
    product_terms,
    sparse_matrix,
)
from quboard.formats.records import parse_json
from quboard.limits import INFINITE, LARGEST

_CONES = {"Zeros": (0, 0), "Nonnegatives": (0, math.inf), "Nonpositives": (-math.inf, 0)}
_ORDERS = {"SOS1": 1, "SOS2": 2}
_SWITCH_VALUES = {"zero": 0, "one": 1}


def read_mof(data: bytes, name: str) -> Draft:
    """The model that a MathOptFormat file states."""
    with _without_garbage_collection():
        return _draft(_record(decode(data, name), name), name)


@contextlib.contextmanager
def _without_garbage_collection() -> Iterator[None]:
    """JSON has no cycles, and the search for them in millions of objects doubles the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _record(text: str, name: str) -> Json:
    """The file's JSON. orjson is the quicker, and ``parse_json`` says what is wrong with one."""
    with contextlib.suppress(orjson.JSONDecodeError, orjson.JSONEncodeError):
        record = orjson.loads(text)
        # orjson drops the first of two equal keys, and then its quotes are missing.
        if orjson.dumps(record).count(b'"') == text.count('"') and "\\u0022" not in text:
            return record
    return parse_json(text, name)


def _draft(record: Json, name: str) -> Draft:
    if not isinstance(record.get("version"), dict) or "variables" not in record:
        raise InputError(
            f"{name} is JSON but not MathOptFormat, which has a version and variables. "
            "Give a model file."
        )
    if record["version"].get("major") != 1:
        raise InputError(f"{name} is not in version 1 of MathOptFormat. Save it with JuMP 1.")
    reader = _MofReader()
    try:
        return reader.draft(record)
    except InputError as error:
        cause = str(error)
    except KeyError as error:
        cause = f"it lacks {shown(error)}. Correct the file."
    except (TypeError, ValueError, AttributeError, IndexError):
        cause = "this is not laid out as MathOptFormat has it. Correct the file."
    raise InputError(f"{name}, {reader.place()}: {cause}")


class _MofReader:
    """Gathers a file's parts, and knows which one it is at, since JSON has no useful lines."""

    def __init__(self) -> None:
        self.part, self.position, self.label = "the variables", 0, ""
        self.columns = Positions()
        self.expander = Expander({})
        self.bounds: list[tuple[int, float, float]] = []
        self.ranges: list[tuple[int, float, float]] = []
        """Those of the semi-continuous variables."""
        self.integers: list[int] = []
        self.binaries: list[int] = []
        self.row_names: list[str] = []
        self.sides: list[tuple[float, float]] = []
        self.functions: list[Scalar] = []
        self.origins: list[tuple[int, str]] = []
        """For each row, the position and the label of its constraint."""
        self.conditions: list[tuple[int, int, int]] = []
        """Each indicator's row, its switch, and the value at which that is on."""
        self.set_names: list[str] = []
        self.orders: list[int] = []
        self.set_sizes: list[int] = []
        self.weights: list[float] = []
        self.members: list[int] = []

    def place(self) -> str:
        if not self.position:
            return self.part
        return f"constraint {self.position}" + (f" ({shown(self.label)})" if self.label else "")

    def draft(self, record: Json) -> Draft:
        names = [_text(variable["name"]) for variable in record["variables"]]
        self.columns.update(zip(names, itertools.count()))
        self.part = "the constraints"
        self.expander = Expander(
            {
                function["name"]: number(allowed["value"])
                for function, allowed in self._constraints(record)
                if allowed["type"] == "Parameter" and function["type"] == "Variable"
            }
        )
        for function, allowed in self._constraints(record):
            self._constrain(function, allowed)
        rows = self._rows(len(names))
        self.part = "the objective"
        objective = self._objective(record["objective"])
        linear, quadratic, *of_more = terms_by_degree([objective], self.columns)
        (_, costs, columns), (_, products, first, second) = linear, quadratic
        higher = product_terms(1, of_more)

        semi, lower, upper = self._domains(len(names))
        integer = np.zeros(len(names), bool)
        integer[self.integers] = True
        others = [self._sets(), semi]
        if len(higher.coefficients):
            others.append(HigherTerms(Family.named("objective", ["objective"]), higher))
        return Draft(
            names=names,
            lower=lower,
            upper=upper,
            integer=integer,
            rows=rows,
            costs=exact_sums(columns, costs, len(names)),
            products=(first, second, products),
            constant=rational(objective.constant),
            maximise=record["objective"]["sense"] == "max",
            others=tuple(others),
        )

    def _domains(self, size: int) -> tuple[Constraints, Array, Array]:
        """The semi-continuous variables, and every variable's bounds."""
        columns, *limits = _table(self.ranges, 3)
        semi, *around_zero = semi_continuous(columns.astype(int), *limits)
        given = np.hstack([_table(self.bounds, 3), [columns, *around_zero]])
        lower, upper = np.full(size, -np.inf), np.full(size, np.inf)
        np.maximum.at(lower, given[0].astype(int), given[1])
        np.minimum.at(upper, given[0].astype(int), given[2])
        binaries = np.array(self.binaries, int)
        lower[binaries], upper[binaries] = binary_bounds(lower[binaries], upper[binaries])
        return semi, lower, upper

    def _rows(self, width: int) -> AnyRows:
        shift = -np.array([function.constant for function in self.functions], float)
        lower, upper = (exact_add(side, shift) for side in _table(self.sides, 2))
        (row, coefficients, columns), *products = self._terms()
        matrix = sparse_matrix((row, columns, coefficients), (len(shift), width))
        rows = AnyRows.linear(self.row_names, lower, upper, matrix)
        row, switch, when = _table(self.conditions, 3).astype(int)
        rows.switch[row], rows.when[row] = switch, when
        return replace(rows, products=product_terms(len(rows), products))

    def _terms(self) -> list[Products]:
        try:
            return terms_by_degree(self.functions, self.columns)
        except (InputError, KeyError, TypeError):
            # Halve the rows until only the first with a fault is left, which gives the place.
            first, end = 0, len(self.functions)
            while end - first > 1:
                middle = (first + end) // 2
                try:
                    terms_by_degree(self.functions[first:middle], self.columns)
                    first = middle
                except (InputError, KeyError, TypeError):
                    end = middle
            self.position, self.label = self.origins[first]
            # That row's own error may be another than the one that was caught.
            terms_by_degree(self.functions[first:end], self.columns)
            raise

    def _sets(self) -> Constraints:
        of_set = np.repeat(np.arange(len(self.orders)), self.set_sizes)
        members = of_set, np.array(self.weights, float), np.array(self.members, int)
        return ordered_sets(self.set_names, np.array(self.orders, int), members)

    def _constraints(self, record: Json) -> Iterator[tuple[Json, Json]]:
        """Each constraint's function and set."""
        for self.position, constraint in enumerate(record["constraints"], 1):
            self.label = ""
            if "name" in constraint:
                self.label = _text(constraint["name"])
            yield constraint["function"], constraint["set"]
        self.position = 0

    def _constrain(self, function: Json, allowed: Json) -> None:
        kind = function["type"]
        if kind == "Variable":
            self._restrict(self.columns[function["name"]], allowed)
        elif allowed["type"] == "Indicator":
            self._add_indicator(function, allowed)
        elif allowed["type"] in _ORDERS:
            self._add_set(function, allowed)
        elif kind == "VectorOfVariables":
            sides = _vector_sides(allowed, len(function["variables"]))
            for variable, (lower, upper) in zip(function["variables"], sides, strict=True):
                self.bounds.append((self.columns[variable], lower, upper))
        elif kind.startswith("Vector"):
            outputs = self.expander.outputs(function)
            rows = zip(outputs, _vector_sides(allowed, len(outputs)), strict=True)
            for k, (output, limits) in enumerate(rows, 1):
                self._add_row(self.label and f"{self.label}[{k}]", output, limits)
        else:
            self._add_row(self.label, self.expander.outputs(function)[0], _sides(allowed))

    def _restrict(self, column: int, allowed: Json) -> None:
        kind = allowed["type"]
        if kind in ("ZeroOne", "Integer", "Semiinteger"):
            self.integers.append(column)
        if kind == "ZeroOne":
            self.binaries.append(column)
        elif kind in ("Semicontinuous", "Semiinteger"):
            lower, upper = _side(allowed["lower"], -math.inf), _side(allowed["upper"], math.inf)
            self.ranges.append((column, lower, upper))
        elif kind != "Integer":
            self.bounds.append((column, *_sides(allowed)))

    def _add_row(self, label: str, function: Scalar, sides: tuple[float, float]) -> None:
        self.row_names.append(label)
        self.sides.append(sides)
        self.functions.append(function)
        self.origins.append((self.position, self.label))

    def _add_indicator(self, function: Json, allowed: Json) -> None:
        condition, then = self.expander.outputs(function)
        switch = self.columns[_variable(condition, "an indicator's condition")]
        if allowed["activate_on"] not in _SWITCH_VALUES:
            raise InputError(f"it activates on {shown(allowed['activate_on'])}. Write zero or one.")
        self.conditions.append((len(self.sides), switch, _SWITCH_VALUES[allowed["activate_on"]]))
        self._add_row(self.label, then, _sides(allowed["set"]))

    def _add_set(self, function: Json, allowed: Json) -> None:
        if function["type"] == "VectorOfVariables":
            members = function["variables"]
        else:
            outputs = self.expander.outputs(function)
            members = [_variable(output, "a member of an SOS") for output in outputs]
        if len(members) != len(allowed["weights"]):
            raise InputError("its members and its weights differ in number. Correct it.")
        self.set_names.append(self.label)
        self.orders.append(_ORDERS[allowed["type"]])
        self.set_sizes.append(len(members))
        self.weights += map(number, allowed["weights"])
        self.members += map(self.columns.__getitem__, members)

    def _objective(self, objective: Json) -> Scalar:
        if objective["sense"] not in ("min", "max", "feasibility"):
            raise InputError(f"{shown(objective['sense'])} is not a sense. Write min or max.")
        if objective["sense"] == "feasibility":
            return Scalar(0.0)
        if objective["function"]["type"].startswith("Vector"):
            raise InputError("Quboard does not take several objectives. Keep one.")
        return self.expander.outputs(objective["function"])[0]


def _table(records: Sequence[tuple[float, ...]], width: int) -> Array:
    """An array for each place of some tuples."""
    return np.fromiter(itertools.chain.from_iterable(records), float).reshape(-1, width).T


def _variable(function: Scalar, what: str) -> str:
    name = function.variable()
    if name is None:
        raise InputError(
            f"Quboard takes only a variable as {what}. Give the expression a variable of its own."
        )
    return name


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise InputError(f"the name {shown(value)} is not text. Put it in quotes.")
    # JSON can spell half of a character, which no file or terminal takes.
    value.encode()
    return value


def _side(value: Any, absent: float) -> float:
    """A bound. JSON has no infinity, so some writers put null in its place."""
    if type(value) is float and -LARGEST < value < LARGEST:
        return value
    if value is None:
        return absent
    if type(value) in (int, float) and abs(value) >= INFINITE:
        return math.inf if value > 0 else -math.inf
    return number(value)


def _sides(allowed: Json) -> tuple[float, float]:
    kind = allowed["type"]
    if kind in ("EqualTo", "Parameter"):
        return number(allowed["value"]), number(allowed["value"])
    if kind not in ("LessThan", "GreaterThan", "Interval"):
        raise InputError(unsupported(f"a function in the set {shown(kind)}"))
    lower = None if kind == "LessThan" else allowed["lower"]
    upper = None if kind == "GreaterThan" else allowed["upper"]
    return _side(lower, -math.inf), _side(upper, math.inf)


def _vector_sides(allowed: Json, size: int) -> list[tuple[float, float]]:
    if allowed["type"] == "HyperRectangle":
        pairs = zip(allowed["lower"], allowed["upper"], strict=True)
        return [(_side(lower, -math.inf), _side(upper, math.inf)) for lower, upper in pairs]
    if allowed["type"] == "Reals":
        return [(-math.inf, math.inf)] * size
    if allowed["type"] not in _CONES:
        raise InputError(unsupported(f"the set {shown(allowed['type'])}"))
    return [_CONES[allowed["type"]]] * size
