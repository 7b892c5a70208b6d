"""What a transform is: a model made from another, with the way there and back for a point."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, Literal, Protocol, TypeVar

from quboard.core.exact import Array
from quboard.core.model import Model

Keeps = Literal["all", "optimum", "some"]
"""Which solutions the new model still has: all, at least one of the best, or only some."""

M = TypeVar("M")
M_co = TypeVar("M_co", covariant=True)


class Transform(Protocol[M_co]):
    """A model that stands for another.

    A valid point maps back to a valid point that is at least as good. So unless it ``keeps`` only
    some solutions, the two have the same optimum, and proofs and bounds carry back. Where a
    maximisation has become a minimisation, values have the other sign.
    """

    @property
    def name(self) -> str:
        """What a result calls it."""

    @property
    def model(self) -> M_co:
        """The new model."""

    @property
    def keeps(self) -> Keeps:
        """Which solutions the new model still has."""

    def forward(self, point: Array) -> Array | None:
        """The new model's point for an original one, or None if there is none to be had.

        It may stop short of the variables that were added, which a solver then completes.
        """

    def back(self, point: Array) -> Array:
        """The original model's point for one of the new model."""


def _unchanged(point: Array) -> Array:
    return point


@dataclass(frozen=True, eq=False)
class Rewriting(Generic[M]):
    """A Transform that is given as its parts. By default it leaves points as they are."""

    name: str
    model: M
    back: Callable[[Array], Array] = _unchanged
    forward: Callable[[Array], Array | None] = _unchanged
    keeps: Keeps = "all"


def extending(name: str, original: Model, model: Model) -> Transform[Model]:
    """The Transform to a model whose first variables are the original's."""
    size = len(original.variables)
    return Rewriting(name, model, back=lambda point: point[:size])


@dataclass(frozen=True, eq=False)
class Chain:
    """Transforms one after another, which is a Transform too. It starts as ``Chain(model)``."""

    model: Model
    steps: tuple[Transform[Model], ...] = ()

    def then(self, step: Transform[Model] | None) -> Chain:
        """This chain with a transform of its model. None is one that had nothing to do."""
        if step is None:
            return self
        return Chain(
            step.model, (*self.steps, *(step.steps if isinstance(step, Chain) else [step]))
        )

    @property
    def names(self) -> list[str]:
        return [step.name for step in self.steps]

    @property
    def name(self) -> str:
        return ", ".join(self.names)

    @property
    def keeps(self) -> Keeps:
        kept = {step.keeps for step in self.steps}
        return "some" if "some" in kept else "optimum" if "optimum" in kept else "all"

    def forward(self, point: Array) -> Array | None:
        for step in self.steps:
            moved = step.forward(point)
            if moved is None:
                return None
            point = moved
        return point

    def back(self, point: Array) -> Array:
        for step in reversed(self.steps):
            point = step.back(point)
        return point
