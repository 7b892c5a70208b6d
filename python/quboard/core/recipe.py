"""The user's choices for turning a problem into a Qubo."""

from __future__ import annotations

import numbers
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from quboard import limits
from quboard.errors import InputError


@dataclass(frozen=True)
class Recipe:
    """How to build a Qubo. What is left out gets the problem's default."""

    formulation: str | None = None
    weights: Mapping[str, float] = field(default_factory=dict)
    """By row, by group of rows, or for ``all``."""
    soft_pin: float | None = None
    """The field on a pinned variable, which then stays in the QUBO."""
    encodings: Mapping[str, str] = field(default_factory=dict)
    """How integers become bits: by variable, by group of variables, or for ``all``."""
    steps: Mapping[str, float] = field(default_factory=dict)
    """The grid of a continuous variable: by variable, by group of variables, or for ``all``."""

    @classmethod
    def of(
        cls,
        formulation: str | None = None,
        weights: Mapping[str, float] | None = None,
        soft_pin: float | None = None,
        encoding: str | Mapping[str, str] | None = None,
        step: float | Mapping[str, float] | None = None,
    ) -> Recipe:
        """A recipe from a caller's keywords. One weight, encoding or step stands for ``all``."""
        if soft_pin is not None and not isinstance(soft_pin, numbers.Real):
            raise InputError(f"The soft pin is {soft_pin!r}. Give a finite field such as -5.")
        return cls(
            formulation=formulation,
            weights=_positive_by_name("The weight", weights, most=1e30),
            soft_pin=soft_pin,
            encodings=_by_name(encoding),
            steps=_positive_by_name("The step of", step, most=1e15),
        )

    def variable_flags(self) -> list[str]:
        """The command-line flags for its encodings and grids."""
        flags = []
        for flag, chosen in (("--encoding", self.encodings), ("--step", self.steps)):
            for name, value in chosen.items():
                flags += [flag, f"{name}={value}"]
        return flags

    @property
    def is_default(self) -> bool:
        return self == Recipe()


def _by_name(given: Any) -> dict[str, Any]:
    if given is None:
        return {}
    if not isinstance(given, Mapping):
        return {"all": given}
    # The name of a variable or a constraint is the text of its label.
    return {str(label): value for label, value in given.items()}


def _positive_by_name(what: str, given: Any, most: float) -> dict[str, float]:
    named = _by_name(given).items()
    return {name: limits.positive(f"{what} {name}", value, most) for name, value in named}
