"""Multiply out a MathOptFormat function to a polynomial, with each parameter as its number.

JuMP holds a parameter as a variable, so it writes ``p * x`` as quadratic, and ``x / p`` or
``p * x * y`` as nonlinear.
"""

from __future__ import annotations

import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from operator import itemgetter
from typing import Any, NamedTuple

from quboard import limits
from quboard.core.exact import rational
from quboard.errors import InputError, shown
from quboard.formats.models.draft import unsupported
from quboard.limits import LARGEST

Json = dict[str, Any]
Coefficient = float | Fraction
"""A number as the file has it, or the exact result of arithmetic on such."""
NamedTerms = list[tuple[Coefficient, tuple[str, ...]]]
"""Terms as their coefficients and the names of their factors. A monomial may come again."""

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
_MOST_FACTORS = 1000


def number(value: Any) -> float:
    if type(value) not in (int, float) or not abs(value) < LARGEST:
        raise InputError(f"{shown(value)} is not a number below {LARGEST:g}. Correct it.")
    return float(value)


class Scalar(NamedTuple):
    """One output of a function: terms that can be taken as the file has them, and the others."""

    constant: float
    affine: Sequence[Json] = ()
    quadratic: Sequence[Json] = ()
    multiplied_out: Sequence[tuple[Coefficient, tuple[str, ...]]] = ()

    def variable(self) -> str | None:
        """The name of the variable that this is, if it is no more than one."""
        terms = [(term["coefficient"], (term["variable"],)) for term in self.affine]
        match [*terms, *self.multiplied_out]:
            case [(1, (name,))] if not self.constant and not self.quadratic:
                return name
        return None


class Expander:
    """Multiplies out the functions of one file, whose parameters have the given values."""

    def __init__(self, parameters: dict[str, float]) -> None:
        self._parameters = parameters
        self._nodes: dict[int, Any] = {}
        self._known: dict[int, NamedTerms] = {}
        self._terms_made = 0

    def outputs(self, function: Json) -> list[Scalar]:
        """Each output of a scalar or vector function, with no parameter in a product."""
        match function["type"]:
            case "ScalarAffineFunction":
                return [Scalar(number(function["constant"]), function["terms"])]
            case "Variable":
                return [_alone(function["name"])]
            case "VectorOfVariables":
                return list(map(_alone, function["variables"]))
            case "VectorAffineFunction":
                constants = list(map(number, function["constants"]))
                return list(map(Scalar, constants, _by_output(function["terms"], len(constants))))
            case "ScalarQuadraticFunction":
                terms = function["affine_terms"], function["quadratic_terms"]
                return [self._quadratic(function["constant"], *terms)]
            case "VectorQuadraticFunction":
                affine, quadratic = (
                    _by_output(function[key], len(function["constants"]))
                    for key in ("affine_terms", "quadratic_terms")
                )
                return list(map(self._quadratic, function["constants"], affine, quadratic))
            case "ScalarNonlinearFunction":
                return self._trees([function["root"]], function["node_list"])
            case "VectorNonlinearFunction":
                return self._trees(function["rows"], function["node_list"])
        raise InputError(unsupported(f"a {shown(function['type'])}"))

    def _quadratic(self, constant: Any, affine: list[Json], quadratic: list[Json]) -> Scalar:
        if not self._parameters:
            return Scalar(number(constant), affine, quadratic)
        terms = self._value(number(constant))
        for term in affine:
            terms += self._product([number(term["coefficient"]), term["variable"]])
        for term in quadratic:
            first, second = term["variable_1"], term["variable_2"]
            # The function is half of x'Qx, so a square is written twice as large.
            coefficient = number(term["coefficient"]) / (2 if first == second else 1)
            terms += self._product([coefficient, first, second])
        return _scalar(terms)

    def _trees(self, roots: list[Any], nodes: list[Any]) -> list[Scalar]:
        """Expression trees, in which a node may refer to one of ``nodes``."""
        self._nodes, self._known = dict(enumerate(nodes, 1)), {}
        try:
            # JuMP lists a node after those that it uses, so this order needs no deep recursion.
            for index, node in self._nodes.items():
                self._known[index] = self._value(node)
            return [_scalar(self._value(root)) for root in roots]
        except RecursionError:
            raise InputError("its nodes refer to each other in a circle. Correct it.") from None

    def _value(self, node: Any) -> NamedTerms:
        if type(node) is not dict:
            return self._product([node])
        match node["type"]:
            case "*":
                return self._product(node["args"])
            case "node":
                if node["index"] not in self._known:
                    self._known[node["index"]] = self._value(self._nodes[node["index"]])
                return self._known[node["index"]]
            case "real":
                return [(number(node["value"]), ())]
            case "variable":
                return self._product([node["name"]])
            case "complex":
                raise InputError("Quboard does not take complex numbers. Use real ones.")
        return self._call(node["type"], list(map(self._value, node["args"])))

    def _call(self, operator: str, arguments: list[NamedTerms]) -> NamedTerms:
        self._count(sum(map(len, arguments)))
        match operator, arguments:
            case "+", _:
                return list(itertools.chain.from_iterable(arguments))
            case "-", [only]:
                return _negated(only)
            case "-", [left, right]:
                return left + _negated(right)
        constants = [_constant(argument) for argument in arguments]
        match operator, constants:
            case "/", [_, 0]:
                raise InputError("it divides by 0. Correct it.")
            case "/", [_, Fraction() as divisor]:
                return self._multiplied([arguments[0], [(1 / divisor, ())]])
            case "^", [None, Fraction(denominator=1) as power] if power >= 0:
                _require_few_factors(int(power))
                return self._multiplied([arguments[0]] * int(power))
            case "^", [Fraction() as base, Fraction(denominator=1) as power] if 0 <= power <= 2:
                return [(_short(base ** int(power)), ())]
        numbers = [float(constant) for constant in constants if constant is not None]
        if operator not in _OF_NUMBERS or len(numbers) < len(arguments):
            raise InputError(
                "Quboard takes a nonlinear function only if it is a polynomial, and this has "
                f"the operator {shown(operator)}. Use sums, products and whole powers."
            )
        try:
            return [(number(_OF_NUMBERS[operator](*numbers)), ())]
        except (ValueError, OverflowError):
            given = ", ".join(f"{each:g}" for each in numbers)
            raise InputError(f"{operator}({given}) has no value. Correct it.") from None

    def _product(self, nodes: list[Any]) -> NamedTerms:
        """The product of nodes. Most are a number and some variables, and need no arithmetic."""
        coefficient: Coefficient = 1.0
        names, others = [], []
        for node in nodes:
            if type(node) is str and node not in self._parameters:
                names.append(node)
            elif type(node) is dict:
                others.append(self._value(node))
            else:
                value = self._parameters[node] if type(node) is str else number(node)
                coefficient = value if coefficient == 1 else _times(coefficient, value)
        term: NamedTerms = [(coefficient, tuple(names))]
        return self._multiplied([term, *others]) if others else term

    def _multiplied(self, polynomials: Iterable[NamedTerms]) -> NamedTerms:
        product: NamedTerms = [(1.0, ())]
        for other in polynomials:
            may_repeat = len(product) > 1 and len(other) > 1
            self._count(len(product) * len(other))
            product = [(_times(a, b), left + right) for a, left in product for b, right in other]
            if may_repeat:
                product = _merged(product)
            _require_few_factors(max([len(names) for _, names in product], default=0))
        return product

    def _count(self, terms: int) -> None:
        self._terms_made += terms
        if self._terms_made > limits.NONZEROS:
            what = "Terms made by multiplying out nonlinear functions"
            limits.within(what, self._terms_made, limits.NONZEROS, "Give a smaller model.")


