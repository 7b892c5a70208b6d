"""Multiply out a MathOptFormat function, with each parameter as the number that it stands for.

JuMP holds a parameter as a variable, so it writes ``p * x`` as quadratic, and ``x / p`` or
``p * x * y`` as nonlinear.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import lru_cache, reduce
from typing import Any

from quboard import limits
from quboard.core.exact import rational
from quboard.errors import InputError, shown
from quboard.limits import LARGEST

Json = dict[str, Any]
Polynomial = dict[tuple[str, ...], Fraction]
"""The coefficient of each product of at most two variables, given as their sorted names."""

_OF_NUMBERS: dict[str, Callable[..., float]] = {
    "^": math.pow,
    "abs": abs,
    "exp": math.exp,
    "log": math.log,
    "max": lambda *numbers: max(numbers),
    "min": lambda *numbers: min(numbers),
    "sqrt": math.sqrt,
}
# An exact number past this length is rounded, or repeated squaring would fill the memory.
_MOST_BITS = 256
_rational = lru_cache(maxsize=4096)(rational)


def number(value: Any) -> float:
    if type(value) not in (int, float) or not abs(value) < LARGEST:
        raise InputError(f"{shown(value)} is not a number below {LARGEST:g}. Correct it.")
    return float(value)


class Expander:
    """Rewrites the functions of one file, whose parameters have the given values."""

    def __init__(self, parameters: dict[str, float]) -> None:
        self._parameters = {name: rational(value) for name, value in parameters.items()}
        self._terms_made = 0

    def expanded(self, function: Json) -> Json:
        """The function as an affine or quadratic one, with no parameter in a product."""
        kind = function["type"]
        if kind == "ScalarNonlinearFunction":
            return _scalar_function(self._trees([function["root"]], function["node_list"])[0])
        if kind == "VectorNonlinearFunction":
            return _vector_function(self._trees(function["rows"], function["node_list"]))
        if kind == "ScalarQuadraticFunction" and self._parameters:
            terms = function["affine_terms"], function["quadratic_terms"]
            return _scalar_function(self._quadratic(function["constant"], *terms))
        if kind == "VectorQuadraticFunction" and self._parameters:
            constants = function["constants"]
            affine, quadratic = (
                by_output(function[key], len(constants))
                for key in ("affine_terms", "quadratic_terms")
            )
            return _vector_function(list(map(self._quadratic, constants, affine, quadratic)))
        return function

    def _quadratic(self, constant: Any, affine: list[Json], quadratic: list[Json]) -> Polynomial:
        terms = [self._term(constant)]
        terms += [self._term(term["coefficient"], term["variable"]) for term in affine]
        for term in quadratic:
            first, second = term["variable_1"], term["variable_2"]
            # The function is half of x'Qx, so a square is written twice as large.
            coefficient = number(term["coefficient"]) / (2 if first == second else 1)
            terms.append(self._term(coefficient, first, second))
        return _sum(terms)

    def _term(self, coefficient: Any, *names: str) -> Polynomial:
        values = [self._parameters[name] for name in names if name in self._parameters]
        variables = sorted(name for name in names if name not in self._parameters)
        product = math.prod(values, start=_rational(number(coefficient)))
        return {tuple(variables): product} if product else {}

    def _trees(self, roots: list[Any], nodes: list[Any]) -> list[Polynomial]:
        """The polynomials of expression trees, in which a node may refer to one of ``nodes``."""
        known: dict[int, Polynomial] = {}

        def value(node: Any) -> Polynomial:
            if isinstance(node, str):
                return self._term(1, node)
            if not isinstance(node, dict):
                return self._term(node)
            match node["type"]:
                case "real":
                    return self._term(node["value"])
                case "variable":
                    return self._term(1, node["name"])
                case "complex":
                    raise InputError("Quboard does not take complex numbers. Use real ones.")
                case "node":
                    if node["index"] not in known:
                        known[node["index"]] = value(numbered_nodes[node["index"]])
                    return known[node["index"]]
            return self._call(node["type"], [value(each) for each in node["args"]])

        numbered_nodes = dict(enumerate(nodes, 1))
        try:
            # JuMP lists a node after those that it uses, so this order needs no deep recursion.
            for index in numbered_nodes:
                value({"type": "node", "index": index})
            return [value(root) for root in roots]
        except RecursionError:
            raise InputError("its nodes refer to each other in a circle. Correct it.") from None

    def _call(self, operator: str, arguments: list[Polynomial]) -> Polynomial:
        self._count(sum(map(len, arguments)))
        constants = [_constant(argument) for argument in arguments]
        match operator, constants:
            case "+", _:
                return _sum(arguments)
            case "-", [_]:
                return _scaled(arguments[0], Fraction(-1))
            case "-", [_, _]:
                return _sum([arguments[0], _scaled(arguments[1], Fraction(-1))])
            case "*", _:
                return reduce(self._product, arguments)
            case "/", [_, 0]:
                raise InputError("it divides by 0. Correct it.")
            case "/", [_, Fraction() as divisor]:
                return _scaled(arguments[0], 1 / divisor)
            case "^", [_, 0 | 1 | 2 as power]:
                return reduce(self._product, [arguments[0]] * int(power), {(): Fraction(1)})
        numbers = [float(constant) for constant in constants if constant is not None]
        if operator not in _OF_NUMBERS or len(numbers) < len(arguments):
            raise _nonlinear(f"the operator {shown(operator)}")
        try:
            return self._term(_OF_NUMBERS[operator](*numbers))
        except (ValueError, OverflowError):
            given = ", ".join(f"{each:g}" for each in numbers)
            raise InputError(f"{operator}({given}) has no value. Correct it.") from None

    def _product(self, left: Polynomial, right: Polynomial) -> Polynomial:
        if max(map(len, left), default=0) + max(map(len, right), default=0) > 2:
            raise _nonlinear("a product of three variables")
        self._count(len(left) * len(right))
        return _sum(
            {tuple(sorted(first + second)): a * b}
            for first, a in left.items()
            for second, b in right.items()
        )

    def _count(self, terms: int) -> None:
        self._terms_made += terms
        what = "Terms made by multiplying out nonlinear functions"
        limits.within(what, self._terms_made, limits.NONZEROS, "Give a smaller model.")


def by_output(terms: list[Json], size: int) -> list[list[Json]]:
    """The scalar terms of each of a vector function's outputs."""
    outputs: dict[int, list[Json]] = {k: [] for k in range(1, size + 1)}
    for term in terms:
        outputs[term["output_index"]].append(term["scalar_term"])
    return list(outputs.values())


