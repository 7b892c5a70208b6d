"""Pyomo's logical constraints as linear ones over binaries.

Every connective counts how many of its operands are true: ``lor`` wants at least one, and ``xor``
exactly one. So a proposition is one constraint. Only one that is an operand itself needs a binary
for its truth, and the size stays in proportion to what was written.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from pyomo.core import expr as nodes
from pyomo.environ import value

from quboard.errors import InputError, one_line
from quboard.formats.assembly import Assembly
from quboard.formats.polynomials import Polynomial, total

Count = tuple[Polynomial, int | None, int | None]
"""A linear sum of binaries, and the least and the most that it may be."""

_COUNTING = nodes.AtLeastExpression, nodes.AtMostExpression, nodes.ExactlyExpression
_CONNECTIVES = (
    *(nodes.AndExpression, nodes.OrExpression, nodes.NotExpression, nodes.XorExpression),
    *(nodes.ImplicationExpression, nodes.EquivalenceExpression, *_COUNTING),
)


class Logic:
    """Adds logical constraints to an Assembly.

    Args:
        assembly: The model in the making.
        position: Gives the position of a Boolean or binary variable.
    """

    def __init__(self, assembly: Assembly, position: Callable[[Any], int]) -> None:
        self._assembly, self._position, self._name = assembly, position, ""
        self._parts: dict[tuple[Any, ...], int] = {}
        self._walker = nodes.StreamBasedExpressionVisitor(
            initializeWalker=lambda node: self._before(None, node, 0),
            beforeChild=self._before,
            exitNode=self._after,
        )

    def add(self, name: str, proposition: Any, switch: int | None) -> None:
        """Require a proposition: always, or where the binary ``switch`` is 1."""
        self._name, conjuncts = name, list(_conjuncts(proposition))
        for k, conjunct in enumerate(conjuncts, 1):
            counted, least, most = self._walker.walk_expression(conjunct)
            own = name if len(conjuncts) == 1 else f"{name}.and[{k}]"
            constant = counted.get((), 0)
            self._assembly.add_constraint(
                own, _terms(counted), least, most, constant, switch=switch
            )

    def _before(self, parent: Any, node: Any, place: int) -> tuple[bool, Count | None]:
        """Whether to walk a node's operands, or else what it comes to."""
        if isinstance(node, _CONNECTIVES):
            return True, None
        if isinstance(parent, _COUNTING) and place == 0:
            return False, ({(): self._constant(node)}, None, None)
        if getattr(node, "is_named_expression_type", bool)():
            return True, None
        if getattr(node, "is_variable_type", bool)() and (
            node.is_logical_type() or node.is_binary()
        ):
            return False, ({(self._position(node),): 1}, 1, None)
        return False, ({(): int(bool(self._constant(node)))}, 1, None)

    def _constant(self, node: Any) -> int:
        if getattr(node, "is_potentially_variable", bool)() or value(node) % 1:
            raise InputError(
                f"LogicalConstraint {self._name} has the part {one_line(node, 60)}, which is "
                "no Boolean variable, connective or whole number. "
                "Put a comparison in a Disjunct, and use its indicator_var."
            )
        return int(value(node))

    def _after(self, node: Any, operands: list[Count]) -> Count:
        if not isinstance(node, _CONNECTIVES):
            return operands[0]
        if isinstance(node, _COUNTING):
            wanted = int(operands[0][0][()])
            least = None if isinstance(node, nodes.AtMostExpression) else wanted
            most = None if isinstance(node, nodes.AtLeastExpression) else wanted
            return total(map(self._truth, operands[1:])), least, most
        truths = [self._truth(operand) for operand in operands]
        if isinstance(node, nodes.NotExpression):
            return _difference({(): 1}, truths[0]), 1, None
        if isinstance(node, nodes.ImplicationExpression):
            return _difference(truths[1], truths[0]), 0, None
        if isinstance(node, nodes.EquivalenceExpression):
            return _difference(*truths), 0, 0
        if isinstance(node, nodes.XorExpression):
            return total(truths), 1, 1
        return total(truths), len(truths) if isinstance(node, nodes.AndExpression) else 1, None

    def _truth(self, count: Count) -> Polynomial:
        """What is 1 where a sum is within its limits, and 0 elsewhere."""
        counted, least, most = count
        if least == 1 and most is None and list(counted.values()) == [1]:
            return counted
        enough: Polynomial = {(): 1} if least is None else self._reaches(counted, least)
        return enough if most is None else _difference(enough, self._reaches(counted, most + 1))

    def _reaches(self, counted: Polynomial, least: int) -> Polynomial:
        """What is 1 where a sum is ``least`` or more, and 0 elsewhere."""
        terms, least = _terms(counted), least - int(counted.get((), 0))
        lowest, highest = (sum(end(a, 0) for _, a in terms) for end in (min, max))
        if not lowest < least <= highest:
            return {(): int(least <= lowest)}
        if highest - lowest == 1:
            return {**counted, (): -lowest}
        key = least, *sorted(terms)
        if key not in self._parts:
            label = f"{self._name}.part[{len(self._parts) + 1}]"
            self._parts[key] = self._assembly.add_threshold(label, terms, least)
        return {(self._parts[key],): 1}


def _conjuncts(proposition: Any) -> Iterator[Any]:
    waiting = [proposition]
    while waiting:
        node = waiting.pop()
        if isinstance(node, nodes.AndExpression):
            waiting += reversed(node.args)
        else:
            yield node


def _terms(counted: Polynomial) -> list[tuple[int, int]]:
    return [(monomial[0], int(a)) for monomial, a in counted.items() if monomial and a]


def _difference(first: Polynomial, second: Polynomial) -> Polynomial:
    return total([first, {monomial: -a for monomial, a in second.items()}])