def _by_output(terms: list[Json], size: int) -> list[list[Json]]:
    """The scalar terms of each of a vector function's outputs."""
    outputs: dict[int, list[Json]] = {k: [] for k in range(1, size + 1)}
    for term in terms:
        outputs[term["output_index"]].append(term["scalar_term"])
    return list(outputs.values())


def _alone(name: str) -> Scalar:
    return Scalar(0.0, multiplied_out=[(1.0, (name,))])


def _scalar(polynomial: NamedTerms) -> Scalar:
    constant = sum([_exact(a) for a, names in polynomial if not names])
    return Scalar(float(constant), multiplied_out=list(filter(itemgetter(1), polynomial)))


def _require_few_factors(count: int) -> None:
    if count > _MOST_FACTORS:
        raise InputError(f"it has a product of more than {_MOST_FACTORS} factors. Lower the power.")


def _negated(polynomial: NamedTerms) -> NamedTerms:
    return [(-coefficient, names) for coefficient, names in polynomial]


def _constant(polynomial: NamedTerms) -> Fraction | None:
    """The polynomial's value, or None if it has a variable."""
    match _merged(polynomial):
        case []:
            return Fraction(0)
        case [(value, ())]:
            return _exact(value)
    return None


def _merged(polynomial: NamedTerms) -> NamedTerms:
    total: dict[tuple[str, ...], Fraction] = defaultdict(Fraction)
    for coefficient, names in polynomial:
        total[tuple(sorted(names))] += _exact(coefficient)
    return [(_short(value), names) for names, value in total.items() if value]


def _exact(value: Coefficient) -> Fraction:
    return rational(value) if type(value) is float else Fraction(value)


def _times(left: Coefficient, right: Coefficient) -> Coefficient:
    if left == 1:
        return right
    return left if right == 1 else _short(_exact(left) * _exact(right))


def _short(value: Fraction) -> Fraction:
    if max(value.numerator.bit_length(), value.denominator.bit_length()) <= _MOST_BITS:
        return value
    if abs(value) >= 2**_MOST_BITS:
        raise InputError(f"its numbers multiply to more than {LARGEST:g}. Scale the model down.")
    return rational(float(value))
