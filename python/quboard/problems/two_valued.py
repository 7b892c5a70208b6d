"""What QUBOs and cuts share: labelled variables with two values each, and no constraints."""

from __future__ import annotations

import numbers
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, repeat
from typing import Any, ClassVar

import numpy as np

from quboard.core.exact import Array, ExactSum
from quboard.core.model import Family, Variables
from quboard.core.problem import MOST_VIOLATIONS, Problem, Solution
from quboard.errors import InputError, and_more, printable
from quboard.formats.pairs import Labels, Pairs
from quboard.formats.tables import quoted

_SHOWN_LABELS = 100
_MISSING = object()


@dataclass(frozen=True)
class _Names(Sequence[str]):
    """Labels as text, made when they are asked for, since a graph may have millions."""

    labels: Labels

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, position: Any) -> Any:
        found = self.labels[position]
        return _Names(found) if isinstance(position, slice) else str(found)

    def __iter__(self) -> Iterator[str]:
        return map(str, self.labels)


class TwoValued(Problem):
    """A problem given by ``pairs``, whose solution is a dict from each label to ``low`` or 1."""

    has_picture = True
    has_continuous = False
    noun: ClassVar[str]
    """What messages call a variable."""
    low = 0
    layout: str | None = None
    """The layout that the user named for its file."""

    def __init__(self, pairs: Pairs, name: str | None) -> None:
        if not len(pairs.labels):
            raise InputError(f"{name or 'The problem'} has no {self.noun}s. Give at least one.")
        _require_distinct_names(pairs.labels, self.noun)
        self.pairs = pairs
        self.name = name
        self._sum = ExactSum(pairs.values)

    def __getstate__(self) -> dict[str, Any]:
        # The model is quicker to build again than to send.
        return {key: value for key, value in vars(self).items() if key != "_model"}

    @property
    def variable_count(self) -> int:
        return len(self.pairs.labels)

    @property
    def nonzeros(self) -> int:
        return int(np.count_nonzero(self.pairs.first != self.pairs.second))

    @property
    def product_count(self) -> int:
        return self.nonzeros

    def solution_variables(self) -> Variables:
        """A binary for each label, named by the label's text."""
        labels = self.pairs.labels
        size, family = len(labels), Family("x", (len(labels),), _Names(labels))
        return Variables(family, np.zeros(size), np.ones(size), np.ones(size, bool), labels)

    def decode(self, point: Array) -> Solution:
        values = np.where(point > 0.5, 1, self.low).tolist()
        return dict(zip(self.pairs.labels, values, strict=True))

    def encode(self, solution: Solution) -> Array:
        return (self.values(solution) == 1).astype(float)

    def values(self, solution: Solution) -> Array:
        """A valid solution's values, in the order of the labels."""
        return np.fromiter(map(solution.__getitem__, self.pairs.labels), np.int8)

    def violations(self, solution: Solution) -> list[str]:
        if not isinstance(solution, Mapping):
            return [f"a solution is a dict from each {self.noun} to {self.low} or 1"]
        labels = self.pairs.labels
        values = list(map(solution.get, labels, repeat(_MISSING)))
        all_integers = set(map(type, values)) == {int}
        if all_integers and set(values) <= {self.low, 1} and len(solution) == len(labels):
            return []
        known = set(labels)
        missing = (label for label in labels if label not in solution)
        unknown = (label for label in solution if label not in known)
        wrong = (
            f"{self.noun} {printable(label)} is {printable(repr(value))}, not {self.low} or 1"
            for label, value in zip(labels, values, strict=True)
            if value is not _MISSING and not self._allows(value)
        )
        return [
            *_some(f"{self.noun} {printable(label)} is missing" for label in missing),
            *_some(f"{printable(label)} is not a {self.noun} here" for label in unknown),
            *_some(wrong),
        ]

    def _allows(self, value: object) -> bool:
        return isinstance(value, numbers.Number | np.bool_) and value in (self.low, 1)

    def listed(self, chosen: Array) -> str:
        """The labels that a mask picks, cut to a screen."""
        positions = np.flatnonzero(chosen)
        shown = (printable(self.pairs.labels[k]) for k in positions[:_SHOWN_LABELS].tolist())
        return and_more(", ".join(shown) or "none", len(positions) - _SHOWN_LABELS)

    def solution_lines(self, solution: Solution) -> Iterator[str]:
        if isinstance(self.pairs.labels, range):
            return (f"{label} {value}" for label, value in solution.items())
        return super().solution_lines(solution)

    def command_line(self) -> list[str]:
        words = super().command_line()
        return [*words, "--layout", self.layout] if self.layout else words

    def defining_arrays(self) -> Iterator[Array]:
        pairs = self.pairs
        yield from (np.array([len(pairs.labels)]), pairs.first, pairs.second, pairs.values)


def _require_distinct_names(labels: Any, noun: str) -> None:
    if isinstance(labels, range) or len(set(map(str, labels))) == len(labels):
        return
    seen = set()
    for name in map(str, labels):
        if name in seen:
            raise InputError(
                f"Two {noun}s are both written {quoted(name)}, so no result could tell them "
                "apart. Rename one."
            )
        seen.add(name)


def _some(violations: Iterable[str]) -> list[str]:
    return list(islice(violations, MOST_VIOLATIONS))
