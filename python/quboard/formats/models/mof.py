"""Read MathOptFormat, the JSON in which JuMP saves a model."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np

from quboard.core.exact import Array, rational
from quboard.errors import InputError, shown
from quboard.formats.files import decode
from quboard.formats.models.draft import (
    Draft,
    Entries,
    binary_bounds,
    exact_add,
    exact_sums,
    sparse_matrix,
    unsupported,
)
from quboard.formats.models.mof_functions import Expander, Json, by_output, number
from quboard.formats.models.words import numbered
from quboard.formats.records import parse_json
from quboard.limits import INFINITE

_CONES = {"Zeros": (0, 0), "Nonnegatives": (0, math.inf), "Nonpositives": (-math.inf, 0)}
_UNSUPPORTED = {
    **dict.fromkeys(("SOS1", "SOS2"), "SOS constraints"),
    **dict.fromkeys(("Semicontinuous", "Semiinteger"), "semi-continuous variables"),
    "Indicator": "indicator constraints",
}


def read_mof(data: bytes, name: str) -> Draft:
    """The model that a MathOptFormat file states."""
    record = parse_json(decode(data, name), name)
    if not isinstance(record.get("version"), dict) or "variables" not in record:
        raise InputError(
            f"{name} is JSON but not MathOptFormat, which has a version and variables. "
            "Give a model file."
        )
    if record["version"].get("major") != 1:
        raise InputError(f"{name} is not in version 1 of MathOptFormat. Save it with JuMP 1.")
    reader = _Reader()
    try:
        return reader.draft(record)
    except InputError as error:
        cause = str(error)
    except KeyError as error:
        cause = f"it lacks {shown(error)}. Correct the file."
    except (TypeError, ValueError, AttributeError, IndexError):
        cause = "this is not laid out as MathOptFormat has it. Correct the file."
    raise InputError(f"{name}, {reader.place}: {cause}")


class _Columns(dict[str, int]):
    def __missing__(self, name: str) -> int:
        raise InputError(f"{shown(name)} is not among the variables. Add it there.")


class _Reader:
    """Gathers a file's parts, and knows which one it is at, since JSON has no useful lines."""

    def __init__(self) -> None:
        self.place = "the variables"
        self.columns = _Columns()
        self.expander = Expander({})
        self.lower: list[float] = []
        self.upper: list[float] = []
        self.integer: list[bool] = []
        self.binaries: list[int] = []
        self.row_names: list[str] = []
        self.sides: list[tuple[float, float]] = []
        self.constants: list[float] = []
        self.lengths: list[int] = []
        self.entry_columns: list[int] = []
        self.coefficients: list[float] = []

    def draft(self, record: Json) -> Draft:
        names = [_text(variable["name"]) for variable in record["variables"]]
        self.columns.update(zip(names, itertools.count()))
        size = len(names)
        self.lower, self.upper, self.integer = [-math.inf] * size, [math.inf] * size, [False] * size
        self.expander = Expander(
            {
                function["name"]: number(allowed["value"])
                for _, function, allowed in self._constraints(record)
                if allowed["type"] == "Parameter" and function["type"] == "Variable"
            }
        )
        for label, function, allowed in self._constraints(record):
            self._constrain(label, function, allowed)
        self.place = "the objective"
        costs, products, constant = self._objective(record["objective"])
        sides = np.array(self.sides, float).reshape(-1, 2)
        shift = -np.array(self.constants, float)
        rows = np.repeat(np.arange(len(sides)), self.lengths)
        entries = rows, np.array(self.entry_columns, int), np.array(self.coefficients, float)
        lower, upper = np.array(self.lower, float), np.array(self.upper, float)
        binaries = np.array(self.binaries, int)
        lower[binaries], upper[binaries] = binary_bounds(lower[binaries], upper[binaries])
        return Draft(
            names=names,
            lower=lower,
            upper=upper,
            integer=np.array(self.integer, bool),
            row_names=self.row_names,
            row_lower=exact_add(sides[:, 0], shift),
            row_upper=exact_add(sides[:, 1], shift),
            matrix=sparse_matrix(entries, (len(sides), size)),
            costs=costs,
            products=products,
            constant=constant,
            maximise=record["objective"]["sense"] == "max",
        )

    def _constraints(self, record: Json) -> Iterator[tuple[str, Json, Json]]:
        """Each constraint's name, function and set."""
        self.place = "the constraints"
        for position, constraint in enumerate(record["constraints"], 1):
            self.place = f"constraint {position}"
            if label := _text(constraint.get("name", "")):
                self.place += f" ({shown(label)})"
            yield label, constraint["function"], constraint["set"]

    def _constrain(self, label: str, function: Json, allowed: Json) -> None:
        if allowed["type"] in _UNSUPPORTED:
            raise InputError(unsupported(_UNSUPPORTED[allowed["type"]]))
        function = self.expander.expanded(function)
        kind = function["type"]
        if function.get("quadratic_terms"):
            raise InputError(unsupported("quadratic constraints"))
        if kind == "Variable":
            self._restrict(function["name"], allowed)
        elif kind == "VectorOfVariables":
            sides = _vector_sides(allowed, len(function["variables"]))
            for variable, (lower, upper) in zip(function["variables"], sides, strict=True):
                self._bound(self.columns[variable], lower, upper)
        elif kind in ("ScalarAffineFunction", "ScalarQuadraticFunction"):
            self._add_row(label, _affine_terms(function), function["constant"], _sides(allowed))
        elif kind in ("VectorAffineFunction", "VectorQuadraticFunction"):
            self._add_rows(label, function, allowed)
        else:
            raise InputError(unsupported(f"a {shown(kind)}"))

    def _restrict(self, variable: str, allowed: Json) -> None:
        column = self.columns[variable]
        if allowed["type"] in ("ZeroOne", "Integer"):
            self.integer[column] = True
        if allowed["type"] == "ZeroOne":
            self.binaries.append(column)
        elif allowed["type"] != "Integer":
            self._bound(column, *_sides(allowed))

    def _bound(self, column: int, lower: float, upper: float) -> None:
        self.lower[column] = max(self.lower[column], lower)
        self.upper[column] = min(self.upper[column], upper)

    def _add_row(
        self, label: str, terms: list[Json], constant: object, sides: tuple[float, float]
    ) -> None:
        self.row_names.append(label)
        self.sides.append(sides)
        self.constants.append(number(constant))
        self.lengths.append(len(terms))
        self.entry_columns += [self.columns[term["variable"]] for term in terms]
        self.coefficients += [number(term["coefficient"]) for term in terms]

    def _add_rows(self, label: str, function: Json, allowed: Json) -> None:
        constants = function["constants"]
        sides = _vector_sides(allowed, len(constants))
        outputs = by_output(_affine_terms(function), len(constants))
        rows = zip(outputs, constants, sides, strict=True)
        for k, (terms, constant, side) in enumerate(rows, 1):
            self._add_row(f"{label}[{k}]" if label else "", terms, constant, side)

    def _objective(self, objective: Json) -> tuple[Array, Entries, Fraction]:
        if objective["sense"] not in ("min", "max", "feasibility"):
            raise InputError(f"{shown(objective['sense'])} is not a sense. Write min or max.")
        function: Json = {"type": "ScalarAffineFunction", "terms": [], "constant": 0}
        if objective["sense"] != "feasibility":
            if objective["function"]["type"] == "Variable":
                function["terms"] = [{"coefficient": 1, "variable": objective["function"]["name"]}]
            else:
                function = objective["function"]
        if function["type"].startswith("Vector"):
            raise InputError("Quboard does not take several objectives. Keep one.")
        function = self.expander.expanded(function)
        if function["type"] not in ("ScalarAffineFunction", "ScalarQuadraticFunction"):
            raise InputError(
                f"Quboard does not take a {shown(function['type'])}. "
                "State the objective with linear terms and products of two variables."
            )
        terms, pairs = _affine_terms(function), function.get("quadratic_terms", [])
        columns = numbered([term["variable"] for term in terms], self.columns)
        first, second = (
            numbered([pair[key] for pair in pairs], self.columns)
            for key in ("variable_1", "variable_2")
        )
        # The function is half of x'Qx, and an entry off the diagonal stands for its mirror too.
        products = _coefficients(pairs) / np.where(first == second, 2, 1)
        costs = exact_sums(columns, _coefficients(terms), len(self.lower))
        return costs, (first, second, products), rational(number(function["constant"]))


def _affine_terms(function: Json) -> list[Json]:
    return function["affine_terms" if "Quadratic" in function["type"] else "terms"]


def _coefficients(terms: list[Json]) -> Array:
    return np.array([number(term["coefficient"]) for term in terms], float)


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise InputError(f"the name {shown(value)} is not text. Put it in quotes.")
    # JSON can spell half of a character, which no file or terminal takes.
    value.encode()
    return value


def _side(value: Any, absent: float) -> float:
    """A bound. JSON has no infinity, so some writers put null in its place."""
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