def _nonlinear(what: str) -> InputError:
    return InputError(
        f"Quboard does not take a nonlinear function, and this has {what}. "
        "Use linear terms and, in the objective, products of two variables."
    )


def _constant(polynomial: Polynomial) -> Fraction | None:
    """The polynomial's value, or None if it has a variable."""
    return None if any(polynomial) else polynomial.get((), Fraction(0))


def _sum(polynomials: Iterable[Polynomial]) -> Polynomial:
    total: Polynomial = defaultdict(Fraction)
    for polynomial in polynomials:
        for variables, coefficient in polynomial.items():
            total[variables] += coefficient
    return {variables: _short(value) for variables, value in total.items() if value}


def _short(value: Fraction) -> Fraction:
    if max(value.numerator.bit_length(), value.denominator.bit_length()) <= _MOST_BITS:
        return value
    if abs(value) >= 2**_MOST_BITS:
        raise InputError(f"its numbers multiply to more than {LARGEST:g}. Scale the model down.")
    return rational(float(value))


def _scaled(polynomial: Polynomial, factor: Fraction) -> Polynomial:
    return {variables: _short(value * factor) for variables, value in polynomial.items()}


def _scalar_function(polynomial: Polynomial) -> Json:
    affine, quadratic = [], []
    for variables, coefficient in polynomial.items():
        if len(variables) == 1:
            affine.append({"coefficient": float(coefficient), "variable": variables[0]})
        elif variables:
            first, second = variables
            written = float(coefficient) * (2 if first == second else 1)
            quadratic.append({"coefficient": written, "variable_1": first, "variable_2": second})
    return {
        "type": "ScalarQuadraticFunction",
        "affine_terms": affine,
        "quadratic_terms": quadratic,
        "constant": float(polynomial.get((), 0)),
    }


def _vector_function(polynomials: list[Polynomial]) -> Json:
    outputs = [_scalar_function(polynomial) for polynomial in polynomials]
    terms = {
        key: [
            {"output_index": k, "scalar_term": term}
            for k, output in enumerate(outputs, 1)
            for term in output[key]
        ]
        for key in ("affine_terms", "quadratic_terms")
    }
    constants = [output["constant"] for output in outputs]
    return {"type": "VectorQuadraticFunction", **terms, "constants": constants}
