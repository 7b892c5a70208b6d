"""What the constraints of any kind offer, beside the linear ones in a Model's matrix."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from fractions import Fraction
from typing import ClassVar, Self

import numpy as np

from quboard.core.kinds.terms import Terms
from quboard.core.model import Array, Family, Variables


@dataclass(frozen=True, eq=False)
class Constraints(ABC):
    """A group of constraints of one kind.

    A subclass adds fields that are arrays with one entry for each constraint, so that storing,
    hashing, choosing and renumbering need no code of its own.

    Args:
        family: The constraints' names.
        terms: For each constraint, the terms that it is about.
    """

    family: Family
    terms: Terms

    variable_fields: ClassVar[tuple[str, ...]] = ()
    """The fields that hold positions of variables."""
    priced: ClassVar[bool] = False
    """Whether they add to the objective. Such constraints never make a point invalid."""

    @property
    @abstractmethod
    def kind(self) -> str:
        """What ``Takes`` and messages call them, in the plural."""

    @abstractmethod
    def broken(self, variables: Variables, point: Array, strictness: float = 1.0) -> Array:
        """Which of them a point does not keep, by the rule of ``Model.broken``."""

    @abstractmethod
    def text(self, index: int, names: Sequence[str]) -> str:
        """One of them as people write it, given the names of all variables."""

    def binding(self, variables: Variables, point: Array) -> tuple[Terms, Array, Array]:
        """The rows that hold with each choice made as at a point: their terms and their limits.

        Only a kind that some exact solver takes as it is needs this.
        """
        raise NotImplementedError

    def value(self, variables: Variables, point: Array, sign: int) -> Fraction:
        """What they add to an objective with this ``sign``, if they are ``priced``."""
        return Fraction()

    def __len__(self) -> int:
        return len(self.family)

    def arrays(self) -> dict[str, Array]:
        """The subclass's own fields."""
        return {field.name: getattr(self, field.name) for field in fields(self)[2:]}

    def variables(self) -> list[Array]:
        """The positions of all variables that they mention, with repeats."""
        return [self.terms.factors, *(getattr(self, name) for name in self.variable_fields)]

    def involving(self, flags: Array) -> Array:
        """Which of them mention a variable that is flagged."""
        terms = self.terms
        found = np.bincount(terms.rows, terms.per_term(np.logical_or, flags), len(self)) > 0
        for name in self.variable_fields:
            found |= flags[getattr(self, name)]
        return found

    def only(self, chosen: Array) -> Self:
        """Those at these positions."""
        names = self.family.names()
        family = Family.named(self.family.name, [names[k] for k in chosen.tolist()])
        own = {name: array[chosen] for name, array in self.arrays().items()}
        return replace(self, family=family, terms=self.terms.only(chosen), **own)

    def renumbered(self, position: Array) -> Self:
        """The same constraints, where variable k has moved to ``position[k]``."""
        moved = {name: position[getattr(self, name)] for name in self.variable_fields}
        terms = replace(self.terms, factors=position[self.terms.factors])
        return replace(self, terms=terms, **moved)
